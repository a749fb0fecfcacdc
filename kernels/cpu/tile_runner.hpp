// Takes one tile through a schedule, as a wavefront of rows that stay in cache.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "kernels/cpu/range.hpp"
#include "kernels/cpu/schedule.hpp"
#include "kernels/cpu/wall_responses.hpp"
#include "kernels/sweeper.hpp"

namespace equipde::cpu {

/// One pass over memory.
template <class T>
struct Sweep {
  const Schedule<T>* schedule;
  std::span<const Level> levels;
  /// Per slot, cell (0, 0) of its plane. Inputs have their halos and ghosts filled.
  std::span<T* const> inputs;
  std::span<T* const> outputs;
  std::span<T* const> given;
  std::ptrdiff_t pitch;
  Range watched_rows;
  int chunk;  ///< The number of rows by which the wavefront moves.
};

/// Tiles overlap by the schedule's margin and recompute it, so they need nothing from each other.
struct Tile {
  Range columns;  ///< Begins on a cache line.
  Range rows;
};

/// One thread's working memory.
template <class T>
class alignas(line_bytes) TileRunner {
 public:
  TileRunner(const Grid& grid, int max_columns, int max_margin, int max_chunk);

  /// Widens `extents` by the watched values on this tile.
  void run(const Sweep<T>& sweep, const Tile& tile, std::span<Extent> extents);

 private:
  /// An operation's state on the present tile.
  struct Stream {
    T** rows;       ///< By grid row; each points at the tile's first column.
    Range columns;  ///< Computed ones, from the tile's first.
    Range pending;  ///< Rows yet to compute.
    Range held;     ///< Rows that own a buffer.
    bool started;
    T* carry;
  };

  void open_streams();
  void produce(OperationId id, Range fresh);
  void run_fused(OperationId id, Range fresh);
  void compute(OperationId id, const Uniform& uniform, Range fresh);
  void compute(OperationId id, const Coordinate& coordinate, Range fresh);
  void compute(OperationId id, const RandomFraction& random, Range fresh);
  void compute(OperationId id, const Shift& shift, Range fresh);
  void compute(OperationId id, const Pointwise& pointwise, Range fresh);
  void compute(OperationId id, const Lookup& lookup, Range fresh);
  void compute(OperationId id, const Combine& instruction, Range fresh);
  template <class ValueAt>
  void generate(OperationId id, Range fresh, ValueAt value_at);
  void extend(OperationId id, Range fresh);
  void deliver(OperationId id, Range fresh, std::span<Extent> extents);
  void hold(Stream& stream, Range rows);
  void release(Stream& stream, int end);
  void add_buffers(std::size_t count);
  [[nodiscard]] const Level& level_of(OperationId id) const {
    return sweep_->levels[sweep_->schedule->operations[id].level];
  }
  [[nodiscard]] T* plane_of(const Operation<T>& operation) const;
  [[nodiscard]] T* plane_row(T* plane, int y) const {
    return plane + y * sweep_->pitch + tile_.columns.begin;
  }

  Grid grid_;
  int padding_;  ///< Cells before a buffer's column 0.
  int pitch_;
  ExtentKernel<T> extent_ = extent_kernel<T>();

  std::vector<std::shared_ptr<T>> slabs_;
  std::vector<T*> free_;  ///< A stack, so that the buffer taken next is the one still in cache.
  std::vector<T*> zeros_;
  std::vector<T*> discarded_;
  std::shared_ptr<T> carries_;
  std::size_t carry_capacity_ = 0;

  const Sweep<T>* sweep_ = nullptr;
  Tile tile_;
  std::vector<T*> tables_;
  std::vector<Stream> streams_;
  std::vector<Rows<T>> fused_tables_;
  FusedKernel<T>::Scratch fused_scratch_;
  ResponseInterpreters<T> responses_;
};

}  // namespace equipde::cpu
