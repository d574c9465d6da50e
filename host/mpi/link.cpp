// The only file that calls MPI. Its errors end the job, which is MPI's default.
#include "host/mpi/link.hpp"

#include <mpi.h>

#include <chrono>
#include <climits>
#include <stdexcept>
#include <thread>

namespace manychain {
namespace {

class World : public MpiLink {
 public:
  World() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local_rank);
    MPI_Comm_size(machine, &local_size);
    MPI_Comm_free(&machine);
  }

  /// MPI's own waits spin, which would take a core from the fits.
  void send(int to, std::string_view message) override {
    if (message.size() > INT_MAX) throw std::length_error("a result of over 2 GB cannot be sent; keep fewer draws");
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Issend(message.data(), static_cast<int>(message.size()), MPI_BYTE, to, 0, MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  std::optional<std::string> poll(int from) override {
    int found = 0;
    MPI_Status status;
    // A probe that finds nothing makes progress, which the second then sees.
    for (int probe = 0; probe < 2 && found == 0; ++probe) MPI_Iprobe(from, 0, MPI_COMM_WORLD, &found, &status);
    if (found == 0) return {};
    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    std::string message(count, '\0');
    MPI_Recv(message.data(), count, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return message;
  }

  void finish() override { MPI_Finalize(); }
};

}  // namespace
}  // namespace manychain

manychain::MpiLink* manychain_mpi_link() { return new manychain::World; }
