#include "data/field_file.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <cstdint>
#include <fstream>
#include <limits>
#include <numeric>

#include "data/files/input_file.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/temporary_folder.hpp"

namespace equipde {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

const std::filesystem::path samples = EQUIPDE_SOURCE_DIR "/tests/data/samples";

Field sample(const std::string& name) { return read_field(FieldSource(name, samples)); }

std::string sample_refusal(const std::string& name) {
  return testing::refusal_of([&] { return sample(name); });
}

void expect_ramp(const std::string& name, double rise_per_row) {
  SCOPED_TRACE(name);
  const Field field = sample(name);
  ASSERT_EQ(field.nx, 7);
  ASSERT_EQ(field.ny, 5);
  for (int y = 0; y < 5; ++y) {
    for (int x = 0; x < 7; ++x) EXPECT_EQ(field.at(x, y), x + rise_per_row * y);
  }
}

/// A version 1 .npy file.
template <class T>
std::string npy(std::string_view type, std::string_view shape, const std::vector<T>& values) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}\n", type, shape);
  return std::string("\x93NUMPY\x01") + '\0' + static_cast<char>(header.size()) + '\0' + header +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

class FieldFile : public ::testing::Test {
 protected:
  Field read(const std::string& name, std::string_view contents, const std::string& slice = "") {
    std::ofstream(folder_ / name, std::ios::binary) << contents;
    return read_field(FieldSource((folder_ / name).string() + slice));
  }

  /// The message, without the folder.
  std::string refusal(const std::string& name, std::string_view contents) {
    const std::string message = testing::refusal_of([&] { return read(name, contents); });
    return message.substr(std::min(message.size(), message.find(name)));
  }

  template <class T>
  void expect_extremes_survive(std::string_view type) {
    const std::vector<T> values{std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()};
    EXPECT_THAT(read("a.npy", npy(type, "1, 2", values)).values,
                ElementsAre(static_cast<double>(values[0]), static_cast<double>(values[1])))
        << type;
  }

 private:
  testing::TemporaryFolder folder_;
};

TEST_F(FieldFile, EveryFormatPutsTheSameValueAtTheSamePlace) {
  for (const char* name :
       {"ramp.npy", "ramp_half.npy", "ramp_fortran_big_endian.npy", "ramp.csv", "ramp.png", "ramp.h5:/u",
        "ramp.h5:u", "ramp.h5:/group/packed", "ramp.h5:/stack[2]", "ramp.h5:/stack[-1]"}) {
    expect_ramp(name, 100);
  }
}

TEST_F(FieldFile, GreyPicturesAgreeHoweverTheyAreStored) {
  for (const char* name : {"grey.png", "grey_palette.png", "grey_rgba.png"}) expect_ramp(name, 50);
}

TEST_F(FieldFile, ColourAndTransparencyAreRefusedWithTheirPixel) {
  EXPECT_THAT(sample_refusal("coloured.png"), HasSubstr("column 3, row 2 from the top is coloured"));
  EXPECT_THAT(sample_refusal("transparent.png"), HasSubstr("column 3, row 2 from the top is transparent"));
}

TEST_F(FieldFile, NpyTakesEveryRealType) {
  expect_extremes_survive<std::int8_t>("|i1");
  expect_extremes_survive<std::int16_t>("<i2");
  expect_extremes_survive<std::int32_t>("<i4");
  expect_extremes_survive<std::int64_t>("<i8");
  expect_extremes_survive<std::uint8_t>("|u1");
  expect_extremes_survive<std::uint16_t>("<u2");
  expect_extremes_survive<std::uint32_t>("<u4");
  expect_extremes_survive<std::uint64_t>("<u8");
  expect_extremes_survive<float>("<f4");
  expect_extremes_survive<double>("<f8");
  EXPECT_THAT(read("a.npy", npy<char>("|b1", "1, 2", {1, 0})).values, ElementsAre(1, 0));
  EXPECT_THAT(read("a.npy", npy<std::uint16_t>("<f2", "1, 3", {0x0001, 0xC000, 0x7BFF})).values,
              ElementsAre(std::ldexp(1, -24), -2, 65504));
  EXPECT_THAT(
      read("a.npy", npy<long double>(fmt::format("<f{}", sizeof(long double)), "1, 1", {-1.5})).values,
      ElementsAre(-1.5));
}

TEST_F(FieldFile, NpyOfTheWrongKindIsRefused) {
  EXPECT_THAT(refusal("a.npy", npy<double>("<c16", "1, 1", {1, 2})), HasSubstr("'<c16' is not a real"));
  EXPECT_THAT(refusal("a.npy", npy<double>("|O", "1, 1", {1})), HasSubstr("'|O' is not a real"));
  EXPECT_THAT(refusal("a.npy", npy<double>("<f8", "2,", {1, 2})),
              HasSubstr("shape (2); a field has two axes"));
  EXPECT_THAT(refusal("a.npy", npy<double>("<f8", "0, 3", {})), HasSubstr("empty"));
  EXPECT_THAT(refusal("a.npy", npy<double>("<f8", "65536, 65536", {})), HasSubstr("would need 32 GiB"));
  EXPECT_THAT(refusal("a.npy", "1,2\n3,4\n5,6\n"), HasSubstr("not a .npy file"));
}

