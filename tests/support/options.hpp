// Short ways to state a model, and to expect its refusal.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "manychain/error.hpp"
#include "manychain/options.hpp"

namespace manychain {

inline Options mixture_of(int k, std::vector<std::string> priors = {}, std::string family = "normal") {
  Options options;
  options.k = k;
  options.priors = std::move(priors);
  options.family = std::move(family);
  options.device = Device::cpu;
  return options;
}

/// Whether `work` throws an `InputError` whose message holds `words`.
template <class Work>
testing::AssertionResult refuses(Work work, const std::string& words) {
  try {
    work();
  } catch (const InputError& error) {
    if (std::string(error.what()).find(words) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "'" << words << "' is not in: " << error.what();
  }
  return testing::AssertionFailure() << "no refusal with '" << words << "'";
}

}  // namespace manychain
