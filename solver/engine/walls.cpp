#include "solver/engine/walls.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "data/error.hpp"
#include "kernels/mirror.hpp"
#include "solver/engine/wall_response.hpp"
#include "solver/equations/cell_means.hpp"
#include "solver/expressions/calculus.hpp"

namespace equipde {
namespace {

using Kind = Wall::Kind;

double mirror_sign(Kind kind) { return kind == Kind::value ? -1 : 1; }

/// A wall's data at its cells' centres, and at its low and high ends.
struct WallSamples {
  Kind kind;
  std::vector<double> cells;
  std::array<double, 2> ends;
};

/// The part of a ghost cell that comes from the wall data, in a box with four walls.
class CornerData {
 public:
  CornerData(const PerSide<WallSamples>& walls, const Grid& grid) : walls_(walls), grid_(grid) {}

  [[nodiscard]] double at(int x, int y) const {
    return (filled_first(Axis::x, x, y) + filled_first(Axis::y, y, x)) / 2;
  }

 private:
  [[nodiscard]] const WallSamples& wall(Axis normal, int end) const {
    return walls_[2 * static_cast<int>(normal) + end];
  }

  [[nodiscard]] Image image(Axis axis, int position) const {
    return image_of(position, grid_.along(axis).cells, mirror_sign(wall(axis, 0).kind),
                    mirror_sign(wall(axis, 1).kind), grid_.spacing);
  }

  /// A wall's data continued along `tangent`, without evaluating them past its ends. Where it meets a fixed
  /// value they are odd about their end value. Where it meets a gradient they are even, and values take on
  /// that slope.
  [[nodiscard]] double continued(Axis tangent, int end, int position) const {
    const WallSamples& own = wall(tangent == Axis::x ? Axis::y : Axis::x, end);
    const auto datum = [&](int met_end) {
      const WallSamples& met = wall(tangent, met_end);
      if (met.kind == Kind::value) return own.ends[met_end];
      return own.kind == Kind::value ? met.ends[end] : 0;
    };
    const Image along = image(tangent, position);
    return along.sign * own.cells[along.cell] + along.from_data(datum(0), datum(1));
  }

  [[nodiscard]] double filled_first(Axis first, int first_position, int second_position) const {
    const Image across = image(first, first_position);
    const Image second = image(first == Axis::x ? Axis::y : Axis::x, second_position);
    return second.sign *
               across.from_data(wall(first, 0).cells[second.cell], wall(first, 1).cells[second.cell]) +
           second.from_data(continued(first, 0, first_position), continued(first, 1, first_position));
  }

