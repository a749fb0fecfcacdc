// Vectors, matrices, exact derivatives and guards in formulas, and the messages for mistakes in them.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "solver/equations/system.hpp"
#include "solver/expressions/parser.hpp"
#include "solver/expressions/sampler.hpp"
#include "tests/solver/solving.hpp"
#include "tests/support/refusal.hpp"

namespace equipde::testing {
namespace {

using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

std::vector<double> values_of(const std::string& text, double x = 0.3, double y = 0.7) {
  Tree tree;
  const Quantity quantity = Parser(tree).parse({text, "here"});
  std::vector<double> values(quantity.parts.size());
  std::ranges::transform(quantity.parts, values.begin(),
                         [&](Expr part) { return PointSampler(part)(x, y, 2); });
  return values;
}

std::string refusal(const Settings& settings) {
  return refusal_of([&] { const Simulation simulation(unit_square(settings)); });
}

std::string refusal_of_rate(const std::string& rate) { return refusal({"fields.u.equation=u_t = " + rate}); }

TEST(Vectors, FollowLinearAlgebra) {
  EXPECT_THAT(values_of("2*[1, t] - [3, 1]/2"), ElementsAre(0.5, 3.5));
  EXPECT_THAT(values_of("[[1, 2], [3, 4]] * [5, t]"), ElementsAre(9, 23));
  EXPECT_THAT(values_of("[[1, 2], [3, 4]] * transpose([[5, 6], [7, t]])"), ElementsAre(17, 11, 39, 29));
  EXPECT_THAT(values_of("dot([1, 2], [3, t]) + [4, 5].y^2 - (t*[6, 7]).x"), ElementsAre(20));
  EXPECT_THAT(values_of("sum(n, 1, 3, [n, n*t])"), ElementsAre(6, 12));
  EXPECT_THAT(values_of("where(x < y, [1, 2], 0) + where(x > y, [3, 4], [5, 6])"), ElementsAre(6, 8));
}

TEST(Vectors, DerivativesOfSmoothFormulasAreExact) {
  EXPECT_THAT(values_of("grad(x^2 * y + t)", 3, 5), ElementsAre(30, 9));
  EXPECT_THAT(values_of("curl(x^2 * y)", 3, 5), ElementsAre(9, -30));
  EXPECT_THAT(values_of("curl([-y, x]) + 10*div([x*y, y^2])", 3, 5), ElementsAre(152));
  EXPECT_THAT(values_of("grad([x*y, x + 7*y])", 3, 5), ElementsAre(5, 3, 1, 7));
  // In any unit: a vortex of radius 1e-9, and a harmonic function.
  EXPECT_THAT(values_of("1e-9 * grad(atan2(y, x))", 0, 1e-9), ElementsAre(DoubleNear(-1, 1e-15), 0));
  EXPECT_THAT(values_of("div(grad(log(hypot(x, y))))"), ElementsAre(DoubleNear(0, 1e-14)));
}

std::string random_smooth_formula(std::mt19937& random, int depth) {
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return std::string(choices.begin()[random() % choices.size()]);
  };
  if (depth == 0) return pick({"x", "y", "t", "0.6", "(x - y)"});
  const std::string a = random_smooth_formula(random, depth - 1);
  const std::string b = random_smooth_formula(random, depth - 1);
  return fmt::format(
      fmt::runtime(pick({"({0} + {1})", "({0} - {1})", "({0} * {1})", "({0} / (2 + sin({1})))", "cos({0})",
                         "tanh({0})", "exp(sin({0}))", "log(2 + cos({0}))", "sqrt(1 + {0}^2)",
                         "atan2({0}, 2 + cos({1}))", "erf({0})", "((2 + sin({0}))^cos({1}))",
                         "asin(tanh({0})/2)", "atan({0})", "tan(sin({0}))", "sinh(cos({0}))"})),
      a, b);
}

TEST(Vectors, ExactDerivativesMatchDifferenceQuotients) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 300; ++trial) {
    const std::string formula = random_smooth_formula(random, 3);
    constexpr double step = 1e-5;
    const auto at = [&](double dx, double dy) { return values_of(formula, 0.3 + dx, 0.7 + dy).front(); };
    EXPECT_THAT(values_of("grad(" + formula + ")"),
                ElementsAre(DoubleNear((at(step, 0) - at(-step, 0)) / (2 * step), 1e-7),
                            DoubleNear((at(0, step) - at(0, -step)) / (2 * step), 1e-7)))
        << formula;
  }
}

