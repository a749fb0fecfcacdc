// A restored simulation goes on as the one that it was taken from, also to a later end.
#include <gtest/gtest.h>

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

class Snapshots : public testing::TestWithParam<Scenario> {
 protected:
  static Case case_with(int frames) {
    return parse_case(std::string("[grid]\nx = [0, 1]\ny = [0, 1]\ncells = [20, 20]\n[fields.u]\n") +
                      GetParam().field + "\n[time]\nend = " + std::to_string(0.01 * frames) +
                      "\nframes = " + std::to_string(frames) + "\n" + GetParam().time);
  }

  static std::unique_ptr<Simulation> copy_of(const Simulation& simulation, const Case& problem) {
    return std::make_unique<Simulation>(problem, simulation.snapshot(),
                                        std::bind_front(&Simulation::read_snapshot_rows, &simulation),
                                        Device::cpu);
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

TEST_P(Snapshots, GoOnBitForBitFromAnyStep) {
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

TEST_P(Snapshots, ExtendARunToALaterEnd) {
  const Case shorter = case_with(2);
  const Case longer = case_with(5);
  Simulation first(shorter, Device::cpu);
  for (const double frame : shorter.time.frames) first.advance_to(frame);
  Simulation whole(longer, Device::cpu);
  for (const double frame : longer.time.frames) whole.advance_to(frame);
  expect_same_end(whole, *copy_of(first, longer), longer);
}

constexpr const char* hot_edge = "equation = 'u_t = lap(u)'\ninitial = 0\nboundary.top = { value = 100 }";

INSTANTIATE_TEST_SUITE_P(
    Schemes, Snapshots,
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

TEST(Snapshot, OfAnotherSchemeIsRefused) {
  const std::string text = std::string("[grid]\nx = [0, 1]\ny = [0, 1]\ncells = [8, 8]\n[fields.u]\n") +
                           hot_edge + "\n[time]\nend = 1\n";
  const Simulation adaptive(parse_case(text), Device::cpu);
  EXPECT_THROW(Simulation(parse_case(text + "scheme = 'euler'"), adaptive.snapshot(),
                          std::bind_front(&Simulation::read_snapshot_rows, &adaptive), Device::cpu),
               InputError);
}

}  // namespace
}  // namespace equipde
