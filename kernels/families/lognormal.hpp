// The lognormal family: a normal on the axis of log y, whose mu and sigma it reports.
#pragma once

#include "kernels/families/normal.hpp"

namespace manychain::kernels {

struct Lognormal : Normal {
  static constexpr const char* name = "lognormal";
  static constexpr Axis axis = Axis::logarithm;

  static Law default_prior(int slot, const DataScale& data) {
    return Normal::default_prior(slot, {data.log_centre, data.log_spread, data.log_resolution});
  }
};

}  // namespace manychain::kernels
