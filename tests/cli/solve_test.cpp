#include <fmt/format.h>
#include <gmock/gmock.h>
#include <hdf5.h>
#include <hdf5_hl.h>

#include <cmath>
#include <numbers>
#include <regex>

#include "data/hdf5/hdf5.hpp"
#include "tests/cli/program.hpp"

namespace equipde::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Solve : public ProgramTest {
 protected:
  Solve() {
    write("heat.toml", R"toml([grid]
x = [0, 16]
y = [0, 16]
cells = [16, 16]
[fields.u]
equation = "u_t = lap(u)"
initial = "cos(pi*x/8)"
exact = "cos(pi*x/8) * exp(-(pi/8)^2 * t)"
[time]
end = 1
)toml");
  }

  [[nodiscard]] hdf5::File run_file() const { return hdf5::File::open(path("run.h5")); }
  [[nodiscard]] Summary solve(std::string_view options) const {
    return run_json(fmt::format("solve heat.toml -o run.h5 --overwrite {}", options));
  }
  [[nodiscard]] std::string refused(std::string_view options) const {
    return refusal(fmt::format("solve heat.toml -o run.h5 {}", options));
  }
};

std::size_t stored_bytes(const hdf5::Dataset& dataset) {
  return H5Tget_size(hdf5::Handle(H5Dget_type(dataset.id()), "read a type").id());
}

TEST_F(Solve, RunFileHasTheStatedLayout) {
  const Summary summary = solve(
      "--set 'grid.x=[0,7]' --set 'grid.y=[1,6]' --set 'grid.cells=[7,5]' --set 'fields.u.initial=x + 100*y' "
      "--set fields.u.equation=u_t=1 --set time.frames=2 --set solver.seed=5");
  EXPECT_THAT(files(), ElementsAre("heat.toml", "run.h5", "run.vtkhdf"));
  const hdf5::File file = run_file();
  EXPECT_THAT(file.dataset("time").read(), ElementsAre(0, 0.5, 1));
  EXPECT_THAT(file.dataset("series/t").read(), ElementsAre(0, 0.5, 1));
  EXPECT_THAT(file.dataset("y").read(), ElementsAre(1.5, 2.5, 3.5, 4.5, 5.5));
  EXPECT_THAT(file.dataset("x").read(), ElementsAre(0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5));
  EXPECT_EQ(file.integer("format_version"), 1);
  EXPECT_EQ(file.integer("seed"), 5);
  EXPECT_EQ(file.text("status"), "complete");
  EXPECT_EQ(file.text("operator"), summary["operator"].text());

  const hdf5::Dataset u = file.dataset("u");
  ASSERT_THAT(u.shape(), ElementsAre(3, 5, 7));
  EXPECT_EQ(stored_bytes(u), 8);
  const std::vector<double> values = u.read();
  for (int i = 0; i < std::ssize(values); ++i) {
    const int frame = i / 35;
    const int row = i / 7 % 5;
    EXPECT_NEAR(values[i], (i % 7 + 0.5) + 100 * (row + 1.5) + 0.5 * frame, 1e-10);
  }
  unsigned axis = 0;
  for (const char* scale : {"time", "y", "x"})
    EXPECT_GT(H5DSis_attached(u.id(), file.dataset(scale).id(), axis++), 0);
  std::array<hsize_t, 3> chunk{};
  H5Pget_chunk(hdf5::Handle(H5Dget_create_plist(u.id()), "read the layout").id(), 3, chunk.data());
  EXPECT_THAT(chunk, ElementsAre(1, 5, 7));
}

TEST_F(Solve, SinglePrecisionIsStoredAsSuch) {
  EXPECT_EQ(solve("--set solver.precision=f32")["precision"], "f32");
  EXPECT_EQ(stored_bytes(run_file().dataset("u")), 4);
  EXPECT_EQ(stored_bytes(run_file().dataset("time")), 8);
}

