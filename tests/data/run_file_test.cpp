#include "data/run_file.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "tests/support/temporary_folder.hpp"

namespace equipde {
namespace {

using ::testing::ElementsAre;

RunHeader header(std::size_t nx, std::size_t ny) {
  return {.x = std::vector<double>(nx), .y = std::vector<double>(ny), .fields = {"v", "u"}};
}

TEST(RunFile, BandsJoinIntoWholeFramesAndStaySmall) {
  constexpr std::size_t nx = 1001;
  constexpr std::size_t ny = 333;
  const testing::TemporaryFolder folder;
  RunFile run(OutputFile(folder / "run.h5", false), header(nx, ny));
  for (const int frame : {0, 1}) {
    run.append_frame(frame, [&](int field, int first_row, std::span<double> values) {
      EXPECT_LT(values.size(), nx * ny / 4);
      std::iota(values.begin(), values.end(), 0.5 * field + (frame * ny + first_row) * nx);
    });
  }
  std::vector<double> expected(2 * nx * ny);
  std::iota(expected.begin(), expected.end(), 0.5);
  const hdf5::File file = hdf5::File::open(folder / "run.h5");
  EXPECT_THAT(file.dataset("u").shape(), ElementsAre(2, ny, nx));
  EXPECT_TRUE(file.dataset("u").read() == expected);
}

TEST(RunFile, ItsBytesAtAnyMomentListFinishedFramesOnly) {
  const testing::TemporaryFolder folder;
  RunFile run(OutputFile(folder / "run.h5", false), header(3, 2));
  run.append_frame(0, [](int, int, std::span<double> values) { std::ranges::fill(values, 7); });
  run.append_frame(1, [&](int field, int, std::span<double>) {
    if (field == 1) std::filesystem::copy_file(folder / "run.h5", folder / "killed.h5");
  });
  const hdf5::File killed = hdf5::File::open(folder / "killed.h5");
  EXPECT_EQ(killed.text("status"), "running");
  EXPECT_THAT(killed.dataset("time").read(), ElementsAre(0));
  EXPECT_EQ(killed.dataset("u").read(), std::vector<double>(6, 7));
}

}  // namespace
}  // namespace equipde
