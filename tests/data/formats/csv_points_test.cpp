#include "data/formats/csv_points.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>

#include "tests/support/refusal.hpp"
#include "tests/support/temporary_folder.hpp"

namespace equipde {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using Points = std::vector<std::array<double, 2>>;
using Column = std::optional<CsvColumn>;

class CsvPoints : public ::testing::Test {
 protected:
  Points read(std::string_view contents, const Column& x = {}, const Column& y = {}) {
    std::ofstream(folder_ / "a.csv", std::ios::binary) << contents;
    return read_csv_points(folder_ / "a.csv", x, y);
  }

  /// The message, without the folder.
  std::string refusal(std::string_view contents, const Column& x = {}, const Column& y = {}) {
    const std::string message = testing::refusal_of([&] { return read(contents, x, y); });
    return message.substr(std::min(message.size(), message.find("a.csv")));
  }

  const Points expected{{0, 1.5}, {60, -2}};

 private:
  testing::TemporaryFolder folder_;
};

TEST_F(CsvPoints, TwoColumnsNeedNoNamesInAnyDialect) {
  for (const char* text : {
           "0,1.5\n60,-2\n",
           "\uFEFFt,T\r\n0,1.5\r\n60,-2",
           "t;T\n0;1,5\n60;-2\n",
           "time (s)\t2m temperature\n0\t1,5\n60\t-2\n",
           "time (s)   T (K)\n  0   1.5\n 60  -2\n",
           "\"t\",\"T\"\n\"0\",\"1,5\"\n\"60\",\"-2\"\n",
           "Station 12 at 300 m; by hand\nInterval,60\n\nt,T\ns,\xB0\x43\n0,1.5\n\n# gap\n60,-2\n,\n",
           "t|T|\n0|1.5|\n60|-2|\n",
           "t,\"Wall\ntemperature\"\n0,1.5\n60,-2\n",
       }) {
    EXPECT_EQ(read(text), expected) << text;
  }
}

TEST_F(CsvPoints, ColumnsAreFoundByHeadingOrNumber) {
  for (const char* text : {
           "site,celsius,seconds,note\nOslo,1.5,0,\nOslo; Norway,-2,60,\"wet,\n \"\"cold\"\"\"\n",
           "Site; CELSIUS ;\" Seconds \"\n-;degC;s\n;1,5;0\nNA;-2;60\n",
           "# made by hand\n# id celsius seconds\n7 1.5 0\n8 -2 60\n",
           ",Air,\n,celsius,seconds\n0,1.5,0\n1,-2,60\n",
       }) {
    EXPECT_EQ(read(text, "seconds", "celsius"), expected) << text;
    EXPECT_EQ(read(text, 3, 2), expected) << text;
    EXPECT_EQ(read(text, 3, "celsius"), expected) << text;
  }
  EXPECT_EQ(read("lat,lon,height\n52.5,13.4,38\n\nt,T\n0,1.5\n60,-2\n", "t", "T"), expected);
  EXPECT_EQ(read("T,t\n1.5,0\n-2,60\n", "t"), expected);
  EXPECT_EQ(read("T,t\n1.5,0\n-2,60\n", {}, 1), expected);
}

TEST_F(CsvPoints, DatesBecomeSecondsSinceTheFirst) {
  const auto span = [&](const std::string& first, const std::string& second) {
    const Points points = read("when;T\n" + first + ";1,5\n" + second + ";2\n");
    EXPECT_EQ(points.at(0)[0], 0);
    return points.at(1)[0];
  };
  EXPECT_EQ(span("2024-02-28", "2024-03-01"), 2 * 86400);
  EXPECT_EQ(span("2023-02", "2023-03"), 28 * 86400);
  EXPECT_EQ(span("1969-12-31 23:59", "1970-01-01T00:00:01.25"), 61.25);
  EXPECT_EQ(span("2024-01-01", "2024-01-01 24:00"), 86400);
  EXPECT_EQ(span("2024-03-31T01:00+01:00", "2024-03-31T03:00+0200"), 3600);
  EXPECT_EQ(span("2024-01-01T00:00:00Z", "2024-01-01 00:00:00 -05:30"), 19800);
}

TEST_F(CsvPoints, AmbiguousDatesAreRefusedWithTheFormToUse) {
  for (const std::string date :
       {"01/02/2024", "1.2.2024 12:00", "Feb 1 2024", "12:30", "2023-02-29", "20240201"}) {
    EXPECT_THAT(refusal(fmt::format("when,T\n{0},1\n{0},2\n", date)),
                AllOf(StartsWith("a.csv:2: column 1"), HasSubstr(date), HasSubstr("2024-03-01")));
  }
  EXPECT_THAT(refusal("2024-01-01 00:00Z,1\n2024-01-02 00:00,2\n"), HasSubstr("time zone"));
  EXPECT_THAT(refusal("2024-01-01,1\n5,2\n"), StartsWith("a.csv:2: column 1: cannot read \"5\""));
}

TEST_F(CsvPoints, FaultsAreRefusedWithTheirPosition) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"t,T\n0,\n1,2\n", "a.csv:2: column 2: the cell is empty"},
           {"t,T\n0,1\n,2\n", "a.csv:3: column 1: the cell is empty"},
           {"t,\"T\n(K)\"\n0,1\n1,NA\n", "a.csv:4: column 2: \"NA\" is not a finite number"},
           {"t,T\n0,1\n1,--\n", "a.csv:3: column 2: \"--\" is not a number"},
           {"t,T\nO,1\n1,2\n", "a.csv:2: column 1: cannot read \"O\""},
           {"t,T\n0,1\nTotal,1\n", "a.csv:3: column 1: cannot read \"Total\""},
           {"t,T\n0,1\nt,T\n0,1\n", "a.csv:3: column 1: cannot read \"t\""},
           {"t,T\n0,1\n1,2,345.5\n", "a.csv:3: this row has 3 columns"},
           {"t;T\n0;1.234\n1;2.000\n", "a.csv:2: column 2: in \"1.234\" the \".\" could mark"},
           {"T\n1\n2\n", "a.csv: the table has one column"},
           {"t,T\n", "a.csv: the file has no rows of numbers"},
           {"", "a.csv: the file has no rows of numbers"},
       }) {
    EXPECT_THAT(refusal(text), StartsWith(message));
  }
  EXPECT_THAT(refusal("t a b\n0 1 2\n1 3\n", "t", "a"), StartsWith("a.csv:3: this row has 2 columns"));
}

TEST_F(CsvPoints, AColumnInDoubtIsRefusedWithTheHeadings) {
  const std::string text = "Weather\nt,T,wind,wind\ns,K,m/s,mph\n0,1,2,3\n";
  const auto lists_headings = HasSubstr(R"(two of "t", "T", "wind", "wind")");
  EXPECT_THAT(refusal(text), AllOf(HasSubstr("has 4 columns"), lists_headings));
  EXPECT_THAT(refusal(text, "t"), AllOf(HasSubstr("has 4 columns"), lists_headings));
  EXPECT_THAT(refusal(text, "time", "rain"),
              AllOf(HasSubstr("no column is headed \"time\""), lists_headings));
  EXPECT_THAT(refusal(text, "t", "wind"), HasSubstr("more than one column is headed \"wind\""));
  EXPECT_THAT(refusal(text, 0, 2), HasSubstr("no column 0"));
  EXPECT_THAT(refusal(text, 1, 5), HasSubstr("no column 5"));
  EXPECT_THAT(refusal(text, "t", 1), HasSubstr("the same column"));
  EXPECT_THAT(refusal("0,1,2\n"), HasSubstr("has no headings"));
}

}  // namespace
}  // namespace equipde
