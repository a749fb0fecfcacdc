#include "solver/case_file.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "data/error.hpp"

namespace equipde {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using Overrides = std::vector<std::string>;

// Ten lines, which end inside [time].
const std::string minimal = R"toml([grid]
x = [-1, 1]
y = [0.0, 1.0]
cells = [20, 10]
[fields.u]
equation = "u_t = lap(u)"
initial = 0.1

[time]
end = 3
)toml";

Case with(const Overrides& overrides, const std::string& text = minimal) {
  return parse_case(text, "cases/a.toml", overrides);
}

std::string refusal(const Overrides& overrides, const std::string& text = minimal) {
  try {
    (void)with(overrides, text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(CaseFile, ReadsThePinnTable) {
  EXPECT_FALSE(with({}).unknowns[0].is_positive);
  EXPECT_EQ(with({}).pinn.walls, PinnOptions::Constraint::hard);
  const Case problem = with({"pinn.network=symmetrized", "pinn.channels=8", "pinn.layers=3", "pinn.seconds=2",
                             "pinn.conservation=penalty", "pinn.range.u=[0, 2]", "fields.u.positive=true"},
                            minimal + "[pinn]\nsteps = 5\n");
  EXPECT_TRUE(problem.unknowns[0].is_positive);
  EXPECT_EQ(problem.pinn.network, PinnOptions::Network::symmetrized);
  EXPECT_EQ(problem.pinn.channels, 8);
  EXPECT_EQ(problem.pinn.layers, 3);
  EXPECT_EQ(problem.pinn.seconds, 2);
  EXPECT_FALSE(problem.pinn.steps);
  EXPECT_EQ(problem.pinn.conservation, PinnOptions::Constraint::penalty);
  EXPECT_EQ(problem.pinn.initial, PinnOptions::Constraint::hard);
  ASSERT_EQ(problem.pinn.ranges.size(), 1);
  EXPECT_EQ(problem.pinn.ranges[0].high, 2);
}

TEST(CaseFile, RefusesBadPinnOptions) {
  EXPECT_THAT(refusal({"pinn.wals=hard"}), HasSubstr(R"(did you mean "walls")"));
  EXPECT_THAT(refusal({"pinn.walls=soft"}), HasSubstr("penalty"));
  EXPECT_THAT(refusal({"pinn.channels=6"}), HasSubstr("a multiple of 4"));
  EXPECT_THAT(refusal({"pinn.steps=1", "pinn.seconds=1"}), HasSubstr("keep one"));
  EXPECT_THAT(refusal({"pinn.range.v=[0, 1]"}), HasSubstr(R"(unknown field "v")"));
  EXPECT_THAT(refusal({"pinn.range.u=[1, 1]"}), HasSubstr("low < high"));
  EXPECT_THAT(refusal({"pinn.range.u=[-1, 1]", "fields.u.positive=true"}), HasSubstr("at least 0"));
  EXPECT_THAT(refusal({"fields.u.positive=1"}), HasSubstr("true or false"));
  EXPECT_THAT(refusal({"pinn=3"}), HasSubstr("table"));
}

TEST(CaseFile, MinimalCaseGetsTheDefaults) {
  const Case problem = with({});
  EXPECT_EQ(problem.text, minimal);
  EXPECT_EQ(problem.folder, "cases");
  EXPECT_EQ(problem.grid.spacing, 0.1);
  EXPECT_EQ(problem.grid.x.low, -1);
  EXPECT_EQ(problem.grid.y.cells, 10);
  ASSERT_EQ(problem.unknowns.size(), 1);
  EXPECT_EQ(problem.unknowns[0].equation.where, "cases/a.toml:6");
  EXPECT_EQ(problem.unknowns[0].initial.value, "0.1");
  for (const Wall& wall : problem.unknowns[0].walls) {
    EXPECT_EQ(wall.kind, Wall::Kind::gradient);
    EXPECT_EQ(wall.formula.value, "0");
  }
  EXPECT_EQ(problem.time.frames.size(), 10);
  EXPECT_EQ(problem.time.scheme, Scheme::automatic);
  EXPECT_EQ(problem.time.tolerance, 1e-5);
  EXPECT_FALSE(problem.time.dt);
  EXPECT_EQ(problem.operator_name.value, "learned");
  EXPECT_EQ(problem.precision, Precision::f64);
}

TEST(CaseFile, ReadsEveryOptionalKey) {
  const Case problem = with({"grid.periodic=['x']", "fields.u.exact=x*t"}, minimal + R"(scheme = "euler"
dt = 1e-3
tolerance = 1e-7
[solver]
operator = "model.h5"
precision = "f32"
seed = 7
[fields.u.boundary]
top = { value = 100 }
all = { gradient = "2 - u" }
)");
  EXPECT_TRUE(problem.grid.x.periodic);
  EXPECT_FALSE(problem.grid.y.periodic);
  EXPECT_EQ(problem.unknowns[0].exact->value, "x*t");
  const PerSide<Wall>& walls = problem.unknowns[0].walls;
  EXPECT_EQ(walls[index_of(Side::top)].kind, Wall::Kind::value);
  EXPECT_EQ(walls[index_of(Side::top)].formula.value, "100");
  EXPECT_EQ(walls[index_of(Side::bottom)].formula.value, "2 - u");
  EXPECT_EQ(problem.time.scheme, Scheme::euler);
  EXPECT_EQ(problem.time.dt->value, 1e-3);
  EXPECT_EQ(problem.time.dt->where, "cases/a.toml:12");
  EXPECT_EQ(problem.time.tolerance, 1e-7);
  EXPECT_EQ(problem.operator_name.value, "model.h5");
  EXPECT_EQ(problem.precision, Precision::f32);
  EXPECT_EQ(problem.seed, 7);
}

TEST(CaseFile, FramesAreTheNearestNumbersToTheirDecimalTimes) {
  const std::vector<double> tenths = with({"time.frames=30"}).time.frames;
  ASSERT_EQ(tenths.size(), 30);
  for (int k = 1; k <= 30; ++k) EXPECT_EQ(tenths[k - 1], k / 10.0);
  const std::vector<double> small = with({"time.end=0.1", "time.frames=100"}).time.frames;
  for (int k = 1; k <= 100; ++k) EXPECT_EQ(small[k - 1], k / 1000.0);
}

TEST(CaseFile, ListedTimesAreCompletedByTheEnd) {
  EXPECT_THAT(with({"time.times=[0, 0.5, 1]"}).time.frames, ElementsAre(0.5, 1, 3));
  EXPECT_THAT(with({"time.times=[1, 3]"}).time.frames, ElementsAre(1, 3));
}

TEST(CaseFile, AnOverrideDisplacesTheAlternativeKey) {
  EXPECT_THAT(with({"time.times=[1]"}, minimal + "frames = 5").time.frames, ElementsAre(1, 3));
  const Case problem =
      with({"fields.u.boundary.top.gradient=2"}, minimal + "[fields.u.boundary]\ntop = { value = 1 }");
  EXPECT_EQ(with({}, problem.text).unknowns[0].walls[index_of(Side::top)].formula.value, "2");
  EXPECT_THAT(refusal({}, minimal + "frames = 5\ntimes = [1]"), HasSubstr("both frames and times"));
}

TEST(CaseFile, OrderAndOverridesSurviveInTheSavedText) {
  const Case first =
      with({"parameters.z=0.30000000000000004", "parameters.a=\"z\" \\\n2", "grid.cells=[8,4]"},
           minimal + "[fields.b]\nequation = 'b_t = a*u'\ninitial = 1e-30");
  for (const Case& problem : {first, with({}, first.text)}) {
    ASSERT_EQ(problem.unknowns.size(), 2);
    EXPECT_EQ(problem.unknowns[0].name, "u");
    EXPECT_EQ(problem.unknowns[1].initial.value, "1e-30");
    ASSERT_EQ(problem.parameters.size(), 2);
    EXPECT_EQ(problem.parameters[0].formula.value, "0.30000000000000004");
    EXPECT_EQ(problem.parameters[1].formula.value, "\"z\" \\\n2");
    EXPECT_EQ(problem.grid.spacing, 0.25);
  }
}

TEST(CaseFile, OverriddenModelIsRelativeToTheWorkingFolder) {
  EXPECT_EQ(with({"solver.operator=m.h5"}).operator_name.value, std::filesystem::current_path() / "m.h5");
  EXPECT_EQ(with({"solver.operator=fd2"}).operator_name.value, "fd2");
}

TEST(CaseFile, WindowsTextReadsTheSame) {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : minimal) text += c == '\n' ? "\r\n" : std::string(1, c);
  const Case problem = with({}, text);
  EXPECT_EQ(problem.grid.x.cells, 20);
  EXPECT_EQ(problem.unknowns[0].equation.value, "u_t = lap(u)");
  EXPECT_EQ(problem.unknowns[0].equation.where, "cases/a.toml:6");
}

TEST(CaseFile, MisspeltKeyIsRefusedWithItsLineAndTheNearestName) {
  const std::pair<std::string, std::string> cases[] = {
      {"tolerence = 1e-3", "tolerance"},       {"[solvr]", "solver"},
      {"[grid.Periodic]", "periodic"},         {"[fields.u.boundry]", "boundary"},
      {"[fields.u.boundary.botom]", "bottom"}, {"[fields.u.boundary.top.valeu]", "value"}};
  for (const auto& [line, nearest] : cases) {
    EXPECT_THAT(refusal({}, minimal + line), AllOf(StartsWith("cases/a.toml:11: "),
                                                   HasSubstr(fmt::format("did you mean \"{}\"", nearest))));
  }
  EXPECT_THAT(refusal({"solver.oprator=fd2"}), AllOf(StartsWith("--set: "), HasSubstr("\"operator\"")));
}

TEST(CaseFile, OblongCellsAreRefusedWithCountsThatWork) {
  EXPECT_THAT(refusal({"grid.cells=[20,4]"}),
              HasSubstr("dx = 0.1 and dy = 0.25; use cells = [20, 10] or [8, 4]"));
  EXPECT_THAT(refusal({"grid.cells=[21,10]"}), HasSubstr("[22, 11] or [20, 10]"));
  EXPECT_THAT(refusal({"grid.y=[0,3.14159]", "grid.cells=[8,8]"}), HasSubstr("[8, 13] with y = [0, 3.25]"));
}

TEST(CaseFile, BadValuesAreNamed) {
  const std::pair<std::string, std::string> cases[] = {
      {"grid.x=[1,0]", "grid.x must be [low, high] with low < high"},
      {"grid.x=[0,inf]", "finite number, not inf"},
      {"grid.x=[-1e308,1e308]", "too extreme"},
      {"grid.cells=64", "grid.cells must be [along x, along y], not 64"},
      {"grid.cells=[20.0,10]", "integer from 1 to 1000000, not 20.0"},
      {"grid.cells=[0,0]", "integer from 1"},
      {"grid.cells=[200000,100000]", "need 160 GB"},
      {"grid.periodic=['z']", R"(must be "x" or "y", not "z")"},
      {"grid=3", "grid must be a table"},
      {"parameters.a=nan", "finite"},
      {"parameters.a=true", "a number or an expression"},
      {"parameters.a=2020-01-01", "date"},
      {"fields={}", "there is no field"},
      {"fields.equation=u_t=0", "such as [fields.u]"},
      {"fields.v.initial=0", "fields.v.equation is missing"},
      {"fields.time.initial=0", "the run file uses /time"},
      {"fields.u.equation=1", "text in quotes"},
      {"fields.u.boundary.top=100", "{ value = ... }, { flux = ... } or { gradient = ... }"},
      {"fields.u.boundary.top={value=1,gradient=1}", "both value and gradient"},
      {"time={}", "time.end is missing"},
      {"time.end=0", "positive"},
      {"time.end=soon", R"(finite number, not "soon")"},
      {"time.dt=-1", "positive"},
      {"time.frames=100001", "from 1 to 100000"},
      {"time.times=[2,1]", "ascending"},
      {"time.times=[4]", "between 0 and time.end = 3"},
      {"time.scheme=rk4", R"("auto" or "euler")"},
      {"time.tolerance=0", "between 1e-14 and 0.1"},
      {"solver.precision=f16", R"("f64" or "f32")"},
      {"time.steady=0", "positive"},
      {"probes.p=[1.01,0]", R"(probe "p" is outside the grid: x = 1.01 is not between -1 and 1)"},
      {"probes.p=0.5", "a point [x, y]"},
      {"integrals.'a/b'=u", "cannot name a series"},
      {"fields.u.boundary.edge.value=0", "the grid has no domain"},
      {"fields.u.hold={where='x<0', value=1}", "must be [{ where"},
      {"fields.u.hold=[{where='x<0'}]", "fields.u.hold.value is missing"},
      {"parameters.k.fiel=k.npy", R"(did you mean "file")"},
      {"grid.domain.file=mask.png", "make the file a parameter"},
      {"time.end", "KEY=VALUE"},
      {"time..end=1", "KEY=VALUE"},
      {"=1", "KEY=VALUE"}};
  for (const auto& [assignment, message] : cases) EXPECT_THAT(refusal({assignment}), HasSubstr(message));
}

TEST(CaseFile, BrokenTomlIsRefusedWithItsLine) {
  for (const char* line : {"end = 4", "scheme = euler", "[solver", "dt = 0,1"}) {
    EXPECT_THAT(refusal({}, minimal + line), StartsWith("cases/a.toml:11: not valid TOML"));
  }
}

TEST(CaseFile, APeriodicAxisHasNoWalls) {
  EXPECT_THAT(refusal({"grid.periodic=['y']", "fields.u.boundary.top.value=1"}),
              HasSubstr("no top wall, since y is periodic"));
}

TEST(CaseFile, ReadsMasksHoldsAndRecords) {
  const Case problem = with({"grid.domain=x < y", "fields.u.boundary.all.value=7", "time.steady=1e-8",
                             "fields.u.hold=[{where='x < 0', value=50}]", "fields.u.initial_tt=y",
                             "fields.v={equation='v_t = u', initial=0, boundary.edge.gradient=2}",
                             "probes.corner=[1, 0]", "integrals.heat=u"});
  EXPECT_EQ(problem.domain->value, "x < y");
  EXPECT_EQ(problem.time.steady, 1e-8);
  const Unknown& u = problem.unknowns[0];
  EXPECT_EQ(u.edge.kind, Wall::Kind::value);
  EXPECT_EQ(u.edge.formula.value, "7");
  EXPECT_EQ(problem.unknowns[1].edge.formula.value, "2");
  ASSERT_EQ(u.holds.size(), 1);
  EXPECT_EQ(u.holds[0].region.value, "x < 0");
  EXPECT_EQ(u.holds[0].value.value, "50");
  ASSERT_EQ(u.initial_derivatives.size(), 2);
  EXPECT_EQ(u.initial_derivatives[0].value, "0");
  EXPECT_EQ(u.initial_derivatives[1].value, "y");
  EXPECT_EQ(problem.probes.at(0).x, 1);
  std::vector<std::string> names;
  for (const auto& name : series_names(problem)) names.push_back(name.value);
  EXPECT_THAT(names, ElementsAre("corner_u", "corner_v", "heat"));
}

TEST(CaseFile, FilesAreFoundBesideTheCase) {
  const Case problem =
      with({"fields.u.initial_t.file=old.h5:/u[-1]"}, minimal + "[parameters]\nk = { file = 'k.npy' }");
  EXPECT_EQ(problem.parameters.at(0).formula.where, "cases/a.toml:12");
  EXPECT_EQ(problem.unknowns[0].initial_derivatives.at(0).file->dataset, "/u[-1]");
  EXPECT_THAT(input_files(problem, "cases/a.toml"), ::testing::IsSupersetOf({"cases/k.npy", "cases/old.h5"}));
}

TEST(CaseFile, SeriesNamesMustDiffer) {
  EXPECT_THAT(refusal({"probes.p=[0,0]", "integrals.p_u=u"}), HasSubstr("already has a /series/p_u"));
  EXPECT_THAT(refusal({"integrals.t=u"}), HasSubstr("already has a /series/t"));
}

}  // namespace
}  // namespace equipde
