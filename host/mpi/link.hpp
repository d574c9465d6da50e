// Messages between the ranks of an MPI job. It is built as a module of its own, so that only a launched run loads MPI.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace manychain {

/// Only the thread that made it may use it.
class MpiLink {
 public:
  virtual ~MpiLink() = default;

  /// Returns once the other rank has taken the message.
  virtual void send(int to, std::string_view message) = 0;
  /// That rank's next message, if one has come.
  virtual std::optional<std::string> poll(int from) = 0;
  /// Every rank calls this at its end. A rank that exits without it makes the launcher end the others.
  virtual void finish() = 0;

  int rank = 0;
  int size = 1;
  int local_rank = 0;  ///< Among the ranks of this machine.
  int local_size = 1;
};

}  // namespace manychain

/// Starts MPI. The caller owns the result.
extern "C" manychain::MpiLink* manychain_mpi_link();
