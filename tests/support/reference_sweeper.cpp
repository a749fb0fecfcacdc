#include "tests/support/reference_sweeper.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "kernels/random.hpp"

namespace equipde {
namespace {

constexpr double not_known = std::numeric_limits<double>::quiet_NaN();

/// The grid and a border around it. What cannot be known is NaN, so using it shows.
class Extended {
 public:
  Extended(const Grid& grid, int border)
      : nx_(grid.x.cells),
        ny_(grid.y.cells),
        border_(border),
        values_(static_cast<std::size_t>(nx_ + 2 * border) * (ny_ + 2 * border), not_known) {}

  double& at(int x, int y) { return values_.at(index(x, y)); }

  [[nodiscard]] double get(int x, int y) const {
    const bool held = x >= -border_ && x < nx_ + border_ && y >= -border_ && y < ny_ + border_;
    return held ? values_[index(x, y)] : not_known;
  }

 private:
  [[nodiscard]] std::size_t index(int x, int y) const {
    return static_cast<std::size_t>(y + border_) * (nx_ + 2 * border_) + x + border_;
  }

  int nx_, ny_, border_;
  std::vector<double> values_;
};

double interpolate(const Curve& curve, bool slope, double x) {
  if (std::isnan(x)) return x;
  const std::span<const double> knots = curve.knots();
  const std::span<const double> values = curve.values();
  const auto next = std::ranges::upper_bound(knots, x) - knots.begin();
  if (next == 0 || next == std::ssize(knots)) return slope ? 0 : (next == 0 ? values.front() : values.back());
  const double width = knots[next] - knots[next - 1];
  return slope ? (values[next] - values[next - 1]) / width
               : std::lerp(values[next - 1], values[next], (x - knots[next - 1]) / width);
}

class ReferenceSweeper final : public Sweeper {
 public:
  explicit ReferenceSweeper(const SweeperSetup& setup) : setup_(setup), grid_(setup.grid) {}

  Plane make_plane() override {
    auto values = std::make_shared<std::vector<double>>(grid_.cell_count(), not_known);
    return {values, reinterpret_cast<std::byte*>(values->data())};
  }

  void write_rows(const Plane& plane, int first_row, std::span<const double> values) override {
    std::ranges::transform(values, &cell(plane, 0, first_row), [&](double value) { return rounded(value); });
  }

  void read_rows(const Plane& plane, int first_row, std::span<double> values) override {
    std::copy_n(&cell(plane, 0, first_row), values.size(), values.begin());
  }

  void sum_rows(const Plane& plane, int first_row, std::span<double> sums) override {
    for (int row = 0; row < std::ssize(sums); ++row) {
      const double* first = &cell(plane, 0, first_row + row);
      sums[row] = static_cast<double>(std::accumulate(first, first + grid_.x.cells, 0.0L));
    }
  }

  std::vector<Extent> advance(Slots& slots, std::span<const Level> levels) override {
    std::vector<Extent> extents;
    for (const Level& level : levels) extents = advance_one(slots, level);
    return extents;
  }

 private:
  [[nodiscard]] double rounded(double value) const {
    return setup_.precision == Precision::f32 ? static_cast<float>(value) : value;
  }

  [[nodiscard]] double& cell(const Plane& plane, int x, int y) const {
    return reinterpret_cast<double*>(plane.get())[static_cast<std::size_t>(y) * grid_.x.cells + x];
  }

  template <class Visit>
  void for_each_cell(int border, const Visit& visit) const {
    for (int y = -border; y < grid_.y.cells + border; ++y) {
      for (int x = -border; x < grid_.x.cells + border; ++x) visit(x, y);
    }
  }

