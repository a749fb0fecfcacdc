#include <gmock/gmock.h>

#include "kernels/cuda/buffer_plan.hpp"
#include "kernels/cuda/tiling.hpp"
#include "tests/support/sample_programs.hpp"
#include "tests/support/sweep_trial.hpp"

namespace equipde::cuda {
namespace {

constexpr DeviceLimits h100{132, 227 * 1024};
constexpr DeviceLimits small_gpu{20, 64 * 1024};

void expect_sound_tiling(const SweeperSetup& setup, int buffers, const DeviceLimits& device) {
  const Tiling tiling = choose_tiling(setup, {setup.reach, buffers}, device, {});
  const int lane = tiling.shape.cells_per_lane;
  EXPECT_EQ(tiling.tile_bytes, buffers * tiling.shape.rows * warp_size * lane * cell_bytes(setup.precision));
  EXPECT_TRUE(tiling.shape.spilled || tiling.tile_bytes <= device.shared_bytes);
  for (const int levels : {1, std::min(tiling.depth, 1000)}) {
    const Pass pass = lay_out_pass(setup.grid, tiling, setup.reach, levels);
    for (const auto& [axis, size] : {std::pair{pass.x, warp_size * lane}, {pass.y, pass.tile_rows}}) {
      EXPECT_GE(axis.halo, setup.reach * (tiling.resident ? 1 : levels));
      EXPECT_EQ(axis.owned + 2 * axis.halo, size);
      EXPECT_GE(axis.tiles * axis.owned, axis.cells);
      EXPECT_LT((axis.tiles - 1) * axis.owned, axis.cells);
    }
    EXPECT_EQ(pass.x.halo % lane + pass.x.owned % lane + pass.pitch % lane, 0)
        << "wide accesses must be aligned";
    EXPECT_TRUE(!tiling.resident || pass.x.tiles * pass.y.tiles == 1);
  }
}

TEST(CudaTiling, TilesCoverTheGridAndFitTheDevice) {
  for (const auto& [nx, ny] :
       {std::pair{1, 1}, {29, 29}, {120, 300}, {3, 1000000}, {1000000, 2}, {8192, 8191}}) {
    for (const int reach : {0, 1, 4, 8, 12, 28}) {
      for (const int depth : {0, 1, 100}) {
        SCOPED_TRACE(testing::Message() << nx << " by " << ny << ", reach " << reach << ", depth " << depth);
        expect_sound_tiling({trial_grid(nx, ny), Precision::f32, reach, depth}, 2, h100);
        expect_sound_tiling({trial_grid(nx, ny), Precision::f64, reach, depth}, 20, h100);
        expect_sound_tiling({trial_grid(nx, ny), Precision::f64, reach, depth}, 6, small_gpu);
        expect_sound_tiling({trial_grid(nx, ny), Precision::f64, reach, depth}, 500, h100);
      }
    }
  }
}

TEST(CudaTiling, LargeHeatProblemsAreBlockedInTimeWithTwoTilesPerMultiprocessor) {
  for (const Precision precision : {Precision::f32, Precision::f64}) {
    for (const int reach : {1, 4}) {
      for (const int buffers : {2, 4}) {
        const Tiling tiling =
            choose_tiling({trial_grid(8192, 8192), precision, reach}, {reach, buffers}, h100, {});
        EXPECT_EQ(tiling.depth, 8 / reach);
        EXPECT_EQ(tiling.shape.cells_per_lane * cell_bytes(precision), 16);
        EXPECT_LE(2 * (tiling.tile_bytes + 1024), 228 * 1024);
      }
    }
  }
}

// The Chebyshev stages of two coupled fields, and of a fourth-order equation.
TEST(CudaTiling, HeavyStagesKeepTheirDepthAndFitTwiceInMemoryAndRegisters) {
  for (const auto& [reach, buffers, depth] : {std::array{4, 8, 2}, {1, 8, 8}, {8, 5, 1}}) {
    const Tiling tiling =
        choose_tiling({trial_grid(2048, 2048), Precision::f64, reach}, {reach, buffers, false}, h100, {});
    EXPECT_EQ(tiling.depth, depth);
    EXPECT_LE(2 * (tiling.tile_bytes + 1024), 228 * 1024);
    EXPECT_LE(2 * tiling.shape.warps * warp_size * 256, 65536);
  }
}

TEST(CudaTiling, TilesSpillOnlyWhereSharedMemoryWouldHoldLittleButHalo) {
  const auto spills = [](int reach, int buffers) {
    return choose_tiling({trial_grid(2048, 2048), Precision::f64, reach}, {reach, buffers}, h100, {})
        .shape.spilled;
  };
  EXPECT_FALSE(spills(4, 24));
  EXPECT_FALSE(spills(8, 12));
  EXPECT_TRUE(spills(4, 100));  // Nine rows would fit, for one row of results.
  EXPECT_TRUE(spills(12, 200));
}

TEST(CudaTiling, ReachWiderThanAnyTileIsRefused) {
  const auto choose = [] {
    return choose_tiling({trial_grid(99, 99), Precision::f64, 61}, {61, 2}, h100, {});
  };
  EXPECT_THAT(choose, testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("--device cpu")));
}

TEST(CudaBufferPlan, ChebyshevStageOverwritesTheStageBeforeLast) {
  EXPECT_EQ(plan_buffers(samples::heat(samples::five_point())).buffer_count(), 2);
  EXPECT_THAT(plan_buffers(samples::chebyshev(samples::five_point()).stage).next,
              testing::ElementsAre(1, 0, 2, 3));
}

}  // namespace
}  // namespace equipde::cuda
