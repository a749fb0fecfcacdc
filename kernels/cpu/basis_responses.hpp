// Correlates one channel's spectrum with every basis function: the left half of a group convolution.
#pragma once

#include <span>

#include "kernels/cpu/small_product.hpp"
#include "kernels/spectral_plan.hpp"

namespace equipde::cpu {

/// Points that follow each other in one row.
struct PointRun {
  std::int64_t centre;  ///< Offset of the first window's centre in a plane.
  int position;         ///< The first point's column in the result.
  int length;
};

template <class T>
struct BasisFiltering {
  const SpectralPlan<T>& plan;
  MatrixView<T> spectrum;          ///< One plane in each row.
  int pitch;                       ///< From one row of a plane to the next.
  std::span<const int> taps;       ///< The offsets of a window's columns from its centre.
  std::span<const PointRun> runs;  ///< From left to right in the result.
  MatrixView<T> responses;         ///< Has the rows that the plan's routes name.
};

/// Reads and writes up to `most_lanes` values past the end of a run.
void filter_by_basis(const BasisFiltering<float>& job);
void filter_by_basis(const BasisFiltering<double>& job);

/// The transpose, which adds to the spectrum. It touches as many values past a run, but changes none.
void spread_by_basis(const BasisFiltering<float>& job);
void spread_by_basis(const BasisFiltering<double>& job);

}  // namespace equipde::cpu
