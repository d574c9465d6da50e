// Wall-clock time by stage.
#pragma once

#include <chrono>

namespace manychain {

class Stopwatch {
 public:
  /// The seconds since the last lap.
  double lap() {
    const auto before = last_;
    last_ = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(last_ - before).count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace manychain
