// The files of web/ and the plotting library, as the build embedded them.
#pragma once

#include <string_view>

namespace manychain {

struct Assets {
  std::string_view page;  ///< A format string with named fields.
  std::string_view style, scripts, d3, d3_licence;
};

extern const Assets assets;

}  // namespace manychain
