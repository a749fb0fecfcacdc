#include "data/hdf5/hdf5.hpp"

#include <fmt/format.h>
#include <hdf5.h>
#include <hdf5_hl.h>

#include <array>
#include <cstring>
#include <functional>
#include <numeric>
#include <type_traits>

#include "data/error.hpp"
#include "data/files/input_file.hpp"

namespace equipde::hdf5 {
namespace {

static_assert(std::is_same_v<hid_t, std::int64_t>);

using Dimensions = std::vector<hsize_t>;
constexpr unsigned creation_order = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;

/// Comes before any other call into HDF5.
void silence_library() {
  H5dont_atexit();  // Its clean-up crashes on a file that a full disk kept from closing.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

/// The deepest entry of the error stack, without the dump of arguments that follows its first words.
std::string innermost_reason() {
  std::string reason;
  const auto keep = [](unsigned depth, const H5E_error2_t* error, void* kept) -> herr_t {
    const std::string_view text = error->desc != nullptr ? error->desc : "";
    // Below a missing compression filter lies only the failed search for its plug-in.
    if (depth == 0 || text.starts_with("required filter")) *static_cast<std::string*>(kept) = text;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep, &reason);
  constexpr std::string_view system_message = "error message = '";
  if (const auto at = reason.find(system_message); at != std::string::npos) {
    reason.erase(0, at + system_message.size());
    return reason.substr(0, reason.find('\''));
  }
  return reason.substr(0, reason.find_first_of(":\n"));
}

Handle property_list(hid_t kind) { return {H5Pcreate(kind), "create a property list"}; }

/// Without time stamps, equal contents give equal bytes.
Handle object_creation(hid_t kind) {
  Handle list = property_list(kind);
  check(H5Pset_attr_creation_order(list.id(), creation_order), "track creation order");
  check(H5Pset_obj_track_times(list.id(), false), "turn off time stamps");
  return list;
}

Handle group_creation(hid_t kind) {
  Handle list = object_creation(kind);
  check(H5Pset_link_creation_order(list.id(), creation_order), "track creation order");
  return list;
}

Handle text_type(std::size_t size) {
  Handle type(H5Tcopy(H5T_C_S1), "create a string type");
  check(H5Tset_size(type.id(), size), "create a string type");
  check(H5Tset_cset(type.id(), H5T_CSET_UTF8), "create a string type");
  return type;
}

void write_attribute(const Object& object, const std::string& name, hid_t type, const void* value) {
  const std::string action = fmt::format("write attribute \"{}\"", name);
  if (object.has_attribute(name)) check(H5Adelete(object.id(), name.c_str()), action);
  const Handle space(H5Screate(H5S_SCALAR), action);
  const Handle attribute(H5Acreate2(object.id(), name.c_str(), type, space.id(), H5P_DEFAULT, H5P_DEFAULT),
                         action);
  check(H5Awrite(attribute.id(), type, value), action);
}

/// An attribute that holds exactly one value.
struct ScalarAttribute {
  std::string action;
  Handle handle;
  Handle type;

  ScalarAttribute(const Object& object, const std::string& name)
      : action(fmt::format("read attribute \"{}\"", name)),
        handle(H5Aopen(object.id(), name.c_str(), H5P_DEFAULT), action),
        type(H5Aget_type(handle.id()), action) {
    const Handle space(H5Aget_space(handle.id()), action);
    require(H5Sget_simple_extent_npoints(space.id()) == 1, "a single value");
  }

  void require(bool holds, std::string_view expected) const {
    if (!holds) throw Error(fmt::format("cannot {} (it is not {})", action, expected));
  }
  [[nodiscard]] bool is(H5T_class_t kind) const { return H5Tget_class(type.id()) == kind; }
  void read(hid_t as, void* value) const { check(H5Aread(handle.id(), as, value), action); }
};

std::size_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

/// A block of a dataset, as the two dataspaces that a transfer needs.
struct Block {
  Handle in_memory;
  Handle in_file;
};

Block select(const Dataset& dataset, const Shape& offset, const Shape& extent, std::size_t value_count) {
  const std::size_t rank = dataset.shape().size();
  if (offset.size() != rank || extent.size() != rank || element_count(extent) != value_count) {
    throw std::invalid_argument("a block must match its dataset's rank and its values' count");
  }
  const Dimensions start(offset.begin(), offset.end());
  const Dimensions count(extent.begin(), extent.end());
  constexpr std::string_view action = "select a block";
  Block block{{H5Screate_simple(static_cast<int>(rank), count.data(), nullptr), action},
              {H5Dget_space(dataset.id()), action}};
  check(H5Sselect_hyperslab(block.in_file.id(), H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr),
        action);
  return block;
}

}  // namespace

std::int64_t check(std::int64_t result, std::string_view action) {
  if (result < 0) throw Error(fmt::format("cannot {} ({})", action, innermost_reason()));
  return result;
}

Handle file_access() {
  silence_library();
  Handle list = property_list(H5P_FILE_ACCESS);
  check(H5Pset_file_locking(list.id(), false, true), "turn off file locking");
  check(H5Pset_cache(list.id(), 0, 0, 0, 0), "turn off the chunk cache");
  return list;
}

Handle::~Handle() {
  if (id_ >= 0) H5Idec_ref(id_);
}

void Object::set_text(const std::string& name, const std::string& value) {
  const char* characters = value.c_str();
  write_attribute(*this, name, text_type(H5T_VARIABLE).id(), static_cast<const void*>(&characters));
}

void Object::set_number(const std::string& name, double value) {
  write_attribute(*this, name, H5T_NATIVE_DOUBLE, &value);
}

void Object::set_integer(const std::string& name, std::int64_t value) {
  write_attribute(*this, name, H5T_NATIVE_INT64, &value);
}

void Object::set_attribute(const std::string& name, const Scalar& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) set_integer(name, *integer);
  if (const auto* number = std::get_if<double>(&value)) set_number(name, *number);
  if (const auto* text = std::get_if<std::string>(&value)) {
    write_attribute(*this, name, text_type(text->size() + 1).id(), text->c_str());
  }
}

void Object::update(const std::string& name, const Scalar& value) {
  const std::string action = fmt::format("write attribute \"{}\"", name);
  const Handle attribute(H5Aopen(id(), name.c_str(), H5P_DEFAULT), action);
  const auto write = [&](hid_t type, const void* data) {
    check(H5Awrite(attribute.id(), type, data), action);
  };
  if (const auto* integer = std::get_if<std::int64_t>(&value)) write(H5T_NATIVE_INT64, integer);
  if (const auto* number = std::get_if<double>(&value)) write(H5T_NATIVE_DOUBLE, number);
  if (const auto* text = std::get_if<std::string>(&value)) {
    const char* characters = text->c_str();
    write(text_type(H5T_VARIABLE).id(), static_cast<const void*>(&characters));
  }
}

bool Object::has_attribute(const std::string& name) const {
  return check(H5Aexists(id(), name.c_str()), fmt::format("look for attribute \"{}\"", name)) > 0;
}

std::vector<std::string> Object::attribute_names() const {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5A_info_t*, void* found) -> herr_t {
    static_cast<std::vector<std::string>*>(found)->emplace_back(name);
    return 0;
  };
  check(H5Aiterate2(id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names), "list attributes");
  return names;
}

