// Sums each row of a plane with one warp, in an order that depends on the row's length alone.
#pragma once

#include "kernels/cuda/cells.cuh"
#include "kernels/cuda/pass.hpp"

namespace equipde::cuda {

/// A sum with what its roundings lost, by Knuth's two-sum.
struct CompensatedSum {
  double sum = 0;
  double lost = 0;

  __device__ __forceinline__ void add(double term) {
    const double next = sum + term;
    const double taken = next - sum;
    lost += (sum - (next - taken)) + (term - taken);
    sum = next;
  }

  /// An infinite sum makes `lost` NaN.
  __device__ __forceinline__ double value() const { return lost == lost ? sum + lost : sum; }
};

template <class Real>
__device__ __forceinline__ void sum_row(const RowSums& job) {
  const Real* row = static_cast<const Real*>(job.rows) + static_cast<long long>(blockIdx.x) * job.pitch;
  CompensatedSum total;
#pragma unroll 8
  for (int x = static_cast<int>(threadIdx.x); x < job.length; x += warp_size) total.add(row[x]);
#pragma unroll
  for (int bit = 1; bit < warp_size; bit *= 2) {
    total.lost += __shfl_xor_sync(whole_warp, total.lost, bit);
    total.add(__shfl_xor_sync(whole_warp, total.sum, bit));
  }
  if (threadIdx.x == 0) job.sums[blockIdx.x] = total.value();
}

}  // namespace equipde::cuda
