#include <fmt/format.h>
#include <gmock/gmock.h>

#include "data/formats/model_file.hpp"
#include "solver/case_file.hpp"
#include "solver/simulation.hpp"
#include "tests/cli/program.hpp"

namespace equipde::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// 10 Euler limits. The case already names its model.
constexpr std::string_view plate = R"toml(
grid = { x = [0, 1], y = [0, 1], cells = [20, 20] }
time = { end = 0.14, dt = 0.007 }
solver.operator = "pinn.h5"
parameters.alpha = 1
[fields.u]
equation = "u_t = alpha * lap(u)"
initial = 310
boundary.all.value = 300
)toml";

constexpr std::string_view phases = R"toml(
grid = { x = [0, 1], y = [0, 1], cells = [16, 16], periodic = ["x", "y"] }
time = { end = 8, dt = 0.4 }
solver.operator = "pinn.h5"
[fields.u]
equation = "u_t = 0.005 * lap(u) + u - u^3"
initial = "0.8 * sin(2*pi*x)"
)toml";

class PinnCommand : public ProgramTest {
 protected:
  [[nodiscard]] Summary train(const std::string& arguments) const {
    return run_json("pinn case.toml -o pinn.h5 --overwrite --threads 1 " + arguments);
  }

  [[nodiscard]] std::string refusal_to_solve(const std::string& arguments) const {
    return refusal("solve case.toml -o refused.h5 " + arguments);
  }

  /// The relative L2 distance of the PINN from the ordinary solver, at the case's end.
  [[nodiscard]] double error_from(const std::string& initial) const {
    const std::vector<std::string> overrides{"fields.u.initial=" + initial};
    Case problem = read_case(path("case.toml"), overrides);
    const auto solved = [&] {
      Simulation simulation(problem);
      simulation.advance_to(problem.time.frames.back());
      return simulation.field(0).values;
    };
    problem.operator_name.value = "pinn.h5";
    const std::vector<double> network = solved();
    problem.operator_name.value = "learned";
    problem.time = {.frames = problem.time.frames, .tolerance = 1e-8};
    const std::vector<double> reference = solved();
    double distance = 0;
    double size = 0;
    for (std::size_t cell = 0; cell < reference.size(); ++cell) {
      distance = std::hypot(distance, network[cell] - reference[cell]);
      size = std::hypot(size, reference[cell]);
    }
    return distance / size;
  }

  void copy_example(const std::string& name) const {
    std::filesystem::copy_file(EQUIPDE_SOURCE_DIR "/examples/pinn/" + name, path("case.toml"));
  }
};

TEST_F(PinnCommand, LearnsHeatAndFitsOnlyItsCase) {
  write("case.toml", plate);
  const Summary summary = train("--set pinn.steps=400");
  EXPECT_GT(summary["euler_steps"], 10);
  EXPECT_LT(summary["rollout_error"], 0.01);
  EXPECT_FALSE(summary["constraints"].contains("conservation"));

  // Far outside the range of its training, which is no harm to a linear equation. Respacing is none either.
  const Summary run = run_json(
      "solve case.toml -o run.h5 --set 'fields.u.initial=300 + 1e3*sin(pi*x)*sin(pi*y)' "
      "--set 'fields.u.exact=300 + 1e3*sin(pi*x)*sin(pi*y)*exp(-2*pi^2*t)' --set 'fields.u.equation=u_t=lap( "
      "u )*alpha'");
  EXPECT_EQ(run["steps"], 20);
  EXPECT_LT(run["errors"]["u"]["max"], 0.01 * 1e3 * std::exp(-2 * M_PI * M_PI * 0.14));

  EXPECT_THAT(refusal_to_solve("--set 'grid.cells=[10,10]'"),
              AllOf(HasSubstr("20 x 20"), HasSubstr("not 10 x 10")));
  EXPECT_THAT(refusal_to_solve("--set time.dt=0.014"), HasSubstr("dt = 0.007, not 0.014"));
  EXPECT_THAT(refusal_to_solve("--set parameters.alpha=1.0001"), HasSubstr(R"(another equation for "u")"));
  EXPECT_THAT(refusal_to_solve("--set 'fields.u.boundary.top.value=300 + t'"), HasSubstr("another top wall"));

  ModelFile model = read_model_file(path("pinn.h5"));
  model.weights.erase("network.lifting.weight");
  write_model_file(path("damaged.h5"), model);
  EXPECT_THAT(refusal_to_solve("--set solver.operator=damaged.h5"), HasSubstr("damaged model"));
}

