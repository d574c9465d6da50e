// The figures of a prediction at given rows, each from a pass over the posterior's draws.
#include "host/predict/figures.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <numeric>

#include "host/fit/limits.hpp"
#include "host/model/new_rows.hpp"
#include "host/support/parallel.hpp"
#include "host/support/sort.hpp"
#include "kernels/cpu/helpers.hpp"
#include "manychain/diagnose.hpp"

namespace manychain {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Table = Eigen::Map<Eigen::ArrayXXd>;  // [draw, component]

/// Writes the mean and the two quantiles, and leaves the values sorted.
void write_band(Eigen::Ref<ArrayXd> values, double* band) {
  band[0] = values.mean();
  sort_values({values.data(), static_cast<std::size_t>(values.size())});
  for (const auto& [place, share] : {std::pair(1, 0.05), std::pair(2, 0.95)}) {
    const double rank = share * static_cast<double>(values.size() - 1);
    const auto below = static_cast<Index>(rank);
    band[place] = std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], rank - std::floor(rank));
  }
}

/// Turns log2 terms into each component's share of their sum, and returns the natural log of the sum. Adds the share of
/// draws in which each component is highest to `likeliest`, unless it is null; components that tie share a draw.
ArrayXd normalise(Table terms, double* likeliest) {
  ArrayXd top = terms.col(0);
  for (Index k = 1; k < terms.cols(); ++k) top = top.max(terms.col(k));
  top = top.max(-1e300);
  ArrayXd sums = ArrayXd::Zero(top.size());
  ArrayXd ties = ArrayXd::Zero(top.size());
  for (auto column : terms.colwise()) {
    column = ((column - top).max(-1000) * kernels::ln2).exp();
    sums += column;
    ties += (column == 1).cast<double>();
  }
  ties = ties.max(1).inverse();
  for (Index k = 0; likeliest != nullptr && k < terms.cols(); ++k) {
    likeliest[k] = ((terms.col(k) == 1).cast<double>() * ties).mean();
  }
  terms.colwise() *= ArrayXd(sums.inverse());
  return top * kernels::ln2 + sums.log();
}

/// `log_window` is the log of the mass that truncation keeps under each draw, or empty.
void summarise(Table terms, const ArrayXd& log_window, double log_constant, const Figures& layout, double* out) {
  ArrayXd density = normalise(terms, out + layout.likeliest(0));
  if (log_window.size() > 0) density -= log_window;
  const double level = density.maxCoeff();
  density = (density - level).max(-700).exp();
  if (!density.allFinite() || level < -1e299) return std::fill(out, out + layout.width(), unknown);
  for (std::size_t k = 0; k < layout.components; ++k) {
    if (layout.curves) {
      ArrayXd part = density * terms.col(static_cast<Index>(k));
      write_band(part, out + layout.component_density(k));
    }
    write_band(terms.col(static_cast<Index>(k)), out + layout.membership(k));
  }
  out[Figures::density] = density.mean();
  if (layout.curves) write_band(density, out + Figures::density);
  for (double& figure : std::span(out, layout.membership(0))) figure = std::log(figure) + level + log_constant;
}

}  // namespace

struct Predictor::Terms {
  NewRows rows;
  Buffer<double> values;
  Index draws = 0, components = 0;

  Table at(std::ptrdiff_t place) { return {values.data() + place * components * draws, draws, components}; }
};

Predictor::Predictor(const Model& model, const Options& options, const Draws& draws, std::size_t count,
                     const Data& points)
    : model_(model),
      options_(options),
      points_(points),
      count_(count),
      source_(model.source.size()),
      known_(model.known.size()),
      states_((known_.size() - 1) * count) {
  const int size = model.part_size();
  const int last = model.components - 1;
  std::iota(source_.begin(), source_.end(), last);
  std::vector<double> values(draws.names.size());
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t at = (i + 1) * (draws.chains * draws.draws) / count - 1;
    for (std::size_t name = 0; name < values.size(); ++name) {
      values[name] = draws.row(at % draws.draws, name)[at / draws.draws];
    }
    const Parts parts = parts_of_draw(model, values);
    for (int k = 0; k <= last; ++k) {
      const double* part = &parts[static_cast<std::size_t>(k) * size];
      if (k < last) states_[k * count + i] = part[0] - parts[static_cast<std::size_t>(last) * size];
      for (int slot = 0; slot < model.slots; ++slot)
        states_[source_[k * model.slots + slot] * count + i] = part[1 + slot];
    }
  }
}