  std::vector<Extent> advance_one(Slots& slots, const Level& level) {
    const Program& program = *level.program;
    std::vector<Extended> values;
    values.reserve(program.code.size());
    for (const Instruction& instruction : program.code) {
      if (const auto slot = input_slot(instruction)) {
        values.push_back(extend(slots, *slot, level));
        continue;
      }
      Extended result(grid_, setup_.reach);
      for_each_cell(setup_.reach, [&](int x, int y) {
        const auto near = [&](ValueId value, int dx, int dy) { return values[value].get(x + dx, y + dy); };
        result.at(x, y) = evaluate(instruction, level, near, x, y);
      });
      values.push_back(std::move(result));
    }

    Slots outputs;
    for (const auto& output : program.outputs) {
      Plane& plane = outputs.emplace_back();
      if (!output) continue;
      if (const auto slot = input_slot(program.code[*output])) {
        plane = slots.at(*slot);
      } else {
        plane = make_plane();
        for_each_cell(0, [&](int x, int y) { cell(plane, x, y) = values[*output].get(x, y); });
      }
    }
    slots = std::move(outputs);

    std::vector<Extent> extents;
    for (const ValueId watched : program.watched) {
      Extent& extent = extents.emplace_back();
      for_each_cell(
          0, [&](int x, int y) { extent.include({values[watched].get(x, y), values[watched].get(x, y)}); });
    }
    return extents;
  }

  [[nodiscard]] Extended extend(const Slots& slots, int slot, const Level& level) const {
    Extended field(grid_, setup_.reach);
    if (slot >= std::ssize(slots) || !slots[slot]) return field;
    for_each_cell(0, [&](int x, int y) { field.at(x, y) = cell(slots[slot], x, y); });
    if (!level.ghosts || slot >= std::ssize(*level.ghosts)) return field;

    const Ghosts& ghosts = (*level.ghosts)[slot];
    const int width = std::min(ghosts.width, setup_.reach);
    for (int layer = 0; layer < width; ++layer) {
      for (const Side side : {Side::left, Side::right}) fill_layer(field, ghosts, side, layer, 0);
    }
    for (int layer = 0; layer < width; ++layer) {
      for (const Side side : {Side::bottom, Side::top}) fill_layer(field, ghosts, side, layer, width);
    }
    const Extended along_x = responses(field, ghosts, Side::left, Side::right, width);
    const Extended along_y = responses(field, ghosts, Side::bottom, Side::top, width);
    for_each_cell(width, [&](int x, int y) {
      field.at(x, y) += along_x.get(x, grid_.y.fold(y)) + along_y.get(grid_.x.fold(x), y);
    });
    return field;
  }

  /// What the responses of two opposite walls add: the ghosts of a zero field, with them as the offsets.
  [[nodiscard]] Extended responses(const Extended& field, Ghosts ghosts, Side low, Side high,
                                   int width) const {
    const GridAxis& tangent = grid_.along(tangent_of(low));
    for (const Side side : {low, high}) {
      WallGhosts& wall = ghosts.walls[index_of(side)];
      std::ranges::fill(wall.offsets, 0);
      if (wall.response == nullptr) continue;
      const int edge = is_low(side) ? 0 : grid_.along(normal_of(side)).cells - 1;
      for (int position = 0; position < tangent.cells; ++position) {
        const double response = normal_of(side) == Axis::x ? respond(wall, field, edge, position)
                                                           : respond(wall, field, position, edge);
        for (int layer = 0; layer < width; ++layer) {
          wall.offsets.at(ghosts.index(tangent, layer, position)) = (2 * layer + 1) * response;
        }
      }
    }
    Extended sum(grid_, setup_.reach);
    for_each_cell(0, [&](int x, int y) { sum.at(x, y) = 0; });
    for (int layer = 0; layer < width; ++layer) {
      for (const Side side : {low, high}) fill_layer(sum, ghosts, side, layer, 0);
    }
    return sum;
  }

