#include "data/runs/run_file.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <numeric>
#include <random>

#include "data/files/input_file.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/temporary_folder.hpp"

namespace {

/// Called wherever a kill could take effect.
std::function<void()> between_writes;
std::function<void()> at_sync;

}  // namespace

// The linker sends every pwrite here. A kill can cut one short at the end of a page.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" ssize_t __real_pwrite(int descriptor, const void* bytes, size_t size, off_t offset);
extern "C" ssize_t __wrap_pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
  if (!between_writes) return __real_pwrite(descriptor, bytes, size, offset);
  between_writes();
  return __real_pwrite(descriptor, bytes, std::min<size_t>(size, 4096 - offset % 4096), offset);
}
// The tests keep their own account of what a power cut would leave, and need not wait for the disk.
extern "C" int __wrap_fdatasync(int /*descriptor*/) {
  if (at_sync) at_sync();
  return 0;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace equipde {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Frame k is at time k.
RunHeader header(std::size_t nx, std::size_t ny, int end, int series = 0) {
  RunHeader result{.x = std::vector<double>(nx), .y = std::vector<double>(ny), .fields = {"v", "u"}};
  for (int i = 0; i < series; ++i) result.series.push_back("s" + std::to_string(i));
  for (int k = 1; k <= end; ++k) result.schedule.push_back(k);
  return result;
}

/// The planes of successive frames count on from half their index.
RowSource counting(std::size_t nx, std::size_t ny, std::size_t frame) {
  return [=](int plane, int first_row, std::span<double> values) {
    std::iota(values.begin(), values.end(), 0.5 * plane + (frame * ny + first_row) * nx);
  };
}

std::vector<double> count_from(double start, std::size_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), start);
  return values;
}

class RunFileTest : public ::testing::Test {
 protected:
  testing::TemporaryFolder folder;
  fs::path path = folder / "run.h5";
};

TEST_F(RunFileTest, BandsJoinIntoWholeFramesAndStaySmall) {
  constexpr std::size_t nx = 1001;
  constexpr std::size_t ny = 333;
  RunFile run(path, false, false);
  run.start(header(nx, ny, 1));
  for (const int frame : {0, 1}) {
    run.append_frame(frame, [&](int field, int first_row, std::span<double> values) {
      EXPECT_LT(values.size(), nx * ny / 4);
      counting(nx, ny, frame)(field, first_row, values);
    });
  }
  run.commit();
  const hdf5::File file = hdf5::File::open(path);
  EXPECT_THAT(file.dataset("u").shape(), ElementsAre(2, ny, nx));
  EXPECT_TRUE(file.dataset("u").read() == count_from(0.5, 2 * nx * ny));
}

TEST_F(RunFileTest, ACheckpointStoresOnlyThePlanesThatDifferFromTheLastFrame) {
  constexpr std::size_t nx = 400;
  constexpr std::size_t ny = 400;
  const RowSource planes = [&](int plane, int first_row, std::span<double> values) {
    counting(nx, ny, 0)(plane, first_row, values);
    if (plane == 1 && first_row * nx + values.size() == nx * ny) values.back() = -1;
  };
  const Checkpoint checkpoint{"1.2.3",
                              {{"none", {}}, {"hard ones", {0.1, -INFINITY, 5e-324, 1 / 3.0}}},
                              {{"fields/v", 0}, {"fields/u", 1}, {"rate", 2}, {"same rate", 2}},
                              planes};
  {
    RunFile run(path, false, false);
    run.start(header(nx, ny, 1));
    run.append_frame(0, counting(nx, ny, 0));
    run.save_checkpoint(checkpoint);
    run.set_status(RunStatus::interrupted);
  }
  EXPECT_EQ(fs::file_size(path) / (nx * ny * sizeof(double)), 2 + 2);
  const RunFile run(path, false, true);
  EXPECT_EQ(run.saved()->checkpoint->numbers, checkpoint.numbers);
  EXPECT_EQ(run.saved()->checkpoint->release, checkpoint.release);
  ASSERT_EQ(run.saved()->checkpoint->planes, checkpoint.planes);
  for (int plane = 0; plane < 3; ++plane) {
    std::vector<double> found(nx * ny);
    std::vector<double> expected(nx * ny);
    run.saved()->checkpoint->rows(plane, 0, found);
    planes(plane, 0, expected);
    EXPECT_TRUE(found == expected) << plane;
  }
}