std::string Object::text(const std::string& name) const {
  const ScalarAttribute attribute(*this, name);
  attribute.require(attribute.is(H5T_STRING), "text");
  const hid_t stored = attribute.type.id();
  if (H5Tis_variable_str(stored) > 0) {
    char* characters = nullptr;
    attribute.read(stored, static_cast<void*>(&characters));
    std::string value = characters != nullptr ? characters : "";
    H5free_memory(characters);
    return value;
  }
  std::string value(H5Tget_size(stored), '\0');
  attribute.read(stored, value.data());
  value.resize(std::strlen(value.c_str()));
  return value;
}

double Object::number(const std::string& name) const {
  const ScalarAttribute attribute(*this, name);
  attribute.require(attribute.is(H5T_FLOAT) || attribute.is(H5T_INTEGER), "a number");
  double value = 0;
  attribute.read(H5T_NATIVE_DOUBLE, &value);
  return value;
}

std::int64_t Object::integer(const std::string& name) const {
  const ScalarAttribute attribute(*this, name);
  attribute.require(attribute.is(H5T_INTEGER), "an integer");
  std::int64_t value = 0;
  attribute.read(H5T_NATIVE_INT64, &value);
  return value;
}

Scalar Object::attribute(const std::string& name) const {
  const ScalarAttribute attribute(*this, name);
  if (attribute.is(H5T_INTEGER)) return integer(name);
  if (attribute.is(H5T_STRING)) return text(name);
  return number(name);
}

Shape Dataset::shape() const {
  constexpr std::string_view action = "read a dataset's shape";
  const Handle space(H5Dget_space(id()), action);
  Dimensions extents(check(H5Sget_simple_extent_ndims(space.id()), action));
  check(H5Sget_simple_extent_dims(space.id(), extents.data(), nullptr), action);
  return {extents.begin(), extents.end()};
}

