// The figures of a prediction at given rows, each from a pass over the posterior's draws.
#include "host/predict/figures.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <numeric>

#include "host/fit/limits.hpp"
#include "host/model/new_rows.hpp"
#include "host/support/sort.hpp"
#include "host/support/vectorised.hpp"
#include "kernels/cpu/helpers.hpp"
#include "kernels/cpu/parallel.hpp"
#include "manychain/diagnose.hpp"

namespace manychain {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXf;
using Eigen::Index;
using LogTerms = Eigen::Map<const Eigen::ArrayXXd>;  // [draw, component], in base 2

/// 2^x for x <= 0, and 0 below about 1e-30. Only ratios to a largest term come here, so single precision serves.
/// Eigen's exponential is built for the baseline instruction set, and took a third of a prediction's time.
MANYCHAIN_VECTORISED void powers_of_two(const ArrayXd& logs, float* powers) {
  const double* const from = logs.data();
  const Index count = logs.size();
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const double x = from[i] > -100 ? from[i] : -127;
    const int whole = static_cast<int>(x - 0.5);
    const auto rest = static_cast<float>((x - whole) * kernels::ln2);
    powers[i] = kernels::polynomial(rest, 1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720) *
                std::bit_cast<float>((whole + 127) << 23);
  }
}

/// Writes the mean and the two quantiles, and leaves the values sorted.
void write_band(Eigen::Ref<ArrayXf> values, double* band) {
  band[0] = values.cast<double>().mean();
  sort_values(std::span(values.data(), values.size()));
  for (const auto& [place, share] : {std::pair(1, 0.05), std::pair(2, 0.95)}) {
    const double rank = share * static_cast<double>(values.size() - 1);
    const auto below = static_cast<Index>(rank);
    band[place] = std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], rank - std::floor(rank));
  }
}

/// A row's terms as 2^top times their ratios to the largest. Its arrays are reused from row to row.
struct Ratios {
  ArrayXd top, logs;
  Eigen::ArrayXXf ratios;
  ArrayXf sums, density, spare;

  void take(const LogTerms& terms) {
    top = terms.col(0);
    for (Index k = 1; k < terms.cols(); ++k) top = top.max(terms.col(k));
    ratios.resize(terms.rows(), terms.cols());
    sums.setZero(terms.rows());
    for (Index k = 0; k < terms.cols(); ++k) {
      powers_of_two(logs = terms.col(k) - top.max(-1e300), ratios.col(k).data());
      sums += ratios.col(k);
    }
  }

  /// `log2_window` is the mass that truncation keeps under each draw, or empty.
  void summarise(const ArrayXd& log2_window, double log_constant, const Figures& layout, double* out) {
    if (log2_window.size() > 0) top -= log2_window;
    const double level = top.maxCoeff();
    if (!std::isfinite(level)) return std::fill(out, out + layout.width(), unknown);
    density.resize(top.size());
    powers_of_two(top -= level, density.data());

    spare.setZero(top.size());  // components that tie for the top share their draw
    for (const auto column : ratios.colwise()) spare += column.floor();
    spare = spare.max(1).inverse();
    for (Index k = 0; k < ratios.cols(); ++k) out[layout.likeliest(k)] = (ratios.col(k).floor() * spare).mean();

    for (Index k = 0; k < ratios.cols(); ++k) {
      if (layout.curves) write_band(spare = density * ratios.col(k), out + Figures::component_density(k));
      write_band(spare = ratios.col(k) / sums.max(1), out + layout.membership(k));
    }
    density *= sums;
    out[Figures::density] = density.cast<double>().mean();
    if (layout.curves) write_band(density, out + Figures::density);
    for (double& figure : std::span(out, layout.membership(0))) {
      figure = std::log(figure) + level * kernels::ln2 + log_constant;
    }
  }
};

}  // namespace

struct Predictor::Terms {
  NewRows rows;
  Buffer<double> values;
  Index draws = 0, components = 0;

  [[nodiscard]] LogTerms at(std::ptrdiff_t place) const {
    return {values.data() + place * components * draws, draws, components};
  }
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
  std::vector<std::pair<Terms, Ratios>> scratch(threads);
  parallel_for((rows.size() + block - 1) / block, threads, [&](std::size_t index, int worker) {
    const std::size_t first = index * block;
    if (worker == 0 && progress) progress("predicting", static_cast<double>(first) / static_cast<double>(rows.size()));
    auto& [terms, ratios] = scratch[worker];
    find_terms(rows.subspan(first, std::min(block, rows.size() - first)), terms);
    double* out = &figures.values[before + first * figures.width()];
    std::ptrdiff_t window = -1;
    ArrayXd log2_window;
    for (const NewRow& row : terms.rows.entries) {
      if (row.place < 0) {
        std::fill(out, out + figures.width(), unknown);
      } else {
        if (row.window != window) {
          window = row.window;
          ratios.take(terms.at(window));
          log2_window = ratios.top + ratios.sums.cast<double>().log() * kernels::log2e;
        }
        ratios.take(terms.at(row.place));
        ratios.summarise(log2_window, row.log_constant, figures, out);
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
