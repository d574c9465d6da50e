// Predictions for new points: ties are merged, many values of one column are interpolated, and the draws are thinned
// only if the work would still be long.
#include "manychain/predict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "host/fit/limits.hpp"
#include "host/model/new_rows.hpp"
#include "host/predict/interpolation.hpp"
#include "host/support/sort.hpp"
#include "kernels/cpu/parallel.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

constexpr std::size_t most_exact_values = 1000;  // about as many as an interpolation takes
constexpr double affordable_terms = 1.5e8;       // rows times draws times components: about two seconds of one core
constexpr double least_draws = 200;
constexpr std::size_t rows_at_once = 1U << 14U;

/// The points with their columns in the model's order, and a histogram's bins as intervals.
Data matched(const Model& model, const Data& given) {
  Data points = given;
  points.counts.reset();
  if (points.bin_upper) {
    points.upper = points.lower = std::exchange(points.bin_upper, std::nullopt);
    points.lower->values.insert(points.lower->values.begin(), -kernels::infinity);
    points.lower->values.pop_back();
    points.lower->name = "lower";
  }
  if (model.columns.size() == 1 && given.columns.size() <= 1) return points;
  points.columns.clear();
  for (const ColumnFacts& column : model.columns) {
    const auto found = std::ranges::find(given.columns, column.name, &Column::name);
    if (found == given.columns.end()) throw InputError(fmt::format("the new points have no column '{}'", column.name));
    points.columns.push_back(*found);
  }
  return points;
}

std::vector<Column> columns_of(Data points) {
  for (const auto role : row_roles) {
    if (points.*role) points.columns.push_back(std::move(*(points.*role)));
  }
  return std::move(points.columns);
}

/// The distinct points, and the one that each row has.
struct Distinct {
  Data points;
  std::vector<std::size_t> place_of_row;  ///< Empty for one column, whose distinct values rise.

  Distinct(const Data& all, std::span<const Column> columns) {
    if (columns.size() == 1) {
      std::vector<double>& values = points.columns.emplace_back(columns[0]).values;
      std::erase_if(values, [](double value) { return std::isnan(value); });
      sort_values(values);
      values.erase(std::unique(values.begin(), values.end()), values.end());
      return;
    }
    const auto before = [&](std::size_t a, std::size_t b) {  // by their bits, since an open end may be NaN
      for (const Column& column : columns) {
        const auto first = std::bit_cast<std::uint64_t>(column.values[a]);
        const auto second = std::bit_cast<std::uint64_t>(column.values[b]);
        if (first != second) return first < second;
      }
      return false;
    };
    std::vector<std::size_t> order(all.rows());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, before);
    std::vector<std::size_t> kept;
    place_of_row.resize(order.size());
    for (const std::size_t row : order) {
      if (kept.empty() || before(kept.back(), row)) kept.push_back(row);
      place_of_row[row] = kept.size() - 1;
    }
    points = points_at(all, kept);
  }
};

std::size_t choose_draws(const Fit& fit, const PredictOptions& how, std::size_t exact_rows, Prediction& result) {
  const auto kept = static_cast<double>(fit.draws.chains * fit.draws.draws);
  const double affordable = affordable_terms / (static_cast<double>(exact_rows + kernels::block_rows) * fit.k);
  const double wanted = how.draws ? static_cast<double>(*how.draws) : std::max(affordable, least_draws);
  result.draws = static_cast<std::int64_t>(std::min(wanted, kept));
  if (!how.draws && wanted < std::min(kept, 2000.0)) {
    result.problems.push_back(
        {"few-draws",
         fmt::format(
             "For so many points, each figure rests on {} draws. A mean membership is good to about 1/{:.0f} of "
             "its interval's width, and a share of draws to {:.3f}. --draws N uses more.",
             result.draws, 3.3 * std::sqrt(wanted), 0.5 / std::sqrt(wanted)),
         true});
  }
  return result.draws;
}

/// The result's vectors, in the order of the figures.
std::vector<std::vector<double>*> series_of(Prediction& result, const Figures& figures) {
  result.membership.resize(figures.components);
  result.likeliest.resize(figures.components);
  result.component_density.resize(figures.curves ? figures.components : 0);
  std::vector<std::vector<double>*> series = {&result.density.mean};
  if (figures.curves) series.insert(series.end(), {&result.density.q5, &result.density.q95});
  for (auto* bands : {&result.component_density, &result.membership}) {
    for (Band& band : *bands) series.insert(series.end(), {&band.mean, &band.q5, &band.q95});
  }
  for (std::vector<double>& shares : result.likeliest) series.push_back(&shares);
  return series;
}