TEST_F(Solve, SummaryGivesTheErrorThatTheSchemeMustMake) {
  const Summary summary = solve("--set solver.operator=fd2 --set time.scheme=euler --set time.dt=0.1");
  const double k = std::numbers::pi / 8;
  const double amplitude_error = std::abs(std::pow(1 + 0.1 * (2 * std::cos(k) - 2), 10) - std::exp(-k * k));
  EXPECT_NEAR(summary["errors"]["u"]["rms"], amplitude_error / std::numbers::sqrt2, 1e-13);
  EXPECT_EQ(summary["steps"], 10);
  EXPECT_EQ(summary["operator_applications"], 10);
  EXPECT_GE(summary["stepping_seconds"], 0);
}

TEST_F(Solve, PrintsASummaryAndNoBarWithoutATerminal) {
  const Outcome outcome = run("solve heat.toml -o run.h5");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("learned"), HasSubstr("Error of u"), HasSubstr("run.h5")));
  EXPECT_EQ(outcome.err, "");
}

TEST_F(Solve, SavedCaseTextRepeatsTheRunOnAnyThreadCount) {
  (void)solve("--threads 1 --set solver.operator=iso4 --set 'grid.cells=[48,48]' --set time.end=0.3");
  write("again.toml", run_file().text("case"));
  (void)run_json("solve again.toml -o again.h5 --threads 3");
  EXPECT_EQ(hdf5::File::open(path("again.h5")).dataset("u").read(), run_file().dataset("u").read());
}

TEST_F(Solve, UnstableStepIsRefusedWithTheOperatorsLimit) {
  // Forward Euler is stable up to 2 h² over the spectral radius, which is 8 for fd2 and 16/3 for iso2.
  for (const auto& [name, limit] : {std::pair{"fd2", 0.25}, {"iso2", 0.375}}) {
    const std::string options =
        fmt::format("--set solver.operator={} --set time.scheme=euler --set time.end=100", name);
    const std::string message = refused(options + " --set time.dt=10");
    std::smatch match;
    ASSERT_TRUE(std::regex_search(message, match, std::regex("at most ([0-9.e-]*[0-9])"))) << message;
    EXPECT_LE(std::stod(match[1]), limit);
    EXPECT_GE(std::stod(match[1]), 0.99 * limit);
    EXPECT_EQ(
        run(fmt::format("solve heat.toml -o {}.h5 {} --set time.dt={}", name, options, match.str(1))).status,
        0);
  }
}

TEST_F(Solve, FramesLandExactlyOnTheirTimes) {
  EXPECT_EQ(
      solve("--set time.scheme=euler --set time.dt=0.001 --set time.frames=30 --set time.end=3")["steps"],
      3000);
  const std::vector<double> times = run_file().dataset("time").read();
  ASSERT_EQ(times.size(), 31);
  for (int k = 0; k <= 30; ++k) EXPECT_EQ(times[k], k / 10.0);
}

TEST_F(Solve, LastStepIsShortenedToEndExactly) {
  EXPECT_EQ(
      solve("--set time.scheme=euler --set time.dt=0.3 --set time.frames=1 --set fields.u.equation=u_t=1 "
            "--set fields.u.initial=0")["steps"],
      4);
  EXPECT_THAT(run_file().dataset("time").read(), ElementsAre(0, 1));
  EXPECT_NEAR(run_file().dataset("u").read().back(), 1, 1e-15);
}

TEST_F(Solve, BlowUpExitsWithThreeAndKeepsItsFrames) {
  const Outcome outcome =
      run("solve heat.toml -o run.h5 --set 'fields.u.equation=u_t = u^2' --set fields.u.initial=1 --set "
          "time.end=2 "
          "--set time.frames=5");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err,
              ::testing::MatchesRegex("equipde: [^\n]*\\bu\\b[^\n]*t = (0\\.99|1\\.00|1[^.0-9])[^\n]*\n"));
  EXPECT_EQ(run_file().text("status"), "diverged");
  EXPECT_THAT(run_file().dataset("time").read(), ElementsAre(0, 0.4, 0.8));
  EXPECT_NEAR(run_file().dataset("u").read().back(), 1 / (1 - 0.8), 0.02);
}

TEST_F(Solve, OblongCellsAreRefused) {
  EXPECT_THAT(refused("--set 'grid.x=[0,1]' --set 'grid.y=[0,1]' --set 'grid.cells=[10,4]'"),
              HasSubstr("cells = [10, 10] or [4, 4]"));
}