TEST_F(FieldFile, ValuesThatAreNotFiniteAreRefusedWithTheirPosition) {
  EXPECT_THAT(refusal("a.npy", npy<double>("<f8", "2, 3", {0, 0, 0, 0, 0, std::nan("")})),
              HasSubstr("[y, x] = [1, 2] is NaN"));
  EXPECT_THAT(refusal("a.npy", npy<std::uint16_t>("<f2", "1, 2", {0, 0xFC00})),
              HasSubstr("[0, 1] is infinite"));
}

TEST_F(FieldFile, AFileCutShortAnywhereIsRefused) {
  constexpr std::size_t after_the_pixels = 16;  // A PNG's last checksum and end marker.
  for (const auto& [name, spare] : {std::pair{"ramp.npy", std::size_t{0}}, {"ramp.png", after_the_pixels}}) {
    const std::string whole = read_bytes(samples / name, 1 << 20);
    for (std::size_t size = 0; size < whole.size() - spare; ++size) {
      EXPECT_THAT(refusal(name, whole.substr(0, size)), StartsWith(name)) << size;
    }
  }
}

TEST_F(FieldFile, AnHdf5RefusalSaysWhatTheFileHas) {
  EXPECT_THAT(sample_refusal("ramp.h5"),
              AllOf(HasSubstr("name a dataset"), HasSubstr("/group/packed, /stack, /u")));
  EXPECT_THAT(sample_refusal("ramp.h5:/no/v"), AllOf(HasSubstr("no such dataset"), HasSubstr("/u")));
  EXPECT_THAT(sample_refusal("ramp.h5:/group"), HasSubstr("not a dataset"));
  EXPECT_THAT(sample_refusal("ramp.h5:/words"), HasSubstr("does not hold real numbers"));
  EXPECT_THAT(sample_refusal("ramp.h5:/stack"), HasSubstr("shape (3, 5, 7); choose a frame"));
  EXPECT_THAT(sample_refusal("ramp.h5:/stack[3]"), HasSubstr("outside an axis of length 3"));
  EXPECT_THAT(sample_refusal("ramp.h5:/u[0]"), HasSubstr("must leave two axes"));
  EXPECT_THAT(sample_refusal("ramp.npy:/u"), HasSubstr("not an HDF5 file"));
}

TEST_F(FieldFile, MissingAndUnknownFilesAreRefused) {
  EXPECT_THAT(sample_refusal("absent.npy"), HasSubstr("absent.npy: no such file"));
  EXPECT_THAT(sample_refusal("."), HasSubstr("folder"));
  EXPECT_THAT(refusal("a.xyz", "1"), HasSubstr("give a .npy, .csv or .png"));
  EXPECT_THAT(refusal("a.xlsx", "PK"), HasSubstr("a spreadsheet; save its sheet as CSV"));
  EXPECT_THAT(refusal("a.mat", "MATLAB 5.0"), HasSubstr("writematrix"));
  EXPECT_THAT(refusal("a.txt", "north: 2\nsouth: 0\n1 2 3\n4 5 6\n"), HasSubstr("GRASS"));
}

TEST_F(FieldFile, NamesMayHaveColonsAndCapitals) {
  EXPECT_THAT(read("12:30.CSV", "1,2\n").values, ElementsAre(1, 2));
}

TEST_F(FieldFile, SlicesSelectAsNumPyDoes) {
  std::vector<double> counting(24);
  std::iota(counting.begin(), counting.end(), 0);
  const auto sliced = [&](const std::string& slice) {
    return read("a.npy", npy("<f8", "2, 1, 3, 4", counting), slice).values;
  };
  EXPECT_THAT(sliced("[-1, 0, 1:, :2]"), ElementsAre(16, 17, 20, 21));
  EXPECT_THAT(sliced("[..., 1]"), ElementsAre(1, 5, 9, 13, 17, 21));
  EXPECT_THAT(sliced("[0,0,::-1,-1:]"), ElementsAre(11, 7, 3));
  for (const auto& [slice, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "choose a frame, by ending the name in a slice such as [-1, -1]"},
           {"[2]", "outside an axis of length 2"},
           {"[0, 0, 2:1]", "selects nothing"},
           {"[0, 0, ::2]", "give each axis an index"},
           {"[0, 0, 0]", "must leave two axes"},
           {"[0, 0, :, :, :]", "too many indices"},
       }) {
    EXPECT_THAT(testing::refusal_of([&] { return sliced(slice); }), HasSubstr(message));
  }
}

TEST_F(FieldFile, AnEsriGridListsTheNorthFirstUnderAnyName) {
  const std::string header =
      "NCOLS 3\r\nNROWS 2\r\nXLLCORNER 0\r\nYLLCORNER 0\r\nCELLSIZE 1\r\nNODATA_value -1\r\n";
  for (const char* name : {"a.asc", "a.txt"}) {
    EXPECT_THAT(read(name, header + "4 5\n6 1,5 2 3").values, ElementsAre(1.5, 2, 3, 4, 5, 6));
    EXPECT_THAT(refusal(name, header + "4 -1 6\n1 2 3"), HasSubstr("[0, 1] is NaN or marked as missing"));
    EXPECT_THAT(refusal(name, header + "4 5 6\n1 2"), HasSubstr("has 5 values, but nrows = 2 and ncols = 3"));
  }
}

