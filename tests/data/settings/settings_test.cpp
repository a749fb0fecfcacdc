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

std::string repeated(std::string_view part, int count) {
  std::string text;
  while (count-- > 0) text += part;
  return text;
}

TEST(Settings, KeysOfCountlessPartsAreRefused) {
  for (const char* part : {"a.", R"("=\"#".)", "',\\' . "}) {
    const std::string key = repeated(part, 30'000) + "z";
    for (const std::string& line : {key + " = 1", "[" + key + "]", "b = { c = '''x'''', " + key + " = 1 }"}) {
      EXPECT_THAT(testing::refusal_of([&] { (void)parse_settings("# it's\n" + line, "a.toml"); }),
                  AllOf(StartsWith("a.toml:2:"), HasSubstr("at most 16 parts")));
    }
    Setting root = parse_settings("", "a.toml");
    EXPECT_THAT(testing::refusal_of([&] { assign(root, key + "=1"); }), HasSubstr("KEY=VALUE"));
  }
}

TEST(Settings, OtherDotsAreNotCounted) {
  const std::string sum = repeated("0.5*x + ", 99) + "1";
  Setting root = parse_settings(
      "a = '" + sum + "' # " + sum + "\nb = \"\"\"\n\"" + sum + "\"\"\"\nc = [" + repeated("0.5, ", 99) + "]",
      "a.toml");
  assign(root, "d=" + sum);
  EXPECT_EQ(inline_toml(*root.find("d")), inline_toml(*root.find("a")));
}

TEST(Settings, TheDeepestNestingThatIsAllowedParses) {
  const std::string nest = repeated(repeated("a.", 15) + "a = {", 250) + repeated("}", 250);
  EXPECT_THAT(to_toml(parse_settings(nest, "a.toml")), HasSubstr(repeated("a.", 250 * 16 - 1)));
}

}  // namespace
}  // namespace equipde
