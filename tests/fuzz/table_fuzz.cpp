// libFuzzer target: any bytes give a table or an `InputError`, and the same table whatever the size of a block.
//   clang++ -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -I. -Iinclude tests/fuzz/table_fuzz.cpp
//       host/table/*.cpp kernels/cpu/{buffer,parallel}.cpp -lcsv -lfmt
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "tests/table/scratch_table.hpp"

namespace manychain {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

TableRequest request_from(unsigned roles, unsigned form) {
  TableRequest request;
  request.threads = 1;
  if ((roles & 1U) != 0) request.columns = {(roles & 2U) != 0 ? "y" : "1"};
  if ((roles & 3U) == 2) request.unnamed = Unnamed::all;
  if ((roles & 4U) != 0) request.roles = {{"2", true}};
  if ((roles & 8U) != 0) request.groups = {"g"};
  if ((roles & 16U) != 0) request.where = {"w=1"};
  request.keep_rows = (roles & 32U) != 0;
  const char* const delimiters[] = {"comma", "semicolon", "tab", "space"};
  if ((form & 4U) != 0) request.delimiter = delimiters[form & 3U];
  if ((form & 8U) != 0) request.decimal = (form & 16U) != 0 ? "comma" : "point";
  if ((form & 32U) != 0) request.header = (form & 64U) != 0 ? "yes" : "no";
  return request;
}

std::optional<Table> try_reading(std::string_view text, const TableRequest& request) {
  try {
    return read_text(text, request);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void compare(const Table& one, const Table& other) {
  require(one.row_count == other.row_count && one.names == other.names && one.rows.text == other.rows.text);
  for (std::size_t column = 0; column < one.columns.size(); ++column) {
    const std::vector<double>& values = one.columns[column].values;
    require(values.size() == one.row_count);
    require(std::memcmp(values.data(), other.columns[column].values.data(), values.size() * sizeof(double)) == 0);
  }
  for (std::size_t group = 0; group < one.groups.size(); ++group) {
    require(one.groups[group].codes.size() == one.row_count && one.groups[group].codes == other.groups[group].codes);
  }
  for (std::size_t row = 0; row < one.row_count; ++row) require(one.lines.line(row) == other.lines.line(row));
}

}  // namespace
}  // namespace manychain

// The first three bytes choose the request and the size of a block.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 3) return 0;
  const std::string_view text(reinterpret_cast<const char*>(data) + 3, size - 3);
  manychain::TableRequest request = manychain::request_from(data[0], data[1]);
  request.block_bytes = size;
  const auto whole = manychain::try_reading(text, request);
  request.block_bytes = 1 + data[2];
  const auto in_blocks = manychain::try_reading(text, request);
  manychain::require(whole.has_value() == in_blocks.has_value());
  if (whole) manychain::compare(*whole, *in_blocks);
  return 0;
}