TEST_F(FieldFile, CsvGivesTheSameNumbersInEveryDialect) {
  for (const char* text : {
           "1.5,-2,3\n4,5,0.25\n",
           "1.5,-2,3\r\n4,5,0.25",
           "1.5,-2,3\r4,5,0.25\r",
           "\uFEFF1.5,-2,3\n4,5,0.25\n",
           "1.5\t-2\t3\n4\t5\t0.25\n",
           "1,5;-2;3\n4;5;0,25\n",
           "1,5\t-2\t3\n4\t5\t0,25\n",
           "sep=;\n1.5;-2;3\n4;5;0.25\n",
           "  1.5   -2  3\n  4.0    5  2.5E-1 \n",
           "\"1,5\",\"-2\",\"3\"\n\"4\",\"5\",\"0,25\"\n",
           "+1.5, \u22122, 3\n4., 5, .25\n",
           "Plate; measured, by hand\nrun,3\n\na,b,c\n1.5,-2,3\n\n,,\n4,5,0.25\n\n",
           "# 1,2,3\n1.5,-2,3,\n4,5,0.25,\n",
           ",1.5,-2,3\n,4,5,0.25\n",
           "File: ,plate.jpg\n\nFrame 1,1.5,-2,3\n,4,5,0.25\n",
           ",0,1,2\n0,1.5,-2,3\n1,4,5,0.25\n",
           "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,-2,3\n\"2\",4,5,0.25\n",
       }) {
    const Field field = read("a.csv", text);
    EXPECT_EQ(field.nx, 3) << text;
    EXPECT_THAT(field.values, ElementsAre(1.5, -2, 3, 4, 5, 0.25)) << text;
  }
}

TEST_F(FieldFile, CsvMayBeOneRowOrColumnOrStartByCounting) {
  EXPECT_EQ(read("a.csv", "1.5\n2\n3\n").ny, 3);
  EXPECT_EQ(read("a.csv", "0,1,2\n").nx, 3);
  EXPECT_THAT(read("a.csv", "0,1\n100,101\n").values, ElementsAre(0, 1, 100, 101));
}

TEST_F(FieldFile, CsvFaultsAreRefusedWithTheirPosition) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"a,b,c\n1,2,3\n\n4,5\n", "a.csv:4: this row has 2 columns, but line 2 has 3"},
           {"1,2\r\n3,4,5\r\n", "a.csv:2: this row has 3 columns"},
           {"1,2,3\n4,,6\n", "a.csv:2: column 2: the cell is empty"},
           {",2,3\n4,5,6\n", "a.csv:1: column 1: the cell is empty"},
           {"a,b,c\n1,2,\n4,5,\n", "a.csv:2: column 3: the cell is empty"},
           {"1,2\n3,nan\n", "a.csv:2: column 2: the value at [y, x] = [1, 1] is NaN"},
           {"NA,NA\n3,4\n", "a.csv:1: column 1: the value at [y, x] = [0, 0] is NaN"},
           {"l,2,3\n4,5,6\n", "a.csv:1: column 1: \"l\" is not a number"},
           {"1,2\n#DIV/0!,4\n", "a.csv:2: column 1: \"#DIV/0!\" is not a number"},
           {"Frame 1,1,2\n,3,4\nFrame 2,1,2\n,3,4\n", "a.csv:1: column 1: \"Frame 1\" is not a number"},
           {"a,b\n", "a.csv: the file has no rows of numbers"},
           {"", "a.csv: the file has no rows of numbers"},
           {std::string{'1', '\0', ',', '\0', '2', '\0'}, "a.csv: not UTF-8"},
       }) {
    EXPECT_THAT(refusal("a.csv", text), StartsWith(message));
  }
}

TEST_F(FieldFile, AmbiguousCsvIsRefusedRatherThanGuessed) {
  EXPECT_THAT(refusal("a.csv", "1,234\t7\n12,000\t8\n"), HasSubstr("decimals or thousands"));
  EXPECT_THAT(refusal("a.csv", "1.234;7\n12.000;8\n"), HasSubstr("decimals or thousands"));
  EXPECT_THAT(refusal("a.csv", "1,5;2\n1.234;4\n"), HasSubstr("mix points and commas"));
  EXPECT_THAT(refusal("a.csv", "0,1,2\n0.5,0.7,0.9\n"), HasSubstr("could be a header or data"));
  EXPECT_THAT(refusal("a.csv", "0,0.5,0.6\n1,0.7,0.8\n"), HasSubstr("could be row labels or data"));
  EXPECT_THAT(refusal("a.csv", "x,y,u\n0,0,5\n1,0,6\n"), HasSubstr("heads coordinates"));
}

}  // namespace
}  // namespace equipde
