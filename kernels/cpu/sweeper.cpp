#include "kernels/cpu/sweeper.hpp"

#include <omp.h>

#include <algorithm>
#include <array>
#include <exception>
#include <map>

#include "kernels/cpu/denormals.hpp"
#include "kernels/cpu/memory.hpp"
#include "kernels/cpu/tiling.hpp"
#include "kernels/cpu/wall_fill.hpp"

namespace equipde::cpu {
namespace {

/// Longer pipelines than this no longer fit in cache, and gain nothing from more levels.
constexpr std::size_t most_operations_per_sweep = 256;
/// A prefilter is computed a cell past the walls, which costs two more vectors on every row.
constexpr int narrowest_factored_grid = 48;
constexpr std::size_t most_cached_schedules = 256;
/// Each addition waits for the one before it, so several rows' sums take turns in the eight x87 registers.
constexpr int rows_summed_together = 4;

template <class T>
class CpuSweeper final : public Sweeper {
 public:
  explicit CpuSweeper(const SweeperSetup& setup)
      : grid_(setup.grid),
        watched_rows_{setup.watched_rows[0], setup.watched_rows[1]},
        tiling_(setup, sizeof(T), omp_get_max_threads()),
        halo_rows_(grid_.y.periodic ? tiling_.max_margin : setup.reach),
        halo_columns_(round_up(grid_.x.periodic ? tiling_.max_margin : setup.reach, line_cells<T>)),
        pitch_(odd_pitch<T>(grid_.x.cells + 2 * halo_columns_)),
        planes_([this] { return allocate_plane(); }) {
    runners_.reserve(tiling_.threads);
    for (int thread = 0; thread < tiling_.threads; ++thread) {
      runners_.emplace_back(grid_, tiling_.max_columns, tiling_.max_margin, tiling_.chunk);
    }
  }

  Plane make_plane() override {
    Plane plane = planes_.take();
    const Plane successor = planes_.take();  // mapped now, so that the first sweep does not wait for it
    return plane;
  }

  void write_rows(const Plane& plane, int first_row, std::span<const double> values) override {
    for (std::size_t row = 0; row * grid_.x.cells < values.size(); ++row) {
      std::copy_n(&values[row * grid_.x.cells], grid_.x.cells, origin(plane) + (first_row + row) * pitch_);
    }
  }

  void read_rows(const Plane& plane, int first_row, std::span<double> values) override {
    for (std::size_t row = 0; row * grid_.x.cells < values.size(); ++row) {
      std::copy_n(origin(plane) + (first_row + row) * pitch_, grid_.x.cells, &values[row * grid_.x.cells]);
    }
  }

  void sum_rows(const Plane& plane, int first_row, std::span<double> sums) override {
    const T* first = origin(plane) + first_row * pitch_;
    const std::size_t grouped = sums.size() - sums.size() % rows_summed_together;
#pragma omp parallel for num_threads(tiling_.threads) if (tiling_.threads > 1)
    for (std::size_t row = 0; row < grouped; row += rows_summed_together)
      sum_together<rows_summed_together>(first + row * pitch_, &sums[row]);
    for (std::size_t row = grouped; row < sums.size(); ++row)
      sum_together<1>(first + row * pitch_, &sums[row]);
  }

  std::vector<Extent> advance(Slots& slots, std::span<const Level> levels) override {
    while (given_origins_.size() < given().size())
      given_origins_.push_back(mirrored(origin(given()[given_origins_.size()])));
    std::vector<Extent> extents;
    while (!levels.empty()) {
      const std::size_t by_length =
          most_operations_per_sweep / plan_for(*levels.front().program).running_operations();
      const std::size_t deepest = std::clamp<std::size_t>(by_length, 1, tiling_.depth);
      const std::size_t depth = divide_up(levels.size(), divide_up(levels.size(), deepest));
      sweep(slots, levels.first(depth), extents);
      levels = levels.subspan(depth);
    }
    return extents;
  }

 private:
  /// Kernels may read a line beyond the halo, which is the next row or padding.
  [[nodiscard]] Plane allocate_plane() const {
    const std::size_t bytes = ((grid_.y.cells + 2 * halo_rows_) * pitch_ + 2 * line_cells<T>)*sizeof(T);
    Plane plane = allocate<std::byte>(bytes);
    constexpr std::size_t page = 4096;
#pragma omp parallel for num_threads(tiling_.threads)
    for (std::size_t first = 0; first < bytes; first += page) plane.get()[first] = {};
    return plane;
  }

  [[nodiscard]] T* origin(const Plane& plane) const {
    return plane ? reinterpret_cast<T*>(plane.get()) + line_cells<T> + halo_rows_ * pitch_ + halo_columns_
                 : nullptr;
  }

  template <int Count>
  void sum_together(const T* rows, double* sums) const {
    std::array<long double, Count> totals{};
    for (int x = 0; x < grid_.x.cells; ++x) {
#pragma GCC unroll 8
      for (int row = 0; row < Count; ++row) totals[row] += rows[row * pitch_ + x];
    }
#pragma GCC unroll 8
    for (int row = 0; row < Count; ++row) sums[row] = static_cast<double>(totals[row]);
  }

  const LevelPlan<T>& plan_for(const Program& program) {
    return plans_.try_emplace(&program, program, grid_.x.cells >= narrowest_factored_grid).first->second;
  }

