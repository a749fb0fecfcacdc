// Times the sweep alone on a walled heat problem, over operator, precision, size, depth and tile shape.
// Prints CSV, in which 0 stands for the sweeper's own choice. `gpu_sweep cpu` times the CPU sweeper instead.
#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/cuda/sweeper.hpp"
#include "solver/devices/device.hpp"
#include "solver/operator.hpp"

namespace equipde {
namespace {

constexpr double least_seconds = 0.04;
constexpr std::array precisions{Precision::f32, Precision::f64};

struct Configuration {
  std::string operator_name;
  bool chebyshev = false;  ///< A Chebyshev stage, which carries four planes, instead of an Euler step.
  Precision precision = Precision::f64;
  int cells = 0;  ///< Along each axis.
  int depth = 0;
  cuda::TileShape shape;
  int fields = 1;
};

/// sin(x · y) in four slots for each field, computed on the device.
Program initial_program(int fields) {
  return {.code = {Coordinate{Axis::x}, Coordinate{Axis::y}, Pointwise{Op::multiply, 0, 1},
                   Pointwise{Op::sin, 2, 2}},
          .outputs = std::vector<std::optional<ValueId>>(4 * static_cast<std::size_t>(fields), 3)};
}

Program step_program(const Stencil& lap, bool chebyshev, int fields) {
  const int slots = chebyshev ? 4 * fields : fields;
  Program program{.stencils = {lap}, .outputs = std::vector<std::optional<ValueId>>(slots)};
  for (int slot = 0; slot < slots; ++slot) program.code.emplace_back(Input{slot});
  for (int u = 0; u < fields; ++u) {
    Combine next{u, Combine::Derivative{0, u, 0}};
    if (chebyshev) {
      const int previous = fields + u;
      const int start = 2 * fields + u;
      const int rate = 3 * fields + u;
      next.base = start;
      next.terms = {{u, 1, true}, {previous, 2, true}, {rate, 3}};
      program.outputs[previous] = u;
      program.outputs[start] = start;
      program.outputs[rate] = rate;
    }
    program.outputs[u] = slots + u;
    program.code.emplace_back(next);
  }
  return program;
}

std::shared_ptr<const std::vector<Ghosts>> cold_walls(int cells, int width, int fields) {
  Ghosts ghosts{.width = width};
  ghosts.walls.fill({-1, std::vector<double>(static_cast<std::size_t>(width) * (cells + 2 * width))});
  return std::make_shared<const std::vector<Ghosts>>(fields, ghosts);
}

double seconds_per_level(Device device, const Configuration& run) {
  const Operator op = load_operator(run.operator_name);
  const Program initial = initial_program(run.fields);
  const Program step = step_program(op.stencils.lap, run.chebyshev, run.fields);
  const SweeperSetup setup{
      {{0, run.cells}, {0, run.cells}, 10.0 / run.cells}, run.precision, reach(step), run.depth};
  const auto sweeper =
      device == Device::cuda ? cuda::make_sweeper(setup, run.shape) : make_sweeper(device, setup);

  const std::array scalars{1 / op.certificate.lap_radius, 0.9, -0.1, 0.01};
  const auto walls = cold_walls(run.cells, setup.reach, run.fields);
  Slots slots;
  sweeper->advance(slots, std::array{Level{&initial, {}, walls}});
  std::vector<Level> levels(48, Level{&step, scalars, walls});
  sweeper->advance(slots, levels);  // Compiles and allocates.
  while (true) {
    const auto start = std::chrono::steady_clock::now();
    sweeper->advance(slots, levels);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (elapsed.count() >= least_seconds) return elapsed.count() / levels.size();
    levels.resize(4 * levels.size(), Level{&step, scalars, walls});
  }
}

void report(Device device, const Configuration& run) {
  const double seconds = seconds_per_level(device, run);
  fmt::print("{},{},{},{},{},{},{},{},{},{},{:.3f},{:.2f}\n", name_of(device), run.operator_name,
             run.chebyshev ? "chebyshev" : "euler", run.precision == Precision::f32 ? "f32" : "f64",
             run.fields, run.cells, run.depth, cuda::warp_size * run.shape.cells_per_lane, run.shape.rows,
             run.shape.warps, seconds * 1e6, 1e-9 * run.cells * run.cells / seconds);
  std::fflush(stdout);
}

void sweep_sizes(Device device) {
  const std::vector sizes =
      device == Device::cuda ? std::vector{29, 100, 512, 2048, 8192} : std::vector{29, 1024};
  for (const char* name : {"fd2", "fd8", "learned"}) {
    for (const Precision precision : precisions) {
      for (const int cells : sizes) {
        for (const bool chebyshev : {false, true}) report(device, {name, chebyshev, precision, cells});
      }
    }
  }
}

void sweep_tiles() {
  const std::vector<cuda::TileShape> shapes{{}, {0, 56, 4}, {0, 74, 8}, {0, 113, 16}, {0, 226, 16}, {2}, {4}};
  for (const auto& [name, depths] :
       {std::pair{"fd2", std::vector{1, 4, 6, 8, 12, 16}}, std::pair{"learned", std::vector{1, 2, 3, 4}}}) {
    for (const Precision precision : precisions) {
      for (const cuda::TileShape& shape : shapes) {
        for (const int depth : depths) report(Device::cuda, {name, false, precision, 8192, depth, shape});
      }
    }
  }
  // Two blocks on each multiprocessor against one.
  for (const cuda::TileShape& shape : {cuda::TileShape{}, {2, 56, 8}, {1, 56, 4}})
    report(Device::cuda, {"learned", true, Precision::f64, 4096, 0, shape, 2});
  for (const int warps : {4, 16, 32})
    report(Device::cuda, {"learned", false, Precision::f64, 29, 0, {.warps = warps}});
}

}  // namespace
}  // namespace equipde

int main(int argc, char** argv) try {
  using namespace equipde;
  const std::string_view requested = argc == 2 ? argv[1] : "cuda";
  if (argc > 2 || (requested != "cuda" && requested != "cpu")) {
    std::fputs("usage: gpu_sweep [cuda|cpu]\n", stderr);
    return 2;
  }
  const auto obstacle = requested == "cuda" ? cuda::why_unavailable() : std::nullopt;
  if (obstacle) throw std::runtime_error(*obstacle);
  fmt::print(
      "device,operator,scheme,precision,fields,cells,depth,tile_columns,tile_rows,warps,microseconds,gcells_"
      "per_"
      "s\n");
  sweep_sizes(requested == "cuda" ? Device::cuda : Device::cpu);
  if (requested == "cuda") sweep_tiles();
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu_sweep: %s\n", error.what());
  return 1;
}
