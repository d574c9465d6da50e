// libFuzzer target: any table gives an `InputError`, or else draws and a diagnosis that holds together.
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "host/files/read_draws.hpp"
#include "manychain/diagnose.hpp"
#include "tests/table/scratch_table.hpp"

namespace manychain {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

void check(std::string_view text) {
  TableRequest request;
  request.unnamed = Unnamed::all;
  request.allow_infinite = true;
  request.threads = 1;
  Draws draws;
  try {
    draws = draws_from_table(read_text(text, request), text.size() % 2 == 0).draws;
  } catch (const InputError&) {
    return;
  }
  const Diagnosis diagnosis =
      diagnose(draws, {.superchain_size = text.size() % 3, .ess = 1, .known = {}, .threads = 1});
  require(diagnosis.converged || !diagnosis.problems.empty());
  for (const Summary& summary : diagnosis.parameters) {
    require(!(summary.ess > summary.ess_bulk) && !(summary.ess <= 0) && !(summary.sd < 0));
    require(!diagnosis.converged || (summary.rhat <= 1.01 && summary.ess >= 1 && std::isfinite(summary.mean)));
  }
}

}  // namespace
}  // namespace manychain

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  manychain::check({reinterpret_cast<const char*>(data), size});
  return 0;
}
