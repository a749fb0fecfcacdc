// Keeps fields that decay to zero from slowing down.
#pragma once

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace equipde::cpu {

/// While it lives, this thread treats denormal numbers as zero. Only x86 needs it: there they can cost a
/// hundred cycles each.
class FlushDenormals {
 public:
#ifdef __SSE2__
  FlushDenormals() { _mm_setcsr(saved_ | flush_inputs_and_results); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  static constexpr unsigned flush_inputs_and_results = 0x8040;
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace equipde::cpu
