#include "data/formats/element_type.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace equipde {
namespace {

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

}  // namespace

const ElementType* find_element_type(char kind, std::size_t size) {
  const auto* found = std::ranges::find_if(
      element_types, [&](const ElementType& type) { return type.kind == kind && type.size == size; });
  return found != element_types.end() ? found : nullptr;
}

}  // namespace equipde
