// A loop shared among threads.
#pragma once

#include <cstddef>
#include <functional>

namespace manychain {

/// The threads that `--threads requested` stands for: 0 means every core that this process may use.
int thread_count(int requested);

/// Calls `body(index, worker)` for each index below `count`, with `worker` below `thread_count(threads)`. Worker 0 is
/// the caller. Threads start and end within the call, so it is safe after a fork. The first exception is rethrown.
void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t, int)>& body);

}  // namespace manychain
