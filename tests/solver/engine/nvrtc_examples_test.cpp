// Every kernel that an example asks for compiles for an H100 and fits it. This file's `cuda::make_sweeper`
// takes the place of the real one: it compiles each program with NVRTC, and has the CPU run it.
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "kernels/cpu/sweeper.hpp"
#include "kernels/cuda/compiler.hpp"
#include "kernels/cuda/sweep_source.hpp"
#include "kernels/cuda/sweeper.hpp"
#include "solver/case_file.hpp"
#include "solver/simulation.hpp"
#include "tests/support/assembler_report.hpp"

namespace equipde::cuda {
namespace {

std::set<std::string> compiled_sources;
int programs_seen = 0;

class CompilingSweeper final : public Sweeper {
 public:
  explicit CompilingSweeper(const SweeperSetup& setup) : setup_(setup), cpu_(cpu::make_sweeper(setup)) {}

  Plane make_plane() override { return cpu_->make_plane(); }

  void write_rows(const Plane& plane, int first_row, std::span<const double> values) override {
    cpu_->write_rows(plane, first_row, values);
  }

  void read_rows(const Plane& plane, int first_row, std::span<double> values) override {
    cpu_->read_rows(plane, first_row, values);
  }

  void sum_rows(const Plane& plane, int first_row, std::span<double> sums) override {
    cpu_->sum_rows(plane, first_row, sums);
  }

  std::vector<Extent> advance(Slots& slots, std::span<const Level> levels) override {
    while (kept_ < given().size()) cpu_->keep(given()[kept_++]);
    for (const Level& level : levels) {
      if (programs_.insert(level.program).second) expect_to_fit(level);
    }
    return cpu_->advance(slots, levels);
  }

 private:
  void expect_to_fit(const Level& level) const {
    ++programs_seen;
    const BufferPlan plan = plan_buffers(*level.program);
    constexpr GridAxis worth_a_gpu{0, 2048};
    const Tiling tiling =
        choose_tiling({{worth_a_gpu, worth_a_gpu}, setup_.precision, setup_.reach}, plan.needs(), h100, {});
    EXPECT_FALSE(tiling.shape.spilled);
    const auto walls = level.ghosts ? std::span(*level.ghosts) : std::span<const Ghosts>();
    const std::string source = sweep_source(*level.program, plan, setup_.precision, tiling.shape, walls);
    if (!compiled_sources.insert(source).second) return;
    const std::string log = compile(source, 90).log;
    EXPECT_THAT(log, testing::HasSubstr("entry function 'sweep' for 'sm_90'"));
    EXPECT_THAT(log, testing::HasSubstr(" 0 bytes spill stores"));
    if (2 * tiling.tile_bytes < h100.shared_bytes) {
      EXPECT_LE(2 * registers_of(log, tiling.shape), registers_per_multiprocessor) << log;
    }
  }

  SweeperSetup setup_;
  std::unique_ptr<Sweeper> cpu_;
  std::size_t kept_ = 0;
  std::set<const Program*> programs_;
};

std::vector<std::filesystem::path> examples() {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(EQUIPDE_SOURCE_DIR "/examples")) {
    if (entry.path().extension() == ".toml") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

using SlowNvrtc = testing::TestWithParam<std::filesystem::path>;

TEST_P(SlowNvrtc, ExampleCompilesAndFitsInSharedMemoryAndRegisters) {
  const int before = programs_seen;
  const Case problem = read_case(GetParam());
  Simulation simulation(problem, Device::cuda);
  simulation.advance_to(problem.time.frames.front());
  for (int index = 0; index < std::ssize(problem.integrals); ++index) {
    EXPECT_TRUE(std::isfinite(simulation.integral(index)));
  }
  EXPECT_GT(programs_seen, before);
}

INSTANTIATE_TEST_SUITE_P(, SlowNvrtc, testing::ValuesIn(examples()), [](const auto& example) {
  std::string name = example.param.lexically_relative(EQUIPDE_SOURCE_DIR "/examples").replace_extension();
  std::ranges::replace_if(name, [](char letter) { return letter == '-' || letter == '/'; }, '_');
  return name;
});

}  // namespace

std::optional<std::string> why_unavailable() { return std::nullopt; }

void prefer_gpu(int /*number*/) {}

std::size_t free_bytes() { return std::numeric_limits<std::size_t>::max(); }

std::unique_ptr<Sweeper> make_sweeper(const SweeperSetup& setup, const TileShape& /*request*/) {
  return std::make_unique<CompilingSweeper>(setup);
}

}  // namespace equipde::cuda
