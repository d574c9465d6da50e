// Hands out a file or standard input in blocks of whole lines.
#include "host/table/source.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "host/table/cells.hpp"

namespace manychain::tables {
namespace {

std::size_t line_at(const Block& block, std::size_t offset) {
  return 1 + static_cast<std::size_t>(std::count(block.data(), block.data() + offset, '\n'));
}

InputError cannot_read(const std::string& name) {
  return InputError(fmt::format("cannot read {}: {}", name, std::generic_category().message(errno)));
}

}  // namespace

InputError to_error(std::string_view source, const Fault& fault, std::size_t lines_above) {
  const std::string column = fault.column.empty() ? "" : ", column " + quote(fault.column);
  return InputError(fmt::format("{}, line {}{}: {}", source, lines_above + fault.line, column, fault.reason));
}

void tidy(Block& block) {
  const std::string_view text = view(block);
  if (text.find('\r') != std::string_view::npos) {
    std::size_t kept = 0;
    for (std::size_t from = 0; from < text.size();) {
      const std::size_t stop = std::min(text.find('\r', from), text.size());
      std::memmove(&block[kept], &block[from], stop - from);
      kept += stop - from;
      from = stop + 1;
      if (stop < text.size() && (from == text.size() || text[from] != '\n')) block[kept++] = '\n';
    }
    block.resize(kept);
  }
  if (const std::size_t zero = view(block).find('\0'); zero != std::string_view::npos) {
    throw Fault{line_at(block, zero),
                "this is not UTF-8 text: it holds a zero byte, as workbooks, compressed files and UTF-16 do; "
                "save the table as CSV in UTF-8"};
  }
  if (!block.empty() && block.back() != '\n') {
    throw Fault{line_at(block, block.size()),
                fmt::format("the line is longer than the limit of {} MiB; give each observation a line of its own",
                            max_row_bytes >> 20U)};
  }
}

Source::Source(const std::string& path, std::size_t block_bytes)
    : name_(path == "-" ? "standard input" : path),
      file_(stdin, [](std::FILE* /*borrowed*/) { return 0; }),
      block_bytes_(block_bytes) {
  if (path != "-") file_ = {std::fopen(path.c_str(), "rb"), [](std::FILE* file) { return std::fclose(file); }};
  struct stat status {};
  if (!file_ || fstat(fileno(file_.get()), &status) != 0) throw cannot_read(name_);
  if (S_ISREG(status.st_mode)) size_ = static_cast<std::size_t>(status.st_size);
  check_size(size_);
}

void Source::check_size(std::size_t bytes) const {
  if (bytes <= max_text_bytes) return;
  throw InputError(fmt::format("{} is larger than the limit of {} GiB; split it, or drop the columns that are not used",
                               name_, max_text_bytes >> 30U));
}

bool Source::next(Block& block) {
  block.assign(rest_.begin(), rest_.end());
  rest_.clear();
  while (!ended_) {
    const std::size_t held = block.size();
    block.resize(held + block_bytes_);
    const std::size_t count = std::fread(&block[held], 1, block_bytes_, file_.get());
    if (std::ferror(file_.get()) != 0) throw cannot_read(name_);
    block.resize(held + count);
    check_size(read_ += count);
    if (count < block_bytes_) {
      ended_ = true;
      if (!block.empty() && block.back() != '\n') block.push_back('\n');
      break;
    }
    // A carriage return in the last byte may be the first half of a line ending, so it waits for the next read.
    const std::size_t from = held == 0 ? 0 : held - 1;
    const std::size_t to = block.size() - (block.back() == '\r' ? 1 : 0);
    if (const std::size_t last = view(block).substr(from, to - from).find_last_of("\r\n");
        last != std::string_view::npos) {
      rest_ = view(block).substr(from + last + 1);
      block.resize(from + last + 1);
      break;
    }
    if (to > max_row_bytes) {
      block.resize(to);  // With no line ending, which `tidy` refuses once the line's number is known.
      ended_ = true;
    }
  }
  return !block.empty();
}

}  // namespace manychain::tables