TEST_F(RunFileTest, AFieldMayHaveFramesAndNoState) {
  {
    RunFile run(path, false, false);
    run.start(header(3, 2, 1));
    run.append_frame(0, counting(3, 2, 0));
    run.save_checkpoint({.planes = {{"fields/u", 0}}, .rows = [](int, int row, std::span<double> values) {
                           counting(3, 2, 0)(1, row, values);
                         }});
  }
  EXPECT_EQ(hdf5::File::open(path).dataset("checkpoint/planes_0").length(), 0);
  const RunFile run(path, false, true);
  std::vector<double> plane(6);
  run.saved()->checkpoint->rows(0, 0, plane);
  EXPECT_EQ(plane, count_from(0.5, 6));
}

TEST_F(RunFileTest, AReaderFindsFramesThatCameAfterItOpenedTheFile) {
  RunFile run(path, false, false);
  run.start(header(30, 20, 9));
  const hdf5::File early = hdf5::File::open(path);
  for (int frame = 0; frame < 10; ++frame) run.append_frame(frame, counting(30, 20, frame));
  run.commit();
  EXPECT_TRUE(early.dataset("u").read() == count_from(0.5, 10 * 30 * 20));
}

TEST_F(RunFileTest, GrowsInProportionToItsSeries) {
  const auto size_with = [&](int series) {
    RunFile run(folder / std::to_string(series), false, false);
    run.start(header(3, 2, 1, series));
    run.set_status(RunStatus::interrupted);
    return fs::file_size(run.path());
  };
  EXPECT_LT(size_with(800), 4.4 * size_with(200));
}

TEST_F(RunFileTest, OnlyOneCommandWritesARun) {
  RunFile run(path, false, false);
  run.start(header(3, 2, 1));
  EXPECT_THAT(testing::refusal_of([&] { RunFile(path, true, false); }), HasSubstr("another command"));
  EXPECT_THAT(testing::refusal_of([&] { RunFile(path, false, true); }), HasSubstr("another command"));
}

/// Keeps the file's bytes at every point where a kill could strike, and then opens and resumes each of them.
class KilledRun : public RunFileTest {
 protected:
  static constexpr std::size_t nx = 3;
  static constexpr std::size_t ny = 2;

  struct Remains {
    std::string bytes;
    std::size_t finished_frames;
    std::size_t synced;  ///< The index of the remains that are known to be on the disk.
    std::size_t checkpoints;
  };

  ~KilledRun() override { between_writes = at_sync = {}; }

  /// Creates or resumes the run. Kills strike from frame `watched` on.
  void write(const fs::path& file, int end, int watched = std::numeric_limits<int>::max()) {
    RunFile run(file, false, true);
    finished_ = run.saved() ? run.saved()->frame_count : 0;
    const auto keep_remains = [&] {
      if (!fs::exists(file)) return;
      std::string bytes = read_bytes(file, 1 << 30);
      if (remains.empty() || remains.back().bytes != bytes)
        remains.push_back({std::move(bytes), finished_, synced_, checkpoints_});
    };
    const auto watch = [&] {
      if (std::cmp_less(finished_, watched)) return;
      between_writes = keep_remains;
      at_sync = [&] {
        keep_remains();
        synced_ = std::max<std::size_t>(remains.size(), 1) - 1;
      };
    };
    watch();
    run.start(header(nx, ny, end, series));
    for (int frame = static_cast<int>(finished_); frame <= end; ++frame) {
      watch();
      run.append_sample(frame, std::vector<double>(series, frame));
      run.append_frame(frame, counting(nx, ny, frame));
      if (frame % frames_per_commit == 0) {
        run.commit();
        finished_ = frame + 1;
      }
      if (frame >= 4) continue;
      run.save_checkpoint({.numbers = {{"frame", {1.0 * frame}}},
                           .planes = {{"fields/v", 0}, {"fields/u", 1}, {"rate", 2}},
                           .rows = counting(nx, ny, frame)});
      checkpoints_ = frame + 1;
    }
    run.set_status(RunStatus::complete);
    between_writes = at_sync = {};
  }

