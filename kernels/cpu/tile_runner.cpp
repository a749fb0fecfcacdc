#include "kernels/cpu/tile_runner.hpp"

#include <algorithm>

#include "kernels/cpu/memory.hpp"
#include "kernels/cpu/wall_fill.hpp"
#include "kernels/random.hpp"

namespace equipde::cpu {

template <class T>
TileRunner<T>::TileRunner(const Grid& grid, int max_columns, int max_margin, int max_chunk)
    : grid_(grid),
      padding_(round_up(max_margin, line_cells<T>) + line_cells<T>),
      pitch_(odd_pitch<T>(max_columns + 2 * padding_)) {
  add_buffers(2);
  const int tallest = max_chunk + 2 * max_margin + 2 * Stencil::max_radius;
  zeros_.assign(tallest, free_[0]);
  discarded_.assign(tallest, free_[1]);
  free_.clear();
}

template <class T>
void TileRunner<T>::run(const Sweep<T>& sweep, const Tile& tile, std::span<Extent> extents) {
  sweep_ = &sweep;
  tile_ = tile;
  open_streams();
  const auto& operations = sweep.schedule->operations;
  for (int front = tile.rows.begin; front < tile.rows.end;) {
    front = std::min(front + sweep.chunk, tile.rows.end);
    for (OperationId id = 0; id < std::ssize(operations); ++id) {
      const Operation<T>& operation = operations[id];
      if (operation.margin < 0) continue;
      Stream& stream = streams_[id];
      const Range fresh{stream.pending.begin, std::min(front + operation.margin, stream.pending.end)};
      if (fresh.size() > 0) {
        stream.pending.begin = fresh.end;
        if (operation.has_own_rows()) hold(stream, fresh);
        if (operation.has_own_rows() || operation.writes_through()) {
          produce(id, fresh);
          if (operation.extension) extend(id, fresh);
        }
        deliver(id, fresh, extents);
        stream.started = true;
      }
      for (const OperationId read : operation.last_reader_of) {
        release(streams_[read],
                front < tile.rows.end ? front + operations[read].kept_from : streams_[read].held.end);
      }
    }
  }
  for (std::size_t id = 0; id < operations.size(); ++id) {
    if (operations[id].margin >= 0 && operations[id].repeats_one_row())
      release(streams_[id], streams_[id].held.end);
  }
}

template <class T>
void TileRunner<T>::open_streams() {
  const auto& operations = sweep_->schedule->operations;
  const Range table_rows = tile_.rows.widened(sweep_->schedule->margin);
  std::size_t carry_cells = 0;
  for (const auto& operation : operations)
    carry_cells += static_cast<std::size_t>(2 * operation.radius) * pitch_;
  if (carry_cells > carry_capacity_) {
    carries_ = allocate<T>(carry_capacity_ = carry_cells);
    std::fill_n(carries_.get(), carry_cells, T{0});
  }
  tables_.resize(std::max(tables_.size(), operations.size() * table_rows.size()));
  streams_.resize(operations.size());

  T* carry = carries_.get();
  for (std::size_t id = 0; id < operations.size(); ++id) {
    const Operation<T>& operation = operations[id];
    if (operation.margin < 0) continue;
    const Range columns = tile_.columns.widened(operation.margin).clipped(grid_.x, operation.overhang);
    const Range rows = tile_.rows.widened(operation.margin).clipped(grid_.y, operation.overhang);
    Stream& stream =
        streams_[id] = {.rows = tables_.data() + id * table_rows.size() - table_rows.begin,
                        .columns = {columns.begin - tile_.columns.begin, columns.end - tile_.columns.begin},
                        .pending = rows,
                        .held = {rows.begin, rows.begin},
                        .started = false,
                        .carry = carry};
    carry += 2 * operation.radius * pitch_;

    if (operation.repeats_one_row()) {
      hold(stream, {rows.begin, rows.begin + 1});
      produce(static_cast<OperationId>(id), stream.held);
      std::fill_n(stream.rows + rows.begin, rows.size(), stream.rows[rows.begin]);
    } else if (!operation.has_own_rows()) {
      T* plane = plane_of(operation);
      const Range read =
          tile_.rows.widened(operation.margin)
              .clipped(grid_.y, operation.extension ? operation.extension->width : operation.overhang);
      for (int y = read.begin; y < read.end; ++y) stream.rows[y] = plane_row(plane, y);
    }
  }
}

template <class T>
T* TileRunner<T>::plane_of(const Operation<T>& operation) const {
  if (operation.is_input()) return sweep_->inputs[*input_slot(operation.instruction)];
  if (operation.is_plane()) return sweep_->given[*given_plane(operation.instruction)];
  return sweep_->outputs[operation.stored_to.front()];
}

template <class T>
void TileRunner<T>::produce(OperationId id, Range fresh) {
  const Operation<T>& operation = sweep_->schedule->operations[id];
  if (operation.fused != nullptr) return run_fused(id, fresh);
  match(
      operation.instruction, [](const OneOf<Input, Given> auto&) {},  // Their rows are those of a plane.
      [&](const OneOf<Uniform, Coordinate, RandomFraction, Shift, Pointwise, Lookup, Combine> auto&
              instruction) { this->compute(id, instruction, fresh); });
}

template <class T>
template <class ValueAt>
void TileRunner<T>::generate(OperationId id, Range fresh, ValueAt value_at) {
  const Rows<T> out = streams_[id].rows;
  const auto [begin, end] = streams_[id].columns;
  for (int y = fresh.begin; y < fresh.end; ++y) {
    for (int x = begin; x < end; ++x) out[y][x] = static_cast<T>(value_at(tile_.columns.begin + x, y));
  }
}

template <class T>
void TileRunner<T>::compute(OperationId id, const Uniform& uniform, Range fresh) {
  generate(id, fresh, [value = level_of(id).scalars[uniform.scalar]](int /*x*/, int /*y*/) { return value; });
}

template <class T>
void TileRunner<T>::compute(OperationId id, const Coordinate& coordinate, Range fresh) {
  if (coordinate.axis == Axis::x)
    return generate(id, fresh, [&](int x, int /*y*/) { return grid_.centre(Axis::x, x); });
  for (int y = fresh.begin; y < fresh.end; ++y)
    generate(id, {y, y + 1}, [value = grid_.centre(Axis::y, y)](int /*x*/, int /*y*/) { return value; });
}

template <class T>
void TileRunner<T>::compute(OperationId id, const RandomFraction& random, Range fresh) {
  generate(id, fresh, [&, key = level_of(id).random_key](int x, int y) {
    const auto cell =
        static_cast<std::uint64_t>(grid_.whole_row(grid_.y.fold(y))) * grid_.x.cells + grid_.x.fold(x);
    return random_fraction<T>(key, random.stream, cell);
  });
}

template <class T>
void TileRunner<T>::compute(OperationId id, const Shift& shift, Range fresh) {
  const Rows<T> source = streams_[shift.source].rows + shift.dy;
  const auto [begin, end] = streams_[id].columns;
  for (int y = fresh.begin; y < fresh.end; ++y)
    std::copy_n(source[y] + begin + shift.dx, end - begin, streams_[id].rows[y] + begin);
}

template <class T>
void TileRunner<T>::compute(OperationId id, const Pointwise& pointwise, Range fresh) {
  const PointwiseKernel<T> kernel = sweep_->schedule->operations[id].pointwise;
  const Rows<T> a = streams_[pointwise.a].rows;
  const Rows<T> b = streams_[pointwise.b].rows;
  const Rows<T> out = streams_[id].rows;
  const auto [begin, end] = streams_[id].columns;
  for (int y = fresh.begin; y < fresh.end; ++y) kernel(a[y], b[y], out[y], begin, end);
}

template <class T>
void TileRunner<T>::compute(OperationId id, const Lookup& lookup, Range fresh) {
  const LookupKernel<T> kernel = sweep_->schedule->operations[id].lookup;
  const CurveTable& curve = level_of(id).program->curves[lookup.curve]->table();
  const auto [begin, end] = streams_[id].columns;
  for (int y = fresh.begin; y < fresh.end; ++y)
    kernel(curve, streams_[lookup.source].rows[y], streams_[id].rows[y], begin, end);
}

template <class T>
void TileRunner<T>::run_fused(OperationId id, Range fresh) {
  const Operation<T>& operation = sweep_->schedule->operations[id];
  fused_tables_.clear();
  for (const Operand& read : operation.reads)
    fused_tables_.push_back(streams_[read.value].rows + fresh.begin);
  fused_tables_.push_back(streams_[id].rows + fresh.begin);
  operation.fused->run(fused_tables_, fresh.size(), streams_[id].columns.begin, streams_[id].columns.end,
                       sweep_->levels[operation.level].scalars, fused_scratch_);
}

template <class T>
void TileRunner<T>::compute(OperationId id, const Combine& instruction, Range fresh) {
  const Operation<T>& operation = sweep_->schedule->operations[id];
  const Stream& stream = streams_[id];
  const std::span<const double> scalars = sweep_->levels[operation.level].scalars;

  CombineRows<T> job{.begin = stream.columns.begin, .end = stream.columns.end, .base = zeros_.data()};
  job.terms.fill({zeros_.data(), 0, 0});
  if (instruction.derivative) {
    T** source = streams_[instruction.derivative->source].rows + fresh.begin;
    job.carry = stream.carry;
    job.source_weight = static_cast<T>(scalars[instruction.derivative->weight]);
    job.weights = &*operation.weights;
    if (operation.carries && !stream.started) {
      // Prime the carry. The row below the first does not matter and may not exist, so the first stands in.
      std::array<T*, 2 * Stencil::max_radius + 1> first_rows{source[-operation.radius]};
      std::copy_n(source - operation.radius, 2 * operation.radius, first_rows.begin() + 1);
      job.count = 2 * operation.radius;
      job.source = first_rows.data() + 1;
      job.out = discarded_.data();
      operation.combine(job);
    }
    job.source = source + operation.radius;
  }
  job.count = fresh.size();
  job.out = stream.rows + fresh.begin;
  if (instruction.base) job.base = streams_[*instruction.base].rows + fresh.begin;
  job.has_terms = !instruction.terms.empty();
  for (std::size_t k = 0; k < instruction.terms.size(); ++k) {
    const auto& term = instruction.terms[k];
    job.terms[k] = {streams_[term.value].rows + fresh.begin, static_cast<T>(scalars[term.weight]),
                    static_cast<T>(term.from_base)};
  }
  operation.combine(job);
}

template <class T>
void TileRunner<T>::extend(OperationId id, Range fresh) {
  const Operation<T>& operation = sweep_->schedule->operations[id];
  Stream& stream = streams_[id];
  const auto [level, unknown, width] = *operation.extension;
  const Range wanted = tile_.rows.widened(operation.margin).clipped(grid_.y, width);
  const Range rows{stream.started ? fresh.begin : wanted.begin,
                   stream.pending.size() > 0 ? fresh.end : wanted.end};
  hold(stream, {rows.begin, fresh.begin});
  hold(stream, {fresh.end, rows.end});
  fill_walls<T>(grid_, (*sweep_->levels[level].ghosts)[unknown],
                tile_.columns.widened(operation.margin).clipped(grid_.x, width), fresh, rows, responses_,
                [table = stream.rows, first = tile_.columns.begin](int y) { return table[y] - first; });
}

template <class T>
void TileRunner<T>::deliver(OperationId id, Range fresh, std::span<Extent> extents) {
  const Operation<T>& operation = sweep_->schedule->operations[id];
  const Range core{std::max(fresh.begin, tile_.rows.begin), std::min(fresh.end, tile_.rows.end)};
  if (core.size() <= 0) return;
  const Rows<T> rows = streams_[id].rows;
  for (std::size_t k = operation.writes_through() ? 1 : 0; k < operation.stored_to.size(); ++k) {
    for (int y = core.begin; y < core.end; ++y) {
      std::copy_n(rows[y], tile_.columns.size(), plane_row(sweep_->outputs[operation.stored_to[k]], y));
    }
  }
  const Range counted{std::max(core.begin, sweep_->watched_rows.begin),
                      std::min(core.end, sweep_->watched_rows.end)};
  if (counted.size() <= 0) return;
  for (const int watched : operation.watched_as) {
    extents[watched].include(extent_(rows + counted.begin, counted.size(), tile_.columns.size()));
  }
}

template <class T>
void TileRunner<T>::hold(Stream& stream, Range rows) {
  if (rows.size() <= 0) return;
  if (std::ssize(free_) < rows.size()) add_buffers(rows.size() - free_.size());
  std::copy(free_.end() - rows.size(), free_.end(), stream.rows + rows.begin);
  free_.resize(free_.size() - rows.size());
  stream.held = {std::min(stream.held.begin, rows.begin), std::max(stream.held.end, rows.end)};
}

template <class T>
void TileRunner<T>::release(Stream& stream, int end) {
  end = std::min(end, stream.held.end);
  if (end <= stream.held.begin) return;
  free_.insert(free_.end(), stream.rows + stream.held.begin, stream.rows + end);
  stream.held.begin = end;
}

template <class T>
void TileRunner<T>::add_buffers(std::size_t count) {
  T* slab = slabs_.emplace_back(allocate<T>(count * pitch_)).get();
  std::fill_n(slab, count * pitch_, T{0});
  for (std::size_t k = 0; k < count; ++k) free_.push_back(slab + k * pitch_ + padding_);
}

template class TileRunner<float>;
template class TileRunner<double>;

}  // namespace equipde::cpu
