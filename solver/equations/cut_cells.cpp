#include "solver/equations/cut_cells.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <optional>

#include "solver/equations/region_sampler.hpp"
#include "solver/equations/wall_geometry.hpp"

namespace equipde {
namespace {

using Point = Eigen::Vector2d;
using IsInside = std::function<bool(const Point&)>;

/// In cells: the circle on which the outline's direction is read, and how far inside it data are.
constexpr double tangent_radius = 1e-4;
constexpr double inset = 1e-7;
/// Sizes that differ by less are equal, given how well the outline is found.
constexpr double round_off = 1e-5;

double cross(const Point& a, const Point& b) { return a.x() * b.y() - a.y() * b.x(); }

/// What lies beyond one side of a polygon.
enum class Beyond : std::uint8_t { quadrant, wall_x, wall_y, next_x, next_y, diagonal, outside };

struct Vertex {
  Point point;
  Beyond beyond;  ///< The side that starts here.
};
using Polygon = std::vector<Vertex>;

/// The part that is nearer to the origin than to `centre`.
Polygon nearer_than(const Polygon& polygon, const Point& centre, Beyond beyond) {
  const auto excess = [&](const Point& point) { return point.dot(centre) - centre.squaredNorm() / 2; };
  Polygon kept;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    const Vertex& from = polygon[i];
    const Point& to = polygon[(i + 1) % polygon.size()].point;
    const bool is_kept = excess(from.point) <= 0;
    if (is_kept) kept.push_back(from);
    if (is_kept == (excess(to) <= 0)) continue;
    const double share = excess(from.point) / (excess(from.point) - excess(to));
    kept.push_back({from.point + share * (to - from.point), is_kept ? beyond : from.beyond});
  }
  return kept;
}

/// The rectangle from a cell's centre, at the origin, to the centres or the walls that follow along both
/// axes.
class Quadrant {
 public:
  /// `corners` says which are inside, anticlockwise from the origin.
  Quadrant(const IsInside& is_inside, std::array<bool, 2> ends_at_wall, std::array<bool, 4> corners)
      : is_inside_(is_inside),
        ends_at_wall_(ends_at_wall),
        corners_(corners),
        size_(ends_at_wall[0] ? 0.5 : 1, ends_at_wall[1] ? 0.5 : 1) {
    if (!corners[1] && !corners[3]) corners_[2] = false;  // It is on another side of the outline.
  }

  /// The cell's part of the domain there.
  [[nodiscard]] Polygon own_part() const {
    Polygon part = domain();
    if (corners_[1] && !ends_at_wall_[0]) part = nearer_than(part, corner(1), Beyond::next_x);
    if (corners_[3] && !ends_at_wall_[1]) part = nearer_than(part, corner(3), Beyond::next_y);
    if (corners_[2] && corners_[1] != corners_[3] && !ends_at_wall_[0] && !ends_at_wall_[1])
      part = nearer_than(part, corner(2), Beyond::diagonal);
    return part;
  }

 private:
  struct Crossing {
    Point point;
    Point tangent;  ///< Into the rectangle.
  };

  [[nodiscard]] Point corner(int index) const {
    return {index % 4 == 1 || index % 4 == 2 ? size_.x() : 0, index % 4 >= 2 ? size_.y() : 0};
  }

  [[nodiscard]] Crossing crossing(int side) const {
    const Point along = corner(side + 1) - corner(side);
    const Point inward = Point(-along.y(), along.x()).normalized();
    const Point start = corners_[side] ? corner(side) : corner(side + 1);
    const Point way = corners_[side] ? along : Point(-along);
    const Point point = start + turning_point([&](double s) { return is_inside_(start + s * way); }) * way;
    const auto heading = [&](double half_turns) -> Point {
      return std::sin(std::numbers::pi * half_turns) * inward -
             std::cos(std::numbers::pi * half_turns) * way.normalized();
    };
    return {
        point,
        heading(turning_point([&](double s) { return is_inside_(point + tangent_radius * heading(s)); }))};
  }

