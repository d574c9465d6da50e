// The back end for a GPU, or for anything that behaves as one. A `Device` queues its work in order:
//
//   limits(), name()                    its `Limits`, and what to call it
//   begin()                             readies the calling thread
//   arena(bytes), window(bytes)         its own memory and pinned memory, of at least that size; growing may move them
//   copy_in(to, from, bytes), copy_out(to, from, bytes), launch(Launch), sum(Sums)
//   wait()                              returns when the queue is empty
#pragma once

#include <algorithm>
#include <mutex>
#include <utility>

#include "kernels/cuda/plan.hpp"

namespace manychain::cuda {

template <class Device>
class DeviceBackend final : public Backend {
 public:
  template <class... Arguments>
  explicit DeviceBackend(Arguments&&... arguments) : device_(std::forward<Arguments>(arguments)...) {}

  void run(std::span<Task> tasks) override {
    if (tasks.empty()) return;
    const std::scoped_lock lock(mutex_);
    device_.begin();
    const Limits limits = device_.limits();
    std::span<std::byte> arena = device_.arena(0);
    Plan plan = make_plan(tasks, limits, arena.data());
    if (plan.bytes > arena.size()) {
      arena = device_.arena(plan.bytes);
      plan = make_plan(tasks, limits, arena.data());
    }
    const std::size_t size = std::min(limits.window_bytes, std::max(extent(plan.in), extent(plan.out)));
    std::byte* window = device_.window(size).data();

    for_each_turn(plan.in, size, [&](std::span<const Piece> turn) {
      if (turn.data() != plan.in.data()) device_.wait();
      transfer(turn, window);
      device_.copy_in(arena.data() + turn.front().offset, window, extent(turn));
    });
    for (const Launch& launch : plan.launches) device_.launch(launch);
    device_.sum(plan.sums);
    for_each_turn(plan.out, size, [&](std::span<const Piece> turn) {
      device_.copy_out(window, arena.data() + turn.front().offset, extent(turn));
      device_.wait();
      transfer(turn, window);
    });
  }

  [[nodiscard]] std::string device() const override { return "cuda"; }
  [[nodiscard]] std::string hardware() const override { return device_.name(); }

 private:
  static std::size_t extent(std::span<const Piece> pieces) {
    return pieces.back().offset + pieces.back().bytes - pieces.front().offset;
  }

  /// Passes on the longest runs of pieces that fit in the window: for most calls, all of them at once.
  template <class Visit>
  static void for_each_turn(std::span<const Piece> pieces, std::size_t window, Visit visit) {
    while (!pieces.empty()) {
      std::size_t count = 1;
      while (count < pieces.size() && extent(pieces.first(count + 1)) <= window) ++count;
      visit(pieces.first(count));
      pieces = pieces.subspan(count);
    }
  }

  static void transfer(std::span<const Piece> turn, std::byte* window) {
    for (const Piece& piece : turn) piece.transfer(window + (piece.offset - turn.front().offset));
  }

  std::mutex mutex_;
  Device device_;
};

}  // namespace manychain::cuda