  const Schedule<T>& schedule_for(std::span<const Level> levels) {
    sequence_.clear();
    for (const Level& level : levels) sequence_.push_back(&plan_for(*level.program));
    if (schedules_.size() > most_cached_schedules) schedules_.clear();
    return schedules_.try_emplace(sequence_, sequence_).first->second;
  }

  /// Fills the halo from the other end of each periodic axis.
  void exchange(T* plane, int margin) const {
    const int nx = grid_.x.cells;
    const int ny = grid_.y.cells;
    const int extra = grid_.x.periodic ? margin : 0;
    for (int y = 0; y < ny && extra > 0; ++y) {
      T* row = plane + y * pitch_;
      for (int x = 0; x < extra; ++x) {
        row[nx + x] = row[x];
        row[-1 - x] = row[nx - 1 - x];
      }
    }
    for (int y = 0; y < margin && grid_.y.periodic; ++y) {
      std::copy_n(plane + y * pitch_ - extra, nx + 2 * extra, plane + (ny + y) * pitch_ - extra);
      std::copy_n(plane + (ny - 1 - y) * pitch_ - extra, nx + 2 * extra, plane - (1 + y) * pitch_ - extra);
    }
  }

  /// Fills a given plane's whole halo, once.
  T* mirrored(T* plane) const {
    for (int y = -halo_rows_; y < grid_.y.cells + halo_rows_; ++y) {
      T* row = plane + y * pitch_;
      const T* image = plane + grid_.y.fold(y) * pitch_;
      if (row != image) std::copy_n(image, grid_.x.cells, row);
      for (int past = 0; past < halo_columns_; ++past) {
        for (const int x : {-1 - past, grid_.x.cells + past}) row[x] = image[grid_.x.fold(x)];
      }
    }
    return plane;
  }

  void surround(T* plane, const Operation<T>& operation, std::span<const Level> levels) {
    exchange(plane, operation.margin);
    if (!operation.extension) return;
    const auto [level, unknown, width] = *operation.extension;
    const Range columns = Range{0, grid_.x.cells}.widened(operation.margin);
    const Range rows = Range{0, grid_.y.cells}.widened(operation.margin);
    fill_walls<T>(grid_, (*levels[level].ghosts)[unknown], columns.clipped(grid_.x, width),
                  rows.clipped(grid_.y, 0), rows.clipped(grid_.y, width), responses_,
                  [&](int y) { return plane + y * pitch_; });
  }

  void sweep(Slots& slots, std::span<const Level> levels, std::vector<Extent>& extents) {
    const Schedule<T>& schedule = schedule_for(levels);
    inputs_.clear();
    for (const Plane& plane : slots) inputs_.push_back(origin(plane));
    {
      const FlushDenormals flush;
      for (const Operation<T>& operation : schedule.operations) {
        if (operation.is_input() && operation.margin > 0)
          surround(inputs_[*input_slot(operation.instruction)], operation, levels);
      }
    }

    Slots results;
    outputs_.clear();
    for (const OperationId id : schedule.outputs) {
      if (id == no_operation) {
        results.emplace_back();
      } else {
        const auto slot = input_slot(schedule.operations[id].instruction);
        results.push_back(slot ? slots[*slot] : planes_.take());
      }
      outputs_.push_back(origin(results.back()));
    }

    extents.assign(schedule.watched_count, {});
    const bool is_single_operation = sequence_.front()->running_operations() == 2;  // with its input
    run_tiles({&schedule, levels, inputs_, outputs_, given_origins_, pitch_, watched_rows_,
               is_single_operation ? tiling_.single_operation_chunk : tiling_.chunk},
              extents);
    slots = std::move(results);
  }

  void run_tiles(const Sweep<T>& pass, std::span<Extent> extents) {
    if (tiling_.threads == 1) {  // entering a parallel region would cost as much as a small grid's step
      const FlushDenormals flush;
      for (const Tile& tile : tiling_.tiles) runners_.front().run(pass, tile, extents);
      return;
    }
    std::exception_ptr failure;
#pragma omp parallel num_threads(tiling_.threads)
    {
      const FlushDenormals flush;
      std::vector<Extent> own(extents.size());
#pragma omp for schedule(dynamic) nowait
      for (const Tile& tile : tiling_.tiles) {
        try {
          runners_[omp_get_thread_num()].run(pass, tile, own);
        } catch (...) {
#pragma omp critical
          failure = std::current_exception();
        }
      }
#pragma omp critical
      for (std::size_t k = 0; k < own.size(); ++k) extents[k].include(own[k]);
    }
    if (failure) std::rethrow_exception(failure);
  }

  Grid grid_;
  Range watched_rows_;
  Tiling tiling_;
  int halo_rows_;
  int halo_columns_;
  std::ptrdiff_t pitch_;
  PlanePool planes_;
  std::vector<TileRunner<T>> runners_;
  std::map<const Program*, LevelPlan<T>> plans_;
  std::map<std::vector<const LevelPlan<T>*>, Schedule<T>> schedules_;
  std::vector<const LevelPlan<T>*> sequence_;
  ResponseInterpreters<T> responses_;
  std::vector<T*> inputs_;
  std::vector<T*> outputs_;
  std::vector<T*> given_origins_;
};

}  // namespace

std::unique_ptr<Sweeper> make_sweeper(const SweeperSetup& setup) {
  if (setup.precision == Precision::f32) return std::make_unique<CpuSweeper<float>>(setup);
  return std::make_unique<CpuSweeper<double>>(setup);
}

}  // namespace equipde::cpu
