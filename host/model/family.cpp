// The host's view of the families in kernels/families.
#include "host/model/family.hpp"

#include <fmt/core.h>

#include <string>
#include <vector>

#include "kernels/families/all.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

template <class F>
Family describe(int id) {
  return {id,          F::name,      F::axis, F::given,  F::joint,        F::parameters,
          F::features, F::constants, F::cost, F::encode, F::default_prior};
}

}  // namespace

std::span<const Family> all_families() {
  static const auto families = [] {
    std::vector<Family> all;
    for (int id = 0; id < kernels::Families::size; ++id) {
      kernels::Families::visit(id, [&]<class F>(F) {
        all.push_back(describe<F>(id));
        for (int other = 0; other < kernels::RestatedFamilies::size; ++other) {
          kernels::RestatedFamilies::visit(other, [&]<class Restated>(Restated) {
            if (std::is_base_of_v<F, Restated>) all.push_back(describe<Restated>(id));
          });
        }
      });
    }
    return all;
  }();
  return families;
}

const Family& find_family(std::string_view name, bool with_error) {
  std::string names;
  for (const Family& family : all_families()) {
    if ((family.given == Given::error) != with_error) continue;
    if (family.name == name) return family;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", family.name);
  }
  if (!with_error) throw InputError(fmt::format("--family: there is no family '{}'. Choose from: {}", name, names));
  throw InputError(fmt::format("--error does not go with --family {}; it needs --family {}", name, names));
}

}  // namespace manychain
