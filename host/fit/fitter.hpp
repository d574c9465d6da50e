// One data set, ready to be fitted at any K: what `fit` and the studies share.
#pragma once

#include <functional>
#include <memory>

#include "host/model/model.hpp"
#include "kernels/backend.hpp"
#include "manychain/fit.hpp"

namespace manychain {

struct Digest;
class Runner;
struct Workings;

/// What a study sets for each of its fits.
struct FitContext {
  std::uint64_t problem =
      0;  ///< A hash of what tells this fit from the others; with the seed and K, it keys the draws.
  Backend* backend = nullptr;  ///< Runs the chains, in place of `Options::device`.
  /// One of many small problems: 32 chains and an ESS of 1,000 by default, fewer starts, and no `Fit::warmup`.
  bool brief = false;
};

class Fitter {
 public:
  /// Checks the data, and the options at every K of their range. `options` must outlive this. Throws `InputError`.
  Fitter(const Data& data, const Options& options, const FitContext& context = {});
  ~Fitter();

  /// For a K within the options' range. `afterward` sees the finished fit while its workings still exist.
  Fit fit(int components, const std::function<void(const Workings&, const Fit&)>& afterward = {});
  [[nodiscard]] const Model& model(int components) const { return models_.at(components - options_.k); }

 private:
  const Options& options_;
  FitContext context_;
  Observations data_;
  std::vector<Model> models_;
  std::unique_ptr<Runner> runner_;
  std::unique_ptr<Digest> digest_;
  double seconds_preparing_ = 0;
};

/// The fit's entry in a comparison, without its probability.
Comparison entry_of(const Fit& fit);

/// Sets each K's probability, and returns the place of the most probable one.
std::size_t weigh(std::vector<Comparison>& comparison);

}  // namespace manychain
