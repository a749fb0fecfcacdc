// Several processes give the bits of a single one, and fail as one. Threads stand in for them.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <omp.h>

#include <bit>
#include <cmath>

#include "data/error.hpp"
#include "solver/case_file.hpp"
#include "solver/case_grid.hpp"
#include "solver/simulation.hpp"
#include "tests/support/thread_processes.hpp"

namespace equipde {
namespace {

using testing::Each;
using testing::HasSubstr;

constexpr int nx = 12;

/// Cells are 1/100 wide, and the parameter `picture` comes from an array.
struct Scenario {
  const char* name;
  const char* field;
  const char* grid = "";
  const char* time = "";
};

class Problem {
 public:
  Problem(const Scenario& scenario, int ny) : picture_(nx, ny) {
    for (int y = 0; y < ny; ++y) {
      for (int x = 0; x < nx; ++x) picture_.at(x, y) = 2 + std::sin(0.5 * x) * std::cos(0.11 * y);
    }
    value =
        parse_case(fmt::format(R"toml(
[grid]
x = [0, 0.12]
y = [0, {0}]
cells = [{1}, {2}]
{3}
[parameters]
height = {0}
picture = {{ file = "picture.npy" }}
[fields.u]
exact = "x + y"
{4}
[probes]
low = [0.11, 0]
middle = [0.115, {5}]
high = [0.12, {0}]
[integrals]
energy = "u + grad_sq(u)"
[time]
end = 2e-3
frames = 2
{6})toml",
                               0.01 * ny, nx, ny, scenario.grid, scenario.field, 0.005 * ny, scenario.time));
    bind_arrays(value, {{"picture.npy", picture_}});
  }

  Case value;

