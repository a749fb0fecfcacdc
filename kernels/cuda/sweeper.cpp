#include "kernels/cuda/sweeper.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "kernels/cuda/buffer_plan.hpp"
#include "kernels/cuda/device_curves.hpp"
#include "kernels/cuda/gpu.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/sweep_source.hpp"

namespace equipde::cuda {
namespace {

struct Kernel {
  BufferPlan plan;
  Tiling tiling;
  cudaKernel_t function;
  const CurveTable* curves;
};

/// Where the planes in the slots come from after some levels of a program, and which planes those levels
/// read.
struct Routing {
  static constexpr int empty = -1;

  /// Per slot: `empty`, the slot that held this plane at the start, or a greater number for a new plane.
  std::vector<int> origins;
  std::vector<bool> is_read;
};

Routing route(const Program& program, const BufferPlan& plan, int levels) {
  Routing routing{std::vector<int>(plan.slot_count), std::vector<bool>(plan.slot_count)};
  std::iota(routing.origins.begin(), routing.origins.end(), 0);
  std::vector<int> before;
  for (int level = 0; level < levels; ++level) {
    before = routing.origins;
    for (int slot = 0; slot < plan.slot_count; ++slot) {
      if (plan.slot_is_read[slot]) {
        if (before[slot] == Routing::empty) throw std::logic_error("a program reads a slot that it empties");
        if (before[slot] < plan.slot_count) routing.is_read[before[slot]] = true;
      }
      const auto output = slot < std::ssize(program.outputs) ? program.outputs[slot] : std::nullopt;
      if (!output) {
        routing.origins[slot] = Routing::empty;
      } else if (const auto from = input_slot(program.code[*output])) {
        routing.origins[slot] = before[*from];
      } else {
        routing.origins[slot] = plan.slot_count * (level + 1) + slot;
      }
    }
  }
  return routing;
}

template <class Real>
class CudaSweeper final : public Sweeper {
 public:
  CudaSweeper(const SweeperSetup& setup, const TileShape& request)
      : setup_(setup),
        request_(request),
        limits_(device_limits()),
        pitch_(plane_pitch(setup.grid)),
        ghost_layout_{setup.reach, setup.grid.x.cells, setup.grid.y.cells, 0},
        pool_([bytes = pitch_ * setup.grid.y.cells * sizeof(Real)] { return allocate(bytes); }) {}

  Plane make_plane() override { return pool_.take(); }

  void write_rows(const Plane& plane, int first_row, std::span<const double> values) override {
    const std::size_t nx = setup_.grid.x.cells;
    std::vector<Real> padded(values.size() / nx * pitch_);
    for (std::size_t row = 0; row < values.size() / nx; ++row) {
      std::ranges::copy(values.subspan(row * nx, nx), &padded[row * pitch_]);
    }
    upload(row_address(plane, first_row), std::as_bytes(std::span(padded)));
  }

  void read_rows(const Plane& plane, int first_row, std::span<double> values) override {
    const std::size_t nx = setup_.grid.x.cells;
    std::vector<Real> padded(values.size() / nx * pitch_);
    download(std::as_writable_bytes(std::span(padded)), row_address(plane, first_row));
    for (std::size_t row = 0; row < values.size() / nx; ++row) {
      std::copy_n(&padded[row * pitch_], nx, &values[row * nx]);
    }
  }

  void sum_rows(const Plane& plane, int first_row, std::span<double> sums) override {
    if (sums.empty()) return;
    RowSums job{row_address(plane, first_row), static_cast<int>(pitch_), setup_.grid.x.cells,
                reinterpret_cast<double*>(sum_memory_.at_least(sums.size_bytes()))};
    std::array<void*, 1> arguments{&job};
    if (sum_kernel_ == nullptr)
      sum_kernel_ = load_kernels(std::array{row_sums_source(setup_.precision)}, "sum_rows").front();
    launch_unchecked(sum_kernel_, {dim3(static_cast<unsigned>(sums.size())), dim3(warp_size)}, arguments);
    download(std::as_writable_bytes(sums), job.sums);
  }

