// Files, groups, datasets and attributes of HDF5's C API as values that close themselves and throw.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace equipde::hdf5 {

/// One line: what failed, and HDF5's innermost reason. HDF5 itself never prints.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Returns the result of a C API call, or throws Error("cannot <action> (<reason>)") if it is negative.
std::int64_t check(std::int64_t result, std::string_view action);

/// Owns one identifier (a `hid_t`) of any kind.
class Handle {
 public:
  /// Takes the result of a C API call, and checks it.
  Handle(std::int64_t id, std::string_view action) : id_(check(id, action)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  [[nodiscard]] std::int64_t id() const { return id_; }

 private:
  std::int64_t id_;
};

/// The settings with which files are opened: no locks, and no copies of chunks in memory.
[[nodiscard]] Handle file_access();

/// Extents or offsets, slowest axis first.
using Shape = std::vector<std::size_t>;

using Scalar = std::variant<std::int64_t, double, std::string>;

/// A group or dataset. Its attributes are scalars, and keep their order of creation.
class Object {
 public:
  explicit Object(Handle handle) : handle_(std::move(handle)) {}

  [[nodiscard]] std::int64_t id() const { return handle_.id(); }

  /// Each replaces an attribute of the same name. Text is UTF-8, of any length.
  void set_text(const std::string& name, const std::string& value);
  void set_number(const std::string& name, double value);
  void set_integer(const std::string& name, std::int64_t value);

  /// Its text is under 64 KiB and lies in the object's checksummed header. That of `set_text` lies in a heap,
  /// damage to which can crash HDF5.
  void set_attribute(const std::string& name, const Scalar& value);

  /// Overwrites in place an attribute from `set_text`, `set_number` or `set_integer`.
  void update(const std::string& name, const Scalar& value);

  [[nodiscard]] bool has_attribute(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> attribute_names() const;
  [[nodiscard]] std::string text(const std::string& name) const;
  [[nodiscard]] double number(const std::string& name) const;
  [[nodiscard]] std::int64_t integer(const std::string& name) const;
  [[nodiscard]] Scalar attribute(const std::string& name) const;

 private:
  Handle handle_;
};

/// An array of numbers. HDF5 converts between the stored type and double.
class Dataset : public Object {
 public:
  using Object::Object;

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] bool holds_numbers() const;

  /// Only the first axis of a chunked dataset can change.
  void resize(const Shape& shape);

  /// Of the first axis. `grow_to` leaves a longer one as it is.
  [[nodiscard]] std::size_t length() const;
  void grow_to(std::size_t length);

  /// Throws unless every chunk of a block was written, and has its full size. Reading a missing one would
  /// give no error, and one of a damaged size can crash HDF5.
  void require_chunks(const Shape& offset, const Shape& extent) const;

  /// For a list of `u8`. Writing starts at its beginning.
  void write_bytes(std::string_view bytes);
  [[nodiscard]] std::string read_bytes(std::size_t limit) const;

  void write(std::span<const double> values);
  [[nodiscard]] std::vector<double> read() const;

  /// The block of `extent` elements that starts at `offset`.
  void write(const Shape& offset, const Shape& extent, std::span<const double> values);
  void read(const Shape& offset, const Shape& extent, std::span<double> values) const;

  /// Makes this a dimension scale, which netCDF readers see as a coordinate.
  void make_scale(const std::string& name);
  void attach_scale(unsigned axis, const Dataset& scale);
};

enum class Storage : std::uint8_t { f32, f64, u8 };

struct Layout {
  Shape shape;
  Storage storage = Storage::f64;
  /// If given, the first axis is unlimited. Blocks go straight to the file, with no copy of a chunk in
  /// memory.
  Shape chunk;
  /// HDF5's own, which every reader verifies. A chunk then passes through memory, and a write replaces it
  /// whole.
  bool has_checksums = false;
};

/// Its links keep their order of creation.
class Group : public Object {
 public:
  using Object::Object;

  Group create_group(const std::string& name);
  Dataset create_dataset(const std::string& name, const Layout& layout);

  [[nodiscard]] bool contains(const std::string& path) const;
  [[nodiscard]] Group group(const std::string& path) const;
  [[nodiscard]] Dataset dataset(const std::string& path) const;

  [[nodiscard]] bool is_dataset(const std::string& path) const;

  /// In their order of creation, if the group has kept that.
  [[nodiscard]] std::vector<std::string> member_names() const;

  /// The paths of all datasets below this group, relative to it.
  [[nodiscard]] std::vector<std::string> dataset_paths() const;
};

/// A file, seen as its root group. It takes no HDF5 lock, so that others can read a run in progress;
/// OutputFile keeps writers apart.
class File : public Group {
 public:
  /// Replaces any file at `path`.
  [[nodiscard]] static File create(const std::filesystem::path& path, const Handle& access = file_access());
  [[nodiscard]] static File open_for_writing(const std::filesystem::path& path, const Handle& access);

  /// For reading. Throws InputError if the file is missing, truncated or not HDF5.
  [[nodiscard]] static File open(const std::filesystem::path& path);

  /// For reading, from the bytes of a file.
  [[nodiscard]] static File open_image(std::span<const unsigned char> bytes);

  /// Hands all changes to the operating system. Call it last, since closing cannot report a full disk.
  void flush();

 private:
  explicit File(Handle file);

  Handle file_;
};

}  // namespace equipde::hdf5