 private:
  Field picture_;
};

/// Everything that a run reports at its end, as bits. Only the leader has the fields.
std::vector<std::uint64_t> finish(Simulation& simulation, const Case& problem) {
  for (const double frame : problem.time.frames) simulation.advance_to(frame);
  std::vector<double> values{static_cast<double>(simulation.statistics().steps), simulation.integral(0),
                             simulation.error(0)->rms, simulation.error(0)->max};
  for (int f = 0; f < std::ssize(problem.unknowns); ++f) {
    for (int probe = 0; probe < 3; ++probe) values.push_back(simulation.probe(f, probe));
    std::ranges::copy(simulation.field(f).values, std::back_inserter(values));
  }
  std::vector<std::uint64_t> bits(values.size());
  std::ranges::transform(values, bits.begin(), std::bit_cast<std::uint64_t, double>);
  return bits;
}

std::vector<std::uint64_t> solved_alone(const Case& problem) {
  Simulation simulation(problem, Device::cpu);
  return finish(simulation, problem);
}

class Processes : public testing::TestWithParam<Scenario> {};

TEST_P(Processes, GiveTheBitsOfOneProcess) {
  for (const auto& [ny, size] : {std::pair{211, 2}, {211, 3}, {211, 4}, {13, 4}, {83, 2}}) {
    const Problem problem(GetParam(), ny);
    const auto expected = solved_alone(problem.value);
    const auto errors = run_as_processes(size, [&](Communicator& processes) {
      Simulation simulation(problem.value, Device::cpu, processes);
      const auto actual = finish(simulation, problem.value);
      EXPECT_TRUE(!processes.leads() || actual == expected) << ny << " rows on " << processes.size();
    });
    EXPECT_THAT(errors, Each(""));
  }
}

TEST_P(Processes, ResumeWhatOneProcessBegan) {
  const Problem problem(GetParam(), 150);
  const auto expected = solved_alone(problem.value);
  Simulation begun(problem.value, Device::cpu);
  begun.advance_to(problem.value.time.frames.front());
  const Checkpoint checkpoint = begun.checkpoint();
  const auto errors = run_as_processes(3, [&](Communicator& processes) {
    Simulation simulation(problem.value, checkpoint, Device::cpu, processes);
    const auto actual = finish(simulation, problem.value);
    EXPECT_TRUE(!processes.leads() || actual == expected);
  });
  EXPECT_THAT(errors, Each(""));
}

constexpr const char* hot_top = "equation = 'u_t = lap(u)'\ninitial = 0\nboundary.top = { value = 100 }";
constexpr const char* periodic = "periodic = ['x', 'y']";
constexpr const char* euler = "scheme = 'euler'";

INSTANTIATE_TEST_SUITE_P(
    Features, Processes,
    testing::Values(
        Scenario{"HotTop", hot_top}, Scenario{"Euler", hot_top, "", euler},
        Scenario{"Single", hot_top, "", "[solver]\nprecision = 'f32'\noperator = 'fd2'"},
        Scenario{"TensorAndDrift",
                 "equation = 'u_t = div([[picture, 0.5], [0.5, 1]]*grad(u) - u*[9, 30])'\ninitial = 'y'"},
        Scenario{"IntegralsAndTables",
                 "equation = 'u_t = lap(u) + 1e4*f(u)*integral(u*picture)/integral(picture)'\ninitial = 'y'\n"
                 "boundary.top = { value = 'integral(u)' }\n[tables]\nf = [[0, 0], [0.5, -0.1], [3, 0.1]]"},
        Scenario{"Definitions",
                 "equation = 'u_t = lap(mu)'\ninitial = 'y'\n[fields.mu]\nequation = 'mu = u*picture'\n"
                 "boundary.top = { value = 1 }\n[fields.q]\nkind = 'vector'\nequation = 'q = grad(u)'"},
        Scenario{"Steady", "equation = 'u_t = lap(u) + 1e5*(1 - u)'\ninitial = 'y'", "", "steady = 1e-3"},
        Scenario{
            "MovingWalls",
            "equation = 'u_t = lap(u) + y'\ninitial = 0\nboundary.left = { value = 'sin(900*t + 9*y)' }\n"
            "boundary.bottom = { value = 'picture' }\nboundary.all = { gradient = '-30*(u - y - x)' }"},
        Scenario{"WallsBesidePeriodicRows",
                 "equation = 'u_t = lap(u)'\ninitial = { file = 'picture.npy' }\nboundary.left = { value = "
                 "'y*picture' }\n"
                 "boundary.right = { gradient = '-y*u' }",
                 "periodic = ['y']", euler},
        Scenario{"Nested", "equation = 'u_t = lap(u^3 - u - 1e-4*lap(u))'\ninitial = '0.1*noise()'",
                 periodic},
        Scenario{"Noise", "equation = 'u_t = lap(u) + grad_sq(u) + 0.1*y*noise()'\ninitial = 0", periodic},
        Scenario{"System",
                 "equation = 'u_tt = 1e4*lap(u) - v'\ninitial = 'sin(9*y)'\n"
                 "[fields.v]\nequation = 'v_t = lap(v) + u'\ninitial = 'picture'"},
        Scenario{"SmoothMaterial", "equation = 'u_t = div_grad(picture, u)'\ninitial = 'y'", periodic},
        Scenario{"MaterialWithOneJump",
                 "equation = 'u_t = div_grad(1 + y + 5*(y > 0.9*height), u)'\ninitial = 'y'\n"
                 "boundary.top = { gradient = 3 }"},
        Scenario{"RougheningMaterial",
                 "equation = 'u_t = div_grad(0.01*exp(u), u) + 2000*exp(-900*y^2)'\ninitial = 0"},
        Scenario{"Hole",
                 "equation = 'u_t = lap(u)'\ninitial = 'x + y'\nboundary.edge = { value = 'x*y + t' }",
                 "domain = 'hypot(x - 0.05, y - 0.7*height) > 0.027'"},
        Scenario{"ConvectiveMask",
                 "equation = 'u_t = lap(u)'\ninitial = 'y'\nboundary.edge = { gradient = 'y - 9*u' }",
                 "domain = 'picture > 1.5 - 9*(x > 0.09)'\nperiodic = ['y']", euler},
        Scenario{
            "CutCells",
            "equation = 'u_t = div((1 + y)*grad(u))'\ninitial = 'y'\n"
            "boundary.edge = [{ where = 'y < 0.6*height', value = 'x' }, { flux = '9*(y - u)' }]\n"
            "boundary.right = [{ where = 'y > 0.3*height', flux = '1 - u' }]\nboundary.top = { flux = 2 }",
            "domain = 'x > 0.02 + 0.015*sin(37*y)'"},
        Scenario{"Axisymmetric",
                 "equation = 'u_t = lap(u) + y'\ninitial = 'x'\nboundary.right = { flux = '-9*u' }",
                 "geometry = 'axisymmetric'"},
        Scenario{"Held",
                 "equation = 'u_t = lap(u)'\ninitial = 0\n"
                 "hold = [{ where = 'hypot(x, y - height) < 0.05', value = '100*t + y' }]",
                 "periodic = ['y']"}),
    [](const auto& info) { return info.param.name; });

/// The middle block is taller than the others, so it would choose another depth of sweep and length of batch.
TEST(Communicator, UnequalBlocksStayInStep) {
  const std::string grid =
      "[grid]\nx = [0, 200]\ny = [0, 990]\ncells = [200, 990]\n[integrals]\nsum = 'u'\n[fields.u]\ninitial = "
      "'cos(y/9)'\n";
  for (const char* rest : {"equation = 'u_tt = lap(u)'\n[time]\nend = 2\nframes = 1",
                           "equation = 'u_t = lap(u)'\n[time]\nend = 500\nframes = 1\nscheme = 'euler'\ndt = "
                           "0.1\n[solver]\noperator = 'fd2'"}) {
    const Case problem = parse_case(grid + rest);
    const auto outcome = [&](Communicator& processes) {
      omp_set_num_threads(2);
      Simulation simulation(problem, Device::cpu, processes);
      std::vector<double> values;
      simulation.advance_to(problem.time.frames.back(), [&](double time) {
        values.insert(values.end(), {time, simulation.integral(0)});
      });
      const Checkpoint checkpoint = simulation.checkpoint();
      std::vector<double> row(200);
      checkpoint.rows(checkpoint.planes.rbegin()->second, 500, row);
      if (processes.leads()) values.push_back(row.front());
      return values;
    };
    const std::vector<double> expected = outcome(Communicator::alone());
    EXPECT_THAT(run_as_processes(3,
                                 [&](Communicator& processes) {
                                   const std::vector<double> actual = outcome(processes);
                                   EXPECT_TRUE(!processes.leads() || actual == expected);
                                 }),
                Each(""));
  }
}

std::vector<std::string> errors_of(const Scenario& scenario, int ny = 300) {
  const Problem problem(scenario, ny);
  return run_as_processes(3, [&](Communicator& processes) {
    Simulation simulation(problem.value, Device::cpu, processes);
    finish(simulation, problem.value);
  });
}

TEST(Communicator, BadInputOnOneMemberStopsAll) {
  EXPECT_THAT(errors_of({"", "equation = 'u_t = lap(u)'\ninitial = 'sqrt(2.9 - y)'"}),
              Each(HasSubstr("input: case.toml:13: the initial value at x = 0.005, y = 2.905")));
  EXPECT_THAT(errors_of({"", hot_top, "domain = 'y < 2.9'"}),
              Each(HasSubstr("\"high\" at (0.12, 3) is outside")));
  EXPECT_THAT(errors_of({"", hot_top}, 2), Each(HasSubstr("3 processes cannot share 2 rows")));
}

TEST(Communicator, DivergenceOnOneMemberStopsAll) {
  EXPECT_THAT(errors_of({"", "equation = 'u_t = u^2'\ninitial = '1000*(y > 2.9)'"}),
              Each(HasSubstr("diverged: field \"u\" diverged at t = 0.001")));
}

TEST(Communicator, ErrorAfterTheLastExchangeReachesAll) {
  const auto errors = run_as_processes(3, [](Communicator& processes) {
    if (processes.rank() > 0) throw InputError(std::to_string(processes.rank()));
  });
  EXPECT_THAT(errors, Each("input: 1"));
}

}  // namespace
}  // namespace equipde