  std::vector<Extent> advance(Slots& slots, std::span<const Level> levels) override {
    if (levels.empty()) return {};
    add_kernels(levels);
    // Everything is sent before the first launch, so that launches queue up without waiting.
    const std::vector<PassLevel> records = send_ghosts(levels);
    std::vector<OrderedKey> keys(2 * levels.back().program->watched.size());
    auto [per_level, scalars, device_keys] = level_memory_.send(records, scalars_of(levels), keys);

    for (std::size_t first = 0; first < levels.size();) {
      const Program& program = *levels[first].program;
      const Kernel& kernel = kernels_.at(&program);
      int count = 1;
      while (count < kernel.tiling.depth && first + count < levels.size() &&
             levels[first + count].program == &program) {
        ++count;
      }
      Pass pass = lay_out_pass(setup_.grid, kernel.tiling, kernel.plan.reach, count);
      pass.watched_begin = setup_.watched_rows[0];
      pass.watched_end = setup_.watched_rows[1];
      pass.scalars = scalars;
      pass.ghosts = ghosts_;
      pass.curves = kernel.curves;
      pass.per_level = per_level + first;
      pass.ghost_layout = ghost_layout_;
      pass.extents = first + count == levels.size() ? device_keys : nullptr;
      run(program, kernel, pass, slots);
      scalars += static_cast<std::size_t>(count) * kernel.plan.scalar_count;
      first += count;
    }

    check(cudaStreamSynchronize(nullptr), "finish a sweep");
    download(std::as_writable_bytes(std::span(keys)), device_keys);
    std::vector<Extent> extents;
    for (std::size_t i = 0; i < keys.size(); i += 2)
      extents.push_back({-value_of(keys[i]), value_of(keys[i + 1])});
    return extents;
  }

 private:
  using SharedGhosts = decltype(Level::ghosts);

  [[nodiscard]] std::byte* row_address(const Plane& plane, int row) const {
    return plane.get() + row * pitch_ * sizeof(Real);
  }

  /// For the programs that are new, all at once.
  void add_kernels(std::span<const Level> levels) {
    std::map<const Program*, Kernel> added;
    std::vector<Kernel*> in_order;
    std::vector<std::string> sources;
    for (const Level& level : levels) {
      const Program& program = *level.program;
      if (kernels_.contains(&program) || added.contains(&program)) continue;
      const BufferPlan plan = plan_buffers(program);
      if (plan.reach > setup_.reach) throw std::logic_error("a program reaches farther than its sweeper");
      const Tiling tiling = choose_tiling(setup_, plan.needs(), limits_, request_);
      const auto walls = level.ghosts ? std::span(*level.ghosts) : std::span<const Ghosts>();
      added[&program] = {plan, tiling, nullptr, curves_.tables_of(curves_of(program, walls))};
      in_order.push_back(&added[&program]);
      sources.push_back(sweep_source(program, plan, setup_.precision, tiling.shape, walls));
    }
    if (added.empty()) return;
    const std::vector<cudaKernel_t> functions = load_kernels(sources, "sweep");
    for (std::size_t i = 0; i < functions.size(); ++i) in_order[i]->function = functions[i];
    kernels_.merge(added);
  }

  /// Launches a pass on the planes in `slots`, and replaces them with its results.
  void run(const Program& program, const Kernel& kernel, Pass& pass, Slots& slots) {
    const int slot_count = kernel.plan.slot_count;
    const Routing routing = route(program, kernel.plan, pass.levels);
    slots.resize(slot_count);
    Slots results(program.outputs.size());
    std::vector<void*> planes(slot_count);  // As in `PassPlanes`.
    for (const int plane : kernel.plan.given) planes.push_back(given().at(plane).get());
    const std::size_t first_output = planes.size();
    planes.resize(first_output + slot_count);
    for (int slot = 0; slot < slot_count; ++slot) {
      if (routing.is_read[slot]) {
        if (!slots[slot]) throw std::logic_error("a program reads an empty slot");
        planes[slot] = slots[slot].get();
      }
      const int origin = routing.origins[slot];
      if (origin == Routing::empty) continue;
      results[slot] = origin < slot_count ? slots[origin] : pool_.take();
      if (origin >= slot_count) planes[first_output + slot] = results[slot].get();
    }

    const Tiling& tiling = kernel.tiling;
    LaunchShape shape{dim3(pass.x.tiles * pass.y.tiles), dim3(warp_size, tiling.shape.warps)};
    if (tiling.shape.spilled) {
      shape.grid.x = std::min<unsigned>(shape.grid.x, limits_.multiprocessors);
      pass.workspace = workspace_.at_least(shape.grid.x * tiling.tile_bytes);
    } else {
      shape.shared_bytes = tiling.tile_bytes;
    }
    std::array<void*, 2> arguments{&pass, static_cast<void*>(planes.data())};
    launch_unchecked(kernel.function, shape, arguments);
    slots = std::move(results);
  }

