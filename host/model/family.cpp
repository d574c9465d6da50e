// The host's view of the families in kernels/families.
#include "host/model/family.hpp"

#include <fmt/core.h>

#include <array>
#include <string>

#include "kernels/families/all.hpp"
#include "manychain/error.hpp"

namespace manychain {

const Family& find_family(std::string_view name) {
  static const auto families = [] {
    std::array<Family, kernels::Families::size> all;
    for (int id = 0; id < kernels::Families::size; ++id) {
      kernels::Families::visit(id, [&]<class F>(F) {
        all.at(id) = {id, F::name, F::axis, F::parameters, F::features, F::constants, F::encode, F::default_prior};
      });
    }
    return all;
  }();
  std::string names;
  for (const Family& family : families) {
    if (family.name == name) return family;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", family.name);
  }
  throw InputError(fmt::format("--family: there is no family '{}'. Choose from: {}", name, names));
}

}  // namespace manychain
