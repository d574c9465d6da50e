// The axis on which the kernels see a column.
#include "host/model/column.hpp"

namespace manychain {

ColumnFacts column_facts(std::string name, Axis axis, Profile profile) {
  ColumnFacts column{std::move(name), std::move(profile), axis};
  const DataScale& data = column.profile.scale;
  const DataScale seen = is_logarithmic(axis) ? DataScale{data.log_centre, data.log_spread, data.log_resolution} : data;
  if (axis == Axis::real || axis == Axis::logarithm) {
    column.centre = seen.centre;
    if (seen.spread > 0) column.scale = seen.spread;
  } else if (axis != Axis::counts && data.typical() > 0) {
    // The mean of log y can lie far below the values that matter, whose exponentials the kernels need.
    if (axis == Axis::ratio) column.centre = std::log(data.typical());
    if (axis == Axis::positive) column.scale = data.typical();
  }
  column.on_axis = {(seen.centre - column.centre) / column.scale, seen.spread > 0 ? seen.spread / column.scale : 1,
                    seen.resolution / column.scale};
  return column;
}

}  // namespace manychain
