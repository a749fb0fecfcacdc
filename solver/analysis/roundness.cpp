#include "solver/analysis/roundness.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

namespace equipde {
namespace {

/// In cells from the first cell's centre.
using Point = std::complex<double>;

constexpr int ray_count = 360;
constexpr int order = 24;
constexpr double search_step = 0.5;
constexpr int halvings = 30;
constexpr int centring_passes = 3;

/// Lagrange weights of the cells from `first` on.
struct Weights {
  explicit Weights(double position) : first(static_cast<int>(std::floor(position)) - order / 2 + 1) {
    // Weight i is the product of (offset - j) / (i - j) over the cells j before it and after it.
    const double offset = position - first;
    values.fill(1);
    double before = 1;
    double after = 1;
    for (int i = 1; i < order; ++i) {
      values[i] *= before *= (offset - (i - 1)) / i;
      values[order - 1 - i] *= after *= (order - i - offset) / i;
    }
  }

  int first;
  std::array<double, order> values{};
};

Point direction(int ray) { return std::polar(1.0, 2 * std::numbers::pi * ray / ray_count); }

double first_number(const Field& field) {
  const auto found = std::ranges::find_if_not(field.values, [](double value) { return std::isnan(value); });
  return found != field.values.end() ? *found : NAN;
}

/// The points whose value is on the other side of the level from that of the domain's first cell.
class Region {
 public:
  Region(const Field& field, const Grid& grid, double level)
      : field_(field), grid_(grid), level_(level), outside_is_above_(first_number(field) > level) {
    int count = 0;
    for_each_cell([&](Point cell) {
      centroid_ += cell;
      ++count;
    });
    centroid_ /= count;
    for_each_cell([&](Point cell) { radius_ = std::max(radius_, std::abs(cell - centroid_)); });
  }

  [[nodiscard]] Point centroid() const { return centroid_; }

  /// The distance from `centre` at which a ray last leaves the region.
  [[nodiscard]] std::optional<double> extent(Point centre, Point along) const {
    double outer = radius_ + std::abs(centre - centroid_) + 2;
    while (outer > 0 && !is_on_grid(centre + outer * along)) outer -= search_step;
    if (!(outer > 0) || contains(value_at(centre + outer * along))) return std::nullopt;
    while (outer > 0 && !contains(value_at(centre + (outer - search_step) * along))) outer -= search_step;
    double inner = outer - search_step;
    if (inner < 0) return std::nullopt;
    for (int halving = 0; halving < halvings; ++halving) {
      const double middle = (inner + outer) / 2;
      (contains(value_at(centre + middle * along)) ? inner : outer) = middle;
    }
    if (std::isnan(value_at(centre + outer * along))) return std::nullopt;
    return (inner + outer) / 2;
  }

 private:
  [[nodiscard]] bool contains(double value) const {
    return outside_is_above_ ? value < level_ : value > level_;
  }

  [[nodiscard]] bool is_on_grid(Point point) const {
    return point.real() >= 0 && point.real() <= field_.nx - 1 && point.imag() >= 0 &&
           point.imag() <= field_.ny - 1;
  }

  template <class Visit>
  void for_each_cell(Visit visit) const {
    for (int y = 0; y < field_.ny; ++y) {
      for (int x = 0; x < field_.nx; ++x) {
        if (contains(field_.at(x, y))) visit(Point(x, y));
      }
    }
  }

  [[nodiscard]] double value_at(Point point) const {
    const Weights across(point.real());
    const Weights up(point.imag());
    std::array<int, order> columns{};
    for (int i = 0; i < order; ++i) columns[i] = grid_.x.fold(across.first + i);
    double sum = 0;
    for (int j = 0; j < order; ++j) {
      const int row = grid_.y.fold(up.first + j);
      for (int i = 0; i < order; ++i) sum += across.values[i] * up.values[j] * field_.at(columns[i], row);
    }
    return sum;
  }

  const Field& field_;
  const Grid& grid_;
  double level_;
  bool outside_is_above_;
  Point centroid_;  ///< NaN if the region is empty.
  double radius_ = 0;
};

}  // namespace

double Contour::mean_radius() const {
  return std::accumulate(radii.begin(), radii.end(), 0.0) / static_cast<double>(radii.size());
}

double Contour::out_of_roundness() const { return std::ranges::max(radii) - std::ranges::min(radii); }

std::optional<Contour> outer_contour(const Field& field, const Grid& grid, double level) {
  const Region region(field, grid, level);
  Point centre = region.centroid();
  if (std::isnan(centre.real())) return std::nullopt;
  Contour contour{std::vector<double>(ray_count)};
  for (int pass = 0; pass < centring_passes; ++pass) {
    Point first_harmonic;  // To first order, the offset of the least-squares circle's centre.
    for (int ray = 0; ray < ray_count; ++ray) {
      const std::optional<double> radius = region.extent(centre, direction(ray));
      if (!radius) return std::nullopt;
      contour.radii[ray] = *radius;
      first_harmonic += 2 * *radius / ray_count * direction(ray);
    }
    centre += first_harmonic;
  }
  return contour;
}

}  // namespace equipde
