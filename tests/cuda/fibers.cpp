// The scheduler of fibers.hpp.
#include "tests/cuda/fibers.hpp"

#include <algorithm>
#include <stdexcept>

namespace manychain::cuda {
namespace {

thread_local Fibers* running = nullptr;  // makecontext passes no pointers

}  // namespace

void Fibers::start() {
  Fibers& self = *running;
  (*self.body_)(self.current_);
  self.fibers_.at(self.current_).done = true;
}

void Fibers::wait(Barrier& barrier, int threads) {
  Fiber& fiber = fibers_.at(current_);
  fiber.barrier = &barrier;
  fiber.pass = barrier.passes + 1;
  if (++barrier.arrived == threads) barrier = {0, fiber.pass};
  swapcontext(&fiber.context, &scheduler_);
}

double Fibers::exchange(double value, int mask) {
  const int warp = current_ / warp_lanes;
  const int partner = warp * warp_lanes + (current_ ^ mask) % warp_lanes;
  const int parity = shuffles_.at(warp).passes % 2;
  fibers_.at(current_).offered.at(parity) = value;
  wait(shuffles_.at(warp), warp_lanes);
  return fibers_.at(partner).offered.at(parity);
}

bool Fibers::advance_warp(int warp) {
  bool moved = false;
  for (int lane = 0; lane < warp_lanes; ++lane) {
    current_ = warp * warp_lanes + in_order(lane, warp_lanes);
    Fiber& fiber = fibers_.at(current_);
    if (fiber.done || (fiber.barrier != nullptr && fiber.barrier->passes < fiber.pass)) continue;
    swapcontext(&scheduler_, &fiber.context);
    moved = true;
  }
  return moved;
}

void Fibers::run(const std::function<void(int)>& body) {
  running = this;
  body_ = &body;
  group_ = {};
  warps_ = shuffles_ = {};
  for (std::size_t thread = 0; thread < fibers_.size(); ++thread) {
    Fiber& fiber = fibers_.at(thread) = {};
    getcontext(&fiber.context);
    fiber.context.uc_stack = {&stacks_[thread * stack_bytes], 0, stack_bytes};
    fiber.context.uc_link = &scheduler_;
    makecontext(&fiber.context, start, 0);
  }
  constexpr int warps = share_threads / warp_lanes;
  for (bool moved = true; moved;) {
    moved = false;
    for (int warp = 0; warp < warps; ++warp) {
      while (advance_warp(in_order(warp, warps))) moved = true;
    }
  }
  if (!std::all_of(fibers_.begin(), fibers_.end(), [](const Fiber& fiber) { return fiber.done; })) {
    throw std::logic_error("some threads wait at a barrier or a shuffle that others never reach");
  }
}

}  // namespace manychain::cuda
