// The options of batch, simulate and calibrate.
#pragma once

#include "host/files/settings.hpp"
#include "host/table/table.hpp"
#include "manychain/batch.hpp"
#include "manychain/calibrate.hpp"

namespace manychain {

Settings settings_of(BatchOptions& how);      ///< --contrast and --keep-draws.
Settings settings_of(Design& design);         ///< -n, --truth, --columns and --trials.
Settings settings_of(CalibrateOptions& how);  ///< The same, and --replicates.

/// Those of the design, --groups and --seed.
Settings simulate_settings(Design& design, std::int64_t& groups, Options& options);

/// The options that a scenario may set: all but --device and --threads.
Settings scenario_settings(Options& options);

/// `base`, changed by `set`. The scenario's priors come after those of `base`, and so win where both speak.
Scenario make_scenario(std::string name, const Options& base, const std::function<void(const Settings&)>& set);

/// From TOML files, each named after its file: "wide" for "priors/wide.toml".
std::vector<Scenario> read_scenarios(const Texts& paths, const Options& base);

/// Moves the groupings out of a table.
/// Names match in any letter case, so the contrast takes the spelling of the table that its --by did.
std::vector<Grouping> take_groupings(Table& table, const Texts& asked, std::optional<std::string>& contrast);

/// Lines "NAME\tVALUE" for each setting, as `Journal` takes them.
std::string fingerprint_of(const Settings& settings, std::string_view prefix = {});

}  // namespace manychain
