// NumPy's .npy format, versions 1 to 3: a magic string, a Python dictionary, then the raw elements. An .npz
// file is a zip archive of those.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zip.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <fstream>
#include <numeric>
#include <sstream>
#include <string_view>
#include <utility>
#include <vector>

#include "data/error.hpp"
#include "data/formats/element_type.hpp"
#include "data/formats/on_demand.hpp"
#include "data/formats/stored_array.hpp"

#define LIBZIP(name) EQUIPDE_ON_DEMAND(EQUIPDE_ZIP_LIBRARY, name)

namespace equipde {
namespace {

static_assert(std::endian::native == std::endian::little);

struct Header {
  ElementType type;
  bool big_endian;
  bool fortran_order;
  std::vector<std::size_t> shape;
};

InputError damaged_header(const std::string& where) { return {where, "the .npy file's header is damaged"}; }

/// The rest of the dictionary from the value of `key` on.
std::string_view value_of(std::string_view dictionary, std::string_view key, const std::string& where) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  const std::size_t start = dictionary.find_first_not_of(": ", colon);
  if (start == std::string_view::npos) throw damaged_header(where);
  return dictionary.substr(start);
}

std::vector<std::size_t> parse_shape(std::string_view tuple, const std::string& where) {
  std::vector<std::size_t> shape;
  while (true) {
    tuple.remove_prefix(std::min(tuple.size(), tuple.find_first_not_of("(, L")));  // Python 2 wrote 5L.
    if (tuple.starts_with(')')) return shape;
    const auto [end, error] = std::from_chars(tuple.begin(), tuple.end(), shape.emplace_back());
    if (error != std::errc()) throw damaged_header(where);
    tuple = {end, tuple.end()};
  }
}

std::string read_dictionary(std::istream& file, const std::string& where) {
  constexpr std::string_view magic = "\x93NUMPY";
  constexpr std::uint32_t longest = 1 << 16;
  std::string start(magic.size() + 2, '\0');
  if (!file.read(start.data(), std::ssize(start)) || !start.starts_with(magic)) {
    throw InputError(where, "not a .npy file; write one with numpy.save");
  }
  const int version = static_cast<unsigned char>(start[magic.size()]);
  if (version < 1 || version > 3)
    throw InputError(where, fmt::format("unknown .npy format version {}", version));
  std::uint32_t length = 0;
  if (!file.read(reinterpret_cast<char*>(&length), version == 1 ? 2 : 4) || length > longest) {
    throw damaged_header(where);
  }
  std::string dictionary(length, '\0');
  if (!file.read(dictionary.data(), length)) throw damaged_header(where);
  return dictionary;
}

Header read_header(std::istream& file, const std::string& where) {
  const std::string dictionary = read_dictionary(file, where);
  std::string_view description = value_of(dictionary, "descr", where);  // Such as '<f8'.
  if (description.starts_with('['))
    throw InputError(where, "the array holds records; save one of their fields");
  description = description.substr(1, description.find(description.front(), 1) - 1);
  std::size_t size = 0;
  if (description.size() > 2) std::from_chars(description.begin() + 2, description.end(), size);
  const ElementType* type = size > 0 ? find_element_type(description[1], size) : nullptr;
  if (type == nullptr) {
    throw InputError(
        where, fmt::format("the array's type '{:.16}' is not a real float or integer type", description));
  }
  return {*type, description.starts_with('>'),
          value_of(dictionary, "fortran_order", where).starts_with("True"),
          parse_shape(value_of(dictionary, "shape", where), where)};
}

class NpyArray : public StoredArray {
 public:
  NpyArray(std::unique_ptr<std::istream> file, std::string where)
      : file_(std::move(file)),
        where_(std::move(where)),
        header_(read_header(*file_, where_)),
        start_(file_->tellg()),
        strides_(header_.shape.size()) {
    const std::size_t rank = strides_.size();
    double needed = static_cast<double>(header_.type.size);
    for (std::size_t i = 0, stride = header_.type.size; i < rank; ++i) {
      const std::size_t axis = header_.fortran_order ? i : rank - 1 - i;
      strides_[axis] = stride;
      stride *= header_.shape[axis];
      needed *= static_cast<double>(header_.shape[axis]);
    }
    if (rank == 2) require_field_shape(header_.shape, where_);
    const std::streamoff present = file_->seekg(0, std::ios::end).tellg() - start_;
    if (static_cast<double>(present) < needed) {
      throw InputError(where_,
                       fmt::format("the file is truncated: shape ({}) needs {} bytes of data, and it has {}",
                                   fmt::join(header_.shape, ", "), needed, present));
    }
  }

