// Boost's special functions, kept to one translation unit.
#include "host/diagnostics/distributions.hpp"

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <numbers>

namespace manychain::diagnostics {
namespace {

namespace policies = boost::math::policies;
using InDouble = policies::policy<policies::promote_double<false>, policies::overflow_error<policies::ignore_error>>;

}  // namespace

double normal_quantile(double probability) {
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * probability, InDouble());
}

double fisher_tail(double ratio, double above, double below) {
  return boost::math::ibeta(below / 2, above / 2, below / (below + above * ratio), InDouble());
}

double gamma_tail(double shape, double x) { return boost::math::gamma_q(shape, x, InDouble()); }

}  // namespace manychain::diagnostics
