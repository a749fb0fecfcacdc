#include "solver/operators/bernstein.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

namespace equipde {
namespace {

std::vector<double> binomials(int n) {
  std::vector<double> row(n + 1, 1.0);
  for (int k = 1; k < n; ++k) row[k] = row[k - 1] * (n - k + 1) / k;
  return row;
}

struct Interval {
  double low = 0;
  double high = 1;

  [[nodiscard]] double at(double fraction) const { return low + fraction * (high - low); }
};

/// Along s, then along t.
using Box = std::array<Interval, 2>;

/// Why a polynomial could not be shown to be non-negative on a box.
struct Doubt {
  double s = 0;  ///< Where it is likeliest to be negative.
  double t = 0;
  int axis = 0;  ///< The axis along which halving the box helps most.
};

/// A polynomial's coefficients in the true Bernstein basis of a box. Its values there lie between the least
/// and the greatest of them, and approach them quadratically as the box shrinks.
class ControlNet {
 public:
  explicit ControlNet(const BernsteinPolynomial& polynomial)
      : degree_{polynomial.degree_s(), polynomial.degree_t()}, stride_{degree_[1] + 1, 1} {
    const std::vector<double> along_s = binomials(degree_[0]);
    const std::vector<double> along_t = binomials(degree_[1]);
    for (int i = 0; i <= degree_[0]; ++i) {
      for (int j = 0; j <= degree_[1]; ++j) {
        points_.push_back(polynomial.coefficient(i, j) / (along_s[i] * along_t[j]));
      }
    }
  }

  [[nodiscard]] bool is_finite() const {
    return std::ranges::all_of(points_, [](double point) { return std::isfinite(point); });
  }

  /// None if the polynomial is certainly non-negative on `box`.
  [[nodiscard]] std::optional<Doubt> doubt_on(const Box& box) const {
    ControlNet net = *this;
    net.restrict(0, box[0]);
    net.restrict(1, box[1]);
    const auto least = std::ranges::min_element(net.points_);
    if (*least >= 0) return std::nullopt;
    const auto index = static_cast<int>(least - net.points_.begin());
    const auto position = [&](int axis, int step) {
      return box[axis].at(step / std::max(1.0, 1.0 * degree_[axis]));
    };
    return Doubt{position(0, index / stride_[0]), position(1, index % stride_[0]),
                 net.bending(0) >= net.bending(1) ? 0 : 1};
  }

 private:
  /// De Casteljau's algorithm twice: keep what lies below `part.high`, then what lies above `part.low`.
  void restrict(int axis, const Interval& part) {
    const int degree = degree_[axis];
    const auto blend = [&](int into, int first, double fraction) {
      for (int line = 0; line <= degree_[1 - axis]; ++line) {
        double* points = &points_[line * stride_[1 - axis]];
        points[into * stride_[axis]] =
            (1 - fraction) * points[first * stride_[axis]] + fraction * points[(first + 1) * stride_[axis]];
      }
    };
    for (int level = 1; level <= degree && part.high < 1; ++level) {
      for (int k = degree; k >= level; --k) blend(k, k - 1, part.high);
    }
    const double start = part.low / part.high;
    for (int level = 1; level <= degree && part.low > 0; ++level) {
      for (int k = 0; k <= degree - level; ++k) blend(k, k, start);
    }
  }

  /// Proportional to how far the net can be from the polynomial on account of one axis.
  [[nodiscard]] double bending(int axis) const {
    const int step = stride_[axis];
    double largest = 0;
    for (int line = 0; line <= degree_[1 - axis]; ++line) {
      for (int k = 1; k < degree_[axis]; ++k) {
        const double* point = &points_[line * stride_[1 - axis] + k * step];
        largest = std::max(largest, std::abs(point[-step] - 2 * point[0] + point[step]));
      }
    }
    return degree_[axis] * largest;
  }