TEST_F(Solve, MisspellingsAreRefusedWithTheirLineAndTheNearestName) {
  const std::string text = read("heat.toml");
  const auto misspelt = [&](const std::string& right, const std::string& wrong) {
    write("heat.toml", std::string(text).replace(text.find(right), right.size(), wrong));
    return refused("");
  };
  EXPECT_THAT(misspelt("cells", "cels"), AllOf(HasSubstr("heat.toml:4:"), HasSubstr("mean \"cells\"")));
  EXPECT_THAT(misspelt("lap", "lpa"), AllOf(HasSubstr("heat.toml:6:"), HasSubstr("mean \"lap\"")));
  EXPECT_THAT(misspelt("(u)", "(U)"), AllOf(HasSubstr("heat.toml:6:"), HasSubstr("mean \"u\"")));
  EXPECT_THAT(misspelt("exp", "exq"), AllOf(HasSubstr("heat.toml:8:"), HasSubstr("mean \"exp\"")));
  EXPECT_THAT(misspelt("end = 1", "end = 1\n[solver]\noperator = 'lerned'"),
              AllOf(HasSubstr("heat.toml:12:"), HasSubstr("mean \"learned\"")));
}

TEST_F(Solve, UnreadableCaseFilesAreRefused) {
  EXPECT_THAT(refusal("solve missing.toml -o run.h5"), HasSubstr("missing.toml"));
  write("long.toml", std::string(2 << 20, '\n'));
  EXPECT_THAT(refusal("solve long.toml -o run.h5"), HasSubstr("long.toml"));
  (void)solve("");
  EXPECT_THAT(refusal("solve run.h5 -o other.h5"), HasSubstr("not valid TOML"));
}

TEST_F(Solve, TruncatedAndForeignModelsAreRefused) {
  (void)run_json("solve heat.toml -o foreign.h5");
  write("truncated.h5", read("foreign.h5").substr(0, 1000));
  for (const std::string name : {"foreign.h5", "truncated.h5", "heat.toml", "missing.h5"}) {
    EXPECT_THAT(refused("--set solver.operator=" + name), HasSubstr(name));
  }
}

TEST_F(Solve, ModelIsFoundBesideWhateverNamesIt) {
  write("cases/heat.toml", read("heat.toml") + "[solver]\noperator = 'beside.h5'");
  for (const char* name : {"cases/beside.h5", "here.h5"}) {
    std::filesystem::copy_file(EQUIPDE_SOURCE_DIR "/models/builtin/learned.h5", path(name));
  }
  const Summary errors = solve("")["errors"];
  EXPECT_EQ(run_json("solve cases/heat.toml -o a.h5")["errors"], errors);
  EXPECT_EQ(run_json("solve cases/heat.toml -o b.h5 --set solver.operator=here.h5")["errors"], errors);
  EXPECT_THAT(refusal("solve cases/heat.toml -o cases/beside.h5 --overwrite"), HasSubstr("also an input"));
}

TEST_F(Solve, MissingGpuIsRefused) {
  EXPECT_THAT(refusal("solve heat.toml -o run.h5 --device cuda", "CUDA_VISIBLE_DEVICES="), HasSubstr("cuda"));
}

TEST_F(Solve, RunLargerThanTheDiskIsRefusedWithItsSize) {
  EXPECT_THAT(refused("--set 'grid.cells=[20000,20000]' --set time.frames=99999"), HasSubstr("320000.0 GB"));
}

TEST_F(Solve, NothingIsOverwrittenUnlessAskedForAndValid) {
  write("run.h5", "precious");
  EXPECT_THAT(refused(""), HasSubstr("--overwrite"));
  EXPECT_THAT(refused("--overwrite --set 'fields.u.equation=u_t = v'"), HasSubstr("\"v\""));
  EXPECT_EQ(read("run.h5"), "precious");
  EXPECT_THAT(refusal("solve heat.toml -o heat.toml --overwrite"), HasSubstr("also an input"));
  (void)solve("");
  EXPECT_EQ(run_file().text("status"), "complete");
}

}  // namespace
}  // namespace equipde::testing
