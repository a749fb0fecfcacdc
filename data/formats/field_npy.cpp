// NumPy's .npy format, versions 1 to 3: a magic string, a Python dictionary, then the raw elements.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <limits>
#include <string_view>
#include <vector>

#include "data/error.hpp"
#include "data/formats/field_formats.hpp"

namespace equipde {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class T>
double decode(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<double>(value);
}

/// IEEE binary16: a sign, 5 bits of exponent and 10 of fraction.
double decode_half(const char* bytes) {
  const auto bits = static_cast<int>(decode<std::uint16_t>(bytes));
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
  return bits >> 15 != 0 ? -size : size;
}

struct ElementType {
  char kind;
  std::size_t size;
  double (*decode)(const char* bytes);
};

template <class T>
constexpr ElementType element(char kind) {
  return {kind, sizeof(T), decode<T>};
}

constexpr std::array element_types{
    element<std::uint8_t>('b'),       element<std::int8_t>('i'),   element<std::int16_t>('i'),
    element<std::int32_t>('i'),       element<std::int64_t>('i'),  element<std::uint8_t>('u'),
    element<std::uint16_t>('u'),      element<std::uint32_t>('u'), element<std::uint64_t>('u'),
    ElementType{'f', 2, decode_half}, element<float>('f'),         element<double>('f'),
    element<long double>('f'),
};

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
  const auto* type = std::ranges::find_if(element_types, [&](const ElementType& candidate) {
    return !description.empty() &&
           description.substr(1) == fmt::format("{}{}", candidate.kind, candidate.size);
  });
  if (type == element_types.end()) {
    throw InputError(
        where, fmt::format("the array's type '{:.16}' is not a real float or integer type", description));
  }
  return {*type, description.starts_with('>'),
          value_of(dictionary, "fortran_order", where).starts_with("True"),
          parse_shape(value_of(dictionary, "shape", where), where)};
}

}  // namespace

void read_npy(const std::filesystem::path& path, FieldRows& rows) {
  const std::string where = path.string();
  std::ifstream file(path, std::ios::binary);
  const Header header = read_header(file, where);
  require_field_shape(header.shape, where);
  const std::size_t size = header.type.size;
  const std::size_t needed = header.shape[0] * header.shape[1] * size;
  const std::size_t present = std::filesystem::file_size(path) - static_cast<std::size_t>(file.tellg());
  if (present < needed) {
    throw InputError(where,
                     fmt::format("the file is truncated: shape ({}) needs {} bytes of data, and it has {}",
                                 fmt::join(header.shape, ", "), needed, present));
  }

  rows.prepare(header.shape[1], header.shape[0]);
  Field& field = rows.cells;
  file.seekg(rows.begin * size * (header.fortran_order ? 1 : field.nx), std::ios::cur);
  const std::size_t gap = header.fortran_order ? (rows.height - field.ny) * size : 0;
  const int line_count = header.fortran_order ? field.nx : field.ny;
  const int line_length = header.fortran_order ? field.ny : field.nx;
  std::vector<char> bytes(line_length * size);
  for (int line = 0; line < line_count; ++line) {
    if (!file.read(bytes.data(), std::ssize(bytes))) throw InputError(where, "cannot read the file");
    if (gap > 0) file.seekg(gap, std::ios::cur);
    for (int i = 0; i < line_length; ++i) {
      char* element = &bytes[i * size];
      if (header.big_endian) std::reverse(element, element + size);
      (header.fortran_order ? field.at(line, i) : field.at(i, line)) = header.type.decode(element);
    }
  }
}

}  // namespace equipde