  std::array<int, 2> degree_;
  std::array<int, 2> stride_;
  std::vector<double> points_;
};

std::vector<ControlNet> control_nets(const std::vector<BernsteinPolynomial>& polynomials) {
  return {polynomials.begin(), polynomials.end()};
}

std::optional<Doubt> first_doubt(const std::vector<ControlNet>& nets, const Box& box) {
  for (const ControlNet& net : nets) {
    if (const auto doubt = net.doubt_on(box)) return doubt;
  }
  return std::nullopt;
}

}  // namespace

BernsteinPolynomial::BernsteinPolynomial(int degree_s, int degree_t, std::vector<double> coefficients)
    : degree_s_(degree_s), degree_t_(degree_t), coefficients_(std::move(coefficients)) {}

BernsteinPolynomial BernsteinPolynomial::s() { return {1, 0, {0, 1}}; }

BernsteinPolynomial BernsteinPolynomial::t() { return {0, 1, {0, 1}}; }

double BernsteinPolynomial::operator()(double s, double t) const {
  double sum = 0;
  double s_power = 1;
  for (int i = 0; i <= degree_s_; ++i, s_power *= s) {
    double row = 0;
    double t_power = 1;
    for (int j = 0; j <= degree_t_; ++j, t_power *= t) row = row * (1 - t) + coefficient(i, j) * t_power;
    sum = sum * (1 - s) + row * s_power;
  }
  return sum;
}

BernsteinPolynomial BernsteinPolynomial::divided_by_s() const {
  return {degree_s_ - 1, degree_t_, {coefficients_.begin() + degree_t_ + 1, coefficients_.end()}};
}

BernsteinPolynomial BernsteinPolynomial::elevated(int degree_s, int degree_t) const {
  BernsteinPolynomial result = *this;
  const int more_s = degree_s - degree_s_;
  const int more_t = degree_t - degree_t_;
  if (more_s > 0) result = result * BernsteinPolynomial(more_s, 0, binomials(more_s));  // (s + (1 - s))^more
  if (more_t > 0) result = result * BernsteinPolynomial(0, more_t, binomials(more_t));
  return result;
}

BernsteinPolynomial operator*(const BernsteinPolynomial& a, const BernsteinPolynomial& b) {
  const int degree_s = a.degree_s_ + b.degree_s_;
  const int degree_t = a.degree_t_ + b.degree_t_;
  std::vector<double> product((degree_s + 1) * (degree_t + 1));
  for (int i = 0; i <= a.degree_s_; ++i) {
    for (int j = 0; j <= a.degree_t_; ++j) {
      const double factor = a.coefficient(i, j);
      for (int k = 0; k <= b.degree_s_; ++k) {
        for (int l = 0; l <= b.degree_t_; ++l)
          product[(i + k) * (degree_t + 1) + j + l] += factor * b.coefficient(k, l);
      }
    }
  }
  return {degree_s, degree_t, std::move(product)};
}

BernsteinPolynomial operator+(const BernsteinPolynomial& a, const BernsteinPolynomial& b) {
  const int degree_s = std::max(a.degree_s_, b.degree_s_);
  const int degree_t = std::max(a.degree_t_, b.degree_t_);
  BernsteinPolynomial sum = a.elevated(degree_s, degree_t);
  std::ranges::transform(sum.coefficients_, b.elevated(degree_s, degree_t).coefficients_,
                         sum.coefficients_.begin(), std::plus());
  return sum;
}

double upper_bound(const BoundedFunction& function) {
  constexpr std::size_t affordable_boxes = 4096;
  constexpr int affordable_rounds = 100;

  double attained =
      std::max({function.value(0, 0), function.value(1, 0), function.value(0, 1), function.value(1, 1)});
  double slack = 0;  // None in the first round, so that a maximum at a corner can come out exact.
  double bound = attained;
  std::vector<ControlNet> nets = control_nets(function.conditions(bound));

  // The bound only rises, so a box that is proved once stays proved.
  std::vector<Box> unproved{Box{}};
  for (int round = 0;; ++round) {
    if (!std::ranges::all_of(nets, &ControlNet::is_finite)) return std::numeric_limits<double>::infinity();
    std::vector<Box> halves;
    for (const Box& box : unproved) {
      const auto doubt = first_doubt(nets, box);
      if (!doubt) continue;
      attained = std::max(attained, function.value(doubt->s, doubt->t));
      const double middle = box[doubt->axis].at(0.5);
      halves.emplace_back(box)[doubt->axis].high = middle;
      halves.emplace_back(box)[doubt->axis].low = middle;
    }
    if (halves.empty()) return bound;
    unproved = std::move(halves);

    slack = std::max(slack, 1e-10 * std::max(1.0, std::abs(attained)));
    if (unproved.size() > affordable_boxes || round > affordable_rounds) slack *= 8;
    if (attained + slack > bound) {
      bound = attained + slack;
      nets = control_nets(function.conditions(bound));
    }
  }
}

}  // namespace equipde
