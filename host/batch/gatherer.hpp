// Lets many sequential fits share each launch of one back end.
#pragma once

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/backend.hpp"

namespace manychain {

/// The shared back end failed. It is no `std::exception`, so that it is never taken for the fault of one fit.
struct DeviceFailure {
  std::exception_ptr cause;
};

/// `run` may be called from any thread, and blocks until its tasks have gone out with those of others. A launch starts
/// once half of the fits wait for one, so the device works for one half while the host works for the other.
class Gatherer : public Backend {
 public:
  explicit Gatherer(std::unique_ptr<Backend> backend);

  /// Adds to the number of fits under way, which may call `run`.
  void count_fits(int change);

  /// Throws `DeviceFailure`.
  void run(std::span<Task> tasks) override;
  [[nodiscard]] std::string device() const override { return device_; }
  [[nodiscard]] std::string hardware() const override { return hardware_; }

 private:
  struct Request {
    std::span<Task> tasks;
    std::promise<void> done;
  };

  [[nodiscard]] bool enough() const { return !waiting_.empty() && 2 * std::ssize(waiting_) >= fits_; }
  void serve(const std::stop_token& stop);
  void launch(std::vector<Request> requests);

  std::unique_ptr<Backend> backend_;
  std::string device_, hardware_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Request> waiting_;
  int fits_ = 0;
  std::jthread launcher_;  // Last, so that it ends first.
};

}  // namespace manychain