TEST_F(PinnCommand, LearnsAllenCahnAndRefusesStatesOutsideItsTraining) {
  write("case.toml", phases);
  EXPECT_LT(train("--set pinn.steps=500")["residual"], 0.01);
  EXPECT_LT(error_from("0.6 * cos(2*pi*y) + 0.2 * sin(2*pi*x)"), 0.01);
  EXPECT_THAT(refusal_to_solve("--set 'fields.u.initial=5*sin(2*pi*x)'"), HasSubstr("set pinn.range.u"));
  EXPECT_THAT(refusal_to_solve("--set 'fields.u.initial=0.25*noise()'"), HasSubstr("misses the equation"));
}

TEST_F(PinnCommand, ASeedRepeatsATrainingAndAPoorOneIsNotRolledOut) {
  write("case.toml", plate);
  const auto weights = [&](int seed) {
    const Outcome outcome =
        run(fmt::format("pinn case.toml -o pinn.h5 --overwrite --set pinn.steps=3 --seed {}", seed));
    EXPECT_THAT(outcome.out, HasSubstr("solve will refuse it"));
    return read_model_file(path("pinn.h5")).weights;
  };
  const auto first = weights(1);
  EXPECT_TRUE(first == weights(1));
  EXPECT_FALSE(first == weights(2));
  EXPECT_THAT(refusal_to_solve(""), HasSubstr("train longer"));
}

TEST_F(PinnCommand, RollsOutAMaterialThatIsRough) {
  write("case.toml", phases);
  const std::string porous =
      "--set 'fields.u.equation=u_t = 0.005 * div_grad(u, u)' --set fields.u.positive=true "
      "--set 'fields.u.initial=max(0, sin(2*pi*x))' --set pinn.steps=100 --set pinn.tolerance=0.3";
  EXPECT_EQ(train(porous)["constraints"]["positivity"]["violation"], 0);
  EXPECT_EQ(run_json("solve case.toml -o run.h5 " + porous)["steps"], 20);
}

TEST_F(PinnCommand, KeepsTheDataThatItWasTrainedOn) {
  write("case.toml", plate);
  write("k.csv", "1,1\n0.5,0.5\n");
  const std::string layers =
      "--set 'grid.cells=[2,2]' --set 'fields.u.equation=u_t = div_grad(alpha, u)' --set pinn.tolerance=1e9 ";
  const std::string from_file = layers + "--set 'parameters.alpha={file=\"k.csv\"}'";
  (void)train(from_file + " --set pinn.steps=3");
  EXPECT_EQ(run_json("solve case.toml -o run.h5 " + from_file)["steps"], 20);
  write("k.csv", "1,1\n0.5,0.6\n");
  EXPECT_THAT(refusal_to_solve(from_file), HasSubstr("another equation"));
}

TEST_F(PinnCommand, RefusesWhatItCannotLearn) {
  write("case.toml", plate);
  const auto refused = [&](const std::string& setting) {
    return refusal(fmt::format("pinn case.toml -o pinn.h5 --set '{}'", setting));
  };
  EXPECT_THAT(refused("time={end=1}"), HasSubstr("no time.dt"));
  EXPECT_THAT(refused("time.dt=1"), HasSubstr("use at most"));
  EXPECT_THAT(refused("grid.domain=x < 0.5"), HasSubstr("grid.domain"));
  EXPECT_THAT(refused("grid.cells=[2000,2000]"), HasSubstr("at most 1024"));
  EXPECT_THAT(refused("fields.u.equation=u_tt = lap(u)"), HasSubstr("first order"));
  EXPECT_THAT(refused("fields.u.equation=u_t = noise()"), HasSubstr("noise()"));
}

using SlowPinnCommand = PinnCommand;

TEST_F(SlowPinnCommand, HeatIsWithinOnePercent) {
  copy_example("heat.toml");
  const Summary summary = train("");
  EXPECT_GT(summary["euler_steps"], 10);
  EXPECT_LT(summary["worst_rollout_error"], 0.01);
  EXPECT_LT(error_from("exp(-40*((x - 0.3)^2 + (y - 0.6)^2)) - 0.08"), 0.01);
}

TEST_F(SlowPinnCommand, AllenCahnIsWithinOnePercent) {
  copy_example("allen-cahn.toml");
  const Summary summary = train("");
  EXPECT_GT(summary["euler_steps"], 10);
  EXPECT_LT(summary["worst_rollout_error"], 0.01);
  EXPECT_LT(error_from("tanh((0.6 - hypot(x, 1.5*y)) / 0.045)"), 0.01);
  EXPECT_LT(error_from("0.2 * cos(4*pi*x + sin(2*pi*y)) + 0.3 * sin(pi*(2*x + 5*y))"), 0.01);
}

}  // namespace
}  // namespace equipde::testing
