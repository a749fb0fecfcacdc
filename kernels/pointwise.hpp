// The pointwise operations, defined once for the host, the SIMD loops and CUDA. NVRTC compiles this text too.
#pragma once

#ifndef __CUDACC_RTC__
#include <cmath>
#endif

#ifdef __CUDACC__
#define EQUIPDE_HOST_DEVICE __host__ __device__
#define EQUIPDE_INLINE __forceinline__
#else
#define EQUIPDE_HOST_DEVICE
#define EQUIPDE_INLINE __attribute__((always_inline)) inline
#endif

namespace equipde {

enum class Op : unsigned char {
  // Binary. Comparisons give 0 or 1.
  add,
  subtract,
  multiply,
  divide,
  power,
  min,
  max,
  atan2,
  less,
  less_equal,
  equal,
  // Unary.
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

inline constexpr int op_count = static_cast<int>(Op::erfc) + 1;

EQUIPDE_HOST_DEVICE constexpr bool is_unary(Op op) { return op >= Op::negate; }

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
