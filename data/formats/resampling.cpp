#include "data/formats/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace equipde {
namespace {

struct Weight {
  int cell;
  double share;
};
using Weights = std::vector<Weight>;

/// The source's cells along one axis, which meet half way between their centres.
class SourceAxis {
 public:
  SourceAxis(const FieldReader::Axis& axis, const TargetAxis& target)
      : centres_(axis.coordinates), target_(target) {
    if (centres_.size() < 2) {
      centres_.resize(axis.cells);
      for (int i = 0; i < axis.cells; ++i) centres_[i] = target.low + (i + 0.5) * target.length / axis.cells;
    }
    const auto half_step = [&](int i) {
      return axis.cells > 1 ? (centres_[i + 1] - centres_[i]) / 2 : target.length / 2;
    };
    edges_.push_back(centres_.front() - half_step(0));
    for (int i = 0; i + 1 < axis.cells; ++i) edges_.push_back(centres_[i] + half_step(i));
    edges_.push_back(centres_.back() + half_step(axis.cells - 2));
    wraps_ = target.periodic && std::abs(edges_.back() - edges_.front() - target.length) < half_step(0);
  }

  [[nodiscard]] Weights weights_at(double centre) const {
    const int last = static_cast<int>(centres_.size()) - 1;
    if (wraps_) centre -= target_.length * std::floor((centre - centres_.front()) / target_.length);
    const double slack = coordinate_tolerance(centre, target_.spacing);
    if (!wraps_ && (centre < edges_.front() - slack || centre > edges_.back() + slack)) return {};
    const int above = static_cast<int>(std::ranges::upper_bound(centres_, centre) - centres_.begin());
    if (above == 0) return {{0, 1}};
    if (above > last && !wraps_) return {{last, 1}};
    const double step =
        (above > last ? centres_.front() + target_.length : centres_[above]) - centres_[above - 1];
    if (above <= last && step < target_.spacing - slack) return mean_around(centre);
    const double share = (centre - centres_[above - 1]) / step;
    return {{above - 1, 1 - share}, {above > last ? 0 : above, share}};
  }

 private:
  [[nodiscard]] Weights mean_around(double centre) const {
    const double half = std::min({target_.spacing / 2, centre - edges_.front(), edges_.back() - centre});
    const auto first = std::ranges::upper_bound(edges_, centre - half) - edges_.begin() - 1;
    Weights weights;
    double offset = 0;
    for (int cell = std::max(static_cast<int>(first), 0);
         cell < std::ssize(centres_) && edges_[cell] < centre + half; ++cell) {
      const double overlap =
          std::min(edges_[cell + 1], centre + half) - std::max(edges_[cell], centre - half);
      weights.push_back({cell, overlap / (2 * half)});
      offset += weights.back().share * (centres_[cell] - centre);
    }
    // A cell that is partly covered pulls the mean towards its centre, so it yields some of its share.
    Weight& low = weights.front();
    Weight& high = weights.back();
    if (low.cell == high.cell) return weights;
    const double moved =
        std::clamp(offset / (centres_[high.cell] - centres_[low.cell]), -low.share, high.share);
    low.share += moved;
    high.share -= moved;
    return weights;
  }

  std::vector<double> centres_;
  std::vector<double> edges_;
  const TargetAxis& target_;
  bool wraps_;
};

std::vector<Weights> weights_along(const FieldReader::Axis& axis, const TargetAxis& target) {
  constexpr double rounding = 1e-9;
  const SourceAxis source(axis, target);
  std::vector<Weights> all;
  for (const double centre : target.centres) {
    std::erase_if(all.emplace_back(source.weights_at(centre)),
                  [](Weight weight) { return weight.share < rounding; });
  }
  return all;
}

/// A weighted mean of the values that are finite.
struct Mean {
  double value = 0;
  double weight = 0;

  /// In this form, equal values give exactly that value.
  void add(double other, double share) {
    if (!std::isfinite(other) || share == 0) return;
    weight += share;
    value += share / weight * (other - value);
  }
};

/// The source's `rows`, each resampled along x. They are read in bands.
std::map<int, std::vector<Mean>> along_x(const FieldReader& source, const std::set<int>& rows,
                                         std::span<const Weights> columns) {
  const int most_rows = std::max(1, (1 << 24) / source.x().cells);
  std::map<int, std::vector<Mean>> result;
  for (auto next = rows.begin(); next != rows.end();) {
    const int begin = *next;
    int end = begin;
    for (; next != rows.end() && *next == end && end - begin < most_rows; ++next) ++end;
    const Field band = source.read_rows(begin, end);
    for (int y = 0; y < band.ny; ++y) {
      std::vector<Mean>& means = result[begin + y] = std::vector<Mean>(columns.size());
      for (std::size_t x = 0; x < columns.size(); ++x) {
        for (const auto [cell, share] : columns[x]) means[x].add(band.at(cell, y), share);
      }
    }
  }
  return result;
}

}  // namespace

Field resampled(const FieldReader& source, const TargetAxis& x, const TargetAxis& y) {
  const std::vector<Weights> rows = weights_along(source.y(), y);
  std::set<int> needed;
  for (const Weights& weights : rows) {
    for (const Weight& weight : weights) needed.insert(weight.cell);
  }
  const auto source_rows = along_x(source, needed, weights_along(source.x(), x));

  Field result(static_cast<int>(x.centres.size()), static_cast<int>(y.centres.size()));
  for (int row = 0; row < result.ny; ++row) {
    std::vector<Mean> means(result.nx);
    for (const auto [cell, share] : rows[row]) {
      const std::vector<Mean>& parts = source_rows.at(cell);
      for (int i = 0; i < result.nx; ++i) means[i].add(parts[i].value, share * parts[i].weight);
    }
    for (int i = 0; i < result.nx; ++i) result.at(i, row) = means[i].weight > 0 ? means[i].value : NAN;
  }
  return result;
}

}  // namespace equipde
