// The classic netCDF formats, through libnetcdf.
#include <fcntl.h>
#include <fmt/format.h>
#include <netcdf.h>
#include <netcdf_mem.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>

#include "data/error.hpp"
#include "data/formats/on_demand.hpp"
#include "data/formats/packing.hpp"
#include "data/formats/stored_array.hpp"

#define NETCDF(name) EQUIPDE_ON_DEMAND(EQUIPDE_NETCDF_LIBRARY, name)

namespace equipde {
namespace {

using Name = std::array<char, NC_MAX_NAME + 1>;

/// A file as memory, followed by zeros, since the library reads a header in whole pages.
class PaddedMapping {
 public:
  explicit PaddedMapping(const std::filesystem::path& path)
      : size(std::filesystem::file_size(path) + padding),
        bytes(mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (bytes == MAP_FAILED) throw std::bad_alloc();
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const void* file = mmap(bytes, size - padding, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0);
    close(descriptor);
    if (file != MAP_FAILED) return;
    munmap(bytes, size);
    throw InputError(path.string(), "cannot read the file");
  }
  PaddedMapping(const PaddedMapping&) = delete;
  PaddedMapping& operator=(const PaddedMapping&) = delete;
  ~PaddedMapping() { munmap(bytes, size); }

  static constexpr std::size_t padding = 1 << 16;
  const std::size_t size;
  void* const bytes;
};

/// Given a path, the library would read zeros without end after a damaged count.
class NetcdfFile {
 public:
  explicit NetcdfFile(const FieldSource& source) : where_(describe(source)), memory_(source.file) {
    const int status = NETCDF(nc_open_mem)("field", NC_NOWRITE, memory_.size, memory_.bytes, &id);
    check(status == EPERM ? NC_ETRUNC : status);  // It may not extend the memory.
  }
  NetcdfFile(const NetcdfFile&) = delete;
  NetcdfFile& operator=(const NetcdfFile&) = delete;
  ~NetcdfFile() { close_(id); }

  void check(int status) const {
    if (status != NC_NOERR)
      throw InputError(where_, fmt::format("cannot read it as netCDF: {}", NETCDF(nc_strerror)(status)));
  }

  /// The bytes that a name or a list of values takes, with its count and its padding to whole words.
  [[nodiscard]] double list_bytes(std::size_t count, nc_type type = NC_CHAR) const {
    return 4 + 4 * std::ceil(static_cast<double>(count) * bytes_in(type) / 4);
  }

  [[nodiscard]] double bytes_in(nc_type type) const {
    std::size_t size = 0;
    check(NETCDF(nc_inq_type)(id, type, nullptr, &size));
    return static_cast<double>(size);
  }

  [[nodiscard]] double attribute_bytes(int variable) const {
    double bytes = 8;
    Name name{};
    for (int i = 0; NETCDF(nc_inq_attname)(id, variable, i, name.data()) == NC_NOERR; ++i) {
      nc_type type = NC_NAT;
      std::size_t count = 0;
      check(NETCDF(nc_inq_att)(id, variable, name.data(), &type, &count));
      bytes += list_bytes(std::strlen(name.data())) + 4 + list_bytes(count, type);
    }
    return bytes;
  }

  /// Of the header without its variables.
  [[nodiscard]] double least_bytes() const {
    double bytes = 24 + attribute_bytes(NC_GLOBAL);
    Name name{};
    for (int i = 0; NETCDF(nc_inq_dimname)(id, i, name.data()) == NC_NOERR; ++i)
      bytes += list_bytes(std::strlen(name.data())) + 4;
    return bytes;
  }

  int id = 0;

 private:
  std::string where_;
  PaddedMapping memory_;
  decltype(&nc_close) close_ = NETCDF(nc_close);
};

class Variable {
 public:
  Variable(const NetcdfFile& file, int id) : file_(file), id_(id) {
    Name text{};
    int rank = 0;
    file.check(NETCDF(nc_inq_var)(file.id, id, text.data(), &type_, &rank, nullptr, nullptr));
    name = text.data();
    dimensions.resize(rank);
    file.check(NETCDF(nc_inq_vardimid)(file.id, id, dimensions.data()));
    for (const int dimension : dimensions) {
      file.check(NETCDF(nc_inq_dim)(file.id, dimension, text.data(), &shape.emplace_back()));
      dimension_names.emplace_back(text.data());
    }
  }

