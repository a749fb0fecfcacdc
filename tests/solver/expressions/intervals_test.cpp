#include "solver/expressions/intervals.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "solver/expressions/parser.hpp"
#include "solver/expressions/sampler.hpp"

namespace equipde::testing {
namespace {

Bounds bounds_of(const std::string& text, const Box& box) {
  Tree tree;
  return IntervalEvaluator(Parser(tree).parse({text, "here"}).scalar("it"))(box);
}

TEST(Intervals, EncloseEveryValueOfRandomFormulas) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto pick = [&](std::size_t count) { return static_cast<int>(random() % count); };
  const auto uniform = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  // Whole numbers and halves land on switches and poles.
  const auto number = [&] { return pick(2) == 0 ? (pick(9) - 4) / 2.0 : uniform(-4, 4); };
  const auto span = [&] {
    const double low = number();
    return Interval{low, low + std::array{0.0, 1e-9, 0.01, 0.5, 3.0}[pick(5)]};
  };
  const auto point_in = [&](Interval in) {
    return std::array{in.low, in.high, uniform(in.low, in.high)}[pick(3)];
  };
  const auto curve =
      std::make_shared<const Curve>(std::vector{-1.0, 0.0, 0.3, 2.0}, std::vector{0.7, -2.0, 0.1, 0.1});

  for (int trial = 0; trial < 20000; ++trial) {
    Tree tree;
    std::vector parts{tree.coordinate(Axis::x), tree.coordinate(Axis::y), tree.time(), tree.slot(0),
                      tree.constant(number())};
    for (int count = 1 + pick(6); count > 0; --count) {
      const int choice = pick(op_count + 2);
      const Expr a = parts[pick(2) == 0 ? parts.size() - 1 : pick(parts.size())];
      const Expr b = parts[pick(parts.size())];
      const auto op = static_cast<Op>(choice);
      parts.push_back(choice >= op_count ? tree.lookup(curve, a, choice > op_count)
                                         : call(op, a, is_unary(op) ? a : b));
    }
    const std::array field{span()};
    const Box box{span(), span(), span(), field};
    const Bounds bounds = IntervalEvaluator(parts.back())(box);
    PointSampler formula(parts.back());
    for (int sample = 0; sample < 20; ++sample) {
      const double value = formula(point_in(box.x), point_in(box.y), point_in(box.time), point_in(field[0]));
      ASSERT_TRUE(std::isnan(value) ? bounds.may_be_nan : bounds.contains(value))
          << "trial " << trial << ": " << value << " outside " << bounds.low << ", " << bounds.high;
    }
  }
}

TEST(Intervals, ReportASwitchOnlyInBoxesThatItCanReach) {
  const Box with{{0.4, 0.6}, {0, 1}, {0.4, 0.6}};
  const Box without{{0.6, 0.9}, {0, 1}, {0.6, 0.9}};
  for (const char* jump :
       {"(x < 0.5) * y", "sign(x - 0.5)", "floor(2*x)", "atan2(x - 0.5, -1)", "where(t < 0.5, x, y)"}) {
    EXPECT_TRUE(bounds_of(jump, with).may_jump) << jump;
    EXPECT_FALSE(bounds_of(jump, without).may_switch()) << jump;
  }
  for (const char* kink : {"abs(x - 0.5)", "max(x, 0.5)", "sqrt(x - 0.5)"}) {
    EXPECT_TRUE(bounds_of(kink, with).may_bend) << kink;
    EXPECT_FALSE(bounds_of(kink, with).may_jump) << kink;
    EXPECT_FALSE(bounds_of(kink, without).may_switch()) << kink;
  }
  EXPECT_FALSE(bounds_of("(y > 2) * (x < 0.5) + y", with).may_switch());
}

}  // namespace
}  // namespace equipde::testing
