// Undoes label switching by clustering the draws' components, in the manner of Celeux (1998).
#include "host/relabel/labelling.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/cpu/helpers.hpp"

namespace manychain {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;

void apply(const Model& model, const Labelling& labelling, std::span<const kernels::Output> outputs,
           std::span<double> draws, std::size_t chains, int threads) {
  kernels::Job<double> job;
  job.mixture = model.view();
  if (!labelling.key.empty()) job.tuning.previous = span_of(labelling.previous);
  job.tuning.key = span_of(labelling.key);
  job.chains.count = static_cast<int>(chains);
  job.chains.draw_rows = static_cast<int>(outputs.size());
  job.chains.draws = span_of(draws);
  report_draws(
      job, {span_of(labelling.centres), span_of(labelling.precisions), span_of(labelling.previous), span_of(outputs)},
      threads);
}

/// The mean and variance of every part under a labelling.
struct Spread {
  ArrayXd means, variances;

  Spread(const Model& model, const Labelling& labelling, const States& sample) {
    std::vector<kernels::Output> outputs(model.known.size());
    for (std::size_t part = 0; part < outputs.size(); ++part) outputs[part].part = static_cast<int>(part);
    Eigen::ArrayXXd parts(sample.rows(), std::ssize(outputs));
    parts.leftCols(sample.cols()) = sample;
    apply(model, labelling, outputs, {parts.data(), static_cast<std::size_t>(parts.size())}, sample.rows(), 1);
    means = parts.colwise().mean();
    variances = (parts.rowwise() - means.transpose()).square().colwise().mean() + 1e-24;
  }

  /// How many standard deviations label a lies beyond label b, in the first column's location or spread.
  [[nodiscard]] double z_score(const Model& model, int a, int b, double Parameter::*role) const {
    double gap = 0;
    double variance = 1e-300;
    for (int slot = 0; slot < model.column_slots(); ++slot) {
      const double coefficient = model.parameter(slot).*role;
      const Index first = a * model.part_size() + 1 + slot;
      const Index second = b * model.part_size() + 1 + slot;
      gap += coefficient * (means[first] - means[second]);
      variance += coefficient * coefficient * (variances[first] + variances[second]);
      if (const int base = model.slot_moves[slot].base; base >= 0) {  // their covariance is the base's variance
        variance += 2 * coefficient * (model.parameter(base).*role) *
                    (variances[first - slot + base] + variances[second - slot + base]);
      }
    }
    return gap / std::sqrt(std::abs(variance));
  }

  /// Whether neighbouring locations lie so far apart that their order is the only sensible labelling.
  [[nodiscard]] bool crisp(const Model& model) const {
    for (int k = 0; k < model.components; ++k) {
      if (model.previous[k] >= 0 && z_score(model, k, model.previous[k], &Parameter::location) < 6) return false;
    }
    return true;
  }

  /// Whether two components whose locations overlap are told apart, beyond doubt, by something else.
  [[nodiscard]] bool untangles(const Model& model) const {
    const Index size = model.part_size();
    for (int b = 0; b < model.components; ++b) {
      for (int a = model.previous[b]; a >= 0; a = model.previous[a]) {
        const ArrayXd gaps = means.segment(a * size, size) - means.segment(b * size, size);
        const ArrayXd z = gaps.abs() / (variances.segment(a * size, size) + variances.segment(b * size, size)).sqrt();
        if (z.maxCoeff() > 4 && std::abs(z_score(model, a, b, &Parameter::location)) < 3) return true;
      }
    }
    return false;
  }

