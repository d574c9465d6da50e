// The reference distributions of the convergence tests.
#pragma once

namespace manychain::diagnostics {

double normal_quantile(double probability);

/// P(F > ratio) for Fisher's F with these degrees of freedom. The square of Student's t is an F with `above` = 1.
double fisher_tail(double ratio, double above, double below);

/// P(X >= x) for a gamma variable of this shape and scale 1.
double gamma_tail(double shape, double x);

}  // namespace manychain::diagnostics
