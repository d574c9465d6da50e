// The one interface between the host and the back ends. A back end keeps nothing of a problem between calls.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>

#include "kernels/job.hpp"

namespace manychain {

/// A job in the host's memory. `job.chains.accepted` is left empty: the back end sums it across chains.
struct Task {
  kernels::Job<double> job;
  bool single = true;  ///< The precision to run in.
  std::array<double, kernels::move_count> accepted{};
};

class Backend {
 public:
  virtual ~Backend() = default;

  /// Runs the tasks in one launch. A task's results do not depend on the others.
  virtual void run(std::span<Task> tasks) = 0;
  /// "cpu" or "cuda".
  [[nodiscard]] virtual std::string device() const = 0;
  /// The instruction set, or the GPU's name.
  [[nodiscard]] virtual std::string hardware() const = 0;
};

/// `threads` as in `Options`. The environment variable MANYCHAIN_ISA forces an instruction set.
std::unique_ptr<Backend> cpu_backend(int threads);
/// Such as "avx512, avx2, baseline".
std::string cpu_instruction_sets();

/// Null, with the reason, if no GPU works or this build has no CUDA. `ordinal` counts round the GPUs present.
std::unique_ptr<Backend> cuda_backend(int ordinal, std::string& why_not);
/// Such as "sm_90, compute_75"; empty in a build without CUDA.
std::string cuda_architectures();
/// The most that a working GPU's special-function units compute, by its specification; 0 in a build without CUDA.
double cuda_exponentials_per_second(int ordinal);

}  // namespace manychain
