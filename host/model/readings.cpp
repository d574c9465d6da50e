// Checks the rows of `Data`, and tells exact values from intervals.
#include "host/model/readings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/correlation.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

using kernels::infinity;

constexpr double largest_value = 1e150;
constexpr double most_observations = 1e12;
constexpr double largest_counted_end = 1e8;  // see `kernels::most_terms`

void check_whole(double value, std::size_t row, const Column& column, std::string_view what) {
  if (value < 0 || value != std::floor(value) || value > most_observations) {
    throw CellError(row, column.name, fmt::format("{} must be a whole number from 0 to 1e12, not {}", what, value));
  }
}

void refuse_if(bool wrong, const std::string& message) {
  if (wrong) throw InputError(message);
}

void check_lengths(const Data& data) {
  const auto check = [&, first = column_names(data)[0]](const Column& column) {
    if (column.values.size() == data.rows()) return;
    throw InputError(
        fmt::format("column '{}' has {} rows, but '{}' has {}", column.name, column.values.size(), first, data.rows()));
  };
  std::ranges::for_each(data.columns, check);
  for (const auto* role : {&data.counts, &data.upper, &data.error, &data.trials}) {
    if (*role) check(**role);
  }
}

/// The part of an interval that holds values of the family. Its ends cross if there is none.
Window within_support(const Family& family, Window interval, double given) {
  if (family.axis != Axis::real) interval.lower = std::max(interval.lower, 0.0);
  if (family.given == Given::trials) interval.upper = std::min(interval.upper, given);
  if (family.continuous()) return interval;
  return {std::ceil(interval.lower), std::floor(interval.upper)};
}

class Reader {
 public:
  Reader(const Family& family, const Data& data, const Options& options)
      : family_(family),
        data_(data),
        window_(options.truncate.value_or(Window{})),
        half_step_(options.rounded.value_or(0) / 2),
        given_column_(data.trials  ? &*data.trials
                      : data.error ? &*data.error
                                   : nullptr),
        value_name_(fmt::format("a value under --family {}", family.name)) {}

  /// `notes` is null for the data to fit.
  Readings read(double usual_given, std::vector<NewReading>* notes) {
    Readings found;
    Points& exact = found.exact;
    exact.columns = std::max<std::size_t>(data_.columns.size(), 1) * family_.inputs();
    found.intervals.columns = 1 + family_.inputs();
    const std::size_t rows = data_.rows();
    exact.values.reserve(rows * exact.columns + kernels::block_rows);
    exact.values.resize(rows * exact.columns);
    const bool counted = data_.counts && notes == nullptr;
    const bool plain = !data_.columns.empty() && half_step_ == 0;
    std::size_t kept = 0;
    double total = 0;
    for (row_ = 0; row_ < rows; ++row_) {
      const double count = counted ? data_.counts->values[row_] : 1;
      if (counted && !std::isnan(count)) check_whole(count, row_, *data_.counts, "a count");
      given_ = given_column_ != nullptr ? read_given() : usual_given;
      lenient_ = notes != nullptr || count == 0;
      outside_ = false;
      double* const values = &exact.values[kept * exact.columns];
      Reading kind = plain ? read_values(values) : read_interval(count == 0, values);
      if (std::isnan(count) || std::isnan(given_)) kind = Reading::missing;
      if (notes != nullptr) notes->push_back({kind, outside_});
      found.skipped += kind == Reading::missing ? 1 : 0;
      if (kind == Reading::missing || count == 0) continue;
      total += count;
      if (kind == Reading::interval) {
        add_window(family_, interval_, given_, count, found.intervals);
      } else {
        if (counted) exact.weights.push_back(count);
        ++kept;
      }
    }
    refuse_if(total > most_observations, "the counts add up to more than the limit of 1e12 observations");
    exact.values.resize(kept * exact.columns);
    found.count = static_cast<std::int64_t>(total);
    return found;
  }

 private:
  [[noreturn]] void fail(const Column& column, const std::string& why) const {
    throw CellError(row_, column.name, why);
  }

  [[nodiscard]] double read_given() const {
    const double given = given_column_->values[row_];
    if (std::isnan(given)) return given;
    if (data_.trials) check_whole(given, row_, *given_column_, "the number of trials");
    if (given < 0 || given > largest_value) {
      fail(*given_column_, fmt::format("a standard error must lie between 0 and 1e150, not {}", given));
    }
    return given + 0.0;
  }

  void check_size(const Column& column, double value) const {
    if (std::abs(value) > largest_value) fail(column, fmt::format("{} is not a finite number below 1e150", value));
  }