  /// Lower is tighter: minus the mean log density of the draws under independent normals.
  [[nodiscard]] double looseness() const { return variances.log().sum() / 2; }
};

Spread cluster(const Model& model, const States& sample, Spread spread, Labelling& labelling) {
  for (int iteration = 0; iteration < 20; ++iteration) {
    const ArrayXd precisions = spread.variances.inverse();
    labelling.centres.assign(spread.means.begin(), spread.means.end());
    labelling.precisions.assign(precisions.begin(), precisions.end());
    const double before = spread.looseness();
    spread = Spread(model, labelling, sample);
    if (spread.looseness() > before - 0.02) break;
  }
  return spread;
}

/// Within each group, gives the labels numbers so that `after(a, b)` holds for no neighbours.
template <class After>
void number(const Model& model, std::vector<int>& numbering, After after) {
  for (int k = 0; k < model.components; ++k) {
    for (int high = k, low = model.previous[k]; low >= 0; high = low, low = model.previous[low]) {
      if (!after(numbering[low], numbering[high])) break;
      std::swap(numbering[low], numbering[high]);
    }
  }
}

/// By mean location or, where two locations coincide and the scales do not, by scale.
void number_by_location(const Model& model, const Spread& spread, std::vector<int>& numbering) {
  const auto z_score = [&](int a, int b, double Parameter::*role) { return spread.z_score(model, a, b, role); };
  number(model, numbering, [&](int a, int b) { return z_score(a, b, &Parameter::location) > 0; });
  number(model, numbering, [&](int a, int b) {
    return std::abs(z_score(a, b, &Parameter::location)) < 2.5 && z_score(a, b, &Parameter::spread) > 2.5;
  });
}

void number_like(const Model& model, std::span<const double> key, const State& start, std::vector<int>& numbering) {
  const Parts parts = parts_of(model, start);
  const auto key_of = [&](int k) { return std::inner_product(key.begin(), key.end(), &parts[k * key.size()], 0.0); };
  std::vector<int> sorted = numbering;
  number(model, sorted, [&](int a, int b) { return key_of(a) > key_of(b); });
  for (int label = 0; label < model.components; ++label) numbering[sorted[label]] = label;
}

}  // namespace

Labelling learn_labelling(const Model& model, Relabel relabel, const States& sample, std::span<const double> chain_key,
                          const State* start) {
  Labelling by_location{location_key(model), model.previous, {}, {}, std::vector<int>(model.components)};
  std::iota(by_location.numbering.begin(), by_location.numbering.end(), 0);
  if (relabel == Relabel::order) std::iota(by_location.previous.begin(), by_location.previous.end(), -1);
  if (relabel == Relabel::none) {
    by_location.key.clear();
    if (start != nullptr) number_like(model, chain_key, *start, by_location.numbering);
  }
  if (relabel != Relabel::automatic || model.log_labellings == 0) return by_location;

  // The order by location is the same for every seed, so clusters replace it only where they are much tighter
  // and tell components apart that it mixes up.
  const Spread plain(model, by_location, sample);
  Labelling best = by_location;
  double bar = plain.looseness() - 1.5;
  const auto consider = [&](Labelling labelling, const Spread& initial) {
    const Spread spread = cluster(model, sample, initial, labelling);
    if (spread.looseness() > bar || !spread.untangles(model)) return;
    number_by_location(model, spread, labelling.numbering);
    bar = spread.looseness() - 0.5;
    best = std::move(labelling);
  };
  if (plain.crisp(model)) return best;
  consider(by_location, plain);
  std::vector<std::vector<double>> keys(2, std::vector<double>(model.part_size()));
  keys[0][0] = 1;
  for (int slot = 0; slot < model.slots; ++slot) keys[1][1 + slot] = model.parameter(slot).spread;
  keys.emplace_back(chain_key.begin(), chain_key.end());
  for (std::vector<double>& key : keys) {
    if (key == by_location.key || as_vector(key).isZero()) continue;
    Labelling other = by_location;
    other.key = std::move(key);
    consider(other, Spread(model, other, sample));
  }
  return best;
}

void report_in_place(const Model& model, const Labelling& labelling, std::span<double> draws, std::size_t chains,
                     int threads) {
  const int size = model.part_size();
  std::vector<kernels::Output> outputs;
  for (const Quantity& quantity : model.quantities) {
    outputs.push_back({labelling.numbering[quantity.part / size] * size + quantity.part % size, quantity.units.link,
                       quantity.units.centre, quantity.units.scale});
  }
  apply(model, labelling, outputs, draws, chains, threads);
}

Eigen::MatrixXd reported(const Model& model, const Labelling& labelling, const States& states) {
  Eigen::MatrixXd values(states.rows(), std::ssize(model.quantities));
  values.leftCols(states.cols()) = states;
  report_in_place(model, labelling, {values.data(), static_cast<std::size_t>(values.size())}, states.rows(), 1);
  return values;
}

}  // namespace manychain