bool Dataset::holds_numbers() const {
  const Handle type(H5Dget_type(id()), "read a dataset's type");
  const H5T_class_t kind = H5Tget_class(type.id());
  return kind == H5T_FLOAT || kind == H5T_INTEGER || kind == H5T_ENUM;  // h5py's booleans are enumerations.
}

void Dataset::resize(const Shape& shape) {
  check(H5Dset_extent(id(), Dimensions(shape.begin(), shape.end()).data()), "resize a dataset");
}

std::size_t Dataset::length() const {
  const Shape extents = shape();
  if (extents.empty()) throw Error("cannot read a dataset's length (it is a single value)");
  return extents.front();
}

void Dataset::grow_to(std::size_t length) {
  Shape extents = shape();
  if (std::exchange(extents.at(0), length) < length) resize(extents);
}

void Dataset::require_chunks(const Shape& offset, const Shape& extent) const {
  constexpr std::string_view action = "find a chunk";
  constexpr std::size_t checksum_bytes = 4;
  const Handle creation(H5Dget_create_plist(id()), action);
  if (H5Pget_layout(creation.id()) != H5D_CHUNKED || element_count(extent) == 0) return;
  Dimensions chunk(offset.size());
  check(H5Pget_chunk(creation.id(), static_cast<int>(chunk.size()), chunk.data()), action);
  const bool has_only_checksums =
      H5Pget_nfilters(creation.id()) == 1 && H5Pget_filter2(creation.id(), 0, nullptr, nullptr, nullptr, 0,
                                                            nullptr, nullptr) == H5Z_FILTER_FLETCHER32;
  const std::size_t value_bytes = H5Tget_size(Handle(H5Dget_type(id()), action).id());
  const std::size_t checked_bytes =
      element_count({chunk.begin(), chunk.end()}) * value_bytes + checksum_bytes;

  Dimensions at(offset.size());
  const std::function<void(std::size_t)> visit = [&](std::size_t axis) {
    if (axis < at.size()) {
      for (at[axis] = offset[axis] / chunk[axis] * chunk[axis]; at[axis] < offset[axis] + extent[axis];
           at[axis] += chunk[axis])
        visit(axis + 1);
      return;
    }
    hsize_t bytes = 0;
    check(H5Dget_chunk_storage_size(id(), at.data(), &bytes), action);
    if (bytes == 0 || (has_only_checksums && bytes != checked_bytes))
      throw Error("a chunk has the wrong size");
  };
  visit(0);
}

void Dataset::write_bytes(std::string_view bytes) {
  const Block block = select(*this, {0}, {bytes.size()}, bytes.size());
  check(H5Dwrite(id(), H5T_NATIVE_UCHAR, block.in_memory.id(), block.in_file.id(), H5P_DEFAULT, bytes.data()),
        "write a dataset");
}

std::string Dataset::read_bytes(std::size_t limit) const {
  if (shape().size() != 1 || length() > limit) throw Error("cannot read a dataset (it has the wrong shape)");
  std::string bytes(length(), '\0');
  check(H5Dread(id(), H5T_NATIVE_UCHAR, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()), "read a dataset");
  return bytes;
}

void Dataset::write(std::span<const double> values) {
  const Shape extent = shape();
  write(Shape(extent.size()), extent, values);
}

std::vector<double> Dataset::read() const {
  std::vector<double> values(element_count(shape()));
  check(H5Dread(id(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), "read a dataset");
  return values;
}

void Dataset::write(const Shape& offset, const Shape& extent, std::span<const double> values) {
  const Block block = select(*this, offset, extent, values.size());
  check(
      H5Dwrite(id(), H5T_NATIVE_DOUBLE, block.in_memory.id(), block.in_file.id(), H5P_DEFAULT, values.data()),
      "write a dataset");
}

void Dataset::read(const Shape& offset, const Shape& extent, std::span<double> values) const {
  const Block block = select(*this, offset, extent, values.size());
  check(
      H5Dread(id(), H5T_NATIVE_DOUBLE, block.in_memory.id(), block.in_file.id(), H5P_DEFAULT, values.data()),
      "read a dataset");
}

void Dataset::make_scale(const std::string& name) {
  check(H5DSset_scale(id(), name.c_str()), "make a dimension scale");
}

void Dataset::attach_scale(unsigned axis, const Dataset& scale) {
  check(H5DSattach_scale(id(), scale.id(), axis), "attach a dimension scale");
}

Group Group::create_group(const std::string& name) {
  const Handle creation = group_creation(H5P_GROUP_CREATE);
  return Group({H5Gcreate2(id(), name.c_str(), H5P_DEFAULT, creation.id(), H5P_DEFAULT),
                fmt::format("create group \"{}\"", name)});
}

Dataset Group::create_dataset(const std::string& name, const Layout& layout) {
  const std::string action = fmt::format("create dataset \"{}\"", name);
  const Dimensions extents(layout.shape.begin(), layout.shape.end());
  Dimensions limits = extents;
  const Handle creation = object_creation(H5P_DATASET_CREATE);
  if (!layout.chunk.empty()) limits.front() = H5S_UNLIMITED;
  if (!layout.chunk.empty() || layout.has_checksums) {
    const Dimensions chunk =
        layout.chunk.empty() ? extents : Dimensions(layout.chunk.begin(), layout.chunk.end());
    check(H5Pset_chunk(creation.id(), static_cast<int>(chunk.size()), chunk.data()), action);
    check(H5Pset_fill_time(creation.id(), H5D_FILL_TIME_NEVER), action);
  }
  if (layout.has_checksums) check(H5Pset_fletcher32(creation.id()), action);
  const Handle space(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), limits.data()),
                     action);
  const hid_t type =
      std::array{H5T_IEEE_F32LE, H5T_IEEE_F64LE, H5T_STD_U8LE}[static_cast<std::size_t>(layout.storage)];
  return Dataset(
      {H5Dcreate2(id(), name.c_str(), type, space.id(), H5P_DEFAULT, creation.id(), H5P_DEFAULT), action});
}

