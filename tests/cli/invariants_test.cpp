#include <fmt/format.h>
#include <gmock/gmock.h>

#include "data/hdf5/hdf5.hpp"
#include "tests/cli/program.hpp"

namespace equipde::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class InvariantsCommand : public ProgramTest {
 protected:
  /// u = xy on 7x5 cells, 0.5 apart.
  InvariantsCommand() {
    std::string table;
    for (int y = 0; y < 5; ++y) {
      for (int x = 0; x < 7; ++x) table += fmt::format("{}{}", centre(x) * centre(y), x < 6 ? ',' : '\n');
    }
    write("u.csv", table);
  }

  static double centre(int index) { return 0.5 * (index + 0.5); }

  [[nodiscard]] hdf5::Dataset output(const std::string& name) const {
    return hdf5::File::open(path("out.h5")).dataset(name);
  }
};

TEST_F(InvariantsCommand, WritesAllFiveInTheInputsShape) {
  const auto summary = run_json("invariants u.csv --spacing 0.5 -o out.h5");
  EXPECT_EQ(summary["operator"], "learned");
  EXPECT_EQ(summary["shape"], nlohmann::json({5, 7}));
  EXPECT_THAT(files(), ElementsAre("out.h5", "u.csv"));

  EXPECT_THAT(output("lap").shape(), ElementsAre(5, 7));
  EXPECT_THAT(output("lap").read(), Each(DoubleNear(0, 1e-10)));
  EXPECT_THAT(output("hess_sq").read(), Each(DoubleNear(2, 1e-10)));
  const auto u = output("u").read();
  const auto grad_sq = output("grad_sq").read();
  const auto grad_hess_grad = output("grad_hess_grad").read();
  for (int cell = 0; cell < 35; ++cell) {
    const double x = centre(cell % 7);
    const double y = centre(cell / 7);
    EXPECT_EQ(u[cell], x * y);
    EXPECT_NEAR(grad_sq[cell], x * x + y * y, 1e-10);
    EXPECT_NEAR(grad_hess_grad[cell], 2 * x * y, 1e-10);
  }
}

TEST_F(InvariantsCommand, PeriodicWrapsAround) {
  write("board.csv", "1,-1\n-1,1\n");
  ASSERT_EQ(run("invariants board.csv --spacing 2 --periodic --operator fd2 -o out.h5").status, 0);
  EXPECT_THAT(output("lap").read(), ElementsAre(-2, 2, 2, -2));
}

TEST_F(InvariantsCommand, ReadsItsOwnOutput) {
  ASSERT_EQ(run("invariants u.csv --spacing 0.5 -o first.h5").status, 0);
  ASSERT_EQ(run("invariants first.h5:/grad_sq --spacing 0.5 -o out.h5").status, 0);
  EXPECT_THAT(output("lap").read(), Each(DoubleNear(4, 1e-8)));
}

TEST_F(InvariantsCommand, NeverHarmsAnExistingFile) {
  write("out.h5", "old");
  write("ragged.csv", "1,2\n3\n");
  EXPECT_THAT(refusal("invariants u.csv --spacing 1 -o out.h5"), HasSubstr("--overwrite"));
  EXPECT_THAT(refusal("invariants ragged.csv --spacing 1 -o out.h5 --overwrite"), HasSubstr("ragged.csv:2"));
  EXPECT_THAT(refusal("invariants u.csv --spacing 1 -o u.csv --overwrite"), HasSubstr("also an input"));
  EXPECT_EQ(read("out.h5"), "old");
  ASSERT_EQ(run("invariants u.csv --spacing 1 -o out.h5 --overwrite").status, 0);
  EXPECT_THAT(refusal("invariants out.h5:/u --spacing 1 -o out.h5 --overwrite"), HasSubstr("also an input"));
}

TEST_F(InvariantsCommand, RefusesASpacingThatGivesNoFiniteAnswer) {
  for (const char* spacing : {"0", "-1", "nan", "inf"}) {
    EXPECT_THAT(refusal(fmt::format("invariants u.csv --spacing={} -o out.h5", spacing)),
                HasSubstr("spacing"));
  }
  EXPECT_THAT(refusal("invariants u.csv --spacing 1e-100 -o out.h5"), HasSubstr("overflows"));
}

TEST_F(InvariantsCommand, RefusesAGpuThatIsNotThere) {
  EXPECT_THAT(refusal("invariants u.csv --spacing 1 --device cuda -o out.h5", "CUDA_VISIBLE_DEVICES="),
              HasSubstr("cuda"));
}

}  // namespace
}  // namespace equipde::testing
