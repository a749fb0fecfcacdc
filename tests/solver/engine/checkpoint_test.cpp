// A restored simulation goes on as the one that it was taken from, also to a later end.
#include <gmock/gmock.h>

#include <cstring>

#include "data/error.hpp"
#include "solver/case_file.hpp"
#include "solver/simulation.hpp"

namespace equipde {
namespace {

struct Scenario {
  const char* name;
  const char* field;
  const char* time = "";
};

class Checkpoints : public testing::TestWithParam<Scenario> {
 protected:
  static Case case_with(int frames) {
    return parse_case(std::string("[grid]\nx = [0, 1]\ny = [0, 1]\ncells = [20, 20]\n[fields.u]\n") +
                      GetParam().field + "\n[time]\nend = " + std::to_string(0.01 * frames) +
                      "\nframes = " + std::to_string(frames) + "\n" + GetParam().time);
  }

  static std::unique_ptr<Simulation> copy_of(const Simulation& simulation, const Case& problem) {
    return std::make_unique<Simulation>(problem, simulation.checkpoint(), Device::cpu);
  }

  static void expect_same_end(const Simulation& whole, Simulation& resumed, const Case& problem) {
    for (const double frame : problem.time.frames) resumed.advance_to(frame);
    const std::vector<double> expected = whole.field(0).values;
    EXPECT_EQ(std::memcmp(expected.data(), resumed.field(0).values.data(), expected.size() * sizeof(double)),
              0);
    EXPECT_EQ(resumed.time(), whole.time());
    EXPECT_EQ(resumed.statistics().steps, whole.statistics().steps);
  }
};

TEST_P(Checkpoints, GoOnBitForBitFromAnyStep) {
  const Case problem = case_with(4);
  Simulation whole(problem, Device::cpu);
  std::vector<std::unique_ptr<Simulation>> copies;
  std::size_t calls = 0;
  for (const double frame : problem.time.frames) {
    whole.advance_to(frame, [&](double) {
      if (++calls > copies.size() * copies.size()) copies.push_back(copy_of(whole, problem));
    });
  }
  ASSERT_GE(copies.size(), 2);
  for (const auto& copy : copies) expect_same_end(whole, *copy, problem);
}

TEST_P(Checkpoints, ExtendARunToALaterEnd) {
  const Case shorter = case_with(2);
  const Case longer = case_with(5);
  Simulation first(shorter, Device::cpu);
  for (const double frame : shorter.time.frames) first.advance_to(frame);
  Simulation whole(longer, Device::cpu);
  for (const double frame : longer.time.frames) whole.advance_to(frame);
  expect_same_end(whole, *copy_of(first, longer), longer);
}

TEST_P(Checkpoints, OfAnotherReleaseGiveTheSolutionAndNothingOfTheMethod) {
  const Case problem = case_with(4);
  Simulation whole(problem, Device::cpu);
  whole.advance_to(problem.time.frames[0]);
  Checkpoint foreign = whole.checkpoint();
  foreign.release = "0.0.1";
  for (auto& [name, numbers] : foreign.numbers) {
    if (name.starts_with("method/")) std::ranges::fill(numbers, NAN);
  }
  Simulation resumed(problem, foreign, Device::cpu);
  EXPECT_EQ(resumed.time(), whole.time());
  EXPECT_EQ(resumed.statistics().steps, whole.statistics().steps);
  EXPECT_EQ(resumed.field(0).values, whole.field(0).values);

  for (const double frame : problem.time.frames) {
    whole.advance_to(frame);
    resumed.advance_to(frame);
  }
  const std::vector<double> expected = whole.field(0).values;
  EXPECT_THAT(resumed.field(0).values,
              testing::Pointwise(testing::DoubleNear(1e-3 * extent_of(expected).magnitude()), expected));
}

constexpr const char* hot_edge = "equation = 'u_t = lap(u)'\ninitial = 0\nboundary.top = { value = 100 }";

INSTANTIATE_TEST_SUITE_P(
    Schemes, Checkpoints,
    testing::Values(
        Scenario{"HotEdge", hot_edge}, Scenario{"Euler", hot_edge, "scheme = 'euler'"},
        Scenario{"Single", hot_edge, "[solver]\nprecision = 'f32'"},
        Scenario{"Steady", "equation = 'u_t = 50*lap(u)'\ninitial = 0\nboundary.all = { value = 1 }",
                 "steady = 1e-3"},
        Scenario{"MovingWall",
                 "equation = 'u_t = lap(u)'\ninitial = 0\nboundary.left = { value = 'sin(300*t)' }"},
        Scenario{"Wave", "equation = 'u_tt = 400*lap(u)'\ninitial = 'cos(pi*x)*cos(2*pi*y)'"},
        Scenario{"Noise", "equation = 'u_t = lap(u) + grad_sq(u) + 0.1*noise()'\ninitial = 0"},
        Scenario{"NoisyWave", "equation = 'u_tt = lap(u) + noise()'\ninitial = 0"},
        Scenario{"NonlinearEuler", "equation = 'u_t = lap(u) + 50*u*(1 - u^2)'\ninitial = '0.1*noise()'",
                 "scheme = 'euler'"},
        Scenario{"RougheningMaterial",
                 "equation = 'u_t = div_grad(0.01*exp(u), u) + 400*exp(-200*(x - 0.5)^2)'\ninitial = 0"},
        Scenario{
            "Held",
            "equation = 'u_t = lap(u)'\ninitial = 0\nhold = [{ where = 'x + y < 0.5', value = '100*t' }]"}),
    [](const auto& info) { return info.param.name; });

Case mode(const std::string& equation, const std::string& time = "") {
  return parse_case("[grid]\nx = [0, 1]\ny = [0, 1]\ncells = [16, 16]\n[fields.u]\nequation = '" + equation +
                    "'\ninitial = 'cos(pi*x)'\nexact = 'cos(pi*x) * exp(-pi^2*t)'\n[time]\nend = 0.1\n" +
                    time);
}

TEST(Checkpoint, StaysAsItWasTakenAndServesAnotherScheme) {
  Simulation adaptive(mode("u_t = lap(u)"), Device::cpu);
  adaptive.advance_to(0.05);
  const Checkpoint halfway = adaptive.checkpoint();
  adaptive.advance_to(0.1);
  Simulation euler(mode("u_t = lap(u)", "scheme = 'euler'\ndt = 1e-5"), halfway, Device::cpu);
  euler.advance_to(0.1);
  EXPECT_EQ(euler.statistics().steps, halfway.numbers.at("counters/steps").at(0) + 5000);
  EXPECT_LT(euler.error(0)->max, 1e-3);
}

TEST(Checkpoint, WithoutATimeDerivativeThatTheCaseNeedsIsRefused) {
  const Simulation heat(mode("u_t = lap(u)"), Device::cpu);
  EXPECT_THAT([&] { Simulation(mode("u_tt = lap(u)"), heat.checkpoint(), Device::cpu); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("u_t")));
}

}  // namespace
}  // namespace equipde
