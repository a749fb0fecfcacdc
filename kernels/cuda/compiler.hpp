// Compiles generated CUDA text at run time. NVRTC is loaded on first use, and needs no driver.
#pragma once

#include <optional>
#include <string>

namespace equipde::cuda {

struct Compiled {
  std::string code;  ///< For `cudaLibraryLoadData`.
  std::string log;   ///< Includes the assembler's report of registers and spills.
};

/// Why nothing can be compiled for this architecture, which is 90 for sm_90, if so.
[[nodiscard]] std::optional<std::string> compiler_problem(int architecture);

/// Gives machine code, or PTX for the driver to finish if the GPU is newer than the compiler. The text may
/// include the headers that kernels/cuda/CMakeLists.txt embeds. Throws with the compiler's log.
[[nodiscard]] Compiled compile(const std::string& source, int architecture);

}  // namespace equipde::cuda