  const PerSide<WallSamples>& walls_;
  const Grid& grid_;
};

double end_of(const Grid& grid, Axis axis, bool low) {
  return grid.along(axis).low + (low ? 0 : grid.along(axis).cells * grid.spacing);
}

WallSamples sample_wall(Sampler& sampler, Kind kind, const Block& block, Side side, double time,
                        std::span<const double> sums) {
  const Grid& grid = block.grid;
  const GridAxis& tangent = grid.along(tangent_of(side));
  std::vector<double> points;
  points.reserve(tangent.cells + 2);
  for (int cell = 0; cell < tangent.cells; ++cell) points.push_back(grid.centre(tangent_of(side), cell));
  points.insert(points.end(),
                {end_of(block.whole, tangent_of(side), true), end_of(block.whole, tangent_of(side), false)});
  const std::array across{end_of(block.whole, normal_of(side), is_low(side))};

  std::vector<double> values(points.size());
  if (normal_of(side) == Axis::x) {
    sampler.sample(across, points, time, values, sums);
  } else {
    sampler.sample(points, across, time, values, sums);
  }
  // Data may be singular exactly at a corner.
  const auto end = [&](int index, int nearest) {
    return std::isfinite(values[index]) ? values[index] : values[nearest];
  };
  const std::array ends{end(tangent.cells, 0), end(tangent.cells + 1, tangent.cells - 1)};
  values.resize(tangent.cells);
  return {kind, std::move(values), ends};
}

Ghosts ghosts_from(const PerSide<WallSamples>& walls, const Grid& grid, int width) {
  const CornerData corners(walls, grid);
  Ghosts ghosts{.width = width};
  for (const Side side : all_sides) {
    if (grid.along(normal_of(side)).periodic) continue;
    const WallSamples& wall = walls[index_of(side)];
    const GridAxis& tangent = grid.along(tangent_of(side));
    const double sign = ghosts.walls[index_of(side)].sign = mirror_sign(wall.kind);
    std::vector<double>& offsets = ghosts.walls[index_of(side)].offsets;
    offsets.resize(static_cast<std::size_t>(width) * (tangent.cells + 2 * width));
    for (int layer = 0; layer < width; ++layer) {
      double* line = &offsets[ghosts.index(tangent, layer, 0)];
      const double weight = data_weight(sign, layer, grid.spacing);
      for (int cell = 0; cell < tangent.cells; ++cell) line[cell] = weight * wall.cells[cell];
      if (normal_of(side) == Axis::x || tangent.periodic) continue;
      const int ghost = is_low(side) ? -1 - layer : grid.y.cells + layer;
      const int mirror = is_low(side) ? layer : grid.y.cells - 1 - layer;
      for (int past = 0; past < width; ++past) {
        for (const int x : {-1 - past, tangent.cells + past})
          line[x] = corners.at(x, ghost) - sign * corners.at(x, mirror);
      }
    }
  }
  return ghosts;
}

}  // namespace

Walls::Walls(const System& system, int width)
    : system_(system),
      grid_(system.grid),
      width_(width),
      is_moving_(system.has_moving_walls()),
      values_so_far_(system.with_ghosts().size()) {
  for (const SystemField* field : system.with_ghosts()) {
    for (const Side side : all_sides) {
      WallCondition wall{Kind::gradient, {system.tree->constant(0)}};
      if (!system.block.is_cut(side)) {
        wall = field->walls[index_of(side)];
        wall.data.value = face_means(
            wall.data.value, wall.kind == Kind::gradient ? field->conductivity : std::nullopt, side, system);
      }
      const Expr data = wall.data.value;
      const bool responds = data.depends(on_slots);
      Source& source =
          sources_.emplace_back(Source{wall, Sampler(responds ? system.tree->constant(0) : data)});
      if (!responds) continue;
      source.response =
          wall_response(data, system.tree->slot(slots_in(data).front()), normal_of(side),
                        end_of(system.block.whole, normal_of(side), is_low(side)), grid_.spacing);
    }
  }
}

std::shared_ptr<const std::vector<Ghosts>> Walls::at(double time, std::span<const double> sums) {
  if (!ghosts_ || (is_moving_ && (time != time_ || !system_.boundary_sums.empty()))) update(time, sums);
  return ghosts_;
}

void Walls::update(double time, std::span<const double> sums) {
  std::vector<Ghosts> ghosts;
  for (int unknown = 0; unknown < std::ssize(values_so_far_); ++unknown) {
    PerSide<WallSamples> samples;
    for (const Side side : all_sides) {
      if (grid_.along(normal_of(side)).periodic) continue;
      const WallCondition& wall = source(unknown, side).condition;
      WallSamples& own = samples[index_of(side)] =
          sample_wall(source(unknown, side).sampler, wall.kind, system_.block, side, time, sums);
      const Extent extent = extent_of(own.cells);
      if (!extent.is_finite() && !ghosts_)
        throw InputError(wall.data.where, "the wall data are not finite at t = 0");
      if (wall.kind == Kind::value && extent.is_finite()) values_so_far_[unknown].include(extent);
    }
    ghosts.push_back(ghosts_from(samples, grid_, width_));
    for (const Side side : all_sides) {
      auto& response = source(unknown, side).response;
      if (!response) continue;
      WallGhosts& wall = ghosts.back().walls[index_of(side)];
      wall.response = &response->program;
      response->scalars.evaluate({&time, 1}, wall.response_scalars, sums);
    }
  }
  ghosts_ = std::make_shared<const std::vector<Ghosts>>(std::move(ghosts));
  time_ = time;
}

}  // namespace equipde
