#include <gmock/gmock.h>

#include "solver/operator.hpp"
#include "tests/cli/program.hpp"

namespace equipde::testing {
namespace {

using ::testing::HasSubstr;

class Train : public ProgramTest {
 protected:
  /// Up to where training stalls, which round-off moves from machine to machine.
  void expect_builtin(const std::string& name, const std::string& file) const {
    const Stencils builtin = load_operator(name).stencils;
    const Stencils trained = load_operator(path(file)).stencils;
    for (const auto stencil : {&Stencils::dx, &Stencils::lap, &Stencils::p, &Stencils::q}) {
      for (int dy = 0; dy <= Stencil::max_radius; ++dy) {
        for (int dx = 0; dx <= Stencil::max_radius; ++dx) {
          EXPECT_NEAR((trained.*stencil).weight(dx, dy), (builtin.*stencil).weight(dx, dy), 1e-5);
        }
      }
    }
  }
};

TEST_F(Train, ReproducesTheBuiltinModels) {
  const auto summary = run_json("train --threads 1 -o wide.h5");
  EXPECT_EQ(summary["free_weights"], 39);
  EXPECT_LT(summary["loss"].get<double>(), 1e-3 * summary["initial_loss"].get<double>());
  expect_builtin("learned", "wide.h5");
  EXPECT_THAT(run("train --threads 1 --radius 1 -o narrow.h5").out, HasSubstr("3x3"));
  expect_builtin("learned-3x3", "narrow.h5");
}

TEST_F(Train, ASeedRepeatsItsModelAndAnotherDoesNot) {
  const auto model = [&](const std::string& seed) {
    EXPECT_EQ(run("train --radius 1 --overwrite -o model.h5 --seed " + seed).status, 0);
    return load_operator(path("model.h5")).stencils.dx;
  };
  const Stencil first = model("5");
  EXPECT_EQ(model("5"), first);
  EXPECT_NE(model("6"), first);
}

TEST_F(Train, RefusesBadOptions) {
  EXPECT_THAT(refusal("train --radius 0 -o m.h5"), HasSubstr("use 1 to 6"));
  EXPECT_THAT(refusal("train --radius 7 -o m.h5"), HasSubstr("use 1 to 6"));
  EXPECT_THAT(refusal("train --seed -1 -o m.h5"), HasSubstr("--seed"));
  EXPECT_THAT(refusal("train --model se2cnn -o m.h5"), HasSubstr("se2-cnn"));
  EXPECT_THAT(refusal("train --device cuda -o m.h5", "CUDA_VISIBLE_DEVICES="), HasSubstr("--device cuda"));
}

TEST_F(Train, LeavesAnExistingFileAlone) {
  write("m.h5", "precious");
  EXPECT_THAT(refusal("train -o m.h5"), HasSubstr("--overwrite"));
  EXPECT_EQ(read("m.h5"), "precious");
}

TEST_F(Train, OtherCommandsDoNotLoadLibTorch) {
  const Outcome outcome = run("inspect learned", "LD_DEBUG=files");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, ::testing::AllOf(HasSubstr("libc.so"), ::testing::Not(HasSubstr("torch_cpu"))));
}

}  // namespace
}  // namespace equipde::testing
