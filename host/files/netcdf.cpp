// Calls netCDF through dlopen. Its 45 libraries take about 5 ms to load, a sixth of a small fit, and most runs save
// nothing.
#include "host/files/netcdf.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <netcdf.h>

#include <array>
#include <cerrno>
#include <mutex>
#include <numeric>
#include <system_error>

namespace manychain {
namespace {

void* library() {
  static void* const handle = [] {
    void* const loaded = dlopen(MANYCHAIN_NETCDF, RTLD_LAZY | RTLD_LOCAL);
    if (loaded == nullptr) throw std::runtime_error(fmt::format("draws.nc needs the netCDF library: {}", dlerror()));
    // HDF5's exit handler crashes on a file that a full disk kept it from closing. Files here close themselves.
    if (auto* const keep_out = reinterpret_cast<int (*)()>(dlsym(loaded, "H5dont_atexit"))) keep_out();
    return loaded;
  }();
  return handle;
}

std::mutex& library_mutex() {
  static std::mutex mutex;  // netCDF is not thread-safe.
  return mutex;
}

template <class Function, class... Arguments>
auto call(const char* name, Arguments... arguments) {
  const std::scoped_lock lock(library_mutex());
  auto* const function = reinterpret_cast<Function*>(dlsym(library(), name));
  if (function == nullptr) throw std::runtime_error(fmt::format("{} lacks {}", MANYCHAIN_NETCDF, name));
  errno = 0;
  return function(arguments...);
}

#define NETCDF(function, ...) call<decltype(function)>(#function, __VA_ARGS__)

void check(int status) {
  if (status == NC_NOERR) return;
  // The library reports a full disk as a nameless error of HDF5's, or as a lack of permission.
  const int cause = errno;
  if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG) throw NetcdfError(std::generic_category().message(cause));
  throw NetcdfError(NETCDF(nc_strerror, status));
}

int define(int group, const std::string& name, nc_type type, const std::vector<NetcdfDimension>& dimensions) {
  std::vector<int> ids(dimensions.size());
  for (std::size_t i = 0; i < ids.size(); ++i) check(NETCDF(nc_inq_dimid, group, dimensions[i].name.c_str(), &ids[i]));
  int variable = 0;
  check(NETCDF(nc_def_var, group, name.c_str(), type, static_cast<int>(ids.size()), ids.data(), &variable));
  return variable;
}

NetcdfVariable describe(int group, int id) {
  std::array<char, NC_MAX_NAME + 1> name{};
  std::array<int, NC_MAX_VAR_DIMS> ids{};
  int rank = 0;
  check(NETCDF(nc_inq_var, group, id, name.data(), nullptr, &rank, ids.data(), nullptr));
  NetcdfVariable variable{id, name.data(), {}};
  for (int i = 0; i < rank; ++i) {
    std::size_t size = 0;
    check(NETCDF(nc_inq_dim, group, ids[i], name.data(), &size));
    variable.dimensions.push_back({name.data(), size});
  }
  return variable;
}

}  // namespace

NetcdfGroup NetcdfGroup::add_group(const std::string& name) const {
  NetcdfGroup group;
  check(NETCDF(nc_def_grp, id, name.c_str(), &group.id));
  return group;
}

void NetcdfGroup::add_attribute(const std::string& name, const std::string& text) const {
  check(NETCDF(nc_put_att_text, id, NC_GLOBAL, name.c_str(), text.size(), text.data()));
}

void NetcdfGroup::add_dimension(const NetcdfDimension& dimension) const {
  check(NETCDF(nc_def_dim, id, dimension.name.c_str(), dimension.size, nullptr));
}

void NetcdfGroup::add_coordinate(const std::string& name, std::span<const std::int64_t> labels) const {
  add_dimension({name, labels.size()});
  check(NETCDF(nc_put_var, id, define(id, name, NC_INT64, {{name}}), labels.data()));
}

