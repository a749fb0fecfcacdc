#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "tests/cli/program.hpp"

namespace equipde::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// One wave, 8 cells long, which every operator damps at the rate of its symbol.
constexpr double k = std::numbers::pi / 4;
const double fd2_symbol = 2 * std::cos(k) - 2;
constexpr std::string_view exact = "--set 'fields.u.exact=sin(pi*x/4) * exp(-(pi/4)^2 * t)'";
constexpr std::string_view png_signature = "\x89PNG\r\n";

double rms_of_wave(double amplitude) { return std::abs(amplitude) / std::numbers::sqrt2; }

class Compare : public ProgramTest {
 protected:
  Compare() {
    write("wave.toml", R"toml([grid]
x = [0, 16]
y = [0, 8]
cells = [16, 8]
periodic = ["x", "y"]
[fields.u]
equation = "u_t = lap(u)"
initial = "sin(pi*x/4)"
[time]
end = 1
frames = 1
)toml");
  }

  [[nodiscard]] static std::string command(std::string_view options) {
    return fmt::format("compare wave.toml -o out {}", options);
  }
};

TEST_F(Compare, SeparatesSpaceErrorFromTimeError) {
  const Summary summary =
      run_json(command(fmt::format("{} --operators fd2 --set time.scheme=euler --set time.dt=0.2", exact)));
  EXPECT_EQ(summary["references"]["u"], "exact");
  EXPECT_EQ(summary["operators"][0]["steps"], 5);
  const Summary u = summary["operators"][0]["fields"]["u"];
  const double stepped = std::pow(1 + 0.2 * fd2_symbol, 5);
  EXPECT_NEAR(u["error"]["rms"], rms_of_wave(stepped - std::exp(-k * k)), 1e-13);
  EXPECT_NEAR(u["space_error"]["rms"], rms_of_wave(std::exp(fd2_symbol) - std::exp(-k * k)), 1e-6);
  EXPECT_NEAR(u["time_error"]["rms"], rms_of_wave(stepped - std::exp(fd2_symbol)), 1e-6);
  EXPECT_NEAR(u["direction_dependence"], std::abs(1 - (4 * j0(k) - 4) / fd2_symbol), 1e-12);
}

TEST_F(Compare, FinerReferenceStandsInForTheExactSolution) {
  const Summary summary = run_json(command("--operators fd2"));
  EXPECT_EQ(summary["references"]["u"], "finer");
  EXPECT_NEAR(summary["operators"][0]["fields"]["u"]["space_error"]["rms"],
              rms_of_wave(std::exp(fd2_symbol) - std::exp(-k * k)), 1e-6);
}

TEST_F(Compare, WritesATableACsvAndAPicture) {
  const Outcome outcome = run(command(""));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(files(), ElementsAre("out", "out/comparison.csv", "out/comparison.png", "wave.toml"));
  EXPECT_THAT(read("out/comparison.png"), StartsWith(std::string(png_signature)));
  const std::string csv = read("out/comparison.csv");
  EXPECT_THAT(csv, StartsWith("operator,field,reference,max_error,"));
  for (const char* name : {"learned", "fd2", "fd8"}) {
    EXPECT_THAT(outcome.out, ContainsRegex(fmt::format("\n{}( +[-+.e0-9]+){{8}}\n", name)));
    EXPECT_THAT(csv, ContainsRegex(fmt::format("\n{},u,finer(,[-+.e0-9]+){{9}},\n", name)));
  }
}

TEST_F(Compare, LearnedBeatsFiniteDifferencesOnTheBroadbandExample) {
  const Summary operators =
      run_json("compare '" EQUIPDE_SOURCE_DIR
               "/examples/broadband.toml' -o out --operators learned,fd2,fd8")["operators"];
  const Summary learned = operators[0]["fields"]["u"];
  for (const int other : {1, 2}) {
    const Summary classical = operators[other]["fields"]["u"];
    EXPECT_LT(learned["error"]["rms"], classical["error"]["rms"]);
    EXPECT_LT(learned["direction_dependence"], classical["direction_dependence"]);
  }
}

TEST_F(Compare, AnUnstableOperatorIsReportedAndTheOthersGoOn) {
  // The limits on dt are 0.25 for fd2 and 0.154 for fd8.
  const std::string euler = "--set time.scheme=euler --set time.dt=0.2";
  EXPECT_THAT(refusal(command(euler + " --operators fd8,fd6")), HasSubstr("unstable"));
  const Summary operators = run_json(command(euler + " --operators fd8,fd2"))["operators"];
  EXPECT_THAT(operators[0]["failure"].text(), HasSubstr("unstable"));
  EXPECT_EQ(operators[1]["steps"], 5);
  EXPECT_THAT(read("out/comparison.csv"), ContainsRegex("\nfd8,u,finer,{10}\"[^\n]*\"\"fd8\"\"[^\n]*\"\n"));
}

TEST_F(Compare, ACaseThatBlowsUpExitsWithThreeAndWritesNothing) {
  for (const std::string_view reference : {exact, std::string_view()}) {
    const Outcome outcome = run(command(fmt::format(
        "--operators fd2 --set 'fields.u.equation=u_t = u^2' --set fields.u.initial=2 {}", reference)));
    EXPECT_EQ(outcome.status, 3) << outcome.err;
    EXPECT_THAT(files(), ElementsAre("wave.toml"));
  }
}

