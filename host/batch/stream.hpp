// Results that a crew makes in any order, taken in order through a window of bounded size.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "host/batch/crew.hpp"

namespace manychain {

/// Owns the workers' threads, which run ahead of `next` until the window is full.
template <class Result>
class Stream {
 public:
  using Work = std::function<Result(std::size_t index, const Worker&)>;
  using Bytes = std::function<std::size_t(const Result&)>;

  /// A crew serves one stream.
  Stream(Crew& crew, std::size_t count, Work work, Bytes bytes)
      : crew_(crew), count_(count), work_(std::move(work)), bytes_(std::move(bytes)) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { stop(nullptr); }

  /// Whether `next` would return at once.
  [[nodiscard]] bool ready() {
    const std::lock_guard lock(mutex_);
    return has_next();
  }

  /// Sets the workers going, unless they are.
  void start() {
    while (threads_.size() < std::min(crew_.size(), count_)) {
      threads_.emplace_back([this, worker = threads_.size()] { serve(worker); });
    }
  }

  /// Looks every 20 ms, since waking for each result would cost a few percent of a small fit, and calls `idle` before
  /// each wait. Rethrows what any worker threw.
  Result next(const std::function<void()>& idle) {
    start();
    std::unique_lock lock(mutex_);
    const auto over = [this] { return failure_ || has_next(); };
    while (!over()) {
      lock.unlock();
      idle();
      lock.lock();
      arrived_.wait_for(lock, std::chrono::milliseconds(20), over);
    }
    if (failure_) std::rethrow_exception(failure_);
    Result result = *std::move(window_.front());
    window_.pop_front();
    ++taken_;
    held_ -= bytes_(result);
    if (!full()) room_.notify_one();
    return result;
  }

  /// Takes every result.
  void for_each(const Progress& progress, std::string_view stage, const std::function<void(Result)>& take) {
    for (std::size_t done = 0; done < count_; ++done) {
      const auto report = [&] {
        if (progress) progress(stage, static_cast<double>(done) / static_cast<double>(count_));
      };
      report();
      take(next(report));
    }
  }

 private:
  [[nodiscard]] bool has_next() const { return !window_.empty() && window_.front(); }
  /// Room for some thousands of small fits, so that one hard fit leaves no worker idle.
  [[nodiscard]] bool full() const { return held_ > (16'000'000 + 250'000 * crew_.size()); }

  void serve(std::size_t worker) {
    try {
      std::unique_lock lock(mutex_);
      for (;;) {
        room_.wait(lock, [this] { return stopped_ || !full(); });
        const std::size_t index = taken_ + window_.size();
        if (stopped_ || index == count_) return;
        std::optional<Result>& slot = window_.emplace_back();
        lock.unlock();
        std::optional<Result> result;
        crew_.run(worker, [&](const Worker& own) { result = work_(index, own); });
        lock.lock();
        held_ += bytes_(*result);
        slot = std::move(result);
        if (++finished_ == count_ || full()) arrived_.notify_one();
      }
    } catch (...) {
      stop(std::current_exception());
    }
  }

  void stop(const std::exception_ptr& failure) {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(stopped_, true)) failure_ = failure;
    crew_.halt();
    room_.notify_all();
    arrived_.notify_one();
  }

  Crew& crew_;
  std::size_t count_;
  Work work_;
  Bytes bytes_;
  std::mutex mutex_;
  std::condition_variable room_, arrived_;
  std::deque<std::optional<Result>> window_;  // From the first result not taken to the last one begun.
  std::size_t taken_ = 0;
  std::size_t finished_ = 0;
  std::size_t held_ = 0;
  bool stopped_ = false;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;  // Last, so that they end first.
};

}  // namespace manychain
