// The file that a batch's finished units are appended to, in any order.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "host/files/file.hpp"

namespace manychain {

/// XXH3.
std::uint64_t checksum(std::string_view bytes, std::uint64_t seed);

/// Owns the file, and the right to write to it. Each record has a checksum, so whatever a kill, a full disk or a power
/// cut leaves is read up to the first record that is not whole.
class Journal {
 public:
  enum class Mode { create, resume };

  /// `fingerprint` has a line "NAME\tVALUE" for all that the results depend on. To resume it must be the one saved,
  /// and no other process may have the file: or else this throws `InputError` and changes nothing.
  Journal(std::filesystem::path path, Mode mode, const std::string& fingerprint, std::size_t units);

  /// For messages, after the file has been renamed.
  void moved_to(std::filesystem::path path) { path_ = std::move(path); }

  /// These may be called from any thread, each for a unit of its own.
  [[nodiscard]] bool has(std::size_t unit) const { return offsets_[unit] != 0; }
  [[nodiscard]] std::string read(std::size_t unit) const;
  void append(std::size_t unit, std::string_view record);

  /// Flushes to the disk every few seconds. A kill needs no flush; a power cut does.
  void sync_if_due();
  void sync() const;

 private:
  struct Frame;
  bool read_at(std::uint64_t offset, std::uint64_t end, Frame& frame, std::string& record) const;
  std::uint64_t write(std::uint64_t unit, std::string_view record);
  void scan(const std::string& fingerprint);

  std::filesystem::path path_;
  File file_;
  std::vector<std::uint64_t> offsets_;
  std::mutex mutex_;
  std::uint64_t end_ = 0;
  std::chrono::steady_clock::time_point synced_ = std::chrono::steady_clock::now();
};

/// The first line that differs between fingerprints, as words; empty if none does.
std::string difference(std::string_view before, std::string_view now);

}  // namespace manychain
