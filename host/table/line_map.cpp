// The line on which each row starts, as one bit for each line.
#include <algorithm>
#include <bit>

#include "host/table/table.hpp"

namespace manychain {

void LineMap::add(std::size_t first_line, std::size_t count) {
  const std::size_t end = first_line + count;
  if (starts_.size() <= end / 64) starts_.resize(end / 64 + 1);
  for (std::size_t line = first_line; line < end;) {
    const std::size_t run = std::min(64 - line % 64, end - line);
    starts_[line / 64] |= ~std::uint64_t{0} >> (64 - run) << (line % 64);
    line += run;
  }
}

void LineMap::add(const LineMap& other, std::size_t offset) {
  const std::size_t first = offset / 64;
  const std::size_t shift = offset % 64;
  starts_.resize(std::max(starts_.size(), first + other.starts_.size() + 1));
  for (std::size_t word = 0; word < other.starts_.size(); ++word) {
    starts_[first + word] |= other.starts_[word] << shift;
    if (shift > 0) starts_[first + word + 1] |= other.starts_[word] >> (64 - shift);
  }
}

std::size_t LineMap::line(std::size_t row) const {
  for (std::size_t word = 0; word < starts_.size(); ++word) {
    std::uint64_t bits = starts_[word];
    const auto rows = static_cast<std::size_t>(std::popcount(bits));
    if (row < rows) {
      for (; row > 0; --row) bits &= bits - 1;
      return 64 * word + static_cast<std::size_t>(std::countr_zero(bits));
    }
    row -= rows;
  }
  throw std::out_of_range("the table has no such row");
}

}  // namespace manychain
