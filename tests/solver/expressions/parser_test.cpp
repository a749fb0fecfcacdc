#include "solver/expressions/parser.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "solver/equations/system.hpp"
#include "solver/expressions/sampler.hpp"
#include "tests/solver/case_refusal.hpp"
#include "tests/support/refusal.hpp"

namespace equipde::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

double value_of(const std::string& text, double x = 0.3, double y = 0.7, double t = 2) {
  Tree tree;
  double value = 0;
  Sampler(Parser(tree).parse({text, "here"}).scalar("it")).sample({&x, 1}, {&y, 1}, t, {&value, 1});
  return value;
}

std::string refusal(const std::string& text) {
  return refusal_of([&] { value_of(text); });
}

TEST(Parser, FollowsTheUsualPrecedence) {
  EXPECT_EQ(value_of("1 + 2*3 - 4/8"), 6.5);
  EXPECT_EQ(value_of("8 - 2 - 1"), 5);
  EXPECT_EQ(value_of("8 / 4 / 2"), 1);
  EXPECT_EQ(value_of("-t^2"), -4);
  EXPECT_EQ(value_of("t^3^2"), 512);
  EXPECT_EQ(value_of("t**-2"), 0.25);
  EXPECT_EQ(value_of("1.5e2 + .5\r\n\t+ 1E-1*10"), 151.5);
}

TEST(Parser, ComparisonsGiveZeroOrOneAndChain) {
  EXPECT_EQ(value_of("(x < y) + 2*(x > y) + 4*(t >= 2) + 8*(t == 2) + 16*(t != 2) + 32*(y <= x)"), 13);
  EXPECT_EQ(value_of("0 < x < 0.5"), 1);
  EXPECT_EQ(value_of("0.4 < x < 0.5"), 0);
}

TEST(Parser, SumsNest) {
  EXPECT_EQ(value_of("sum(n, 1, 10, sum(m, 1, n, m * t))"), 440);
  EXPECT_NEAR(value_of("sum(n, 0, 60, x^n)"), 1 / 0.7, 1e-15);
}

TEST(Parser, FunctionsMatchTheStandardLibraryAtEveryScale) {
  const std::vector<std::pair<std::string, double (*)(double)>> functions{
      {"sin", std::sin},     {"cos", std::cos},   {"tan", std::tan}, {"atan", std::atan}, {"asin", std::asin},
      {"acos", std::acos},   {"exp", std::exp},   {"log", std::log}, {"sqrt", std::sqrt}, {"sinh", std::sinh},
      {"cosh", std::cosh},   {"tanh", std::tanh}, {"erf", std::erf}, {"erfc", std::erfc}, {"abs", std::fabs},
      {"floor", std::floor}, {"ceil", std::ceil}};
  for (const auto& [name, function] : functions) {
    for (const double size : {0.0, 1e-60, 1e-9, 0.37, 2.9, 39.0, 650.0, 29000.1, 1e9, 1e200}) {
      for (const double x : {size, -size}) {
        const double expected = function(x);
        const double got = value_of(name + "(x)", x);
        if (std::isfinite(expected)) {
          EXPECT_NEAR(got, expected, 2e-15 * std::abs(expected)) << name << "(" << x << ")";
        } else {
          EXPECT_FALSE(std::isfinite(got)) << name << "(" << x << ")";
        }
      }
    }
  }
  EXPECT_DOUBLE_EQ(value_of("atan2(y, x) + pow(x, y) + min(x, y) + 10*max(x, y) + hypot(x, y) + sign(-x)"),
                   std::atan2(0.7, 0.3) + std::pow(0.3, 0.7) + 0.3 + 7 + std::hypot(0.3, 0.7) - 1);
}

TEST(Sampler, CoversLatticesLargerThanItsBlocks) {
  std::vector<double> xs(531);
  std::vector<double> ys(263);
  std::iota(xs.begin(), xs.end(), 0.5);
  std::iota(ys.begin(), ys.end(), -7.0);
  std::vector<double> values(xs.size() * ys.size());
  Tree tree;
  Sampler(Parser(tree).parse({"(x + t) * (y*y - t) + x*x - y + t", ""}).scalar("it"))
      .sample(xs, ys, 3, values);
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    const double x = xs[cell % xs.size()];
    const double y = ys[cell / xs.size()];
    ASSERT_EQ(values[cell], (x + 3) * (y * y - 3) + x * x - y + 3);
  }
}

TEST(Parser, SaysWhatItExpected) {
  EXPECT_EQ(refusal("sinn(x)"), R"(here: unknown function "sinn"; did you mean "sin"?)");
  EXPECT_THAT(refusal("2 x"), HasSubstr(R"(expected an operator such as * after "2 ", but found "x")"));
  EXPECT_THAT(refusal("(1 +\n x"), HasSubstr("but found the end"));
  EXPECT_THAT(refusal(""), HasSubstr("at the start"));
  EXPECT_THAT(refusal("1 − x"), HasSubstr("found \"−\""));
  EXPECT_THAT(refusal("min(x)"), HasSubstr("two arguments"));
  EXPECT_THAT(refusal("x(1 - x)"), HasSubstr("write x*(...)"));
  EXPECT_THAT(refusal("1e999"), HasSubstr("out of range"));
  EXPECT_THAT(refusal("sum(n, 1, x, n)"), HasSubstr("whole numbers"));
}

