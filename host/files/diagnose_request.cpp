// Checks the options of diagnose against the draws.
#include "host/files/diagnose_request.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "manychain/error.hpp"

namespace manychain {
namespace {

/// "mu" stands for "mu[0]", "mu[1]" and so on.
std::vector<bool> mark_ignored(const DrawsInput& input, const Texts& ignored) {
  const Texts& names = input.draws.names;
  std::vector<bool> marked;
  for (const std::string& name : names) marked.push_back(std::ranges::count(input.known, name) > 0);
  for (const std::string& wanted : ignored) {
    bool found = false;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] == wanted || names[i].starts_with(wanted + '[')) marked[i] = found = true;
    }
    if (!found) throw InputError(fmt::format("--ignore: the draws have no parameter '{}'", wanted));
  }
  if (std::ranges::count(marked, false) == 0) throw InputError("--ignore leaves no parameter to judge");
  return marked;
}

void check_superchains(std::size_t size, std::size_t chains) {
  if (size == 0 || (chains % size == 0 && size < chains)) return;
  throw InputError(
      fmt::format("--superchain-size {} does not divide {} chains into two or more equal superchains", size, chains));
}

}  // namespace

Settings settings_of(DiagnoseRequest& request) {
  DiagnoseOptions& options = request.options;
  return {
      setting("ess", "N", "A floor on every parameter's effective sample size (default 400)", options.ess),
      setting("superchain-size", "N", "Each run of N chains shared a start; gives nested R-hat",
              options.superchain_size),
      setting("ignore", "NAME", "Leave this parameter or array out of the verdict", request.ignored),
  };
}

void check(const DiagnoseRequest& request) {
  if (!(request.options.ess >= 0)) throw InputError("--ess must be 0 or more");
  if (request.options.threads < 0) throw InputError("--threads must be 0 or more");
}

Diagnosis diagnose_as_asked(const DrawsInput& input, const DiagnoseRequest& request) {
  const Draws& draws = input.draws;
  DiagnoseOptions options = request.options;
  check_superchains(options.superchain_size, draws.chains);
  if (options.superchain_size == 0) options.superchain_size = input.superchain_size;
  options.known = mark_ignored(input, request.ignored);
  return diagnose(draws, options);
}

}  // namespace manychain
