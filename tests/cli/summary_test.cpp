#include "tests/support/summary.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace equipde::testing {
namespace {

TEST(TestedSummary, OrdersOnlyNumbers) {
  const Summary summary(nlohmann::json::parse(nlohmann::json{{"lost", NAN}, {"error", 0.5}}.dump()));
  EXPECT_LT(summary["error"], 1);
  EXPECT_ANY_THROW((void)(summary["lost"] < 1));
  EXPECT_ANY_THROW((void)(summary["lost"] < summary["error"]));
  EXPECT_ANY_THROW((void)(summary["misspelt"] < 1));
  EXPECT_FALSE(summary["lost"] == summary["lost"]);
}

}  // namespace
}  // namespace equipde::testing
