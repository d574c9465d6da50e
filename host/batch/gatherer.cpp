// Collects the tasks of waiting fits, and launches them from one thread.
#include "host/batch/gatherer.hpp"

#include <algorithm>
#include <utility>

namespace manychain {

Gatherer::Gatherer(std::unique_ptr<Backend> backend)
    : backend_(std::move(backend)),
      device_(backend_->device()),
      hardware_(backend_->hardware()),
      launcher_([this](const std::stop_token& stop) { serve(stop); }) {}

void Gatherer::count_fits(int change) {
  const std::lock_guard lock(mutex_);
  fits_ += change;
  if (enough()) changed_.notify_one();
}

void Gatherer::run(std::span<Task> tasks) {
  std::unique_lock lock(mutex_);
  std::future<void> done = waiting_.emplace_back(Request{tasks, {}}).done.get_future();
  if (enough()) changed_.notify_one();
  lock.unlock();
  done.get();
}

void Gatherer::serve(const std::stop_token& stop) {
  for (;;) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [this] { return enough(); })) return;
    std::vector<Request> requests = std::exchange(waiting_, {});
    lock.unlock();
    launch(std::move(requests));
  }
}

void Gatherer::launch(std::vector<Request> requests) {
  std::vector<Task> tasks;
  try {
    for (const Request& request : requests) tasks.insert(tasks.end(), request.tasks.begin(), request.tasks.end());
    backend_->run(tasks);
  } catch (...) {
    const std::exception_ptr failure = std::make_exception_ptr(DeviceFailure{std::current_exception()});
    for (Request& request : requests) request.done.set_exception(failure);
    return;
  }
  auto next = tasks.begin();
  for (Request& request : requests) {
    for (Task& task : request.tasks) task.accepted = next++->accepted;
    request.done.set_value();
  }
}

}  // namespace manychain
