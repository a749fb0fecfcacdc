#include "data/files/output_file.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

#include "data/files/input_file.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/temporary_folder.hpp"

namespace equipde {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

void write(const fs::path& path, std::string_view text) { std::ofstream(path) << text; }

std::string contents(const fs::path& path) { return read_bytes(path, 1024); }

std::string refusal(const fs::path& path, bool overwrite, const std::vector<fs::path>& inputs = {}) {
  return testing::refusal_of([&] { return OutputFile(path, overwrite, inputs); });
}

struct Output : ::testing::Test {
  [[nodiscard]] auto file_count() const { return std::distance(fs::directory_iterator(folder / ""), {}); }

  testing::TemporaryFolder folder;
  fs::path path = folder / "out.h5";
};

TEST_F(Output, AppearsOnlyWhenPublishedAndLeavesNothingElse) {
  {
    OutputFile output(path, false);
    write(output.staging_path(), "new");
    EXPECT_FALSE(fs::exists(path));
    output.publish();
  }
  EXPECT_EQ(contents(path), "new");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Output, ReplacesAFileOnlyWhenTold) {
  write(path, "old");
  EXPECT_THAT(refusal(path, false), HasSubstr("--overwrite"));
  OutputFile output(path, true);
  write(output.staging_path(), "new");
  output.publish();
  EXPECT_EQ(contents(path), "new");
}

TEST_F(Output, OldFileSurvivesAFailedCommand) {
  write(path, "old");
  write(OutputFile(path, true).staging_path(), "half");
  EXPECT_EQ(contents(path), "old");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Output, IsNeverAnInputUnderAnyName) {
  write(path, "input");
  fs::create_symlink(path, folder / "link.h5");
  EXPECT_THAT(refusal(path, true, {path}), HasSubstr("also an input"));
  EXPECT_THAT(refusal(folder / "link.h5", true, {"", path}), HasSubstr("also an input"));
}

TEST_F(Output, RefusesPlacesThatCannotHoldAFile) {
  EXPECT_THAT(refusal(folder / "absent/out.h5", true), HasSubstr("there is no folder"));
  EXPECT_THAT(refusal(folder / "", true), HasSubstr("this is a folder"));
  EXPECT_THAT(refusal("", true), HasSubstr("empty"));
  EXPECT_EQ(file_count(), 0);
}

TEST_F(Output, ASecondClaimIsRefusedUntilTheFirstEnds) {
  {
    OutputFile first(path, false);
    write(first.staging_path(), "first");
    EXPECT_THAT(refusal(path, true), HasSubstr("another command"));
    first.publish();
    EXPECT_THAT(refusal(path, true), HasSubstr("another command"));
  }
  EXPECT_EQ(contents(path), "first");
  EXPECT_NO_THROW(OutputFile(path, true));
}

// Over NFS, the flock of HDF5's readers becomes this lock.
TEST_F(Output, NeitherShutsOutAReaderNorIsShutOutByOne) {
  std::optional<OutputFile> output(std::in_place, path, false);
  output->publish();
  const int reader = open(path.c_str(), O_RDONLY);
  struct flock shared{.l_type = F_RDLCK, .l_whence = SEEK_SET};
  EXPECT_EQ(fcntl(reader, F_OFD_SETLK, &shared), 0);
  output.reset();
  EXPECT_NO_THROW((void)OutputFile::existing(path));
  close(reader);
}

TEST_F(Output, IsStillKnownToBeInUseAfterItIsMoved) {
  OutputFile output(path, false);
  output.publish();
  fs::rename(path, folder / "moved.h5");
  EXPECT_THAT(testing::refusal_of([&] { return OutputFile::existing(folder / "moved.h5"); }),
              HasSubstr("another command"));
}

TEST_F(Output, DoesNotReplaceAFileThatAppearedMeanwhile) {
  OutputFile output(path, false);
  write(path, "theirs");
  EXPECT_THROW(output.publish(), InputError);
  EXPECT_EQ(contents(path), "theirs");
}

TEST_F(Output, ClearsWhatAKilledCommandLeft) {
  const fs::path leftover = OutputFile(path, false).staging_path();
  write(leftover, "half");
  OutputFile(path, false).publish();
  EXPECT_EQ(contents(path), "");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Output, WritesThroughALink) {
  write(path, "old");
  fs::create_symlink(path, folder / "link.h5");
  OutputFile output(folder / "link.h5", true);
  write(output.staging_path(), "new");
  output.publish();
  EXPECT_TRUE(fs::is_symlink(folder / "link.h5"));
  EXPECT_EQ(contents(path), "new");
}

}  // namespace
}  // namespace equipde