  /// The outline's corner between two crossings; or, where it is smooth, the apex of the triangle with its
  /// area.
  [[nodiscard]] std::optional<Point> bend(const Crossing& from, const Crossing& to) const {
    const Point chord = to.point - from.point;
    const double turn = cross(from.tangent, to.tangent);
    if (std::abs(turn) < 10 * round_off) return std::nullopt;
    const double ahead = cross(chord, to.tangent) / turn;
    const Point apex = from.point + ahead * from.tangent;
    if (ahead <= 0 || cross(chord, from.tangent) / turn <= 0 || (apex.array() < 0).any() ||
        (apex.array() > size_.array()).any())
      return std::nullopt;
    const auto towards_apex = [&](double share) -> Point {
      return share * apex + (1 - share) * (from.point + chord / 2);
    };
    return is_inside_(towards_apex(0.1)) == is_inside_(towards_apex(0.9)) ? apex : towards_apex(2.0 / 3);
  }

  [[nodiscard]] Polygon domain() const {
    Polygon polygon;
    Crossing left{Point::Zero(), Point::Zero()};
    for (int side = 0; side < 4; ++side) {
      const Beyond beyond = side == 1 && ends_at_wall_[0]
                                ? Beyond::wall_x
                                : (side == 2 && ends_at_wall_[1] ? Beyond::wall_y : Beyond::quadrant);
      if (corners_[side]) polygon.push_back({corner(side), beyond});
      if (corners_[side] == corners_[(side + 1) % 4]) continue;
      const Crossing here = crossing(side);
      if (corners_[side]) {
        polygon.push_back({(left = here).point, Beyond::outside});
        continue;
      }
      if (const std::optional<Point> apex = bend(left, here)) polygon.push_back({*apex, Beyond::outside});
      polygon.push_back({here.point, beyond});
    }
    return polygon;
  }

  const IsInside& is_inside_;
  std::array<bool, 2> ends_at_wall_;
  std::array<bool, 4> corners_;
  Point size_;
};

class Survey {
 public:
  Survey(const Block& block, Expr shape, const Regions& domain)
      : block_(block), grid_(block.grid), tree_(*shape.tree), shape_(block.whole, shape), domain_(domain) {
    for (int y = 0; y < grid_.y.cells; ++y) {
      for (int x = 0; x < grid_.x.cells; ++x) {
        if (is_inside(x, y) && is_near_boundary(x, y)) measure(x, y);
      }
    }
  }

  [[nodiscard]] std::unique_ptr<const CutCells> result() {
    const auto is_cut = [&](const Changes& changes) {
      return block_.processes.any(
          std::ranges::any_of(changes, [&](const auto& change) { return block_.owns(change.first); }));
    };
    const auto plane = [&](const Changes& changes, double otherwise) {
      if (!is_cut(changes)) return tree_.constant(otherwise);
      Field cells(grid_.x.cells, grid_.y.cells);
      std::ranges::fill(cells.values, otherwise);
      for (const auto& [cell, size] : changes) cells.values[cell] = size;
      return tree_.cell_data({grid_, std::move(cells)});
    };
    auto cut = std::make_unique<CutCells>(plane(volumes_, 1),
                                          std::array{plane(apertures_[0], 1), plane(apertures_[1], 1)},
                                          plane(diagonals_, 0));
    for (const Side side : all_sides)
      cut->wall_apertures[index_of(side)] = plane(wall_apertures_[index_of(side)], 1);
    cut->edge = std::move(edge_);
    const bool is_whole = cut->volume.constant() && cut->diagonal.constant() && cut->has_whole_walls();
    return is_whole ? nullptr : std::move(cut);
  }

 private:
  using Changes = std::vector<std::pair<std::size_t, double>>;

  [[nodiscard]] std::size_t cell_at(int x, int y) const {
    return block_.first_cell(grid_.y.fold(y)) + grid_.x.fold(x);
  }
  [[nodiscard]] bool is_inside(int x, int y) const {
    return domain_.owner(cell_at(x, y)) != Regions::outside;
  }

  [[nodiscard]] bool is_beside(int x, int y, Side side) const {
    const GridAxis& axis = block_.whole.along(normal_of(side));
    return !axis.periodic &&
           (normal_of(side) == Axis::x ? x : grid_.whole_row(y)) == (is_low(side) ? 0 : axis.cells - 1);
  }

  [[nodiscard]] bool is_near_boundary(int x, int y) const {
    for (int k = 0; k < 9; ++k) {
      if (!is_inside(x + k % 3 - 1, y + k / 3 - 1)) return true;
    }
    return std::ranges::any_of(all_sides, [&](Side side) { return is_beside(x, y, side); });
  }

