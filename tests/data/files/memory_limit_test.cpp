#include "data/files/memory_limit.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "tests/support/temporary_folder.hpp"

namespace equipde {
namespace {

struct ControlGroups : ::testing::Test {
  void write(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  [[nodiscard]] std::optional<double> limit() const { return control_group_limit(root / ""); }

  testing::TemporaryFolder root;
};

TEST_F(ControlGroups, TheLowestLimitAboveTheProcessCounts) {
  EXPECT_EQ(limit(), std::nullopt);
  write("proc/self/cgroup", "0::/jobs/7/step\n");
  write("sys/fs/cgroup/jobs/7/step/memory.max", "max\n");
  EXPECT_EQ(limit(), std::nullopt);
  write("sys/fs/cgroup/jobs/memory.max", "8000000000\n");
  write("sys/fs/cgroup/jobs/7/memory.max", "2000000000\n");
  write("sys/fs/cgroup/jobs/8/memory.max", "1000\n");
  EXPECT_EQ(limit(), 2e9);
}

TEST_F(ControlGroups, AContainerOfTheFirstVersionSeesItsOwnAtTheTop) {
  write("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "536870912\n");
  EXPECT_EQ(limit(), 1 << 29);
}

}  // namespace
}  // namespace equipde