TEST_F(Compare, EachUnknownGetsItsOwnReferenceAndPicture) {
  const Summary summary = run_json(command(
      fmt::format("{} --operators fd2 --set fields.a.equation=a_t=0 --set fields.a.initial=0", exact)));
  EXPECT_EQ(summary["references"], nlohmann::json({{"u", "exact"}, {"a", "finer"}}));
  const Summary uniform = summary["operators"][0]["fields"]["a"];
  EXPECT_EQ(uniform["error"]["max"], 0);
  EXPECT_TRUE(uniform["direction_dependence"].is_null());
  EXPECT_THAT(read("out/comparison-2.png"), StartsWith(std::string(png_signature)));
}

TEST_F(Compare, AWaveLagsByItsDispersionError) {
  const Summary summary = run_json(command("--operators fd2 --set 'fields.u.equation=u_tt = lap(u)'"));
  EXPECT_NEAR(summary["operators"][0]["fields"]["u"]["space_error"]["rms"],
              rms_of_wave(std::cos(std::sqrt(-fd2_symbol)) - std::cos(k)), 1e-6);
}

TEST_F(Compare, SteadyStatesAreComparedWhenEachIsReached) {
  const Summary summary =
      run_json(command("--operators fd2 --set 'fields.u.equation=u_t = lap(u) - u + sin(pi*x/4)' --set "
                       "time.end=1e6 --set time.steady=1e-8"));
  EXPECT_EQ(summary["steady"], true);
  EXPECT_NEAR(summary["operators"][0]["fields"]["u"]["error"]["rms"],
              rms_of_wave(1 / (1 - fd2_symbol) - 1 / (1 + k * k)), 1e-6);
}

TEST_F(Compare, MaskedCellsDoNotCount) {
  const Summary summary =
      run_json(command("--operators fd2 --set 'grid.domain=y < 4' --set fields.u.equation=u_t=0 --set "
                       "fields.u.initial=0 --set fields.u.exact=3"));
  EXPECT_EQ(summary["operators"][0]["fields"]["u"]["error"]["rms"], 3);
  EXPECT_THAT(read("out/comparison.png"), StartsWith(std::string(png_signature)));
}

TEST_F(Compare, CasesWithNoReferenceAreRefused) {
  EXPECT_THAT(refusal(command("--set 'fields.u.equation=u_t = lap(u) + noise()'")), HasSubstr("noise()"));
  write("one.csv", "1,2\n3,4\n");
  const std::string from_file =
      "--operators fd2 --set 'grid.x=[0,8]' --set 'grid.cells=[2,2]' --set fields.u.initial.file=one.csv";
  EXPECT_THAT(refusal(command(from_file)), HasSubstr("give each field an `exact`"));
  EXPECT_EQ(run(command(from_file + " --set fields.u.exact=2.5")).status, 0);
}

TEST_F(Compare, DrawsASingleCell) {
  (void)run_json(command("--operators fd2 --set 'grid.x=[0,8]' --set 'grid.cells=[1,1]'"));
  EXPECT_THAT(read("out/comparison.png"), StartsWith(std::string(png_signature)));
}

TEST_F(Compare, NamesStayTextInTheCsvAndThePicture) {
  const std::string name = "=\"`touch ran`%d%s%n@é_1\\.h5";
  std::filesystem::copy_file(EQUIPDE_SOURCE_DIR "/models/builtin/learned.h5", path(name));
  (void)run_json(command(fmt::format("--operators '{}'", name)));
  EXPECT_THAT(files(), ElementsAre(name, "out", "out/comparison.csv", "out/comparison.png", "wave.toml"));
  EXPECT_THAT(read("out/comparison.csv"), HasSubstr("\n\"'=\"\"`touch ran`%d%s%n@é_1\\.h5\",u,"));
}

TEST_F(Compare, BadInputLeavesNoFolder) {
  EXPECT_THAT(refusal(command("--operators fd2,lerned")), HasSubstr("mean \"learned\""));
  EXPECT_THAT(refusal(command("--operators fd2,fd2")), HasSubstr("twice"));
  EXPECT_THAT(refusal(command("--set 'fields.u.equation=u_t = lpa(u)'")),
              AllOf(StartsWith("equipde: --set"), HasSubstr("mean \"lap\"")));
  EXPECT_THAT(refusal(command("--device cuda"), "CUDA_VISIBLE_DEVICES="), HasSubstr("cuda"));
  EXPECT_THAT(refusal("compare wave.toml -o wave.toml"), HasSubstr("folder"));
}

TEST_F(Compare, NothingIsOverwrittenUnlessAskedFor) {
  write("out/comparison.png", "precious");
  write("out/notes.txt", "precious");
  EXPECT_THAT(refusal(command("--operators fd2")), HasSubstr("--overwrite"));
  EXPECT_EQ(read("out/comparison.png"), "precious");
  (void)run_json(command("--operators fd2 --overwrite"));
  EXPECT_THAT(read("out/comparison.png"), StartsWith(std::string(png_signature)));
  EXPECT_EQ(read("out/notes.txt"), "precious");
}

}  // namespace
}  // namespace equipde::testing
