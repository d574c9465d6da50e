// What Python passes in: options by name, data, draws, and a function that shows progress.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "host/files/data_source.hpp"
#include "host/files/settings.hpp"
#include "manychain/draws.hpp"
#include "manychain/options.hpp"

namespace manychain::python {

namespace nb = nanobind;

/// Options with their values as they would be typed. The option tables read them, so a new option needs no line here.
using Given = std::vector<std::pair<std::string, Texts>>;

void assign_all(const Settings& settings, const Given& given);

/// Where a call saves its result, if anywhere.
struct Saving {
  std::optional<std::string> out;
  bool force = false;

  Settings settings() { return {setting("out", "DIR", "", out), flag("force", "", force)}; }
};

/// From a list of (role, name, one-dimensional array), where the role of a column of values is "column".
Data data_from(nb::handle columns);

/// From a list of (name, float64 array of shape (chain, draw)).
Draws draws_from(nb::handle arrays);

/// Calls `work(progress)` without the interpreter lock. `progress` takes the lock now and then, to look for Ctrl-C and
/// to call `show(stage, done)` unless that is None. An exception of Python's comes out as it was raised.
void run_watched(nb::handle show, const std::function<void(const Progress&)>& work);

/// The data of a call: the path of a table as `bytes`, or columns for `data_from`.
class Source {
 public:
  explicit Source(nb::handle data);

  /// The options that choose from a table. Python has chosen among columns already.
  Settings settings();
  /// Reads the table, if there is one, and passes on its notices as warnings. Call it with the lock held.
  void read(int threads);

  /// Returns `use(data)`, with an error in a row of a table restated by file and line.
  template <class Use>
  [[nodiscard]] auto use(const Use& use) const {
    return is_table ? with_located_errors(input, use) : use(input.data);
  }

  bool is_table;
  DataSource request;
  Input input;
  double seconds = 0;  ///< Spent reading or converting.
};

void warn(const Texts& notices);

}  // namespace manychain::python
