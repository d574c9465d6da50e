// Statements on a joint family's `corr` and `cov`, and the inverse Wishart prior.
#include "host/model/covariance.hpp"

#include <fmt/core.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <numbers>

#include "host/model/law.hpp"
#include "kernels/correlation.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

using Eigen::MatrixXd;

int columns_of(const Model& model) { return static_cast<int>(model.columns.size()); }

/// One component's part of an argument whose own value has `depth` dimensions. A further one runs over components.
std::span<const double> share_of(const Argument& argument, std::size_t depth, int components, int k) {
  if (argument.shape.size() == depth) return argument.numbers;
  if (argument.shape.size() != depth + 1 || components == 0) {
    throw InputError(depth == 0 ? "there is a list where one number is needed" : "write a matrix as [[1,0],[0,1]]");
  }
  if (argument.shape[0] != components) {
    throw InputError(
        fmt::format("a list gives one value for each component: that is {}, not {}", components, argument.shape[0]));
  }
  const std::size_t size = argument.numbers.size() / components;
  return std::span(argument.numbers).subspan(k * size, size);
}

MatrixXd matrix_of(const Argument& argument, int columns, int components, int k) {
  const std::span<const double> numbers = share_of(argument, 2, components, k);
  if (argument.shape.back() != columns || std::ssize(numbers) != std::ptrdiff_t{columns} * columns) {
    throw InputError(fmt::format("the matrix must have {0} rows of {0} numbers, one for each column", columns));
  }
  MatrixXd matrix = Eigen::Map<const MatrixXd>(numbers.data(), columns, columns);
  if (!matrix.isApprox(matrix.transpose(), 1e-9) || matrix.llt().info() != Eigen::Success) {
    throw InputError("the matrix must be symmetric and positive definite");
  }
  return matrix;
}

/// `listed` is the length of a list that runs over components, or 0 if the statement is on one.
void add_cov_entries(const Model& model, const Statement& statement, int listed, int k, std::vector<Entry>& entries) {
  const int columns = columns_of(model);
  const bool value = statement.distribution.empty();
  if (!value && (statement.distribution != "inv_wishart" || statement.arguments.size() != 2 || statement.lower ||
                 statement.upper)) {
    throw InputError("cov takes 'cov ~ inv_wishart(degrees of freedom, matrix)' or a known matrix");
  }
  const MatrixXd matrix = matrix_of(statement.arguments.back(), columns, listed, k);
  std::vector<double> prior;
  if (!value) {
    prior.push_back(share_of(statement.arguments[0], 0, listed, k)[0]);
    if (prior[0] <= columns - 1) throw InputError(fmt::format("the degrees of freedom must be above {}", columns - 1));
    prior.insert(prior.end(), matrix.data(), matrix.data() + matrix.size());
  }
  const auto add = [&](int slot, double own) { entries.push_back({k, slot, 1, value ? std::vector{own} : prior}); };
  for (int c = 0; c < columns; ++c) add(2 * c + 1, std::sqrt(matrix(c, c)));
  for (int slot = model.slots - model.pairs; slot < model.slots; ++slot) {
    const auto [i, j] = model.pair_of(slot);
    add(slot, matrix(i, j) / std::sqrt(matrix(i, i) * matrix(j, j)));
  }
}

