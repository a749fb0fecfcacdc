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
  const auto& stages = sweep.schedule->stages;
  for (int front = tile.rows.begin; front < tile.rows.end;) {
    front = std::min(front + sweep.chunk, tile.rows.end);
    for (StageId id = 0; id < std::ssize(stages); ++id) {
      const Stage<T>& stage = stages[id];
      if (stage.margin < 0) continue;
      Stream& stream = streams_[id];
      const Range fresh{stream.pending.begin, std::min(front + stage.margin, stream.pending.end)};
      if (fresh.size() > 0) {
        stream.pending.begin = fresh.end;
        if (stage.has_own_rows()) hold(stream, fresh);
        if (stage.has_own_rows() || stage.writes_through()) {
          produce(id, fresh);
          if (stage.extension) extend(id, fresh);
        }
        deliver(id, fresh, extents);
        stream.started = true;
      }
      for (const StageId read : stage.last_reader_of) {
        release(streams_[read],
                front < tile.rows.end ? front + stages[read].kept_from : streams_[read].held.end);
      }
    }
  }
  for (std::size_t id = 0; id < stages.size(); ++id) {
    if (stages[id].margin >= 0 && stages[id].repeats_one_row()) release(streams_[id], streams_[id].held.end);
  }
}

template <class T>
void TileRunner<T>::open_streams() {
  const auto& stages = sweep_->schedule->stages;
  const Range table_rows = tile_.rows.widened(sweep_->schedule->margin);
  std::size_t carry_cells = 0;
  for (const auto& stage : stages) carry_cells += static_cast<std::size_t>(2 * stage.radius) * pitch_;
  if (carry_cells > carry_capacity_) {
    carries_ = allocate<T>(carry_capacity_ = carry_cells);
    std::fill_n(carries_.get(), carry_cells, T{0});
  }
  tables_.resize(std::max(tables_.size(), stages.size() * table_rows.size()));
  streams_.resize(stages.size());

  T* carry = carries_.get();
  for (std::size_t id = 0; id < stages.size(); ++id) {
    const Stage<T>& stage = stages[id];
    if (stage.margin < 0) continue;
    const Range columns = tile_.columns.widened(stage.margin).clipped(grid_.x, stage.overhang);
    const Range rows = tile_.rows.widened(stage.margin).clipped(grid_.y, stage.overhang);
    Stream& stream =
        streams_[id] = {.rows = tables_.data() + id * table_rows.size() - table_rows.begin,
                        .columns = {columns.begin - tile_.columns.begin, columns.end - tile_.columns.begin},
                        .pending = rows,
                        .held = {rows.begin, rows.begin},
                        .started = false,
                        .carry = carry};
    carry += 2 * stage.radius * pitch_;

    if (stage.repeats_one_row()) {
      hold(stream, {rows.begin, rows.begin + 1});
      produce(static_cast<StageId>(id), stream.held);
      std::fill_n(stream.rows + rows.begin, rows.size(), stream.rows[rows.begin]);
    } else if (!stage.has_own_rows()) {
      T* plane = plane_of(stage);
      const Range read = tile_.rows.widened(stage.margin)
                             .clipped(grid_.y, stage.extension ? stage.extension->width : stage.overhang);
      for (int y = read.begin; y < read.end; ++y) stream.rows[y] = plane_row(plane, y);
    }
  }
}

template <class T>
T* TileRunner<T>::plane_of(const Stage<T>& stage) const {
  if (const auto* input = std::get_if<Input>(&stage.instruction)) return sweep_->inputs[input->slot];
  if (const auto* given = std::get_if<Given>(&stage.instruction)) return sweep_->given[given->plane];
  return sweep_->outputs[stage.stored_to.front()];
}

