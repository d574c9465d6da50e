// The options of diagnose, as users give them.
#pragma once

#include "host/files/read_draws.hpp"
#include "host/files/settings.hpp"
#include "manychain/diagnose.hpp"

namespace manychain {

struct DiagnoseRequest {
  DiagnoseOptions options;
  Texts ignored;  ///< Parameters or whole arrays to leave out of the verdict.
};

/// All but --threads.
Settings settings_of(DiagnoseRequest& request);

/// Throws `InputError` if the request is bad whatever the draws.
void check(const DiagnoseRequest& request);

/// Throws `InputError` if the request does not suit the draws.
Diagnosis diagnose_as_asked(const DrawsInput& input, const DiagnoseRequest& request);

}  // namespace manychain
