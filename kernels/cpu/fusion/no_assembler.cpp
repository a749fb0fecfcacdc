// Stands in for the assembler on other processors than x86-64, where nothing is fused.
#include <stdexcept>

#include "kernels/cpu/fusion/vector_code.hpp"

namespace equipde::cpu {

bool can_assemble() { return false; }

VectorLoop assemble(std::span<const VectorOp> /*code*/, int /*vector_bytes*/, int /*cell_bytes*/) {
  throw std::logic_error("there is no assembler for this processor");
}

}  // namespace equipde::cpu