void NetcdfGroup::add_coordinate(const std::string& name, const std::vector<std::string>& labels) const {
  add_dimension({name, labels.size()});
  std::vector<const char*> texts(labels.size());
  for (std::size_t i = 0; i < labels.size(); ++i) texts[i] = labels[i].c_str();
  check(NETCDF(nc_put_var_string, id, define(id, name, NC_STRING, {{name}}), texts.data()));
}

NetcdfVariable NetcdfGroup::add_variable(const std::string& name, std::vector<NetcdfDimension> dimensions) const {
  return {define(id, name, NC_DOUBLE, dimensions), name, std::move(dimensions)};
}

void NetcdfGroup::write(const NetcdfVariable& variable, const NetcdfBlock& block, const double* values) const {
  check(NETCDF(nc_put_vara_double, id, variable.id, block.start.data(), block.count.data(), values));
}

std::optional<NetcdfGroup> NetcdfGroup::find_group(const std::string& name) const {
  NetcdfGroup group;
  if (NETCDF(nc_inq_grp_ncid, id, name.c_str(), &group.id) != NC_NOERR) return std::nullopt;
  return group;
}

std::string NetcdfGroup::attribute(const std::string& name) const {
  nc_type type = NC_NAT;
  std::size_t size = 0;
  if (NETCDF(nc_inq_att, id, NC_GLOBAL, name.c_str(), &type, &size) != NC_NOERR || type != NC_CHAR) return "";
  std::string text(size, '\0');
  check(NETCDF(nc_get_att_text, id, NC_GLOBAL, name.c_str(), text.data()));
  return text;
}

std::vector<NetcdfVariable> NetcdfGroup::variables() const {
  int count = 0;
  check(NETCDF(nc_inq_nvars, id, &count));
  std::vector<NetcdfVariable> found(count);
  for (int variable = 0; variable < count; ++variable) found[variable] = describe(id, variable);
  return found;
}

std::vector<std::string> NetcdfGroup::labels(const NetcdfDimension& dimension) const {
  std::vector<double> numbers(dimension.size);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::vector<std::string> found;
  for (const NetcdfVariable& variable : variables()) {
    if (variable.name != dimension.name || variable.dimensions.size() != 1) continue;
    if (variable.dimensions[0].size != dimension.size) continue;
    nc_type type = NC_NAT;
    check(NETCDF(nc_inq_vartype, id, variable.id, &type));
    if (type == NC_STRING) {
      std::vector<char*> texts(dimension.size);
      check(NETCDF(nc_get_var_string, id, variable.id, texts.data()));
      for (const char* text : texts) found.emplace_back(text == nullptr ? "" : text);
      check(NETCDF(nc_free_string, texts.size(), texts.data()));
      return found;
    }
    read(variable, {{0}, {dimension.size}}, numbers.data());
  }
  for (const double number : numbers) found.push_back(fmt::format("{}", number));
  return found;
}

void NetcdfGroup::read(const NetcdfVariable& variable, const NetcdfBlock& block, double* values) const {
  check(NETCDF(nc_get_vara_double, id, variable.id, block.start.data(), block.count.data(), values));
}

NetcdfFile::NetcdfFile(const std::filesystem::path& path, Mode mode) {
  // The library would take a name such as "file://x" for an address.
  const std::filesystem::path local = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  if (mode == Mode::read) {
    check(NETCDF(nc_open, local.c_str(), NC_NOWRITE, &id));
  } else {
    check(NETCDF(nc_create, local.c_str(), NC_NETCDF4 | NC_CLOBBER, &id));
    NETCDF(nc_set_fill, id, NC_NOFILL, nullptr);  // Every value is written, so filling would write the file twice.
  }
}

NetcdfFile::~NetcdfFile() {
  try {
    if (open_) close();
  } catch (const std::exception&) {
    // A reader has what it came for, and a writer is here because of an earlier error.
  }
}

void NetcdfFile::close() {
  open_ = false;
  check(NETCDF(nc_close, id));
}

}  // namespace manychain
