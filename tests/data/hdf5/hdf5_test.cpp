#include "data/hdf5/hdf5.hpp"

#include <gmock/gmock.h>

#include "tests/support/temporary_folder.hpp"

namespace equipde::hdf5 {
namespace {

using ::testing::ElementsAre;

TEST(Hdf5, AttributesKeepTheirTypeAndCanBeReplaced) {
  const testing::TemporaryFolder folder;
  const std::string long_text = "α = 1\n" + std::string(100'000, 'x');
  {
    File file = File::create(folder / "a.h5");
    file.set_text("text", "short");
    file.set_text("text", long_text);
    file.set_text("empty", "");
    file.set_number("number", 0.1);
    file.set_integer("integer", -(std::int64_t{1} << 62) - 1);
  }
  const File file = File::open(folder / "a.h5");
  EXPECT_EQ(file.attribute("text"), Scalar(long_text));
  EXPECT_EQ(file.text("empty"), "");
  EXPECT_EQ(file.attribute("number"), Scalar(0.1));
  EXPECT_EQ(file.attribute("integer"), Scalar(-(std::int64_t{1} << 62) - 1));
}

TEST(Hdf5, AChunkedDatasetGrowsBlockByBlock) {
  const testing::TemporaryFolder folder;
  {
    Dataset frames = File::create(folder / "a.h5").create_dataset("u", {{0, 2}, Storage::f32, {1, 2}});
    for (std::size_t frame = 0; frame < 2; ++frame) {
      frames.resize({frame + 1, 2});
      frames.write({frame, 0}, {1, 2}, std::vector{0.1, static_cast<double>(frame)});
    }
  }
  const Dataset frames = File::open(folder / "a.h5").dataset("u");
  EXPECT_THAT(frames.read(), ElementsAre(0.1F, 0, 0.1F, 1));
  std::vector<double> column(2);
  frames.read({0, 1}, {2, 1}, column);
  EXPECT_THAT(column, ElementsAre(0, 1));
  EXPECT_THROW(frames.read({0, 0}, {2, 2}, column), std::invalid_argument);
}

TEST(Hdf5, FailuresThrowAndPrintNothing) {
  const testing::TemporaryFolder folder;
  ::testing::internal::CaptureStderr();
  File file = File::create(folder / "a.h5");
  file.set_text("text", "1");
  EXPECT_THROW((void)file.dataset("absent"), Error);
  EXPECT_THROW((void)file.integer("text"), Error);
  EXPECT_THROW((void)File::create(folder / "absent/a.h5"), Error);
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

}  // namespace
}  // namespace equipde::hdf5
