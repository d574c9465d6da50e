// Runs a study's units in this process or across an MPI job, and brings their records to the first rank in order.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "host/batch/crew.hpp"
#include "host/files/journal.hpp"
#include "host/mpi/link.hpp"

namespace manychain {

struct Workload {
  std::size_t count = 0;
  /// Makes a unit's record, on a worker of any rank.
  std::function<std::string(std::size_t unit, const Worker&)> work;
  /// The rest is used on the first rank alone, and on the caller's thread.
  std::function<void(std::string_view record)> take;
  std::function<void(double done)> idle;  ///< Called some fifty times a second.
  Journal* journal = nullptr;             ///< Gives the records that it has, and gets the others as they are made.
};

/// By default a process on its own. Every rank makes the same calls, in the order below.
class Ranks {
 public:
  /// Calls `body`, as part of the job if an MPI launcher started this process. An error on another rank is thrown
  /// on the first.
  static void join(const std::function<void(Ranks&)>& body);

  [[nodiscard]] bool leads() const { return !link_ || link_->rank == 0; }
  [[nodiscard]] bool alone() const { return !link_ || link_->size == 1; }
  /// This rank's share of its machine: a GPU by its local rank, and its part of the cores.
  [[nodiscard]] std::unique_ptr<Crew> crew(const Options& options, const Load& load) const;
  /// Throws `InputError` unless all ranks have this fingerprint, as in `Journal`.
  void agree(const std::string& fingerprint);
  void run(Crew& crew, const Workload& units);

 private:
  std::unique_ptr<MpiLink> link_;
};

}  // namespace manychain
