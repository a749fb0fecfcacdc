// SIMD loops over rows, chosen at run time for the processor at hand.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>

#include "kernels/prefilter.hpp"
#include "kernels/program.hpp"
#include "kernels/sweeper.hpp"

namespace equipde::cpu {

/// Rows start on a cache line, and kernels round their columns outwards to whole lines at most. The extra
/// cells hold anything, and never reach a wanted one.
inline constexpr std::size_t line_bytes = 64;

template <class T>
inline constexpr int line_cells = line_bytes / sizeof(T);

/// `rows[k]` points at column 0 of the k-th row.
template <class T>
using Rows = T* const*;

/// A stencil as the kernels use it: S u = Σ_k [Σ_j across[|k|][j] · X_j u + down[k] · (u - the row below)] (y
/// + k), mirrored by its parity for k < 1. Only differences are multiplied, so a constant gives exactly zero.
template <class T>
struct StencilWeights {
  using Line = std::array<T, Stencil::max_radius + 1>;

  explicit StencilWeights(const Stencil& stencil) {
    double beyond = 0;
    for (int k = stencil.radius(); k >= 0; --k) {
      beyond += stencil.difference_weight(0, k);
      down[k] = static_cast<T>(beyond);
      for (int j = 1; j <= stencil.radius(); ++j) across[k][j] = static_cast<T>(stencil.weight(j, k));
    }
  }

  explicit StencilWeights(const Prefilter& filter) {
    for (int k = 0; k <= Prefilter::radius; ++k) {
      for (int j = 0; j <= k; ++j) across[k][j] = static_cast<T>(filter.weight(j, k));
    }
  }

  std::array<Line, Stencil::max_radius + 1> across{};
  Line down{};
};

/// A `Combine` on some rows. What it lacks points at zeros.
template <class T>
struct CombineRows {
  struct Term {
    Rows<T> rows;
    T weight;
    T from_base;  ///< 0 or 1.
  };

  int count;  ///< Of rows.
  int begin;  ///< First column.
  int end;
  Rows<T> out;
  Rows<T> base;
  bool has_terms;
  std::array<Term, Combine::max_terms> terms;

  /// A stencil reads each source row once, adding it to the 2 · radius unfinished rows in `carry`, which is
  /// 2 · radius · (columns, rounded) long. Output row k is finished by `source[k]`, which lies `radius` rows
  /// above it; `source[-1]` is read too. The first 2 · radius rows after a fresh `carry` are meaningless.
  Rows<T> source;
  T* carry;
  T source_weight;
  const StencilWeights<T>* weights;
};

template <class T>
using CombineKernel = void (*)(const CombineRows<T>&);

template <class T>
using PointwiseKernel = void (*)(const T* a, const T* b, T* out, int begin, int end);

template <class T>
using LookupKernel = void (*)(const CurveTable& curve, const T* source, T* out, int begin, int end);

/// Reads exactly the columns from 0 to `end`.
template <class T>
using ExtentKernel = Extent (*)(Rows<T> rows, int count, int end);

/// Whether it is δx² + δy² + c · δx² δy², whose kernel needs no carry and reads `source[-2]` instead.
[[nodiscard]] inline bool is_small_laplacian(const Stencil& stencil) {
  return stencil.radius() == 1 && stencil.parity_x() == Parity::even && stencil == stencil.transposed() &&
         std::abs(stencil.difference_weight(1, 0) - 1) <= 1e-14;
}

/// For a `Combine` and its stencil, if it has one. With neither, the kernel applies a `Prefilter`.
template <class T>
[[nodiscard]] CombineKernel<T> combine_kernel(const Combine* combine, const Stencil* stencil);

template <class T>
[[nodiscard]] PointwiseKernel<T> pointwise_kernel(Op op);

template <class T>
[[nodiscard]] LookupKernel<T> lookup_kernel(bool slope);

/// The size of the kernels' vectors if `assemble` can write code for them, and otherwise 0.
[[nodiscard]] int assembled_vector_bytes();

template <class T>
[[nodiscard]] ExtentKernel<T> extent_kernel();

}  // namespace equipde::cpu
