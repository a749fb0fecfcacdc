// Straight-line code on SIMD vectors, which becomes the body of a loop along rows.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace equipde::cpu {

struct VectorOp {
  /// Comparisons give all ones where they hold, and zeros elsewhere.
  enum class Kind : std::uint8_t {
    load,      ///< From row `index`, `offset` cells along.
    constant,  ///< Constant `index`, in every lane.
    store,     ///< a, to row `index`.
    join,      ///< The lanes of a and then b, from lane `offset` on. For 64-byte vectors only.
    add,
    subtract,
    multiply,
    divide,
    min,  ///< These two give b if either is NaN.
    max,
    sqrt,
    mul_add,      ///< c + a · b
    neg_mul_add,  ///< c - a · b
    bit_and,
    bit_and_not,  ///< ~a & b
    bit_or,
    bit_xor,
    less,
    less_equal,
    equal,
    unordered,
  };

  Kind kind;
  int a = -1;  ///< Operands are earlier operations.
  int b = -1;
  int c = -1;
  int index = 0;
  int offset = 0;

  auto operator<=>(const VectorOp&) const = default;
};

/// Machine code that lives as long as `owner`. It runs at every vector from byte `begin` of the rows, which
/// is aligned, until byte `end`, and at least once.
struct VectorLoop {
  void (*run)(const void* const* rows, const void* constants, std::ptrdiff_t begin,
              std::ptrdiff_t end) = nullptr;
  std::shared_ptr<void> owner;
};

/// Whether this build has an assembler, and the system lets this process run code that it wrote.
[[nodiscard]] bool can_assemble();

/// For vectors of 32 bytes (AVX2) or 64 (AVX-512), and cells of 4 or 8.
[[nodiscard]] VectorLoop assemble(std::span<const VectorOp> code, int vector_bytes, int cell_bytes);

}  // namespace equipde::cpu
