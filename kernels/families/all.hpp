// The list of families. A family's number is its place here.
#pragma once

#include "kernels/families/normal.hpp"
#include "kernels/families/poisson.hpp"

namespace manychain::kernels {

template <class... Family>
struct FamilyList {
  static constexpr int size = sizeof...(Family);

  /// Calls `visitor` with a value of the family's type.
  template <class Visitor>
  MC_INLINE static void visit(int family, Visitor&& visitor) {
    int place = 0;
    static_cast<void>(((place++ == family && (visitor(Family{}), true)) || ...));
  }
};

using Families = FamilyList<Normal, Poisson>;
inline constexpr int normal_family = 0;

}  // namespace manychain::kernels
