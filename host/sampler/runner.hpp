// Runs chains on a device, in launches short enough to report progress between them.
#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "host/sampler/target.hpp"
#include "manychain/options.hpp"

namespace manychain {

using kernels::Move;

/// The arrays of `kernels::Tuning`.
struct Tuning {
  std::vector<Move> schedule;
  std::vector<double> walk;
  int members = 0;
  int degrees = 8;
  std::vector<double> cumulative, whitening, colouring;
  double glide = 0.5;
  std::vector<double> key;     ///< Empty if the chains keep no order.
  kernels::Solo<double> solo;  ///< Its rows are further columns of the population's states.

  [[nodiscard]] kernels::Tuning<double> view(const Model& model) const;
};

/// Of one step of one chain, in the units of `Target::cost`.
double step_cost(const Target& target, const Tuning& tuning);

struct Population {
  States states;
  Evaluation results;
  std::uint64_t step = 0;  ///< The address of the last step taken.
};

/// The fields mean what they do in `kernels::Chains`.
struct Stretch {
  std::int64_t steps = 0;
  std::int64_t thin = 1;
  int draw_rows = 0;
  double* draws = nullptr;
  double* log_density = nullptr;
  std::string_view stage = {};  ///< For the progress report.
  double done_before = 0, done_after = 1;
};

struct Acceptance {
  std::array<double, kernels::move_count> tried{}, accepted{};

  [[nodiscard]] bool used(Move move) const { return tried.at(static_cast<int>(move)) > 0; }
  [[nodiscard]] double rate(Move move) const {
    return used(move) ? accepted.at(static_cast<int>(move)) / tried.at(static_cast<int>(move)) : 0;
  }
};

/// Owns the choice of device. Under `Device::automatic` it starts on the CPU, and moves to a GPU once the work asked
/// for would repay starting one.
class Runner {
 public:
  /// With `shared`, runs there and nowhere else. Throws `InputError` if the device asked for does not work.
  explicit Runner(const Options& options, Backend* shared = nullptr);

  /// Sets the key of the random numbers, and starts counting work afresh.
  void begin(std::uint64_t key);
  /// Adds to `acceptance`.
  void advance(const Target& target, const Tuning& tuning, Population& population, const Stretch& stretch,
               Acceptance& acceptance);
  /// Anneals from draws of the proposal to the posterior or, if `forward` is false, from the population's states back.
  void anneal(const Target& target, const Tuning& tuning, Population& population, std::int64_t steps, bool forward);
  void report(std::string_view stage, double done) const;

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] std::uint64_t key() const { return key_; }
  [[nodiscard]] int threads() const { return threads_; }
  /// Since `begin`, in the units of `Target::cost`.
  [[nodiscard]] double work() const { return work_; }

 private:
  Task prepare(const Target& target, const Tuning& tuning, Population& population, std::int64_t steps);

  std::unique_ptr<Backend> owned_;
  Backend* backend_;
  Progress progress_;
  int threads_;
  bool may_move_;
  std::uint64_t key_ = 0;
  double work_ = 0;
};

}  // namespace manychain
