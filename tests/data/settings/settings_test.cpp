#include "data/settings/settings.hpp"

#include <gmock/gmock.h>

#include "tests/support/refusal.hpp"

namespace equipde {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(Settings, WindowsLineEndsAndAByteOrderMarkChangeNothing) {
  EXPECT_EQ(to_toml(parse_settings("\xEF\xBB\xBF[time]\r\n\r\n\tend = 0.5\r\n", "a.toml")),
            "time.end = 0.5\n");
}

TEST(Settings, CommonSlipsAreRefusedWithTheirRemedy) {
  for (const auto& [line, remedy] : std::vector<std::pair<std::string, std::string>>{
           {"scheme = \u201cauto\u201d", "straight quotes"},
           {"end\u00a0= 1", "no-break space"},
           {R"(file = "C:\data\u.npy")", "write / in paths"},
           {"end = 0,5", "use a decimal point"},
           {"end = .5", "digit on each side"},
           {"x = [0., 1.]", "digit on each side"},
           {"operator = fd2", "in quotes"},
           {"k = 2*pi", "in quotes"},
       }) {
    EXPECT_THAT(
        testing::refusal_of([&, line = line] { (void)parse_settings("[time]\n" + line + "\n", "a.toml"); }),
        AllOf(StartsWith("a.toml:2:"), HasSubstr(remedy)));
  }
  EXPECT_THAT(testing::refusal_of([] { (void)parse_settings("# 20 \xB0 C", "a.toml"); }),
              HasSubstr("as UTF-8"));
}

}  // namespace
}  // namespace equipde
