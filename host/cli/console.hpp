// Results on standard output; notices and progress on standard error.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "manychain/options.hpp"

namespace manychain {

/// Writes results, unbuffered. Throws if standard output is closed or full.
void print(std::string_view text);

/// Writes "manychain: " and the message, as a line.
void notify(std::string_view message);

/// Owns the terminal's last line, which it clears at its end. It shows nothing unless standard error is a terminal
/// and the work has lasted half a second.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// For `Options::progress`. Empty where there is no terminal.
  [[nodiscard]] Progress callback();
  /// `print`, for results that come while the bar shows.
  void print_above(std::string_view text);

 private:
  using Clock = std::chrono::steady_clock;
  void update(std::string_view stage, double done);

  Clock::time_point next_drawing_ = Clock::now() + std::chrono::milliseconds(500);
  bool drawn_ = false;
  // The time left comes from the pace since this point of the current stage.
  std::string stage_;
  Clock::time_point since_;
  double done_since_ = 0;
  double last_done_ = 0;
};

}  // namespace manychain
