// Parses one block of a table's rows. Blocks share nothing that changes, so threads can take one each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "host/table/plan.hpp"
#include "host/table/review.hpp"
#include "host/table/source.hpp"

namespace manychain::tables {

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};

/// The code of each level of a text column.
using Dictionary = std::unordered_map<std::string, std::uint32_t, TextHash, std::equal_to<>>;

/// A code with this bit set is an index into `PieceText::fresh`.
inline constexpr std::uint32_t fresh_bit = 1U << 31U;

struct PieceText {
  std::vector<std::uint32_t> codes;
  std::vector<std::string> fresh;  ///< Levels that the dictionary lacked, once for each run of rows.
};

/// Lines count from the start of the block.
struct Piece {
  std::size_t row_count = 0;
  std::size_t filtered = 0;
  std::vector<std::vector<double>> numbers;
  std::vector<PieceText> groups;
  CsvRows rows;
  LineMap lines;
  Doubts doubts{};
  std::size_t line_count = 0;  ///< Not counting `unfinished`.
  std::string unfinished;      ///< A last row with a quoted cell that runs on into the next block.
  std::optional<Fault> fault;
};

/// Takes the block to start at the start of a row. A fault is not thrown, since it may come of that guess alone.
Piece parse_piece(Block& block, const Plan& plan, const std::vector<Dictionary>& known);

}  // namespace manychain::tables
