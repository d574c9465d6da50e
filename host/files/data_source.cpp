// Reads and hashes the data.
#include "host/files/data_source.hpp"

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace manychain {

Input read_input(const DataSource& source, int threads) {
  TableRequest request = source.table;
  request.threads = threads;
  for (std::size_t role = 0; role < roles.size(); ++role) {
    const auto& name = source.role_columns[role];
    if (!name) continue;
    request.roles.push_back({*name, roles[role].is_edge});
    if (roles[role].is_edge) request.unnamed = Unnamed::none;
  }
  Input input{.data = {}, .table = read_table(request)};
  input.data.columns = std::move(input.table.columns);
  std::size_t next = source.table.roles.size();
  for (std::size_t role = 0; role < roles.size(); ++role) {
    if (source.role_columns[role]) input.data.*roles[role].column = std::move(input.table.roles[next++]);
  }
  return input;
}

std::string hash_of(const Data& data) {
  XXH64_hash_t hash = 0;
  const auto add = [&](std::string_view role, const Column& column) {
    hash = XXH3_64bits_withSeed(role.data(), role.size(), hash);
    hash = XXH3_64bits_withSeed(column.values.data(), column.values.size() * sizeof(double), hash);
  };
  for (const Column& column : data.columns) add("column", column);
  for (const Role& role : roles) {
    if (const auto& column = data.*role.column) add(role.name, *column);
  }
  return fmt::format("xxh3:{:016x}", hash);
}

}  // namespace manychain