  /// Returns the number of frames.
  [[nodiscard]] std::size_t expect_sound(const fs::path& file) const {
    const hdf5::File root = hdf5::File::open(file);
    const std::size_t frames = root.dataset("time").length();
    const auto expect_start = [&](const std::string& name, const std::vector<double>& expected) {
      std::vector<double> values = root.dataset(name).read();
      values.resize(std::min(values.size(), expected.size()));
      EXPECT_TRUE(values == expected) << name << " of " << frames << " frames";
    };
    EXPECT_THAT(root.text("status"), ::testing::AnyOf("running", "complete"));
    EXPECT_EQ(root.text("case"), "");
    for (const char* name : {"time", "series/t", "series/s0"}) expect_start(name, count_from(0, frames));
    expect_start("v", count_from(0, frames * nx * ny));
    expect_start("u", count_from(0.5, frames * nx * ny));
    return frames;
  }

  void expect_to_open_and_resume(const std::string& bytes, std::size_t least_frames,
                                 std::size_t checkpoints) {
    const fs::path killed = folder / "killed.h5";
    std::ofstream(killed, std::ios::binary) << bytes;
    const std::size_t frames = expect_sound(killed);
    EXPECT_GE(frames, least_frames);
    if (const RunFile run(killed, false, true); const auto& checkpoint = run.saved()->checkpoint) {
      const double frame = checkpoint->numbers.at("frame").front();
      std::vector<double> plane(nx * ny);
      checkpoint->rows(2, 0, plane);
      EXPECT_EQ(plane, count_from(1 + frame * nx * ny, nx * ny));
      EXPECT_GE(frame + 1, checkpoints);
    } else {
      EXPECT_EQ(checkpoints, 0);
    }
    write(killed, static_cast<int>(frames) + 2);
    EXPECT_EQ(expect_sound(killed), frames + 3);
  }

  void expect_all_to_open_and_resume() {
    ASSERT_GT(remains.size(), 10);
    for (const Remains& left : remains) {
      expect_to_open_and_resume(left.bytes, left.finished_frames, left.checkpoints);
      ASSERT_FALSE(HasFailure());
    }
  }

  /// Each page of the file, and its size, is on the disk as at any moment since the last sync.
  void expect_power_cuts_to_open_and_resume() {
    constexpr std::size_t page = 4096;
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    ASSERT_GT(remains.size(), 10);
    for (std::size_t now = 0; now < remains.size(); ++now) {
      if (remains[now].finished_frames == 0) continue;  // Power cuts are covered from the first commit on.
      std::uniform_int_distribution<std::size_t> moment(remains[now].synced, now);
      std::string bytes(remains[moment(random)].bytes.size(), '\0');
      for (std::size_t start = 0; start < bytes.size(); start += page) {
        const std::string& then = remains[moment(random)].bytes;
        if (start < then.size()) then.copy(&bytes[start], std::min(page, bytes.size() - start), start);
      }
      expect_to_open_and_resume(bytes, remains[now].checkpoints, remains[now].checkpoints);
      ASSERT_FALSE(HasFailure()) << now;
    }
  }

  int series = 1;
  int frames_per_commit = 1;
  std::vector<Remains> remains;

 private:
  std::size_t finished_ = 0;
  std::size_t synced_ = 0;
  std::size_t checkpoints_ = 0;
};

TEST_F(KilledRun, SurvivesEveryWriteOfFramesCheckpointsAndALaterEnd) {
  write(path, 2, 0);
  write(path, 4, 0);
  expect_all_to_open_and_resume();
  expect_power_cuts_to_open_and_resume();
}

TEST_F(KilledRun, SurvivesEveryWriteWhenItsHeadersFillSeveralPages) {
  series = 24;
  write(path, 4, 4);
  expect_all_to_open_and_resume();
  expect_power_cuts_to_open_and_resume();
}

// A node of a dataset's index holds 64 entries, and keeps 57 when it splits.
TEST_F(KilledRun, SurvivesEveryWriteWhileItsIndexSplits) {
  for (const int split : {64, 64 + 57, 254}) write(path, split + 1, split - 1);
  expect_all_to_open_and_resume();
}

TEST_F(KilledRun, SurvivesPowerCutsWhileOneCommitSplitsItsIndexTwice) {
  write(path, 60);
  frames_per_commit = 130;
  write(path, 130, 0);
  expect_power_cuts_to_open_and_resume();
}

using SlowKilledRun = KilledRun;

TEST_F(SlowKilledRun, SurvivesEveryWriteWhileItsIndexSplitsAtTwoLevels) {
  for (const int split : {64 + 63 * 57, 64 + (63 + 57) * 57}) write(path, split + 1, split - 1);
  expect_all_to_open_and_resume();
}

}  // namespace
}  // namespace equipde