  [[nodiscard]] double respond(const WallGhosts& wall, const Extended& field, int x, int y) const {
    const Level level{wall.response, wall.response_scalars};
    std::vector<double> values;
    const auto earlier = [&](ValueId value, int /*dx*/, int /*dy*/) { return values[value]; };
    for (const Instruction& instruction : wall.response->code) {
      values.push_back(input_slot(instruction) ? field.get(x, y)
                                               : evaluate(instruction, level, earlier, x, y));
    }
    return values[*wall.response->outputs.at(0)];
  }

  /// `overhang` is how far the layer continues past the wall's ends.
  void fill_layer(Extended& field, const Ghosts& ghosts, Side side, int layer, int overhang) const {
    const GridAxis& normal = grid_.along(normal_of(side));
    const GridAxis& tangent = grid_.along(tangent_of(side));
    const WallGhosts& wall = ghosts.walls[index_of(side)];
    const int ghost = is_low(side) ? -1 - layer : normal.cells + layer;
    const int mirror = is_low(side) ? layer : normal.cells - 1 - layer;
    for (int position = -overhang; position < tangent.cells + overhang; ++position) {
      const auto at = [&](int index) -> double& {
        return normal_of(side) == Axis::x ? field.at(index, position) : field.at(position, index);
      };
      at(ghost) = normal.periodic ? at(normal.wrap(ghost))
                                  : wall.sign * at(mirror) +
                                        rounded(wall.offsets.at(ghosts.index(tangent, layer, position)));
    }
  }

  /// `near(value, dx, dy)` gives an earlier value at (x + dx, y + dy).
  template <class Near>
  [[nodiscard]] double evaluate(const Instruction& instruction, const Level& level, const Near& near, int x,
                                int y) const {
    return match<double>(
        instruction, [](const Input&) -> double { throw std::logic_error("an input is read, not computed"); },
        [&](const Uniform& uniform) { return rounded(level.scalars[uniform.scalar]); },
        [&](const Coordinate& coordinate) {
          return rounded(grid_.centre(coordinate.axis, coordinate.axis == Axis::x ? x : y));
        },
        [&](const Given& kept) { return cell(given().at(kept.plane), grid_.x.fold(x), grid_.y.fold(y)); },
        [&](const RandomFraction& random) {
          return random_fraction<double>(level.random_key, random.stream,
                                         grid_.y.fold(y) * grid_.x.cells + grid_.x.fold(x));
        },
        [&](const Shift& shift) { return near(shift.source, shift.dx, shift.dy); },
        [&](const Pointwise& op) { return apply(op.op, near(op.a, 0, 0), near(op.b, 0, 0)); },
        [&](const Lookup& lookup) {
          return interpolate(*level.program->curves.at(lookup.curve), lookup.slope,
                             near(lookup.source, 0, 0));
        },
        [&](const Combine& combine) { return combined(combine, level, near); });
  }

  template <class Near>
  [[nodiscard]] double combined(const Combine& combine, const Level& level, const Near& near) const {
    const auto scalar = [&](ScalarId id) { return rounded(level.scalars[id]); };
    const double base = combine.base ? near(*combine.base, 0, 0) : 0;
    double sum = 0;
    if (const auto& derivative = combine.derivative) {
      const Stencil& stencil = level.program->stencils[derivative->stencil];
      for (int dy = -stencil.radius(); dy <= stencil.radius(); ++dy) {
        for (int dx = -stencil.radius(); dx <= stencil.radius(); ++dx) {
          const double weight = stencil.weight(dx, dy);
          if (weight != 0) sum += weight * near(derivative->source, dx, dy);
        }
      }
      sum *= scalar(derivative->weight);
    }
    for (const auto& term : combine.terms) {
      sum += scalar(term.weight) * (near(term.value, 0, 0) - (term.from_base ? base : 0));
    }
    return base + sum;
  }

  SweeperSetup setup_;
  Grid grid_;
};

}  // namespace

std::unique_ptr<Sweeper> make_reference_sweeper(const SweeperSetup& setup) {
  return std::make_unique<ReferenceSweeper>(setup);
}

}  // namespace equipde