TEST(Vectors, SpellingsOfOneEquationAreOneExpression) {
  for (const auto& [written, in_invariants] : std::vector<std::pair<std::string, std::string>>{
           {"div(grad(u))", "lap(u)"},
           {"dx(dx(u)) + dy(dy(u))", "lap(u)"},
           {"3*dx(dx(u)) + u + 3*dy(dy(u))", "3*lap(u) + u"},
           {"div(k*grad(u))", "div_grad(k, u)"},
           {"-div(-k*grad(u))", "div_grad(k, u)"},
           {"div([[k, 0], [0, k]] * grad(u))", "div_grad(k, u)"},
           {"dx(k*dx(u)) + dy(k*dy(u))", "div_grad(k, u)"},
           {"div(grad(u) * (1 + grad_sq(u)))", "div_grad(1 + grad_sq(u), u)"},
           {"-curl(curl(u))", "lap(u)"},
           {"-div(u^3 * grad(div(grad(u))))", "-div_grad(u^3, lap(u))"},
           {"dot(grad(u), grad(u))", "grad_sq(u)"},
           {"u + div(curl(u)) + curl(grad(u))", "u"}}) {
    const System system(
        unit_square({"parameters.k=1 + x", "fields.u.initial=k", "fields.u.equation=u_t = " + written,
                     "fields.v.initial=0", "fields.v.equation=v_t = " + in_invariants}));
    EXPECT_EQ(system.equations[0].rate.value, system.equations[1].rate.value) << written;
  }
}

TEST(Guards, AFalseComparisonHidesWhatItMultiplies) {
  for (const char* text :
       {"(x > 0) * log(x)", "log(x) * (x > 0)", "2 * y * (x > 0) * sqrt(x) / x", "(x > 0) / (x + 1)",
        "(y > 0) * log(x*y) * (x > 0)", "(1 - (x <= 0)) * log(x)", "max(x > 0, y < 0) * log(x)",
        "(0 < x < 1) * log(x)", "(x != -1) / (x + 1)", "((x > 0) + (y < 0)) * log(x)", "(1 > 2) * log(-1)",
        "((x > 0) * [log(x), 1]).x", "where(x > 0, log(x), 0)", "where(x < 0, 0, log(x)) * sqrt(x)",
        "-(x > 0) * exp(-1000*x)"})
    EXPECT_THAT(values_of(text, -1), ElementsAre(0)) << text;
  EXPECT_THAT(values_of("(x > 0) * log(x) * 3 / y", 2, 4), ElementsAre(std::log(2) * 3 / 4));
  EXPECT_THAT(values_of("(x < 0) * log(x)", -1), ElementsAre(::testing::IsNan()));
  EXPECT_THAT(values_of("(x + 1) * log(x)", -1), ElementsAre(::testing::IsNan()));
}

TEST(Guards, HideAnUndefinedSlopeFromTheStepSizeToo) {
  for (const std::string scheme : {"auto", "euler"}) {
    const Solved run(
        unit_square({"fields.u.equation=u_t = -(x > 0.5) * sqrt(x - 0.5) * u - where(u > 2, log(u - 2)*u, 0)",
                     "fields.u.initial=1", "fields.u.exact=exp(-t*sqrt(max(x - 0.5, 0)))", "time.end=1",
                     "time.scheme=" + scheme}));
    EXPECT_LT(run.max_error(), 1e-3) << scheme;
  }
}

