// Memory for `Buffer`.
#include "manychain/buffer.hpp"

#include <sys/mman.h>

#include <cstdlib>

namespace manychain::detail {

void* allocate(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  const bool large = bytes >= 2 * huge_page;
  void* block = nullptr;
  if (posix_memalign(&block, large ? huge_page : 64, bytes) != 0) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (large) madvise(block, bytes, MADV_HUGEPAGE);
#endif
  return block;
}

void release(void* block) noexcept { std::free(block); }

}  // namespace manychain::detail
