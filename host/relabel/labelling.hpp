// Undoes label switching, and turns states into the quantities that the run reports.
#pragma once

#include "host/sampler/target.hpp"
#include "kernels/cpu/lanes.hpp"
#include "manychain/options.hpp"

namespace manychain {

/// The arrays of `kernels::Report`.
struct Labelling {
  std::vector<double> key;  ///< Sorts first, unless it is empty.
  std::vector<int> previous;
  std::vector<double> centres, precisions;
  std::vector<int> numbering;  ///< For each reported component, the label that it takes.
};

/// `sample` holds draws of the posterior in the order of `chain_key`. Under `Relabel::none`, components are numbered as
/// in `start`, if there is one.
Labelling learn_labelling(const Model& model, Relabel relabel, const States& sample, std::span<const double> chain_key,
                          const State* start);

/// Rewrites each draw, [draw][quantity][chain], from a state in its first rows to the model's quantities.
void report_in_place(const Model& model, const Labelling& labelling, std::span<double> draws, std::size_t chains,
                     int threads);

/// [state, quantity]
Eigen::MatrixXd reported(const Model& model, const Labelling& labelling, const States& states);

}  // namespace manychain