/// Under Lewandowski, Kurowicka and Joe's prior, the partial correlations are independent, with beta distributions.
void add_corr_entries(const Model& model, const Statement& statement, std::span<const int> pair, int listed, int k,
                      std::vector<Entry>& entries) {
  const int columns = columns_of(model);
  const bool value = statement.distribution.empty();
  if (!value && (statement.distribution != "lkj_corr" || statement.arguments.size() != 1 || !pair.empty())) {
    throw InputError("a component's correlations take 'corr ~ lkj_corr(eta)' or known values");
  }
  const Argument& argument = statement.arguments[0];
  MatrixXd given(columns, columns);
  if (value && pair.empty() && argument.shape.size() >= 2) {
    given = matrix_of(argument, columns, listed, k);
    if (!given.diagonal().isOnes(1e-9)) throw InputError("a matrix of correlations has 1 on its diagonal");
  } else {
    given.setConstant(share_of(argument, 0, listed, k)[0]);
  }
  if (!value && given(0, 0) <= 0) throw InputError("lkj_corr(eta) needs eta above 0");
  for (int slot = model.slots - model.pairs; slot < model.slots; ++slot) {
    const auto [i, j] = model.pair_of(slot);
    if (!pair.empty() && (pair[0] != i || pair[1] != j)) continue;
    entries.push_back({k, slot, 1, {given(i, j)}});
    if (!value) entries.back().arguments.assign(2, given(i, j) + (columns - 2 - i) / 2.0);
  }
}

/// Notes a covariance's prior in the model, with the constant of its density in the coordinates.
void begin_wishart(Model& model, const Entry& entry) {
  const int columns = columns_of(model);
  const double degrees = entry.arguments[0];
  const int covariances = model.equal_scale ? 1 : model.components;
  const int triangle = columns + model.pairs;
  model.wishart.resize(static_cast<std::size_t>(covariances) * triangle);
  model.wishart_degrees.resize(covariances);
  model.wishart_degrees[entry.component] = degrees;
  const MatrixXd factor = MatrixXd(Eigen::Map<const MatrixXd>(&entry.arguments[1], columns, columns)).llt().matrixL();
  int at = entry.component * triangle;
  for (int i = 0; i < columns; ++i) {
    const double scale = model.columns[i].scale;
    for (int j = 0; j <= i; ++j) model.wishart[at++] = factor(i, j) / scale;
    model.log_prior_constant += degrees * std::log(factor(i, i) / scale) + (1 - degrees / 2) * kernels::ln2 -
                                i * std::log(std::numbers::pi) / 2 - log_gamma((degrees - i) / 2);
  }
}

}  // namespace

std::vector<Entry> matrix_entries(const Model& model, const Statement& statement) {
  std::span<const int> indices = statement.indices;
  int chosen = every_index;
  if (!model.equal_scale && !indices.empty()) {
    chosen = indices[0];
    indices = indices.subspan(1);
  }
  if (chosen >= model.components) {
    throw InputError(fmt::format("there is no component {}: indices run from 0 to {}", chosen, model.components - 1));
  }
  const bool pair = statement.name == "corr" && indices.size() == 2 && indices[0] >= 0 && indices[0] < indices[1] &&
                    indices[1] < columns_of(model);
  if (!indices.empty() && !pair) {
    throw InputError(fmt::format("write cov{0}, corr{0} or corr[{1}i,j], for columns i < j from 0 to {2}",
                                 model.equal_scale ? "" : "[k]", model.equal_scale ? "" : "k,", columns_of(model) - 1));
  }
  const int listed = model.equal_scale || chosen != every_index ? 0 : model.components;
  std::vector<Entry> entries;
  for (int k = 0; k < model.components; ++k) {
    if (chosen != every_index && chosen != k) continue;
    if (statement.name == "cov") {
      add_cov_entries(model, statement, listed, k, entries);
    } else {
      add_corr_entries(model, statement, indices, listed, k, entries);
    }
  }
  return entries;
}

void make_partial(const Model& model, std::span<Entry* const> entries) {
  const int first = model.slots - model.pairs;
  for (int k = 0; k < model.components; ++k) {
    const auto own = [&](const Entry* entry) { return entry->component == k && entry->slot >= first; };
    if (std::ranges::none_of(entries, own)) continue;
    std::vector<double> pairs(model.pairs, kernels::infinity);
    for (const Entry* entry : entries) {
      if (own(entry)) pairs[entry->slot - first] = entry->arguments[0];
    }
    const auto finite = [&] { return std::ranges::all_of(pairs, [](double value) { return std::isfinite(value); }); };
    if (!finite()) throw InputError("give all of a component's correlations, or none");
    kernels::correlations_to_coordinates<double>({pairs.data()}, columns_of(model), 1);
    if (!finite()) throw InputError("corr must lie between -1 and 1, and make a positive-definite matrix");
    for (Entry* entry : entries) {
      if (own(entry)) entry->arguments[0] = std::tanh(pairs[entry->slot - first] / 2);
    }
  }
}

