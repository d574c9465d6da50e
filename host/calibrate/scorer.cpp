// Sums over replicates, and the verdict on their ranks.
#include "host/calibrate/scorer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace manychain {
namespace {

constexpr std::size_t rank_bins = 20;
constexpr double false_alarms = 0.001;  // for each design

}  // namespace

double uniformity_p_value(std::span<const std::int64_t> counts) {
  const auto size = static_cast<double>(counts.size());
  const auto total = static_cast<double>(std::reduce(counts.begin(), counts.end()));
  // Gram's polynomials are orthonormal on equally likely points: b(j + 1) p(j + 1) = x p(j) - b(j) p(j - 1).
  const auto b = [size](double j) { return j * std::sqrt((size * size - j * j) / (4 * std::abs(4 * j * j - 1))); };
  std::array<double, 4> sums{};
  for (std::size_t rank = 0; rank < counts.size(); ++rank) {
    const double x = static_cast<double>(rank) - (size - 1) / 2;
    double before = 0;
    double value = 1;
    for (int j = 0; j < std::ssize(sums); ++j) {
      before = std::exchange(value, (x * value - b(j) * before) / b(j + 1));
      sums.at(j) += static_cast<double>(counts[rank]) * value;
    }
  }
  const double half = std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) / total / 2;
  return std::exp(-half) * (1 + half);  // the tail of chi-square with 4 degrees of freedom
}

void Scorer::add(const Replicate& replicate) {
  const Experiment& experiment = experiments_.designs[results_.size()];
  sums_.resize(experiment.simulator.model().quantities.size());
  if (replicate.status != Status::ok) ++current_.unconverged;
  if (replicate.status == Status::failed && current_.failed++ == 0) current_.message = replicate.message;
  for (std::size_t i = 0; i < replicate.scores.size(); ++i) {
    const auto& [truth, mean, q5, q95, rank] = replicate.scores[i];
    Sums& sums = sums_[i];
    sums.truth = truth;
    sums.covered += q5 <= truth && truth <= q95 ? 1 : 0;
    sums.width += q95 - q5;
    sums.error += mean - truth;
    sums.squared_error += (mean - truth) * (mean - truth);
    ++sums.ranks.at(rank);
  }
  if (std::cmp_equal(++current_.replicates, experiments_.replicates)) finish(experiment);
}

void Scorer::finish(const Experiment& experiment) {
  const Model& model = experiment.simulator.model();
  Calibration& result = results_.emplace_back(std::exchange(current_, {}));
  result.design = experiment.simulator.design();
  result.family = model.family->name;
  result.k = model.components;
  result.priors = experiment.fitted.priors;
  const auto count = static_cast<double>(result.replicates - result.failed);
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    if (model.quantities[i].known) continue;
    const Sums& sums = sums_[i];
    ParameterCalibration& parameter = result.parameters.emplace_back();
    parameter.name = model.quantities[i].name;
    if (result.design.truth) parameter.truth = sums.truth;
    if (!result.design.truth) parameter.p_value = uniformity_p_value(sums.ranks);
    parameter.coverage_90 = sums.covered / count;
    parameter.coverage_se = std::sqrt(parameter.coverage_90 * (1 - parameter.coverage_90) / count);
    parameter.width_90 = sums.width / count;
    parameter.bias = sums.error / count;
    parameter.rmse = std::sqrt(sums.squared_error / count);
    const double variance = std::max(sums.squared_error / count - parameter.bias * parameter.bias, 0.0);
    if (count > 1) parameter.bias_se = std::sqrt(variance / (count - 1));
    parameter.ranks.resize(rank_bins);
    for (std::size_t rank = 0; rank < sums.ranks.size(); ++rank) {
      parameter.ranks[rank * rank_bins / sums.ranks.size()] += sums.ranks.at(rank);
    }
  }
  sums_.clear();
  if (result.design.truth) return;
  result.threshold = false_alarms / static_cast<double>(result.parameters.size());
  // Whether a replicate is lost depends on its truth, so the ranks of the rest prove nothing.
  result.calibrated = result.failed == 0 && std::ranges::all_of(result.parameters, [&](const auto& p) {
                        return p.p_value >= result.threshold;
                      });
}

}  // namespace manychain
