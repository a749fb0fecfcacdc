// The emulation must run correct kernels correctly, and expose each kind of fault that it is trusted to.
#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/shared_memory.cuh"

namespace equipde::cuda {
namespace {

constexpr int threads = 64;

__global__ void reverse(float* values, bool with_barrier) {
  float* staged = shared_memory<float>();
  staged[threadIdx.x] = values[threadIdx.x];
  if (with_barrier) __syncthreads();
  values[threadIdx.x] = staged[threads - 1 - threadIdx.x];
}

std::vector<float> reversed_count(bool with_barrier, int shared_floats = threads) {
  std::vector<float> values(threads);
  std::iota(values.begin(), values.end(), 0.0F);
  launch(reverse, {1, threads, shared_floats * sizeof(float)}, values.data(), with_barrier);
  return values;
}

__global__ void sum_over_warp(int* sums) {
  int sum = static_cast<int>(threadIdx.x);
  for (int bit = 1; bit < 32; bit *= 2) sum += __shfl_xor_sync(0xffffffff, sum, bit);
  sums[threadIdx.x] = sum;
}

__global__ void record_block(unsigned* last) { *last = blockIdx.x; }

__global__ void diverge(bool at_shuffle) {
  if (threadIdx.x == 3) return;
  at_shuffle ? static_cast<void>(__shfl_up_sync(0xffffffff, 1, 1)) : __syncthreads();
}

TEST(CudaEmulation, BarrierPublishesSharedMemory) {
  const auto values = reversed_count(true);
  for (int i = 0; i < threads; ++i) EXPECT_EQ(values[i], threads - 1 - i);
}

TEST(CudaEmulation, ShufflesStayWithinAWarp) {
  std::vector<int> sums(threads);
  launch(sum_over_warp, {1, threads}, sums.data());
  for (int i = 0; i < threads; ++i) EXPECT_EQ(sums[i], 31 * 32 / 2 + i / 32 * 32 * 32);
}

TEST(CudaEmulation, BlocksRunInEitherOrder) {
  for (int pass = 0; pass < 2; ++pass) {
    emulation::reversed = !emulation::reversed;
    unsigned last = 1;
    launch(record_block, {3, 1}, &last);
    EXPECT_EQ(last, emulation::reversed ? 0 : 2);
  }
}

TEST(CudaEmulation, ImpossibleLaunchThrows) {
  EXPECT_THROW(launch(diverge, {1, 1025}, false), std::runtime_error);
  EXPECT_THROW(launch(diverge, {1, 1, 1 << 20}, false), std::runtime_error);
}

TEST(CudaEmulationDeathTest, DivergentBarrierAborts) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(launch(diverge, {1, threads}, true), "part of a warp");
  EXPECT_DEATH(launch(diverge, {1, threads}, false), "part of a block");
}

#ifdef __SANITIZE_THREAD__
TEST(CudaEmulationDeathTest, MissingBarrierIsARace) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH((reversed_count(false), std::exit(0)), "data race");
}
#endif

#ifdef __SANITIZE_ADDRESS__
TEST(CudaEmulation, UnwrittenSharedMemoryIsNan) {
  EXPECT_THAT(reversed_count(false), testing::Contains(testing::IsNan()));
}

TEST(CudaEmulationDeathTest, SharedMemoryOverrunAborts) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(reversed_count(true, threads - 1), "heap-buffer-overflow");
}
#endif

}  // namespace
}  // namespace equipde::cuda