/// The density is the product of sigma^-nu exp(-Psi / (2 sigma^2)) over columns, of (1 - r^2)^-(nu + 1 + i) / 2 over
/// partial correlations given i columns, and of the part in `kernels::correlated_trace`.
void add_wishart_coordinate(Model& model, const Entry& entry) {
  const int columns = columns_of(model);
  const double degrees = entry.arguments[0];
  if (entry.slot == 1) begin_wishart(model, entry);
  Coordinate coordinate{
      entry_name(model, entry.component, entry.slot), entry.slot, model.units(entry.slot), {}, 1, true};
  kernels::Prior<double> prior;
  if (model.is_pair(entry.slot)) {
    const int given = model.pair_of(entry.slot).first;
    const double shape = std::max((degrees - columns + 1) / 2, 0.5);
    coordinate.law = {Distribution::beta, {shape, shape}, 0, 1};
    prior.slope = -(degrees + 1 + given) / 2;
    prior.bend = 2 * prior.slope;
    model.log_prior_constant += (prior.bend - 1) * kernels::ln2;
  } else {
    const double half = entry.arguments[1 + entry.slot / 2 * (columns + 1)] / 2;
    coordinate.law = {Distribution::inv_gamma, {(degrees - columns + 1) / 2, half}, 0};
    coordinate.power = 2;
    prior = {.argument = kernels::Argument::exponential,
             .shape = kernels::Shape::gamma,
             .power = -2,
             .scale = half / kernels::square(coordinate.units.scale),
             .slope = -degrees};
  }
  model.priors.push_back(prior);
  model.coordinates.push_back(std::move(coordinate));
}

/// With Psi = A A' and Bartlett's lower-triangular B, the covariance is A (B B')^-1 A'.
void draw_wishart(const Model& model, HostRandom& random, std::vector<double>& state) {
  const int columns = columns_of(model);
  for (std::size_t k = 0; k < model.wishart_degrees.size(); ++k) {
    if (model.wishart_degrees[k] == 0) continue;
    MatrixXd bartlett = MatrixXd::Zero(columns, columns);
    MatrixXd transposed = bartlett;
    std::size_t at = k * (columns + model.pairs);
    for (int i = 0; i < columns; ++i) {
      for (int j = 0; j <= i; ++j) transposed(j, i) = model.wishart[at++];
      for (int j = 0; j < i; ++j) bartlett(i, j) = random.normal();
      const double log_half = std::max(random.log_gamma((model.wishart_degrees[k] - i) / 2), -200.0);
      bartlett(i, i) = std::sqrt(2 * std::exp(log_half));
    }
    for (auto column : transposed.colwise()) bartlett.triangularView<Eigen::Lower>().solveInPlace(column);
    const int* source = &model.source[k * model.slots];
    for (int c = 0; c < columns; ++c) {
      state[source[2 * c + 1]] = std::log(transposed.col(c).norm());
      transposed.col(c).normalize();
    }
    for (int slot = model.slots - model.pairs; slot < model.slots; ++slot) {
      const auto [i, j] = model.pair_of(slot);
      state[source[slot]] = transposed.col(i).dot(transposed.col(j));
    }
    if (model.pairs == 0) continue;
    kernels::correlations_to_coordinates<double>({&state[source[model.slots - model.pairs]]}, columns, 1 - 1e-12);
  }
}

}  // namespace manychain
