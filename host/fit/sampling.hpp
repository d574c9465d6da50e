// Burn-in and sampling, lengthened until the verdict is good or the budget of steps is spent.
#pragma once

#include "host/relabel/labelling.hpp"
#include "host/sampler/burn_in.hpp"
#include "manychain/fit.hpp"

namespace manychain {

struct Sampled {
  States sample;  ///< Some of the kept draws, as states.
  Labelling labelling;
};

/// Fills in the fit's draws, diagnosis, run length, acceptance, audit and timings. With `once`, makes one attempt only.
Sampled sample_posterior(Fitting& run, BurnIn& burn_in, bool once, Fit& fit);

}  // namespace manychain
