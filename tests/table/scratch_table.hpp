// Reads text as a table, by way of a temporary file.
#pragma once

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "host/table/table.hpp"

namespace manychain {

inline Table read_text(std::string_view text, TableRequest request = {}) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size()) {
    throw std::runtime_error("cannot write a temporary file");
  }
  std::rewind(file.get());
  request.path = "/dev/fd/" + std::to_string(fileno(file.get()));
  return read_table(request);
}

}  // namespace manychain
