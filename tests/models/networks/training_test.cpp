#include <ATen/Context.h>

#include "tests/models/networks/trials.hpp"
#include "tests/support/refusal.hpp"

namespace equipde::testing {
namespace {

using ::testing::HasSubstr;

/// Interrupts the training after that many steps.
void train_for(int steps, Training training) {
  training.progress.should_stop = [&] { return --steps == 0; };
  EXPECT_THROW(train(training), Interrupted);
}

void expect_exact_resumption(Training training) {
  const ModelFile whole = trained(training);
  const TemporaryFolder folder;
  training.output = folder / "m.h5";
  train_for(7, training);
  training.resume = true;
  training.steps.reset();
  train_for(48, training);  // Past a validation, and between two refreshes of the optimizer's bases.
  EXPECT_EQ(read_model_file(training.output).history["loss"].values.size(), 55);
  EXPECT_EQ(train(training)["resumed_at"], 55);
  EXPECT_TRUE(read_model_file(training.output) == whole);
  EXPECT_EQ(train(training)["resumed_at"], 70);
  EXPECT_TRUE(read_model_file(training.output) == whole);
  EXPECT_TRUE(whole.checkpoint.empty());
  EXPECT_EQ(whole.history.at("validation_step").values, (std::vector{50.0, 70.0}));
}

TEST(DeepTraining, ResumesExactly) {
  for (const char* model : {"se2-cnn", "r2-cnn"})
    expect_exact_resumption({.model = model, .steps = 70, .seed = 3});
}

TEST(DeepTraining, RefusesToResumeAnotherTrainingOrADamagedOne) {
  const TemporaryFolder folder;
  const Training first{.model = "r2-cnn", .steps = 9, .seed = 2, .output = folder / "m.h5"};
  train_for(3, first);
  const ModelFile saved = read_model_file(first.output);
  const auto refusal = [&](const auto& change) {
    Training training = first;
    training.resume = true;
    ModelFile model = saved;
    change(training, model);
    write_model_file(first.output, model);
    std::string message = refusal_of([&] { train(training); });
    EXPECT_TRUE(read_model_file(first.output) == model);
    return message;
  };
  const auto advice = HasSubstr("--model r2-cnn --preset small --seed 2 --steps 9");
  EXPECT_THAT(refusal([](Training& t, ModelFile&) { t.model = "se2-cnn"; }), advice);
  EXPECT_THAT(refusal([](Training& t, ModelFile&) { t.preset = "paper"; }), advice);
  EXPECT_THAT(refusal([](Training& t, ModelFile&) { t.seed = 0; }), advice);
  EXPECT_THAT(refusal([](Training& t, ModelFile&) { t.steps = 10; }), advice);
  EXPECT_THAT(refusal([](Training&, ModelFile& m) { m.training.clear(); }), HasSubstr("cannot be resumed"));
  EXPECT_THAT(refusal([](Training&, ModelFile& m) { m.history.clear(); }), HasSubstr("damaged"));
  EXPECT_THAT(refusal([](Training&, ModelFile& m) { m.checkpoint.clear(); }), HasSubstr("damaged"));
}

TEST(DeepTraining, RefusesOptionsThatDoNotApply) {
  const auto refusal = [](const Training& training) { return refusal_of([&] { trained(training); }); };
  EXPECT_THAT(refusal({.preset = "small"}), HasSubstr("--preset: this is not for compact"));
  EXPECT_THAT(refusal({.steps = 5}), HasSubstr("--steps: this is not for compact"));
  EXPECT_THAT(refusal({.resume = true}), HasSubstr("--resume: this is not for compact"));
  EXPECT_THAT(refusal({.model = "r2-cnn", .radius = 2}), HasSubstr("--radius"));
  EXPECT_THAT(refusal({.model = "r2-cnn", .preset = "big"}), HasSubstr("small or paper"));
  EXPECT_THAT(refusal({.model = "r2-cnn", .steps = 0}), HasSubstr("--steps"));
  EXPECT_THAT(refusal({.model = "r2-cnn", .resume = true}), HasSubstr("m.h5"));
}

TEST(DeepTraining, MeetsTheTargetsInAFractionOfItsSteps) {
  expect_accurate_on_polynomials(*opened(trained({.model = "se2-cnn", .steps = 600, .seed = 1})));
}

TEST(GpuDeepTraining, MeetsTheTargetsAndResumesExactly) {
  if (!at::hasCUDA()) GTEST_SKIP() << "no GPU";
  const ModelFile model = trained({.model = "se2-cnn", .device = Device::cuda});
  const auto on_gpu = opened(model, Device::cuda);
  expect_accurate_on_polynomials(*on_gpu);
  const Field u = noise(300, 40);
  EXPECT_LT(relative_error(on_gpu->invariants(u, 1)[3], opened(model)->invariants(u, 1)[3]), 1e-12);
  expect_exact_resumption({.model = "se2-cnn", .steps = 70, .device = Device::cuda});
}

class SlowDeepTraining : public ::testing::TestWithParam<std::string> {};

TEST_P(SlowDeepTraining, TheSmallPresetIsAccurateAndDampsOnEverySeed) {
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    const auto network = opened(trained({.model = GetParam(), .seed = seed}));
    expect_accurate_on_polynomials(*network);
    expect_damps_rough_fields(*network);
  }
}

TEST_P(SlowDeepTraining, ThePaperPresetTrainsAndLoads) {
  const ModelFile model =
      trained({.model = GetParam(), .preset = "paper", .steps = 2, .device = Device::cpu});
  EXPECT_EQ(opened(model)->reach(), 8);
  EXPECT_EQ(model.history.at("loss").values.size(), 2);
}

INSTANTIATE_TEST_SUITE_P(, SlowDeepTraining, ::testing::Values("se2-cnn", "r2-cnn"));

}  // namespace
}  // namespace equipde::testing