TEST(Parser, RefusesFormulasPastItsLimits) {
  EXPECT_THAT(refusal(std::string(5000, '(') + "x" + std::string(5000, ')')), HasSubstr("nested"));
  EXPECT_THAT(refusal(std::string(5000, '-') + "x"), HasSubstr("nested"));
  EXPECT_THAT(refusal(std::string(Parser::max_length + 1, ' ')), HasSubstr("longer"));
  EXPECT_THAT(refusal("sum(i, 1, 1e6, sum(j, 1, 1e6, x))"), HasSubstr("symbols"));
  EXPECT_THAT(refusal("sum(i, 1, 1e5, x*i)"), HasSubstr("distinct operations"));
}

TEST(Parser, RandomTextIsParsedOrRefused) {
  const std::vector<std::string> pieces{
      "x", "t",    "1", "2.5", "(",     ")",    "+",          "-",    "*",       "/",
      "^", ",",    "<", "=",   "sin(",  "lap(", "sum(n,1,3,", "n",    " ",       ".",
      "e", "\xe2", "[", "]",   "[x,t]", ".x",   "grad(",      "div(", "where(x,"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int parsed = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    std::string text;
    for (auto count = random() % 8; count > 0; --count) text += pieces[random() % pieces.size()];
    Tree tree;
    try {
      parsed += static_cast<int>(Parser(tree).parse({text, "here"}).parts.front().id < tree.size());
    } catch (const InputError& error) {
      ASSERT_THAT(error.what(), ::testing::StartsWith("here: "));
    }
  }
  EXPECT_GT(parsed, 200);
}

TEST(System, MisspeltFieldIsRefusedWithItsLineAndTheNearestName) {
  const std::string text =
      "[grid]\nx = [0, 1]\ny = [0, 1]\ncells = [4, 4]\n[fields.heat]\nequation = \"heat_t = "
      "lap(haet)\"\ninitial = 0\n[time]\nend = 1\n";
  EXPECT_EQ(refusal_of([&] { const System system(parse_case(text)); }),
            R"(case.toml:6: unknown name "haet"; did you mean "heat"?)");
}

TEST(System, ParametersMayUseEachOtherInAnyOrderButNotInACircle) {
  const System system(unit_square({"parameters.a=2*b", "parameters.b=3", "fields.u.initial=a"}));
  EXPECT_EQ(system.equations[0].initial.value.constant(), 6);
  EXPECT_THAT(case_refusal({"parameters.a=b", "parameters.b=a"}), HasSubstr("in terms of itself"));
}

TEST(System, RefusesWhatItCannotSolve) {
  EXPECT_THAT(case_refusal({"fields.u.equation=lap(u)"}), HasSubstr("u_t = ..."));
  EXPECT_THAT(case_refusal({"fields.u.equation=u = lap(u)"}), HasSubstr("u_t = ..."));
  EXPECT_THAT(case_refusal({"fields.u.equation=0 * u_t = lap(u)"}), HasSubstr("u_t = ..."));
  EXPECT_THAT(case_refusal({"fields.u.equation=u_t = -0.5*lap(u)"}), HasSubstr("negative"));
  EXPECT_THAT(case_refusal({"fields.u.equation=u_t = lap(u)/0"}), HasSubstr("finite"));
  EXPECT_THAT(case_refusal({"fields.u.equation=u_t = 1e300*lap(u)"}), HasSubstr("steps away"));
  EXPECT_THAT(case_refusal({"fields.u.equation=u_t = lap(lap(lap(lap(lap(u)))))"}), HasSubstr("nested"));
  EXPECT_THAT(case_refusal({"fields.u.initial=u"}), HasSubstr("not a field"));
  EXPECT_THAT(case_refusal({"fields.u.initial=lap(x^2)"}), HasSubstr("invariant"));
  EXPECT_THAT(case_refusal({"fields.u.initial=log(0.5 - x)"}),
              AllOf(HasSubstr("x = 0.515625"), HasSubstr("finite")));
  EXPECT_THAT(case_refusal({"fields.u.initial=1e60", "solver.precision=f32"}), HasSubstr("f32"));
  EXPECT_THAT(case_refusal({"fields.u.boundary.left.value=1/x"}), HasSubstr("not finite"));
  EXPECT_THAT(case_refusal({"fields.u.equation=u_t^2 = 1"}), HasSubstr("u_t = ..."));
  EXPECT_THAT(case_refusal({"fields.u.equation=lap(u_t) = 1"}), HasSubstr("u_t = ..."));
  EXPECT_THAT(case_refusal({"fields.u.equation=u_t = u_t/2"}), HasSubstr("in terms of itself"));
  EXPECT_THAT(case_refusal({"fields.u.equation=u_ttttt = 1"}), HasSubstr("order 4"));
  EXPECT_THAT(case_refusal({"fields.u.initial_t=1"}), HasSubstr("takes no initial_t"));
  EXPECT_THAT(case_refusal({"parameters.a=noise()", "fields.u.initial=a"}),
              HasSubstr("noise() may be used only"));
  EXPECT_THAT(case_refusal({"fields.u.boundary.left.value=u"}), HasSubstr("not a field"));
  EXPECT_THAT(case_refusal({"parameters.x=1", "fields.u.initial=x"}), HasSubstr("already in use"));
}

}  // namespace
}  // namespace equipde::testing
