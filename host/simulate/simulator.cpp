// Reads the truth or draws it from the prior, and draws rows from it.
#include "host/simulate/simulator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "host/fit/limits.hpp"
#include "host/model/draw.hpp"
#include "host/model/new_rows.hpp"
#include "host/relabel/labelling.hpp"
#include "host/support/digits.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

/// So many rows in a row outside the window end a simulation.
constexpr int most_rejections = 1'000'000;

/// The length of the weights' list or else of the first one; one component if nothing has a list or an index.
int components_of(const std::vector<Statement>& truth) {
  std::optional<int> found;
  int highest = 0;
  for (const Statement& statement : truth) {
    const std::vector<int>& shape = statement.arguments[0].shape;
    if (!statement.indices.empty()) {
      highest = std::max(highest, statement.indices[0]);
    } else if (!shape.empty() && (!found || statement.name == "w")) {
      found = shape[0];
    }
  }
  return found.value_or(highest + 1);
}

int columns_of(const std::vector<Statement>& truth) {
  for (const Statement& statement : truth) {
    const std::vector<int>& shape = statement.arguments[0].shape;
    if (shape.size() > 1 && statement.name != "corr") return shape[1];
  }
  return 1;
}

void check(const Design& design, const Options& options) {
  check_options(options);
  if (options.k_max.value_or(options.k) != options.k) throw InputError("-k: data are drawn at one K, not a range");
  if (*design.columns < 1 || std::cmp_greater(*design.columns, most_columns)) {
    throw InputError(fmt::format("--columns must lie between 1 and {}, not {}", most_columns, *design.columns));
  }
  const double most_rows = std::floor(std::min(1e9, memory_limit() / (sizeof(double) * (*design.columns + 2))));
  if (design.n < 1 || static_cast<double>(design.n) > most_rows) {
    throw InputError(fmt::format("-n must lie between 1 and {:.0f}, not {}", most_rows, design.n));
  }
  if (design.trials.has_value() != (options.family == "binomial")) {
    throw InputError("--trials N and --family binomial go together");
  }
  if (design.trials && (*design.trials < 1 || *design.trials > 1'000'000'000)) {
    throw InputError(fmt::format("--trials must lie between 1 and 1e9, not {}", *design.trials));
  }
}

State read_truth(const Model& model, const std::string& text) {
  const Parts parts = parse_parts(model, text, "--truth", false);
  for (const Quantity& quantity : model.quantities) {
    if (!std::isnan(parts[quantity.part])) continue;
    throw InputError(fmt::format("--truth '{}' leaves out {}; give every parameter", text, quantity.name));
  }
  return state_of(model, parts);
}

}  // namespace

Simulator::Simulator(Design design, Options options) : design_(std::move(design)), options_(std::move(options)) {
  const std::vector<Statement> truth =
      design_.truth ? parse_values(*design_.truth, "--truth") : std::vector<Statement>();
  if (options_.k == 0 && !options_.k_max) options_.k = design_.truth ? components_of(truth) : 2;
  if (!design_.columns) design_.columns = columns_of(truth);
  const Family& family = find_family(options_.family);
  check(design_, options_);
  model_ = make_model(family, unit_columns(family, *design_.columns), options_, options_.k);
  observe(empty_data(), options_);  // refuses what the family cannot do, such as rounding counts
  if (design_.truth) {
    truth_ = read_truth(model_, *design_.truth);
  } else if (model_.shared_rate) {
    throw InputError("--prior richardson-green is scaled by the data, so no data can be drawn from it; give a --truth");
  }
}

Data Simulator::empty_data() const {
  Data data;
  for (const ColumnFacts& column : model_.columns) data.columns.push_back({column.name, {}});
  if (design_.trials) data.trials = {"trials", {}};
  return data;
}

Simulation Simulator::draw(std::uint64_t key) const {
  HostRandom random(key, Purpose::simulate);
  const State state = truth_ ? *truth_ : sorted_state(model_, location_key(model_), draw_prior(model_, random));
  const Labelling as_given = learn_labelling(model_, Relabel::none, {}, {}, nullptr);
  Simulation simulation{0, empty_data(), {}, {}, state_at(reported(model_, as_given, states_from({&state, 1})), 0)};
  for (const Quantity& quantity : model_.quantities) simulation.names.push_back(quantity.name);
  for (double& value : simulation.truth) value = truth_ ? significant(value, 13) : value;  // 30, not exp(log(30))
  draw_rows(parts_of(model_, state), random, simulation);
  return simulation;
}

void Simulator::draw_rows(const Parts& parts, HostRandom& random, Simulation& simulation) const {
  std::vector<double> cumulative(model_.components);
  double total = 0;
  for (std::size_t k = 0; k < cumulative.size(); ++k) cumulative[k] = total += std::exp(parts[k * model_.part_size()]);
  const auto trials = static_cast<double>(design_.trials.value_or(0));
  const Window window = options_.truncate.value_or(Window{});
  const auto outside = [&](double value) { return value < window.lower || value > window.upper; };
  const std::optional<double> step = options_.rounded;

  Data& data = simulation.data;
  for (Column& column : data.columns) column.values.reserve(design_.n);
  if (data.trials) data.trials->values.assign(design_.n, trials);
  for (int rejected = 0; std::ssize(simulation.component) < design_.n;) {
    const auto k =
        static_cast<int>(std::ranges::lower_bound(cumulative, total * random.uniform()) - cumulative.begin());
    const std::vector<double> row = draw_row(model_, parts, k, random, trials);
    if (std::ranges::any_of(row, outside)) {
      if (++rejected < most_rejections) continue;
      throw InputError("--truncate: the mixture has next to no mass in the window; widen it, or change the truth");
    }
    rejected = 0;
    simulation.component.push_back(k);
    for (std::size_t c = 0; c < row.size(); ++c) {
      data.columns[c].values.push_back(step ? significant(std::round(row[c] / *step) * *step, 15) + 0.0 : row[c]);
    }
  }
}

void order_components(const Model& model, std::span<double> values) {
  const int size = model.part_size();
  const Parts parts = parts_of_draw(model, values);
  const auto key = [&](int k) {
    std::array<double, 3> own = {0, 0, parts[static_cast<std::size_t>(k) * size]};
    for (int slot = 0; slot < model.column_slots(); ++slot) {
      own[0] += model.parameter(slot).location * parts[k * size + 1 + slot];
      own[1] += model.parameter(slot).spread * parts[k * size + 1 + slot];
    }
    return own;
  };
  std::vector<int> order(model.components);
  std::iota(order.begin(), order.end(), 0);
  for (int k = 0; k < model.components; ++k) {
    for (int high = k, low = model.previous[k]; low >= 0; high = low, low = model.previous[low]) {
      if (key(order[high]) < key(order[low])) std::swap(order[high], order[low]);
    }
  }
  // A shared scale is reported once, as the first component's, and stays where it is.
  std::vector<double> by_part(parts.size(), std::nan(""));
  for (std::size_t i = 0; i < values.size(); ++i) by_part[model.quantities[i].part] = values[i];
  for (std::size_t i = 0; i < values.size(); ++i) {
    const int part = model.quantities[i].part;
    const double moved = by_part[order[part / size] * size + part % size];
    if (!std::isnan(moved)) values[i] = moved;
  }
}

}  // namespace manychain
