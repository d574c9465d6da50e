// libFuzzer target: any bytes, read as priors and starting values, give an `InputError` or a model that can be sampled
// and that its printed priors reproduce.
//   clang++ -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -I. -Iinclude tests/fuzz/prior_fuzz.cpp
//       host/model/*.cpp host/support/sort.cpp kernels/cpu/{buffer,parallel}.cpp -lfmt -lhwy_contrib -lhwy
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <sstream>

#include "host/model/state.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

/// The bits of `shape` choose the model. Each line is a prior, or starting values if it begins with '!'.
void try_model(unsigned shape, const std::string& text) {
  Options options;
  options.k = 1 + static_cast<int>(shape & 3U);
  options.equal_scale = (shape & 4U) != 0;
  if ((shape & 8U) != 0) options.family = "poisson";
  Data data;
  data.columns.push_back({"y", {1, 2, 2, 5, 13}});
  if ((shape & 16U) != 0) data.columns.push_back({"z", {700, 100, 300, 200, 900}});
  std::string values;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    line.starts_with('!') ? void(values = line.substr(1)) : options.priors.push_back(line);
  }

  const Observations observations = observe(data, options);
  const auto made = [&] { return make_model(*observations.family, observations.columns, options, options.k); };
  Model model;
  try {
    model = made();
    if (!values.empty()) parse_parts(model, values, "--init", true);
  } catch (const InputError&) {
    return;
  }
  HostRandom random(shape, Purpose::starts);
  require(std::isfinite(model.log_prior_constant));
  require(std::ranges::all_of(draw_prior(model, random), [](double u) { return std::isfinite(u); }));
  options.priors = model.prior_text;
  const Model again = made();
  require(again.priors == model.priors && again.known == model.known && again.concentration == model.concentration);
}

}  // namespace
}  // namespace manychain

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  if (size > 0) manychain::try_model(bytes[0], std::string(bytes + 1, bytes + size));
  return 0;
}
