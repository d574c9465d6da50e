// A line that names the format, then frames: the fingerprint's first, and one for each finished unit.
#include "host/files/journal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "manychain/error.hpp"

namespace manychain {
namespace {

/// The number rises with any change to the frames or to what a record holds.
constexpr std::string_view format = "manychain journal 1\n";
constexpr std::uint64_t fingerprint_unit = UINT64_MAX;

bool read_exactly(const File& file, std::uint64_t offset, void* to, std::size_t count,
                  const std::filesystem::path& name) {
  for (std::size_t done = 0; done < count;) {
    const ssize_t got =
        pread(file.descriptor(), static_cast<char*>(to) + done, count - done, static_cast<off_t>(offset + done));
    if (got == 0) return false;
    if (got < 0 && errno != EINTR) throw_errno("read", name);
    if (got > 0) done += got;
  }
  return true;
}

std::string_view take_until(std::string_view& text, char end) {
  const std::string_view first = text.substr(0, text.find(end));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

}  // namespace

struct Journal::Frame {
  std::uint64_t unit = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
};

std::uint64_t checksum(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string difference(std::string_view before, std::string_view now) {
  while (!before.empty() || !now.empty()) {
    std::string_view old_line = take_until(before, '\n');
    std::string_view new_line = take_until(now, '\n');
    if (old_line == new_line) continue;
    const std::string_view name = take_until(old_line, '\t');
    if (name != take_until(new_line, '\t')) return "the options differ";
    return fmt::format("{} was {}, and is now {}", name, old_line, new_line);
  }
  return {};
}

Journal::Journal(std::filesystem::path path, Mode mode, const std::string& fingerprint, std::size_t units)
    : path_(std::move(path)), file_(path_, mode == Mode::create ? O_RDWR | O_CREAT | O_EXCL : O_RDWR), offsets_(units) {
  // Some file systems have no locks, and fail in other ways.
  if (flock(file_.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError(fmt::format("another process is writing to {}; wait for it, or name another folder",
                                 path_.parent_path().native()));
  }
  if (mode == Mode::resume) {
    scan(fingerprint);
    return;
  }
  file_.write(format);
  end_ = format.size();
  write(fingerprint_unit, fingerprint);
}

bool Journal::read_at(std::uint64_t offset, std::uint64_t end, Frame& frame, std::string& record) const {
  if (!read_exactly(file_, offset, &frame, sizeof frame, path_) || frame.size > end - offset) return false;
  record.resize(frame.size);
  return read_exactly(file_, offset + sizeof frame, record.data(), record.size(), path_) &&
         checksum(record, frame.unit) == frame.checksum;
}

void Journal::scan(const std::string& fingerprint) {
  const std::uint64_t size = lseek(file_.descriptor(), 0, SEEK_END);
  std::string record(format.size(), '\0');
  Frame frame;
  const auto refuse = [this](std::string_view why) {
    throw InputError(fmt::format(
        "cannot resume the batch in {}: {}. Name another folder, or start afresh with --force in place of --resume",
        path_.parent_path().native(), why));
  };
  if (!read_exactly(file_, 0, record.data(), record.size(), path_) || record != format ||
      !read_at(format.size(), size, frame, record)) {
    refuse("its journal is damaged, or from another version of manychain");
  }
  if (record != fingerprint) refuse(difference(record, fingerprint));

  end_ = format.size() + sizeof frame + frame.size;
  for (; read_at(end_, size, frame, record) && frame.unit < offsets_.size(); end_ += sizeof frame + frame.size) {
    offsets_[frame.unit] = end_;
  }
  if (end_ < size && ftruncate(file_.descriptor(), static_cast<off_t>(end_)) != 0) throw_errno("write to", path_);
}

std::string Journal::read(std::size_t unit) const {
  Frame frame;
  std::string record;
  if (read_at(offsets_[unit], lseek(file_.descriptor(), 0, SEEK_END), frame, record) && frame.unit == unit)
    return record;
  throw std::runtime_error(path_.string() + " changed while it was in use; go on with --resume");
}

std::uint64_t Journal::write(std::uint64_t unit, std::string_view record) {
  const Frame frame{unit, record.size(), checksum(record, unit)};
  std::string bytes(sizeof frame, '\0');
  std::memcpy(bytes.data(), &frame, sizeof frame);
  bytes += record;
  // A failed write leaves `end_` where it was, so no whole record ever lies behind a torn one.
  const std::lock_guard lock(mutex_);
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t put = pwrite(file_.descriptor(), &bytes[done], bytes.size() - done, static_cast<off_t>(end_ + done));
    if (put < 0 && errno != EINTR) throw_errno("write to", path_);
    if (put > 0) done += put;
  }
  return std::exchange(end_, end_ + bytes.size());
}

void Journal::append(std::size_t unit, std::string_view record) { offsets_[unit] = write(unit, record); }

void Journal::sync() const {
  if (fdatasync(file_.descriptor()) != 0) throw_errno("write to", path_);
}

void Journal::sync_if_due() {
  if (std::chrono::steady_clock::now() < synced_ + std::chrono::seconds(5)) return;
  sync();
  synced_ = std::chrono::steady_clock::now();
}

}  // namespace manychain