/// `locate(row)` gives where a row's figures lie, or nothing if it lacks a value.
template <class Locate>
void spread_figures(const Figures& figures, std::size_t rows, int threads, Locate locate, Prediction& result) {
  const std::vector<std::vector<double>*> series = series_of(result, figures);
  parallel_for(series.size(), threads,
               [&](std::size_t index, int /*worker*/) { series[index]->assign(rows, unknown); });
  result.label.assign(rows, -1);
  parallel_for((rows + rows_at_once - 1) / rows_at_once, threads, [&](std::size_t block, int /*worker*/) {
    for (std::size_t row = block * rows_at_once; row < std::min(rows, (block + 1) * rows_at_once); ++row) {
      const std::optional<Between> place = locate(row);
      if (!place) continue;
      for (std::size_t index = 0; index < series.size(); ++index) {
        const double figure = place->figure(figures, index);
        (*series[index])[row] = index < figures.membership(0) ? std::exp(figure) : figure;
      }
      double highest = 0;
      for (int k = 0; k < std::ssize(result.membership); ++k) {
        const double share = result.membership[k].mean[row];
        if (share > highest) std::tie(highest, result.label[row]) = std::pair(share, k);
      }
    }
  });
}

void check_request(const Fit& fit, const Model& model, const PredictOptions& how, const Figures& figures,
                   std::size_t rows) {
  if (how.draws && *how.draws < 1) throw InputError("--draws must be 1 or more");
  if (how.threads < 0 || how.threads > 4096) throw InputError("--threads must lie between 0 and 4096");
  if (fit.draws.values.empty() || !std::ranges::equal(fit.draws.names, model.quantities, {}, {}, &Quantity::name)) {
    throw InputError("the fit holds no draws of the model that these options and data describe");
  }
  const auto bytes = static_cast<double>(2 * sizeof(double) * rows * figures.width());
  if (bytes <= memory_limit()) return;
  throw InputError(
      fmt::format("{} points need {:.1f} GB of memory, and the limit on this machine is {:.1f} GB. Split them", rows,
                  bytes / 1e9, memory_limit() / 1e9));
}

}  // namespace

Prediction predict(const Fit& fit, const Options& options, const Data& data, const Data& points,
                   const PredictOptions& how) {
  const Model model = [&] {
    const Observations seen = observe(data, options);
    return make_model(*seen.family, seen.columns, options, fit.k);
  }();
  Figures figures{static_cast<std::size_t>(fit.k), how.curves};
  const std::size_t rows = points.rows();
  check_request(fit, model, how, figures, rows);
  const int threads = thread_count(how.threads);
  const Data all = matched(model, points);
  encode_new_rows(model, all, options);  // so that an error names the caller's row

  Prediction result;
  result.converged = fit.converged;
  result.problems = fit.problems;
  result.points = columns_of(all);
  const Distinct distinct(all, result.points);
  std::vector<std::size_t> places(distinct.points.rows());
  std::iota(places.begin(), places.end(), 0);
  const bool one_column = result.points.size() == 1;
  const bool interpolate = one_column && places.size() > most_exact_values;
  const std::size_t draws = choose_draws(fit, how, interpolate ? most_exact_values : places.size(), result);
  const Predictor predictor(model, options, fit.draws, draws, distinct.points);
  const auto add = [&](std::span<const std::size_t> some) {
    predictor.add_figures(some, threads, how.progress, figures);
  };

  const std::span<const double> values = one_column ? distinct.points.columns[0].values : std::span<const double>();
  std::optional<Interpolation> lines;
  if (interpolate) {
    // A narrow component could lie unseen between two exact values, so each one's peak is among them.
    const Predictor scout(model, options, fit.draws, std::min<std::size_t>(draws, 8), distinct.points);
    lines.emplace(values, scout.peaks(places, threads), figures, add);
    result.interpolation_error = lines->error();
  } else {
    add(places);
  }
  const auto locate = [&](std::size_t row) -> std::optional<Between> {
    if (!one_column) return Between{distinct.place_of_row[row], distinct.place_of_row[row]};
    const double value = result.points[0].values[row];
    if (std::isnan(value)) return std::nullopt;
    if (lines) return lines->at(value);
    const auto place = static_cast<std::size_t>(std::ranges::lower_bound(values, value) - values.begin());
    return Between{place, place};
  };
  spread_figures(figures, rows, threads, locate, result);
  return result;
}

}  // namespace manychain