template <class T>
void TileRunner<T>::produce(StageId id, Range fresh) {
  const Stage<T>& stage = sweep_->schedule->stages[id];
  if (stage.fused != nullptr) return run_fused(id, fresh);
  if (const auto* instruction = std::get_if<Combine>(&stage.instruction))
    return combine(id, *instruction, fresh);

  const Level& level = sweep_->levels[stage.level];
  const Rows<T> out = streams_[id].rows;
  const int begin = streams_[id].columns.begin;
  const int end = streams_[id].columns.end;
  const auto generate = [&](auto value_at) {
    for (int y = fresh.begin; y < fresh.end; ++y) {
      for (int x = begin; x < end; ++x) out[y][x] = static_cast<T>(value_at(tile_.columns.begin + x, y));
    }
  };
  if (std::holds_alternative<Pointwise>(stage.instruction)) {
    const Rows<T> a = streams_[stage.reads[0].value].rows;
    const Rows<T> b = streams_[stage.reads[1].value].rows;
    for (int y = fresh.begin; y < fresh.end; ++y) stage.pointwise(a[y], b[y], out[y], begin, end);
  } else if (const auto* shift = std::get_if<Shift>(&stage.instruction)) {
    const Rows<T> source = streams_[shift->source].rows + shift->dy;
    for (int y = fresh.begin; y < fresh.end; ++y)
      std::copy_n(source[y] + begin + shift->dx, end - begin, out[y] + begin);
  } else if (const auto* random = std::get_if<RandomFraction>(&stage.instruction)) {
    generate([&](int x, int y) {
      const auto cell =
          static_cast<std::uint64_t>(grid_.whole_row(grid_.y.fold(y))) * grid_.x.cells + grid_.x.fold(x);
      return random_fraction<T>(level.random_key, random->stream, cell);
    });
  } else if (const auto* uniform = std::get_if<Uniform>(&stage.instruction)) {
    generate([value = level.scalars[uniform->scalar]](int /*x*/, int /*y*/) { return value; });
  } else if (std::get<Coordinate>(stage.instruction).axis == Axis::x) {
    generate([&](int x, int /*y*/) { return grid_.centre(Axis::x, x); });
  } else {
    for (int y = fresh.begin; y < fresh.end; ++y)
      std::fill(out[y] + begin, out[y] + end, static_cast<T>(grid_.centre(Axis::y, y)));
  }
}

template <class T>
void TileRunner<T>::run_fused(StageId id, Range fresh) {
  const Stage<T>& stage = sweep_->schedule->stages[id];
  fused_tables_.clear();
  for (const Operand& read : stage.reads) fused_tables_.push_back(streams_[read.value].rows + fresh.begin);
  fused_tables_.push_back(streams_[id].rows + fresh.begin);
  stage.fused->run(fused_tables_, fresh.size(), streams_[id].columns.begin, streams_[id].columns.end,
                   sweep_->levels[stage.level].scalars, fused_scratch_);
}

template <class T>
void TileRunner<T>::combine(StageId id, const Combine& instruction, Range fresh) {
  const Stage<T>& stage = sweep_->schedule->stages[id];
  const Stream& stream = streams_[id];
  const std::span<const double> scalars = sweep_->levels[stage.level].scalars;

  CombineRows<T> job{.begin = stream.columns.begin, .end = stream.columns.end, .base = zeros_.data()};
  job.terms.fill({zeros_.data(), 0, 0});
  if (instruction.derivative) {
    T** source = streams_[instruction.derivative->source].rows + fresh.begin;
    job.carry = stream.carry;
    job.source_weight = static_cast<T>(scalars[instruction.derivative->weight]);
    job.weights = &*stage.weights;
    if (stage.carries && !stream.started) {
      // Prime the carry. The row below the first does not matter and may not exist, so the first stands in.
      std::array<T*, 2 * Stencil::max_radius + 1> first_rows{source[-stage.radius]};
      std::copy_n(source - stage.radius, 2 * stage.radius, first_rows.begin() + 1);
      job.count = 2 * stage.radius;
      job.source = first_rows.data() + 1;
      job.out = discarded_.data();
      stage.combine(job);
    }
    job.source = source + stage.radius;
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
  stage.combine(job);
}

template <class T>
void TileRunner<T>::extend(StageId id, Range fresh) {
  const Stage<T>& stage = sweep_->schedule->stages[id];
  Stream& stream = streams_[id];
  const auto [level, unknown, width] = *stage.extension;
  const Range wanted = tile_.rows.widened(stage.margin).clipped(grid_.y, width);
  const Range rows{stream.started ? fresh.begin : wanted.begin,
                   stream.pending.size() > 0 ? fresh.end : wanted.end};
  hold(stream, {rows.begin, fresh.begin});
  hold(stream, {fresh.end, rows.end});
  fill_walls<T>(grid_, (*sweep_->levels[level].ghosts)[unknown],
                tile_.columns.widened(stage.margin).clipped(grid_.x, width), fresh, rows,
                [table = stream.rows, first = tile_.columns.begin](int y) { return table[y] - first; });
}

template <class T>
void TileRunner<T>::deliver(StageId id, Range fresh, std::span<Extent> extents) {
  const Stage<T>& stage = sweep_->schedule->stages[id];
  const Range core{std::max(fresh.begin, tile_.rows.begin), std::min(fresh.end, tile_.rows.end)};
  if (core.size() <= 0) return;
  const Rows<T> rows = streams_[id].rows;
  for (std::size_t k = stage.writes_through() ? 1 : 0; k < stage.stored_to.size(); ++k) {
    for (int y = core.begin; y < core.end; ++y) {
      std::copy_n(rows[y], tile_.columns.size(), plane_row(sweep_->outputs[stage.stored_to[k]], y));
    }
  }
  const Range counted{std::max(core.begin, sweep_->watched_rows.begin),
                      std::min(core.end, sweep_->watched_rows.end)};
  if (counted.size() <= 0) return;
  for (const int watched : stage.watched_as) {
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