  std::vector<Real> scalars_of(std::span<const Level> levels) {
    std::vector<Real> scalars;
    for (const Level& level : levels) {
      const int count = kernels_.at(level.program).plan.scalar_count;
      if (std::ssize(level.scalars) < count) throw std::logic_error("a level has too few scalars");
      scalars.insert(scalars.end(), level.scalars.begin(), level.scalars.begin() + count);
    }
    return scalars;
  }

  /// Walls that do not change are sent once, however many levels and calls use them.
  std::vector<PassLevel> send_ghosts(std::span<const Level> levels) {
    std::vector<SharedGhosts> distinct;
    std::vector<PassLevel> records;
    long long first_block = 0;
    long long blocks = 0;
    for (const Level& level : levels) {
      if (level.ghosts && (distinct.empty() || level.ghosts != distinct.back())) {
        distinct.push_back(level.ghosts);
        first_block = blocks;
        blocks += std::ssize(*level.ghosts);
      }
      records.push_back({first_block, level.random_key});
    }
    if (distinct != sent_ghosts_) send(std::move(distinct));
    for (PassLevel& record : records) record.ghost_start *= ghost_layout_.size();
    return records;
  }

  void send(std::vector<SharedGhosts> distinct) {
    for (const SharedGhosts& unknowns : distinct) {
      for (const Ghosts& ghosts : *unknowns) {
        for (const WallGhosts& wall : ghosts.walls) {
          ghost_layout_.response_scalars =
              std::max<int>(ghost_layout_.response_scalars, std::ssize(wall.response_scalars));
        }
      }
    }
    std::vector<Real> packed;
    for (const SharedGhosts& unknowns : distinct) {
      for (const Ghosts& ghosts : *unknowns) append(ghosts, packed);
    }
    std::tie(ghosts_) = ghost_memory_.send(packed);
    sent_ghosts_ = std::move(distinct);
  }

  void append(const Ghosts& ghosts, std::vector<Real>& packed) const {
    packed.resize(packed.size() + ghost_layout_.size());
    const auto block = std::span(packed).last(ghost_layout_.size());
    const int width = std::min(ghosts.width, ghost_layout_.width);
    for (const Side side : all_sides) {
      const int number = static_cast<int>(index_of(side));
      const WallGhosts& wall = ghosts.walls[number];
      if (wall.offsets.empty()) continue;
      const GridAxis& tangent = setup_.grid.along(tangent_of(side));
      block[number] = wall.sign;
      std::ranges::copy(wall.response_scalars, block.begin() + ghost_layout_.scalars_index(number));
      for (int layer = 0; layer < width; ++layer) {
        for (int position = -width; position < tangent.cells + width; ++position) {
          block[ghost_layout_.offset_index(number, layer, position)] =
              wall.offsets[ghosts.index(tangent, layer, position)];
        }
      }
    }
  }

  SweeperSetup setup_;
  TileShape request_;
  DeviceLimits limits_;
  std::size_t pitch_;
  GhostLayout ghost_layout_;
  PlanePool pool_;
  std::map<const Program*, Kernel> kernels_;
  cudaKernel_t sum_kernel_ = nullptr;
  DeviceCurves curves_;

  Arena level_memory_, ghost_memory_, sum_memory_, workspace_;
  std::vector<SharedGhosts> sent_ghosts_;
  const Real* ghosts_ = nullptr;
};

}  // namespace

std::unique_ptr<Sweeper> make_sweeper(const SweeperSetup& setup, const TileShape& request) {
  if (setup.precision == Precision::f32) return std::make_unique<CudaSweeper<float>>(setup, request);
  return std::make_unique<CudaSweeper<double>>(setup, request);
}

}  // namespace equipde::cuda
