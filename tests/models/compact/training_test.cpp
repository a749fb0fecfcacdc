#include <ATen/Context.h>

#include "models/compact/training.hpp"
#include "tests/models/compact/promised_figures.hpp"

namespace equipde::testing {
namespace {

void expect_training_meets_figures(const CompactTraining& training) {
  const TrainedStencils trained = train_compact(training);
  EXPECT_LT(trained.final_loss, trained.initial_loss);
  EXPECT_LT(trained.validation_loss, 4 * trained.final_loss);  // The sets' own scatter reaches a factor of 2.
  if (training.radius == 1) {
    expect_3x3_figures(trained.stencils);
  } else if (training.radius >= 4) {
    expect_wide_figures(trained.stencils);
  } else {
    expect_sound(trained.stencils);
  }
}

TEST(BuiltinModels, MeetEveryFigure) {
  expect_wide_figures(load_operator("learned").stencils);
  expect_3x3_figures(load_operator("learned-3x3").stencils);
}

class TrainingOfRadius : public ::testing::TestWithParam<int> {};

TEST_P(TrainingOfRadius, MeetsEveryFigure) {
  expect_training_meets_figures({.radius = GetParam(), .seed = 100});
}

INSTANTIATE_TEST_SUITE_P(, TrainingOfRadius, ::testing::Range(1, 5), ::testing::PrintToStringParamName());

TEST(GpuTraining, MeetsEveryFigure) {
  if (!at::hasCUDA()) GTEST_SKIP() << "no GPU";
  expect_training_meets_figures({.radius = 4, .device = Device::cuda});
}

class SlowTrainingOfRadius : public ::testing::TestWithParam<int> {};

TEST_P(SlowTrainingOfRadius, MeetsEveryFigureOnEverySeed) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    expect_training_meets_figures({.radius = GetParam(), .seed = seed});
  }
}

INSTANTIATE_TEST_SUITE_P(, SlowTrainingOfRadius, ::testing::Range(1, Stencil::max_radius + 1),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace equipde::testing
