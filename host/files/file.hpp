// Plain files, with every error reported.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace manychain {

/// Throws `std::system_error` from errno, as "cannot ACTION PATH: reason".
[[noreturn]] void throw_errno(std::string_view action, const std::filesystem::path& path);

/// Writes all of `text` to a descriptor, or throws; `name` is for the message.
void write_all(int descriptor, std::string_view text, const std::filesystem::path& name);

/// An open file or folder. Errors throw `std::system_error`.
class File {
 public:
  File(std::filesystem::path path, int open_flags);
  /// Creates or empties a file, for writing.
  static File create(std::filesystem::path path);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  void write(std::string_view text) const { write_all(descriptor_, text, path_); }
  /// Returns once the contents are on the disk.
  void sync() const;
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  std::filesystem::path path_;
  int descriptor_;
};

/// The whole of a file of options or results. Throws `InputError` if it is unreadable or over 64 MB.
std::string read_small_file(const std::filesystem::path& path);

}  // namespace manychain