bool Group::contains(const std::string& path) const { return H5LTpath_valid(id(), path.c_str(), true) > 0; }

Group Group::group(const std::string& path) const {
  return Group({H5Gopen2(id(), path.c_str(), H5P_DEFAULT), fmt::format("open group \"{}\"", path)});
}

Dataset Group::dataset(const std::string& path) const {
  return Dataset({H5Dopen2(id(), path.c_str(), H5P_DEFAULT), fmt::format("open dataset \"{}\"", path)});
}

bool Group::is_dataset(const std::string& path) const {
  const Handle object(H5Oopen(id(), path.c_str(), H5P_DEFAULT), fmt::format("open \"{}\"", path));
  return H5Iget_type(object.id()) == H5I_DATASET;
}

std::vector<std::string> Group::member_names() const {
  constexpr std::string_view action = "list a group";
  const Handle creation(H5Gget_create_plist(id()), action);
  unsigned order = 0;
  check(H5Pget_link_creation_order(creation.id(), &order), action);
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* found) -> herr_t {
    static_cast<std::vector<std::string>*>(found)->emplace_back(name);
    return 0;
  };
  check(H5Literate(id(), order != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC, nullptr, collect,
                   &names),
        action);
  return names;
}

std::vector<std::string> Group::dataset_paths() const {
  std::vector<std::string> paths;
  const auto collect = [](hid_t group, const char* path, const H5L_info_t*, void* found) -> herr_t {
    if (const hid_t dataset = H5Dopen2(group, path, H5P_DEFAULT); dataset >= 0) {
      H5Dclose(dataset);
      static_cast<std::vector<std::string>*>(found)->emplace_back(path);
    }
    return 0;
  };
  check(H5Lvisit(id(), H5_INDEX_NAME, H5_ITER_INC, collect, &paths), "list datasets");
  return paths;
}

File::File(Handle file)
    : Group({H5Gopen2(file.id(), "/", H5P_DEFAULT), "open the root group"}), file_(std::move(file)) {}

File File::create(const std::filesystem::path& path, const Handle& access) {
  const Handle creation = group_creation(H5P_FILE_CREATE);
  return File({H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation.id(), access.id()), "create an HDF5 file"});
}

File File::open_for_writing(const std::filesystem::path& path, const Handle& access) {
  return File({H5Fopen(path.c_str(), H5F_ACC_RDWR, access.id()), "open an HDF5 file"});
}

File File::open(const std::filesystem::path& path) {
  require_readable(path);
  silence_library();
  if (H5Fis_hdf5(path.c_str()) <= 0) throw InputError(path.string(), "not an HDF5 file");
  const Handle access = file_access();
  try {
    return File({H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.id()), "open this HDF5 file"});
  } catch (const Error& error) {
    throw InputError(path.string(), error.what());
  }
}

File File::open_image(std::span<const unsigned char> bytes) {
  silence_library();
  // Without flags HDF5 copies the bytes and opens them for reading.
  return File({H5LTopen_file_image(const_cast<unsigned char*>(bytes.data()), bytes.size(), 0),
               "open an HDF5 file in memory"});
}

void File::flush() { check(H5Fflush(file_.id(), H5F_SCOPE_LOCAL), "write an HDF5 file"); }

}  // namespace equipde::hdf5
