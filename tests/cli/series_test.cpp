#include <fmt/format.h>
#include <gmock/gmock.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "data/hdf5/hdf5.hpp"
#include "tests/cli/program.hpp"

namespace equipde::testing {
namespace {

using std::numbers::pi;
using ::testing::AllOf;
using ::testing::HasSubstr;

class Series : public ProgramTest {
 protected:
  Series() {
    write("rod.toml", R"toml([grid]
x = [0, 1]
y = [0, 0.25]
cells = [32, 8]
[fields.u]
equation = "u_t = lap(u)"
initial = "2 + cos(pi*x)"
[time]
end = 0.2
frames = 2
[probes]
corner = [0, 0]
middle = [0.5, 0.1]
[integrals]
heat = "u"
)toml");
  }

  [[nodiscard]] static std::string command(std::string_view options) {
    return fmt::format("solve rod.toml -o run.h5 {}", options);
  }
  [[nodiscard]] hdf5::File run_file() const { return hdf5::File::open(path("run.h5")); }
  [[nodiscard]] std::vector<double> saved(const std::string& name) const {
    return run_file().dataset(name).read();
  }
};

TEST_F(Series, FollowTheSolutionAtAndBetweenTheFrames) {
  const Summary summary = run_json(command("--set time.tolerance=1e-8"));
  const std::vector<double> times = saved("series/t");
  const std::vector<double> corner = saved("series/corner_u");
  const std::vector<double> heat = saved("series/heat");
  EXPECT_THAT(times, ::testing::IsSupersetOf(saved("time")));
  EXPECT_GT(times.size(), 10);
  EXPECT_EQ(std::ranges::adjacent_find(times, std::greater_equal()), times.end());
  ASSERT_EQ(corner.size(), times.size());
  ASSERT_EQ(heat.size(), times.size());
  for (std::size_t i = 0; i < times.size(); ++i) {
    EXPECT_NEAR(corner[i], 2 + std::exp(-pi * pi * times[i]), 2e-5);
    EXPECT_NEAR(heat[i], 0.5, 1e-13);
  }
  EXPECT_EQ(summary["series"]["corner_u"], corner.back());
  EXPECT_EQ(summary["steady"], false);
  const hdf5::File file = run_file();
  EXPECT_GT(H5DSis_attached(file.dataset("series/heat").id(), file.dataset("series/t").id(), 0), 0);
}

TEST_F(Series, LeaveTheSolutionAsItIs) {
  (void)run_json(command(""));
  const std::vector<double> with_series = saved("u");
  (void)run_json(command("--overwrite --set probes={} --set integrals={}"));
  EXPECT_EQ(saved("u"), with_series);
  EXPECT_EQ(saved("series/t"), saved("time"));
}

TEST_F(Series, ASteadyRunEndsEarlyWithALastFrame) {
  const Outcome outcome = run(command(
      "--set 'fields.u.equation=u_t = div_grad(1 + 9*(x > 0.5), u)' --set fields.u.boundary.left.value=0 "
      "--set fields.u.boundary.right.value=1 --set time.end=1000 --set time.steady=1e-9"));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("Steady"), HasSubstr("middle_u = 0.9090909"), HasSubstr("2 frames")));
  ASSERT_EQ(saved("time").size(), 2);
  EXPECT_LT(saved("time").back(), 500);
  EXPECT_EQ(saved("series/t").back(), saved("time").back());
  EXPECT_NEAR(saved("series/middle_u").back(), 10.0 / 11, 1e-8);
  EXPECT_EQ(run_file().text("status"), "complete");
}

TEST_F(Series, ARunThatEndsBeforeItIsSteadySaysSo) {
  EXPECT_THAT(run(command("--set time.steady=1e-9")).out, HasSubstr("Not steady yet"));
}

TEST_F(Series, ADivergedRunKeepsThem) {
  const Outcome outcome =
      run(command("--set 'fields.u.equation=u_t = u^2' --set fields.u.initial=1 --set time.end=1.6"));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("run.h5 has the frames up to time 0.8"));
  EXPECT_NEAR(saved("series/t").back(), 1, 0.01);
  EXPECT_EQ(saved("series/heat").size(), saved("series/t").size());
}

TEST_F(Series, AProbeOutsideTheGridOrTheMaskIsRefused) {
  EXPECT_THAT(refusal(command("--set 'probes.far=[0.5,0.3]'")), HasSubstr("outside the grid"));
  EXPECT_THAT(refusal(command("--set 'grid.domain=x > 0.25'")),
              AllOf(HasSubstr("rod.toml:12"), HasSubstr("outside the domain")));
}

TEST_F(Series, DataFilesMustFitTheGridAndAreNeverOverwritten) {
  (void)run_json(command(""));
  const std::string again = "solve rod.toml --set 'fields.u.initial.file=run.h5:/u[-1]' ";
  EXPECT_THAT(refusal(again + "-o run.h5 --overwrite"), HasSubstr("also an input"));
  EXPECT_THAT(refusal(again + "-o on.h5 --set 'grid.cells=[16,4]'"), HasSubstr("32 columns and 8 rows"));
  EXPECT_NEAR(run_json(again + "-o on.h5")["series"]["corner_u"], 2 + std::exp(-pi * pi * 0.4), 1e-3);
}

}  // namespace
}  // namespace equipde::testing