  void measure(int x, int y) {
    double volume = 0;
    PerSide<double> faces{};
    for (const Side across_x : {Side::left, Side::right}) {
      for (const Side across_y : {Side::bottom, Side::top})
        volume += measure_quadrant(x, y, {across_x, across_y}, faces);
    }
    const auto note = [&](Changes& changes, double size) {
      if (std::abs(size - 1) > round_off) changes.emplace_back(cell_at(x, y), size);
    };
    note(volumes_, std::max(volume, least_distance));
    for (const Side side : all_sides) {
      const bool is_wall = is_beside(x, y, side);
      if (is_wall) note(wall_apertures_[index_of(side)], faces[index_of(side)]);
      if (!is_low(side) && (is_wall || is_inside(x + towards(side).dx, y + towards(side).dy)))
        note(apertures_[static_cast<int>(normal_of(side))], faces[index_of(side)]);
    }
  }

  /// Returns its area, and adds to the cell's faces.
  double measure_quadrant(int x, int y, std::array<Side, 2> sides, PerSide<double>& faces) {
    const int sx = towards(sides[0]).dx;
    const int sy = towards(sides[1]).dy;
    const std::array at_wall{is_beside(x, y, sides[0]), is_beside(x, y, sides[1])};
    const auto position = [&](const Point& point) {
      return std::pair{x + sx * std::min(point.x(), at_wall[0] ? 0.5 - inset : 2.0),
                       grid_.whole_row(y) + sy * std::min(point.y(), at_wall[1] ? 0.5 - inset : 2.0)};
    };
    const IsInside covers = [&](const Point& point) {
      return shape_.covers(position(point).first, position(point).second);
    };
    const auto has_corner = [&](int i, int j) {
      return (i > 0 && at_wall[0]) || (j > 0 && at_wall[1]) ? covers(Point(i, j))
                                                            : is_inside(x + sx * i, y + sy * j);
    };
    const Polygon part =
        Quadrant(covers, at_wall, {true, has_corner(1, 0), has_corner(1, 1), has_corner(0, 1)}).own_part();

    double area = 0;
    double diagonal = 0;
    for (std::size_t i = 0; i < part.size(); ++i) {
      const auto& [from, beyond] = part[i];
      const Point side = part[(i + 1) % part.size()].point - from;
      area += cross(from, side) / 2;
      if (beyond == Beyond::wall_x || beyond == Beyond::next_x) faces[index_of(sides[0])] += side.y();
      if (beyond == Beyond::wall_y || beyond == Beyond::next_y) faces[index_of(sides[1])] -= side.x();
      if (beyond == Beyond::diagonal) diagonal += (side.y() - side.x()) / 2;
      if (beyond != Beyond::outside || side.norm() < inset) continue;
      const auto located = [&](const Point& point) {
        return shape_.point(position(point).first, position(point).second);
      };
      const auto within = [&](const Point& point) -> Point {
        return (covers(point) ? 1 : turning_point([&](double s) { return covers(s * point); })) *
               (1 - inset) * point;
      };
      const Point middle = within(from + side / 2);
      const double distance = std::max(cross(from, side) / side.norm(), least_distance);
      const Point foot = within(distance * Point(side.y(), -side.x()).normalized());
      edge_.push_back({cell_at(x, y), located(middle), located(middle.cwiseMin(0.5 - inset)),
                       side.norm() / distance, side.norm(), distance,
                       std::abs(side.y()) > std::abs(side.x()) ? Axis::x : Axis::y, located(foot)});
    }
    if (sy > 0 && diagonal > round_off) diagonals_.emplace_back(cell_at(std::min(x, x + sx), y), diagonal);
    return area;
  }

  const Block& block_;
  const Grid& grid_;
  Tree& tree_;
  RegionSampler shape_;
  const Regions& domain_;
  Changes volumes_;
  std::array<Changes, 2> apertures_;
  Changes diagonals_;
  PerSide<Changes> wall_apertures_;
  std::vector<Cut> edge_;
};

}  // namespace

bool CutCells::has_whole_walls() const {
  return std::ranges::all_of(wall_apertures, [](Expr aperture) { return aperture.constant().has_value(); });
}

std::unique_ptr<const CutCells> cut_cells_of(const Block& block, Expr shape, const Regions& domain) {
  return shape.depends(on_cell_data) ? nullptr : Survey(block, shape, domain).result();
}

}  // namespace equipde