std::size_t Predictor::block_size() const {
  constexpr std::size_t cached_terms = 1U << 16U;
  return kernels::block_rows *
         std::max<std::size_t>(1, cached_terms / (count_ * model_.components * kernels::block_rows));
}

void Predictor::find_terms(std::span<const std::size_t> rows, Terms& terms) const {
  terms.rows = encode_new_rows(model_, points_at(points_, rows), options_);
  terms.draws = static_cast<Index>(count_);
  terms.components = model_.components;
  terms.values.resize(terms.rows.term_rows * model_.components * count_);
  kernels::Job<double> job{model_.view(), terms.rows.rows.view(), {}, {}};
  job.mixture.log_ratios = model_.components - 1;
  job.mixture.dimension = static_cast<int>(known_.size()) - 1;
  job.mixture.source = span_of(source_);
  job.mixture.known = span_of(known_);
  job.chains.count = static_cast<int>(count_);
  job.chains.states = span_of(states_);
  component_log2_terms(job, terms.values.data(), 1);
}

void Predictor::add_figures(std::span<const std::size_t> rows, int threads, const Progress& progress,
                            Figures& figures) const {
  const std::size_t block = block_size();
  const std::size_t before = figures.values.size();
  figures.values.resize(before + rows.size() * figures.width());
  const auto bytes = static_cast<double>(sizeof(double) * block * count_ * model_.components);
  threads = static_cast<int>(std::clamp<double>(memory_limit() / 8 / bytes, 1, threads));
  std::vector<Terms> scratch(threads);
  parallel_for((rows.size() + block - 1) / block, threads, [&](std::size_t index, int worker) {
    const std::size_t first = index * block;
    if (worker == 0 && progress) progress("predicting", static_cast<double>(first) / static_cast<double>(rows.size()));
    Terms& terms = scratch[worker];
    find_terms(rows.subspan(first, std::min(block, rows.size() - first)), terms);
    double* out = &figures.values[before + first * figures.width()];
    std::pair<std::ptrdiff_t, ArrayXd> window(-1, ArrayXd());
    for (const NewRow& row : terms.rows.entries) {
      if (row.place < 0) {
        std::fill(out, out + figures.width(), unknown);
      } else {
        if (row.window != window.first) {
          Eigen::ArrayXXd copy = terms.at(row.window);
          window = {row.window, normalise({copy.data(), copy.rows(), copy.cols()}, nullptr)};
        }
        summarise(terms.at(row.place), window.second, row.log_constant, figures, out);
      }
      out += figures.width();
    }
  });
}

std::vector<std::size_t> Predictor::peaks(std::span<const std::size_t> rows, int threads) const {
  const std::size_t block = block_size();
  const std::size_t size = count_ * model_.components;
  const std::size_t blocks = (rows.size() + block - 1) / block;
  std::vector<std::pair<double, std::size_t>> best(blocks * size, {-kernels::infinity, 0});
  parallel_for(blocks, threads, [&](std::size_t index, int /*worker*/) {
    Terms terms;
    std::size_t place = index * block;
    find_terms(rows.subspan(place, std::min(block, rows.size() - place)), terms);
    for (const NewRow& row : terms.rows.entries) {
      for (std::size_t i = 0; row.place >= 0 && i < size; ++i) {
        const double height = terms.values[row.place * size + i] * kernels::ln2 + row.log_constant;
        if (height > best[index * size + i].first) best[index * size + i] = {height, place};
      }
      ++place;
    }
  });
  for (std::size_t i = size; i < best.size(); ++i) best[i % size] = std::max(best[i % size], best[i]);
  std::vector<std::size_t> places(size);
  for (std::size_t i = 0; i < size; ++i) places[i] = best[i].second;
  return places;
}

Data points_at(const Data& points, std::span<const std::size_t> rows) {
  const auto pick = [&](const Column& column) {
    Column picked{column.name, std::vector<double>(rows.size())};
    std::ranges::transform(rows, picked.values.begin(), [&](std::size_t row) { return column.values[row]; });
    return picked;
  };
  Data some;
  std::ranges::transform(points.columns, std::back_inserter(some.columns), pick);
  for (const auto role : row_roles) {
    if (points.*role) some.*role = pick(*(points.*role));
  }
  return some;
}

}  // namespace manychain
