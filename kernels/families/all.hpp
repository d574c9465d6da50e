// The list of families. A family's number is its place here.
#pragma once

#include "kernels/families/binomial.hpp"
#include "kernels/families/exponential.hpp"
#include "kernels/families/gamma.hpp"
#include "kernels/families/lognormal.hpp"
#include "kernels/families/mvnormal.hpp"
#include "kernels/families/negative_binomial.hpp"
#include "kernels/families/normal.hpp"
#include "kernels/families/normal_with_error.hpp"
#include "kernels/families/poisson.hpp"
#include "kernels/families/student_t.hpp"
#include "kernels/families/weibull.hpp"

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

using Families = FamilyList<Normal, Poisson, StudentT, Gamma, Exponential, Weibull, Binomial, NegativeBinomial,
                            MvNormal, NormalWithError>;
inline constexpr int normal_family = 0;

/// Each of these derives from one of the above and restates it on another axis. The chains run its base.
using RestatedFamilies = FamilyList<Lognormal>;

}  // namespace manychain::kernels
