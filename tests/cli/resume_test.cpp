#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstring>

#include "data/hdf5/hdf5.hpp"
#include "solver/case_file.hpp"
#include "solver/solve.hpp"
#include "tests/cli/program.hpp"

namespace equipde::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Overrides = std::vector<std::string>;

class Resume : public ProgramTest {
 protected:
  Resume() {
    write("case.toml", R"toml([grid]
x = [0, 12]
y = [0, 10]
cells = [12, 10]
[fields.u]
equation = "u_t = lap(u)"
initial = "exp(-((x - 5)^2 + (y - 4)^2) / 4)"
[time]
end = 60
frames = 3
[probes]
middle = [6, 5]
[integrals]
total = "u"
)toml");
  }

  [[nodiscard]] Case problem(const Overrides& overrides) const {
    return read_case(path("case.toml"), overrides);
  }

  /// Whether the run ended before it had been asked so many times whether to stop.
  bool resume(const std::string& name, const Case& given, int polls = -1) const try {
    solve_to_file(given, {.path = path(name), .resume = true},
                  {Device::cpu, {.should_stop = [&] { return --polls == 0; }}});
    return true;
  } catch (const Interrupted&) {
    EXPECT_EQ(hdf5::File::open(path(name)).text("status"), "interrupted");
    return false;
  }

  [[nodiscard]] std::vector<double> saved(const std::string& name, const std::string& dataset) const {
    return hdf5::File::open(path(name)).dataset(dataset).read();
  }

  void expect_same_bits(const std::string& name, const std::string& reference) const {
    for (const char* dataset : {"time", "u", "series/t", "series/middle_u", "series/total"}) {
      const std::vector<double> found = saved(name, dataset);
      const std::vector<double> expected = saved(reference, dataset);
      ASSERT_EQ(found.size(), expected.size()) << dataset;
      EXPECT_EQ(std::memcmp(found.data(), expected.data(), found.size() * sizeof(double)), 0) << dataset;
    }
    EXPECT_EQ(hdf5::File::open(path(name)).text("status"), "complete");
  }

  [[nodiscard]] std::string refused(std::string_view options) const {
    const std::string before = read("run.h5");
    std::string message = refusal(fmt::format("solve case.toml --resume -o run.h5 {}", options));
    EXPECT_TRUE(read("run.h5") == before);
    return message;
  }
};

struct Kind {
  const char* name;
  Overrides overrides;
};

class ResumeKinds : public Resume, public ::testing::WithParamInterface<Kind> {};

TEST_P(ResumeKinds, InterruptedRunsEqualWholeOnes) {
  const Case given = problem(GetParam().overrides);
  resume("whole.h5", given);
  int interruptions = 0;
  while (!resume("parts.h5", given, 1 + interruptions)) ++interruptions;
  EXPECT_GE(interruptions, 2);
  expect_same_bits("parts.h5", "whole.h5");
}

TEST_P(ResumeKinds, ExtendedRunsEqualWholeOnes) {
  Overrides overrides = GetParam().overrides;
  resume("whole.h5", problem(overrides));
  overrides.insert(overrides.end(), {"time.end=20", "time.frames=1"});
  resume("parts.h5", problem(overrides));
  resume("parts.h5", problem(GetParam().overrides));
  expect_same_bits("parts.h5", "whole.h5");
}

INSTANTIATE_TEST_SUITE_P(
    , ResumeKinds,
    ::testing::Values(
        Kind{"Noise", {"fields.u.equation=u_t = lap(u) + u - u^3 + 0.1*noise()", "solver.seed=3"}},
        Kind{"Waves", {"fields.u.equation=u_tt = lap(u)"}},
        Kind{"HotWallInSinglePrecision", {"fields.u.boundary.top.value=100", "solver.precision=f32"}},
        Kind{"Euler", {"time.scheme=euler", "time.dt=0.002"}},
        Kind{"MaskAndMovingHold",
             {"grid.domain=x + y > 3", "fields.u.hold=[{where='x > 10', value='sin(t/9)'}]"}},
        Kind{"Steady", {"time.steady=1e-3"}}),
    [](const auto& info) { return info.param.name; });

TEST_F(Resume, ALaterEndKeepsTheSavedFramesAndACaseThatRepeatsThem) {
  (void)run_json("solve case.toml -o run.h5");
  EXPECT_EQ(run_json("solve case.toml -o run.h5 --resume --set time.end=150")["resumed_from"], 60);
  EXPECT_THAT(saved("run.h5", "time"), ElementsAre(0, 20, 40, 60, 100, 150));
  write("again.toml", hdf5::File::open(path("run.h5")).text("case"));
  (void)run_json("solve again.toml -o again.h5");
  expect_same_bits("run.h5", "again.h5");
}

