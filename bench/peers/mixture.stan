// A normal or Poisson mixture with its priors as data, so that one compilation serves every problem.
data {
  int n, k, poisson;
  vector[n] y, count;
  real concentration;
  vector[k] location_a, location_b;  // of normal(a, b) on mu, or of gamma(a, b) on rate
  int scale_law;                     // 1: half_normal(a); 2: uniform(a, b); 3: inv_gamma(a, b) on sigma2
  real scale_a, scale_b;
}
transformed data {
  real least = scale_law == 2 ? scale_a : 0;
  real most = scale_law == 2 ? scale_b : positive_infinity();
}
parameters {
  simplex[k] w;
  vector[poisson ? 0 : k] mu;
  vector<lower=least, upper=most>[poisson ? 0 : k] sigma;
  vector<lower=0>[poisson ? k : 0] rate;
}
model {
  w ~ dirichlet(rep_vector(concentration, k));
  if (poisson) {
    rate ~ gamma(location_a, location_b);
  } else {
    mu ~ normal(location_a, location_b);
  }
  if (scale_law == 1) {
    sigma ~ normal(0, scale_a);
  } else if (scale_law == 3) {
    target += inv_gamma_lupdf(square(sigma) | scale_a, scale_b) + sum(log(sigma));
  }
  vector[n] total;
  for (j in 1:k) {
    vector[n] term = poisson ? log(w[j]) - rate[j] + log(rate[j]) * y
                             : log(w[j] / sigma[j]) - square((y - mu[j]) * (sqrt(0.5) / sigma[j]));
    total = j == 1 ? term : log_sum_exp(total, term);
  }
  target += dot_product(count, total);
}