  [[nodiscard]] Shape shape() const override { return header_.shape; }

  void read(const Shape& offset, const Shape& extent, std::span<double> values) const override {
    // The block's lines, and the elements along each, with their steps in the file and in `values`.
    struct Run {
      std::size_t count = 1;
      std::size_t in_file = 0;
      std::size_t in_values = 0;
    };
    Run lines;
    Run along;
    for (std::size_t axis = 0, rest = values.size(); axis < extent.size(); ++axis) {
      rest /= extent[axis];
      if (extent[axis] > 1) lines = std::exchange(along, {extent[axis], strides_[axis], rest});
    }
    if (header_.fortran_order && lines.count > 1) std::swap(lines, along);

    const std::size_t size = header_.type.size;
    const std::size_t first =
        std::inner_product(offset.begin(), offset.end(), strides_.begin(), std::size_t{0});
    std::vector<char> bytes((along.count - 1) * along.in_file + size);
    for (std::size_t line = 0; line < lines.count; ++line) {
      file_->seekg(start_ + static_cast<std::streamoff>(first + line * lines.in_file));
      if (!file_->read(bytes.data(), std::ssize(bytes))) throw InputError(where_, "cannot read the file");
      for (std::size_t i = 0; i < along.count; ++i) {
        char* element = &bytes[i * along.in_file];
        if (header_.big_endian) std::reverse(element, element + size);
        values[line * lines.in_values + i * along.in_values] = header_.type.decode(element);
      }
    }
  }

 private:
  std::unique_ptr<std::istream> file_;
  std::string where_;
  Header header_;
  std::streampos start_;
  Shape strides_;  ///< In bytes.
};

/// All of a member, so that its checksum is verified.
std::string unzip(zip_t* archive, const std::string& name, const std::string& where) {
  constexpr std::size_t most_bytes = max_field_cells * sizeof(long double);
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(LIBZIP(zip_fopen)(archive, name.c_str(), 0),
                                                                  LIBZIP(zip_fclose));
  const auto failure = [&](const char* reason) {
    return InputError(where, fmt::format("cannot unpack the array: {}", reason));
  };
  if (!member) throw failure(LIBZIP(zip_strerror)(archive));
  std::string bytes;
  for (std::vector<char> part(1 << 16); bytes.size() <= most_bytes;) {
    const zip_int64_t count = LIBZIP(zip_fread)(member.get(), part.data(), part.size());
    if (count < 0) throw failure(LIBZIP(zip_file_strerror)(member.get()));
    if (count == 0) return bytes;
    bytes.append(part.data(), count);
  }
  throw failure("it is over 4 GiB; save it with numpy.save");
}

}  // namespace

std::unique_ptr<StoredArray> open_npy(const FieldSource& source) {
  return std::make_unique<NpyArray>(std::make_unique<std::ifstream>(source.file, std::ios::binary),
                                    describe(source));
}

std::unique_ptr<StoredArray> open_npz(const FieldSource& source) {
  const std::string where = describe(source);
  const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      LIBZIP(zip_open)(source.file.c_str(), ZIP_RDONLY, nullptr), LIBZIP(zip_discard));
  if (!archive) throw InputError(where, "not a whole .npz file; write one with numpy.savez");
  std::vector<Member> members;
  for (zip_uint64_t i = 0; const char* name = LIBZIP(zip_get_name)(archive.get(), i, 0); ++i) {
    std::filesystem::path member = name;
    if (member.extension() == ".npy") members.push_back({member.replace_extension(), true});
  }
  std::string bytes = unzip(archive.get(), choose_member(source, members) + ".npy", where);
  return std::make_unique<NpyArray>(std::make_unique<std::istringstream>(std::move(bytes)), where);
}

}  // namespace equipde
