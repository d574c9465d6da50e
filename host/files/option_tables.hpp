// The options that commands share. A new option is one line in option_tables.cpp.
#pragma once

#include "host/files/data_source.hpp"
#include "host/files/settings.hpp"
#include "manychain/options.hpp"

namespace manychain {

Settings model_settings(Options& options);    ///< -k, --family, --prior, ...
Settings sampler_settings(Options& options);  ///< --init, --chains, --ess, ...
Settings machine_settings(Options& options);  ///< --device, --threads, --seed, ...

/// All three of the above: every field of `Options`.
Settings settings_of(Options& options);

/// --column, --counts, --where, ...
Settings settings_of(DataSource& source);

}  // namespace manychain