TEST(Shapes, AMistakeIsRefusedWithItsPlace) {
  EXPECT_EQ(refusal_of_rate("lap(u) + 2*(grad(u) + u)"),
            R"(--set: in "grad(u) + u", cannot add a vector and a number)");
  EXPECT_THAT(refusal_of_rate("grad(u)"),
              HasSubstr(R"(must be a number, not a vector; for a vector field, set kind = "vector")"));
  EXPECT_THAT(refusal_of_rate("div(u)"),
              HasSubstr(R"x(in "div(u)", what div is given must be a vector, not a number)x"));
  EXPECT_THAT(refusal_of_rate("grad(u) * grad(u)"), HasSubstr("write dot(v, w)"));
  EXPECT_THAT(refusal_of_rate("sin(grad(u))"), HasSubstr("what sin is given must be a number"));
  EXPECT_THAT(refusal_of_rate("u.x"), HasSubstr("a number has no components"));
  EXPECT_THAT(refusal_of_rate("grad(u).z"), HasSubstr("expected x or y"));
  EXPECT_THAT(refusal_of_rate("div([1, 2, 3])"), HasSubstr("two components, not 3"));
  EXPECT_THAT(refusal_of_rate("div(u * (1, 2))"), HasSubstr("square brackets"));
  EXPECT_THAT(refusal_of_rate("grad(u) > 0"), HasSubstr("what is compared must be a number"));
  EXPECT_THAT(refusal({"fields.u.initial=[1, 2]"}), HasSubstr("initial data must be a number, not a vector"));
  EXPECT_THAT(refusal({"fields.u.kind=vector", "fields.u.initial=1"}),
              HasSubstr("must be a vector, not a number"));
  EXPECT_THAT(refusal({"fields.u.kind=vector", "fields.u.equation=[[1, 1], [0, 1]] * u_t = -u"}),
              HasSubstr("u_t = ..."));
  EXPECT_THAT(refusal({"fields.u.boundary.left.normal=0"}), HasSubstr(R"(kind = "vector")"));
  EXPECT_THAT(refusal({"fields.u.kind=vector", "grid.domain=x < y", "fields.u.boundary.all.tangent=0"}),
              HasSubstr("the box's walls"));
}

TEST(Suggestions, NameTheSpellingForWhatOtherToolsHave) {
  EXPECT_THAT(refusal_of_rate("laplace(u)"), EndsWith("; write lap(u)"));
  EXPECT_THAT(refusal_of_rate("Δu"), EndsWith("; write lap(u)"));
  EXPECT_THAT(refusal_of_rate("u_xx"), EndsWith("; write dx(dx(u))"));
  EXPECT_THAT(refusal_of_rate("if(x > 0, 1, 2)"), HasSubstr("where(condition, a, b)"));
  EXPECT_THAT(refusal_of_rate("1 if x > 0 else 2"), HasSubstr("where(condition, a, b)"));
  EXPECT_THAT(refusal_of_rate("interp(t)"), HasSubstr("[tables]"));
  EXPECT_THAT(refusal_of_rate("total(u)"), HasSubstr("integral(u)"));
  EXPECT_THAT(refusal_of_rate("sum(u)"), HasSubstr("integral(u)"));
  EXPECT_THAT(refusal_of_rate("np.sin(x)"), HasSubstr("sin(x)"));
  EXPECT_THAT(refusal({"fields.u.boundary.left.dirichlet=0"}), EndsWith("; write value"));
  EXPECT_THAT(refusal({"fields.u.boundary.left.robin=1"}), HasSubstr("flux"));
}

TEST(Suggestions, AreLeftOutWhenNothingIsNear) {
  EXPECT_THAT(refusal_of_rate("q"), EndsWith(R"(unknown name "q")"));
  EXPECT_THAT(refusal_of_rate("source(u)"), EndsWith(R"(unknown function "source")"));
  EXPECT_THAT(refusal_of_rate("U"), EndsWith(R"(did you mean "u"?)"));
  EXPECT_THAT(refusal({"time.duration=1"}),
              AllOf(Not(HasSubstr("did you mean")), HasSubstr("there are end, frames")));
}

TEST(Names, ACasesOwnMeaningOfANewNameHolds) {
  const System system(unit_square({"parameters.dx=2", "parameters.div=3", "parameters.where=dx*div",
                                   "parameters.integral=where + 1", "fields.u.initial=integral"}));
  EXPECT_EQ(system.equations[0].initial.value.constant(), 7);
}

TEST(Names, SettingAParameterThatNothingUsesIsRefused) {
  EXPECT_EQ(refusal({"parameters.Q=2"}), R"(--set: no formula uses the parameter "Q")");
  EXPECT_THAT(refusal({"parameters.q=1", "parameters.Q=2", "fields.u.initial=q"}),
              EndsWith(R"(did you mean "q"?)"));
  EXPECT_NO_THROW(Simulation(unit_square({"parameters.Q=2", "integrals.total=Q*u"})));
}

}  // namespace
}  // namespace equipde::testing
