// Plain files on POSIX calls.
#include "host/files/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "manychain/error.hpp"

namespace manychain {

void throw_errno(std::string_view action, const std::filesystem::path& path) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), fmt::format("cannot {} {}", action, path.native()));
}

void write_all(int descriptor, std::string_view text, const std::filesystem::path& name) {
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) throw_errno("write to", name);
    if (written > 0) text.remove_prefix(written);
  }
}

File::File(std::filesystem::path path, int open_flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), open_flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw_errno("open", path_);
}

File File::create(std::filesystem::path path) { return {std::move(path), O_WRONLY | O_CREAT | O_TRUNC}; }

File::~File() { close(descriptor_); }

void File::sync() const {
  // EINVAL: the file system has nothing to flush for this kind of file, as some have not for folders.
  if (fsync(descriptor_) != 0 && errno != EINVAL) throw_errno("write to", path_);
}

std::string read_small_file(const std::filesystem::path& path) {
  constexpr std::size_t limit = 64'000'000;
  try {
    const File file(path, O_RDONLY);
    std::string text;
    std::array<char, 16384> block{};
    while (const ssize_t count = read(file.descriptor(), block.data(), block.size())) {
      if (count < 0 && errno != EINTR) throw_errno("read", path);
      if (count > 0) text.append(block.data(), count);
      if (text.size() > limit) throw InputError(path.string() + " is over 64 MB; is it the right file?");
    }
    return text;
  } catch (const std::system_error& error) {
    throw InputError(error.what());
  }
}

}  // namespace manychain