  void leave_window(const Column& column, const std::string& what) {
    if (!lenient_) fail(column, fmt::format("{} lies outside --truncate {}:{}", what, window_.lower, window_.upper));
    outside_ = true;
  }

  void check_support(const Column& column, double value) const {
    if (!family_.continuous()) check_whole(value, row_, column, value_name_);
    if (family_.given == Given::trials && value > given_) {
      fail(column, fmt::format("{} successes cannot come from {} trials", value, given_));
    }
    if (value < 0) fail(column, fmt::format("{} cannot be negative, as {} is", value_name_, value));
    if (value == 0 && is_logarithmic(family_.axis)) {
      fail(column, value_name_ +
                       " must be above 0. If 0 stands for a value too small to record, use --rounded, or --lower and "
                       "--upper");
    }
  }

  void put_value(const Column& column, double value, double* inputs) {
    check_size(column, value);
    if (family_.axis != Axis::real) check_support(column, value);
    if (value < window_.lower || value > window_.upper) leave_window(column, fmt::format("{}", value));
    inputs[0] = value + 0.0;  // -0 becomes 0
    if (family_.given != Given::nothing) inputs[1] = given_;
  }

  Reading read_values(double* inputs) {
    Reading kind = Reading::exact;
    for (const Column& column : data_.columns) {
      const double value = column.values[row_];
      if (std::isnan(value)) {
        kind = Reading::missing;
      } else {
        put_value(column, value, inputs);
      }
      inputs += family_.inputs();
    }
    return kind;
  }

  [[nodiscard]] Window bin() const {
    const Column& edges = *data_.bin_upper;
    const Window found{row_ == 0 ? -infinity : edges.values[row_ - 1], edges.values[row_]};
    if (std::isnan(found.upper)) fail(edges, "a bin has no upper edge. Write Inf for a last bin that is open");
    if (found.upper <= found.lower) {
      fail(edges, fmt::format("the bins' upper edges must rise, but {} follows {}", found.upper, found.lower));
    }
    return {family_.continuous() ? found.lower : std::floor(found.lower) + 1, found.upper};
  }

  /// Open at both ends if the row has no value.
  [[nodiscard]] Window stated_interval(const Column& low, const Column& high) const {
    Window stated{low.values[row_], high.values[row_]};
    if (stated.lower == infinity || stated.upper == -infinity || &low == &high) {
      check_size(low, stated.lower);
      check_size(high, stated.upper);
    }
    if (std::isnan(stated.lower)) stated.lower = -infinity;
    if (std::isnan(stated.upper)) stated.upper = infinity;
    if (stated.lower > stated.upper) {
      fail(low, fmt::format("the lower end, {}, is above the upper end, {}", stated.lower, stated.upper));
    }
    if (stated.lower == stated.upper) return {stated.lower - half_step_, stated.upper + half_step_};
    return stated;
  }

  /// A row that holds no observation, such as an empty bin, may lie anywhere.
  Reading read_interval(bool empty, double* inputs) {
    const Column& low = data_.bin_upper ? *data_.bin_upper : data_.lower ? *data_.lower : data_.columns[0];
    const Column& high = data_.upper ? *data_.upper : low;
    const Window stated = data_.bin_upper ? bin() : stated_interval(low, high);
    if (!data_.bin_upper && std::isinf(stated.lower) && std::isinf(stated.upper)) return Reading::missing;
    if (empty || std::isnan(given_)) return Reading::interval;
    if (std::isfinite(stated.lower)) check_size(low, stated.lower);
    if (std::isfinite(stated.upper)) check_size(high, stated.upper);
    interval_ = stated;
    if (stated.lower != stated.upper) {
      const auto is_empty = [&](const Window& some) {
        return family_.continuous() ? some.lower >= some.upper : some.lower > some.upper;
      };
      const auto text = [&] { return fmt::format("the interval from {} to {}", stated.lower, stated.upper); };
      interval_ = within_support(family_, stated, given_);
      if (is_empty(interval_)) fail(high, fmt::format("{} holds no value of --family {}", text(), family_.name));
      const Window seen = within_support(
          family_, {std::max(stated.lower, window_.lower), std::min(stated.upper, window_.upper)}, given_);
      if (is_empty(seen)) {
        leave_window(high, text());
      } else {
        interval_ = seen;
      }
    }
    if (interval_.lower == interval_.upper) {
      put_value(low, interval_.lower, inputs);
      return Reading::exact;
    }
    const double largest = std::isinf(interval_.upper) ? interval_.lower : interval_.upper;
    if (!family_.continuous() && largest > largest_counted_end) fail(high, "an interval of counts must end by 1e8");
    return Reading::interval;
  }