TEST_F(Resume, TheFrameThatWasBegunIsKept) {
  ASSERT_FALSE(resume("run.h5", problem({}), 3));
  EXPECT_THAT(refused("--set time.end=15"), HasSubstr("t = 20"));
  resume("run.h5", problem({"time.end=90"}));
  EXPECT_THAT(saved("run.h5", "time"), ElementsAre(0, 20, 30, 60, 90));
}

TEST_F(Resume, ACompleteRunStaysAsItIs) {
  const Summary first = run_json("solve case.toml -o run.h5 --resume");
  const std::string bytes = read("run.h5");
  const Summary second =
      run_json("solve case.toml -o run.h5 --resume --set solver.operator=learned --set 'grid.x=[0.0,12]'");
  EXPECT_TRUE(read("run.h5") == bytes);
  EXPECT_EQ(second.without("resumed_from").without("stepping_seconds"), first.without("stepping_seconds"));
}

TEST_F(Resume, AnotherCaseIsRefusedWithItsDifference) {
  (void)run_json("solve case.toml -o run.h5");
  EXPECT_THAT(refused("--set 'fields.u.equation=u_t = 2*lap(u)'"),
              AllOf(HasSubstr("fields.u.equation"), HasSubstr("2*lap")));
  EXPECT_THAT(refused("--set 'grid.cells=[24,20]'"), HasSubstr("grid.cells"));
  EXPECT_THAT(refused("--set solver.operator=fd2"), HasSubstr("solver.operator"));
  EXPECT_THAT(refused("--set solver.seed=1"), HasSubstr("solver.seed"));
  EXPECT_THAT(refused("--set time.tolerance=1e-7"), HasSubstr("time.tolerance"));
  EXPECT_THAT(refused("--set 'probes.other=[1,1]'"), HasSubstr("probes.other was not set"));
  EXPECT_THAT(refused("--set time.end=40"), HasSubstr("t = 60"));
}

TEST_F(Resume, InputFilesCountByTheirValues) {
  const std::string small = "--set 'grid.x=[0,10]' --set 'grid.cells=[2,2]' --set fields.u.initial.file=";
  write("a.csv", "1.5,2\n3,4\n");
  write("b.csv", "1,5;2\r\n3;4\r\n");
  write("c.csv", "1.5,2\n3,5\n");
  (void)run_json("solve case.toml -o run.h5 " + small + "a.csv");
  EXPECT_THAT(refused(small + "c.csv"), HasSubstr("fields.u.initial.file"));
  EXPECT_EQ(run_json("solve case.toml -o run.h5 --resume --set time.end=80 " + small + "b.csv")["end"], 80);
}

TEST_F(Resume, ADivergedRunDivergesAgainWithNoFrameTwice) {
  const std::string command = "solve case.toml -o run.h5 --resume --set 'fields.u.equation=u_t = u^2/50'";
  const Outcome first = run(command);
  const std::vector<double> samples = saved("run.h5", "series/t");
  const Outcome second = run(command);
  EXPECT_EQ(second.status, 3);
  EXPECT_EQ(second.err, first.err);
  EXPECT_THAT(saved("run.h5", "time"), ElementsAre(0, 20, 40));
  EXPECT_EQ(saved("run.h5", "series/t"), samples);
}

TEST_F(Resume, SolvingInMemoryGivesWhatTheFileHolds) {
  const Case given = problem({"solver.precision=f32"});
  resume("run.h5", given);
  const Solution solution = solve(given, {Device::cpu});
  const float* values = std::get<1>(solution.fields.at(0).values).get();
  EXPECT_EQ(std::vector<double>(values, values + 4 * 10 * 12), saved("run.h5", "u"));
  EXPECT_EQ(solution.times, saved("run.h5", "time"));
  EXPECT_EQ(solution.series_times, saved("run.h5", "series/t"));
  EXPECT_EQ(solution.series.at(1).values, saved("run.h5", "series/total"));
  EXPECT_THAT([&] { (void)solve(problem({"grid.cells=[12000,10000]", "time.frames=99999"})); },
              ::testing::ThrowsMessage<std::exception>(HasSubstr("96000.0 GB")));
}

}  // namespace
}  // namespace equipde::testing
