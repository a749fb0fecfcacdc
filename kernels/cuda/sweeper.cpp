#include "kernels/cuda/sweeper.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "kernels/cuda/buffer_plan.hpp"
#include "kernels/cuda/gpu.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/sweep_source.hpp"

namespace equipde::cuda {
namespace {

struct Kernel {
  BufferPlan plan;
  Tiling tiling;
  cudaKernel_t function;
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
      } else if (const auto* input = std::get_if<Input>(&program.code[*output])) {
        routing.origins[slot] = before[input->slot];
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
        pitch_(plane_pitch(setup.grid)),
        ghost_layout_{setup.reach, setup.grid.x.cells, setup.grid.y.cells},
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

  std::vector<Extent> advance(Slots& slots, std::span<const Level> levels) override {
    if (levels.empty()) return {};
    // Everything is sent before the first launch, so that launches queue up without waiting.
    send_ghosts(levels);
    const Real* scalars = send_scalars(levels);
    std::vector<OrderedKey> keys(2 * levels.back().program->watched.size());
    OrderedKey* device_keys = key_table_.send<OrderedKey>(keys);

    for (std::size_t first = 0; first < levels.size();) {
      const Program& program = *levels[first].program;
      const Kernel& kernel = kernel_for(program);
      int count = 1;
      while (count < kernel.tiling.depth && first + count < levels.size() &&
             levels[first + count].program == &program) {
        ++count;
      }
      Pass pass = lay_out_pass(setup_.grid, kernel.tiling, kernel.plan.reach, count);
      pass.scalars = scalars;
      pass.ghosts = ghosts_;
      pass.ghost_starts = ghost_starts_ + first;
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

  const Kernel& kernel_for(const Program& program) {
    if (const auto found = kernels_.find(&program); found != kernels_.end()) return found->second;
    const BufferPlan plan = plan_buffers(program);
    if (plan.slot_count > max_slots)
      throw std::runtime_error("too many fields for the GPU; use --device cpu");
    if (plan.reach > setup_.reach) throw std::logic_error("a program reaches farther than its sweeper");
    const Tiling tiling = choose_tiling(setup_, plan.reach, plan.buffer_count(), device_limits(), request_);
    const cudaKernel_t function = load_sweep(sweep_source(program, plan, setup_.precision, tiling.shape));
    return kernels_[&program] = {plan, tiling, function};
  }

  /// Launches a pass on the planes in `slots`, and replaces them with its results.
  void run(const Program& program, const Kernel& kernel, Pass& pass, Slots& slots) {
    const int slot_count = kernel.plan.slot_count;
    const Routing routing = route(program, kernel.plan, pass.levels);
    slots.resize(slot_count);
    Slots results(program.outputs.size());
    for (int slot = 0; slot < slot_count; ++slot) {
      if (routing.is_read[slot]) {
        if (!slots[slot]) throw std::logic_error("a program reads an empty slot");
        pass.inputs[slot] = slots[slot].get();
      }
      const int origin = routing.origins[slot];
      if (origin == Routing::empty) continue;
      results[slot] = origin < slot_count ? slots[origin] : pool_.take();
      if (origin >= slot_count) pass.outputs[slot] = results[slot].get();
    }
    const dim3 block(warp_size, kernel.tiling.shape.warps);
    launch_unchecked(kernel.function, {dim3(pass.x.tiles * pass.y.tiles), block, kernel.tiling.shared_bytes},
                     pass);
    slots = std::move(results);
  }

  const Real* send_scalars(std::span<const Level> levels) {
    std::vector<Real> scalars;
    for (const Level& level : levels) {
      const int count = kernel_for(*level.program).plan.scalar_count;
      if (std::ssize(level.scalars) < count) throw std::logic_error("a level has too few scalars");
      scalars.insert(scalars.end(), level.scalars.begin(), level.scalars.begin() + count);
    }
    return scalar_table_.send<Real>(scalars);
  }

  /// Walls that do not change are sent once, however many levels and calls use them.
  void send_ghosts(std::span<const Level> levels) {
    std::vector<SharedGhosts> distinct;
    std::vector<long long> starts;
    long long start = 0;
    long long end = 0;
    for (const Level& level : levels) {
      if (level.ghosts && (distinct.empty() || level.ghosts != distinct.back())) {
        distinct.push_back(level.ghosts);
        start = end;
        end += std::ssize(*level.ghosts) * ghost_layout_.size();
      }
      starts.push_back(start);
    }
    if (starts.size() > sent_starts_.size() ||
        !std::equal(starts.begin(), starts.end(), sent_starts_.begin())) {
      ghost_starts_ = start_table_.send<long long>(starts);
      sent_starts_ = std::move(starts);
    }
    if (distinct == sent_ghosts_) return;

    std::vector<Real> packed;
    for (const SharedGhosts& unknowns : distinct) {
      for (const Ghosts& ghosts : *unknowns) append(ghosts, packed);
    }
    ghosts_ = ghost_table_.send<Real>(packed);
    sent_ghosts_ = std::move(distinct);
  }

  void append(const Ghosts& ghosts, std::vector<Real>& packed) const {
    packed.resize(packed.size() + ghost_layout_.size());
    const auto block = std::span(packed).last(ghost_layout_.size());
    const int width = std::min(ghosts.width, ghost_layout_.width);
    for (const Side side : all_sides) {
      if (setup_.grid.along(normal_of(side)).periodic) continue;
      const int number = static_cast<int>(index_of(side));
      const GridAxis& tangent = setup_.grid.along(tangent_of(side));
      block[number] = ghosts.walls[number].sign;
      for (int layer = 0; layer < width; ++layer) {
        for (int position = -width; position < tangent.cells + width; ++position) {
          block[ghost_layout_.offset_index(number, layer, position)] =
              ghosts.walls[number].offsets[ghosts.index(tangent, layer, position)];
        }
      }
    }
  }

  SweeperSetup setup_;
  TileShape request_;
  std::size_t pitch_;
  GhostLayout ghost_layout_;
  PlanePool pool_;
  std::map<const Program*, Kernel> kernels_;

  Table scalar_table_, key_table_, ghost_table_, start_table_;
  std::vector<SharedGhosts> sent_ghosts_;
  std::vector<long long> sent_starts_;
  const Real* ghosts_ = nullptr;
  const long long* ghost_starts_ = nullptr;
};

}  // namespace

std::unique_ptr<Sweeper> make_sweeper(const SweeperSetup& setup, const TileShape& request) {
  if (setup.precision == Precision::f32) return std::make_unique<CudaSweeper<float>>(setup, request);
  return std::make_unique<CudaSweeper<double>>(setup, request);
}

}  // namespace equipde::cuda