  [[nodiscard]] bool holds_numbers() const { return type_ != NC_CHAR; }

  /// Of its entry in the header, and its values.
  [[nodiscard]] double least_bytes() const {
    double values = file_.bytes_in(type_);
    for (const std::size_t length : shape) values *= static_cast<double>(length);
    return file_.list_bytes(name.size()) + file_.list_bytes(shape.size(), NC_INT) +
           file_.attribute_bytes(id_) + 12 + values;
  }

  [[nodiscard]] std::string text(const char* attribute) const {
    std::string value(length_of(attribute), '\0');
    if (NETCDF(nc_get_att_text)(file_.id, id_, attribute, value.data()) != NC_NOERR) return "";
    return value.substr(0, value.find('\0'));
  }

  void read(const StoredArray::Shape& offset, const StoredArray::Shape& extent,
            std::span<double> values) const {
    file_.check(NETCDF(nc_get_vara_double)(file_.id, id_, offset.data(), extent.data(), values.data()));
    int bits = 0;
    double fill = NAN;
    if (type_ == NC_BYTE) bits = 8;
    if (type_ == NC_SHORT) std::tie(bits, fill) = std::pair(16, NC_FILL_SHORT);
    if (type_ == NC_INT) std::tie(bits, fill) = std::pair(32, NC_FILL_INT);
    Packing([&](const char* attribute) { return numbers(attribute); }, fill,
            text("_Unsigned") == "true" ? bits : 0)
        .unpack(values);
  }

  std::string name;
  std::vector<int> dimensions;
  std::vector<std::string> dimension_names;
  StoredArray::Shape shape;

 private:
  [[nodiscard]] std::size_t length_of(const char* attribute) const {
    std::size_t length = 0;
    NETCDF(nc_inq_attlen)(file_.id, id_, attribute, &length);
    return length;
  }

  [[nodiscard]] std::vector<double> numbers(const char* attribute) const {
    std::vector<double> values(length_of(attribute));
    if (NETCDF(nc_get_att_double)(file_.id, id_, attribute, values.data()) != NC_NOERR) values.clear();
    return values;
  }

  const NetcdfFile& file_;
  int id_;
  nc_type type_ = NC_NAT;
};

class NetcdfArray : public StoredArray {
 public:
  explicit NetcdfArray(const FieldSource& source) : file_(source) {
    int count = 0;
    file_.check(NETCDF(nc_inq_nvars)(file_.id, &count));
    std::vector<Member> members;
    double needed = file_.least_bytes();
    for (int id = 0; id < count; ++id) {
      const Variable& variable = variables_.emplace_back(file_, id);
      members.push_back({variable.name, variable.shape.size() >= 2 && variable.holds_numbers()});
      needed += variable.least_bytes();
    }
    if (needed > static_cast<double>(std::filesystem::file_size(source.file)))
      throw InputError(describe(source),
                       fmt::format("the file is truncated: it should have at least {} bytes", needed));
    field_ = find(choose_member(source, members));
  }

  [[nodiscard]] Shape shape() const override { return field_->shape; }

  [[nodiscard]] AxisLabels labels(std::size_t axis) const override {
    AxisLabels labels{field_->dimension_names[axis]};
    const Variable* scale = find(labels.name);
    if (scale == nullptr || scale->dimensions != std::vector{field_->dimensions[axis]} ||
        !scale->holds_numbers())
      return labels;
    if (const std::string role = scale->text("axis"); role == "X" || role == "Y") labels.name = role;
    labels.coordinates.resize(scale->shape[0]);
    scale->read({0}, scale->shape, labels.coordinates);
    return labels;
  }

  void read(const Shape& offset, const Shape& extent, std::span<double> values) const override {
    field_->read(offset, extent, values);
  }

 private:
  [[nodiscard]] const Variable* find(const std::string& name) const {
    const auto found = std::ranges::find(variables_, name, &Variable::name);
    return found != variables_.end() ? &*found : nullptr;
  }

  NetcdfFile file_;
  std::vector<Variable> variables_;
  const Variable* field_;
};

}  // namespace

std::unique_ptr<StoredArray> open_netcdf3(const FieldSource& source) {
  return std::make_unique<NetcdfArray>(source);
}

}  // namespace equipde
