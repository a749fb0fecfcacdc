#include <gmock/gmock.h>

#include "data/files/input_file.hpp"
#include "tests/cli/program.hpp"

namespace equipde::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using Inspect = ProgramTest;

std::string model_bytes() { return read_bytes(EQUIPDE_SOURCE_DIR "/models/builtin/learned.h5", 1 << 20); }

TEST_F(Inspect, PrintsTheCertificateAndTheStableStep) {
  const Outcome outcome = run("inspect fd2");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("3x3 stencils of order 2"));
  EXPECT_THAT(outcome.out, ContainsRegex("spectral radius of lap +8 / h"));
  EXPECT_THAT(outcome.out, ContainsRegex("largest stable step +0.25 h"));
}

TEST_F(Inspect, SummarizesAsJson) {
  const auto summary = run_json("inspect fd4");
  EXPECT_EQ(summary["radius"], 2);
  EXPECT_EQ(summary["order"], 4);
  EXPECT_EQ(summary["monotone"], false);
  EXPECT_NEAR(summary["certificate"]["lap_radius"], 32.0 / 3, 1e-9);
  EXPECT_NEAR(summary["stable_step"], 3.0 / 16, 1e-9);
  // At 4 cells per wave along an axis the stencil gives 7/3 for (π/2)².
  EXPECT_NEAR(summary["accuracy"]["lap_4_cells"]["error"], 0.0543356, 1e-6);
}

TEST_F(Inspect, TheBuiltInModelIsItsFile) {
  write("model.h5", model_bytes());
  const auto from_file = run_json("inspect model.h5");
  const auto built_in = run_json("inspect learned");
  EXPECT_EQ(from_file["accuracy"], built_in["accuracy"]);
  EXPECT_EQ(from_file["training"], built_in["training"]);
  EXPECT_TRUE(from_file["training"].contains("seed"));
}

TEST_F(Inspect, RefusesWhatIsNotAModelInOneLine) {
  write("cut.h5", model_bytes().substr(0, 3000));
  write("text.h5", "weights");
  EXPECT_THAT(refusal("inspect cut.h5"), HasSubstr("truncated"));
  EXPECT_THAT(refusal("inspect text.h5"), HasSubstr("not an HDF5 file"));
  EXPECT_THAT(refusal("inspect " EQUIPDE_SOURCE_DIR "/tests/data/samples/ramp.h5"), HasSubstr("not a model"));
  EXPECT_THAT(refusal("inspect lerned"), HasSubstr("did you mean \"learned\""));
}

}  // namespace
}  // namespace equipde::testing
