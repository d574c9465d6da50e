// The part of netCDF-4 that draws need. The library is loaded on first use, so no other file may call it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace manychain {

struct NetcdfDimension {
  std::string name;
  std::size_t size = 0;
};

struct NetcdfVariable {
  int id = 0;
  std::string name;
  std::vector<NetcdfDimension> dimensions;
};

/// A block of a variable, in row-major order: where it starts and how far it runs in each dimension.
struct NetcdfBlock {
  std::vector<std::size_t> start;
  std::vector<std::size_t> count;
};

/// The library refused. The message lacks the file's name.
class NetcdfError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A group of an open file.
struct NetcdfGroup {
  int id = 0;

  [[nodiscard]] NetcdfGroup add_group(const std::string& name) const;
  void add_attribute(const std::string& name, const std::string& text) const;
  void add_dimension(const NetcdfDimension& dimension) const;
  /// A dimension, with the variable of its name that labels it.
  void add_coordinate(const std::string& name, std::span<const std::int64_t> labels) const;
  void add_coordinate(const std::string& name, const std::vector<std::string>& labels) const;
  /// Of doubles.
  [[nodiscard]] NetcdfVariable add_variable(const std::string& name, std::vector<NetcdfDimension> dimensions) const;
  void write(const NetcdfVariable& variable, const NetcdfBlock& block, const double* values) const;

  [[nodiscard]] std::optional<NetcdfGroup> find_group(const std::string& name) const;
  /// Empty if the group has no such attribute of text.
  [[nodiscard]] std::string attribute(const std::string& name) const;
  /// In the order in which they were added.
  [[nodiscard]] std::vector<NetcdfVariable> variables() const;
  /// The dimension's coordinate as text, or "0", "1", ... if it has none.
  [[nodiscard]] std::vector<std::string> labels(const NetcdfDimension& dimension) const;
  /// Converts from any numeric type.
  void read(const NetcdfVariable& variable, const NetcdfBlock& block, double* values) const;
};

/// An open file, as its root group.
class NetcdfFile : public NetcdfGroup {
 public:
  enum class Mode { read, create };
  NetcdfFile(const std::filesystem::path& path, Mode mode);
  NetcdfFile(const NetcdfFile&) = delete;
  NetcdfFile& operator=(const NetcdfFile&) = delete;
  ~NetcdfFile();

  /// A writer must call this, since a full disk may show only here.
  void close();

 private:
  bool open_ = true;
};

}  // namespace manychain
