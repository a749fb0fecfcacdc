// The pointwise operations, defined once for the host, the SIMD loops and CUDA. NVRTC compiles this text too.
#pragma once

#ifndef __CUDACC_RTC__
#include <cmath>
#endif

#include "kernels/host_device.hpp"

namespace equipde {

/// Their order means nothing; `traits_of` says what each one is like.
enum class Op : unsigned char {
  add,
  subtract,
  multiply,
  divide,
  power,
  min,
  max,
  atan2,
  less,  ///< Comparisons give 0 or 1.
  less_equal,
  equal,
  gate,  ///< b where a is not 0, and otherwise 0 whatever b is. A NaN in a is passed on.
  negate,
  abs,
  sign,
  floor,
  sqrt,
  exp,
  log,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  erf,
  erfc,
};

#ifndef __CUDACC_RTC__
struct OpTraits {
  int arity = 0;
  bool is_costly = false;        ///< Worth a plane of memory to compute only once.
  bool jumps = false;            ///< Discontinuous where its operands are continuous.
  bool fuses = false;            ///< The CPU's assembler writes it into a loop.
  bool has_vector_form = false;  ///< The CPU approximates it on whole vectors.
};

constexpr OpTraits traits_of(Op op) {
  // clang-format off
  switch (op) {
    case Op::add: case Op::subtract: case Op::multiply: case Op::divide: case Op::min: case Op::max:
      return {.arity = 2, .fuses = true};
    case Op::less: case Op::less_equal: case Op::equal: case Op::gate:
      return {.arity = 2, .jumps = true, .fuses = true};
    case Op::power: case Op::atan2:
      return {.arity = 2, .is_costly = true};
    case Op::negate: case Op::abs:
      return {.arity = 1, .fuses = true};
    case Op::sign: case Op::floor:
      return {.arity = 1, .jumps = true};
    case Op::sqrt:
      return {.arity = 1, .is_costly = true, .fuses = true};
    case Op::exp: case Op::log: case Op::sin: case Op::cos: case Op::tanh:
      return {.arity = 1, .is_costly = true, .has_vector_form = true};
    case Op::tan: case Op::asin: case Op::acos: case Op::atan: case Op::sinh: case Op::cosh:
    case Op::erf: case Op::erfc:
      return {.arity = 1, .is_costly = true};
  }
  // clang-format on
  return {};
}

constexpr bool is_unary(Op op) { return traits_of(op).arity == 1; }

inline constexpr int op_count = [] {
  int count = 0;
  while (traits_of(static_cast<Op>(count)).arity > 0) ++count;
  return count;
}();
#endif

/// A unary operation ignores `b`. It is always inlined, so that with a constant `op` the switch folds away.
template <class T>
EQUIPDE_HOST_DEVICE EQUIPDE_INLINE T apply(Op op, T a, T b) {
#ifndef __CUDACC_RTC__
  using std::acos, std::asin, std::atan, std::atan2, std::cos, std::cosh, std::erf, std::erfc, std::exp,
      std::fabs, std::floor, std::log, std::pow, std::sin, std::sinh, std::sqrt, std::tan, std::tanh;
#endif
  // clang-format off
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / b;
    case Op::power: return pow(a, b);
    case Op::min: return a < b || a != a ? a : b;  // NaN is passed on
    case Op::max: return a > b || a != a ? a : b;
    case Op::atan2: return atan2(a, b);
    case Op::less: return a < b ? T(1) : T(0);
    case Op::less_equal: return a <= b ? T(1) : T(0);
    case Op::equal: return a == b ? T(1) : T(0);
    case Op::gate: return a == 0 ? T(0) : (a != a ? a : b);
    case Op::negate: return -a;
    case Op::abs: return fabs(a);
    case Op::sign: return a > 0 ? T(1) : (a < 0 ? T(-1) : a);
    case Op::floor: return floor(a);
    case Op::sqrt: return sqrt(a);
    case Op::exp: return exp(a);
    case Op::log: return log(a);
    case Op::sin: return sin(a);
    case Op::cos: return cos(a);
    case Op::tan: return tan(a);
    case Op::asin: return asin(a);
    case Op::acos: return acos(a);
    case Op::atan: return atan(a);
    case Op::sinh: return sinh(a);
    case Op::cosh: return cosh(a);
    case Op::tanh: return tanh(a);
    case Op::erf: return erf(a);
    case Op::erfc: return erfc(a);
  }
  // clang-format on
  return a;
}

}  // namespace equipde