  const Family& family_;
  const Data& data_;
  Window window_;
  double half_step_;
  const Column* given_column_;
  std::string value_name_;

  // Of the row being read.
  std::size_t row_ = 0;
  double given_ = 0;
  Window interval_;
  bool lenient_ = false, outside_ = false;
};

void check_window(const Family& family, const Window& window) {
  const Window seen = within_support(family, window, infinity);
  refuse_if(!(window.lower < window.upper), "--truncate LO:HI needs LO below HI");
  refuse_if(!(seen.lower < seen.upper),
            fmt::format("--truncate leaves no range of values under --family {}", family.name));
  for (const double end : {seen.lower, seen.upper}) {
    const double limit = family.continuous() ? largest_value : largest_counted_end;
    refuse_if(std::isfinite(end) && std::abs(end) > limit,
              fmt::format("--truncate: an end must lie within {:g} of 0. Leave it out if it is open", limit));
  }
}

}  // namespace

void check_kinds(const Family& family, const Data& data, const Options& options) {
  refuse_if(data.lower.has_value() != data.upper.has_value(),
            "--lower and --upper go together. For an open end, leave its cell empty");
  const int sources = (data.columns.empty() ? 0 : 1) + (data.lower ? 1 : 0) + (data.bin_upper ? 1 : 0);
  refuse_if(sources == 0, "the data have no column to fit");
  refuse_if(sources > 1, "give only one of --column, --lower with --upper, and --bin-upper");
  const std::size_t most = family.joint ? kernels::most_joint_columns : most_columns;
  refuse_if(data.columns.size() > most, fmt::format("{} columns are too many: the limit is {} under --family {}",
                                                    data.columns.size(), most, family.name));
  check_lengths(data);

  const std::array<std::pair<bool, const char*>, 5> single_column_options = {
      {{data.lower.has_value(), "--lower"},
       {data.bin_upper.has_value(), "--bin-upper"},
       {options.rounded.has_value(), "--rounded"},
       {options.truncate.has_value(), "--truncate"},
       {data.error.has_value(), "--error"}}};
  for (const auto& [used, option] : single_column_options) {
    refuse_if(used && family.joint, fmt::format("{} does not go with --family {}", option, family.name));
    refuse_if(used && data.columns.size() > 1, fmt::format("{} needs a single --column", option));
  }
  refuse_if(data.trials && family.given != Given::trials,
            fmt::format("--trials does not go with --family {}; it needs --family binomial", family.name));
  refuse_if(data.error && family.given != Given::error, "--error needs a model that was fitted with --error");
  if (options.truncate) check_window(family, *options.truncate);
  if (!options.rounded) return;
  refuse_if(!(*options.rounded > 0 && *options.rounded < largest_value), "--rounded needs a step above 0");
  refuse_if(data.bin_upper.has_value(), "--rounded does not go with --bin-upper, whose bins already round the values");
  refuse_if(
      !family.continuous(),
      fmt::format("--rounded does not go with --family {}. Give grouped counts by --lower and --upper", family.name));
}

std::vector<std::string> column_names(const Data& data) {
  if (data.lower) return {data.lower->name};
  if (data.bin_upper) return {data.bin_upper->name};
  std::vector<std::string> names;
  names.reserve(data.columns.size());
  for (const Column& column : data.columns) names.push_back(column.name);
  return names;
}

Readings read_rows(const Family& family, const Data& data, const Options& options) {
  check_kinds(family, data, options);
  refuse_if(data.bin_upper && !data.counts, "--bin-upper needs --counts, the number of observations in each bin");
  refuse_if(family.given == Given::trials && !data.trials,
            fmt::format("--family {} needs --trials, the column that holds each row's number of trials", family.name));
  return Reader(family, data, options).read(0, nullptr);
}

Readings read_new_rows(const Family& family, const Data& data, const Options& options, double given,
                       std::vector<NewReading>& notes) {
  check_kinds(family, data, options);
  return Reader(family, data, options).read(given, &notes);
}

void add_window(const Family& family, const Window& window, double given, double weight, Points& intervals) {
  const Window seen = within_support(family, window, given);
  intervals.values.insert(intervals.values.end(), {seen.lower + 0.0, seen.upper + 0.0});
  if (family.given != Given::nothing) intervals.values.push_back(given);
  intervals.weights.push_back(weight);
}

}  // namespace manychain
