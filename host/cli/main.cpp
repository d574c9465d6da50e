// The manychain command.
#include <csignal>
#include <new>
#include <system_error>

#include "host/cli/command.hpp"
#include "host/cli/console.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

std::vector<Command> commands() {
  return {
      fit_command(),      predict_command(),   sensitivity_command(), landscape_command(), batch_command(),
      simulate_command(), calibrate_command(), bench_command(),       diagnose_command(),
  };
}

Exit run(const Texts& arguments) {
  try {
    return run_command_line(commands(), arguments);
  } catch (const InputError& error) {
    notify(error.what());
    return Exit::bad_input;
  } catch (const std::bad_alloc&) {
    notify("out of memory; ask for fewer chains or draws");
  } catch (const std::system_error& error) {
    // A reader such as `head` leaves early on purpose.
    if (error.code() != std::errc::broken_pipe) notify(error.what());
  } catch (const std::exception& error) {
    notify(error.what());
  }
  return Exit::failed;
}

}  // namespace
}  // namespace manychain

int main(int argc, char** argv) {
  // A failed write is then an error to report and clean up after, not a sudden end.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return static_cast<int>(manychain::run({argv + 1, argv + argc}));
}
