#include "solver/operators/certificate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "solver/operators/bernstein.hpp"

namespace equipde {
namespace {

// Wavenumbers enter through s = sin²(kx/2) and t = sin²(ky/2), which cover the unit square.
using Polynomial = BernsteinPolynomial;
using Conditions = std::vector<Polynomial>;

/// The symbols of X_0 ... X_radius (see Stencil::difference_weight), by Chebyshev's recurrence in cos k = 1 -
/// 2s. They are 2 cos(ik) - 2 on an even axis; on an odd one they are 2 sin(ik), given here without the
/// factor sin k.
std::vector<Polynomial> difference_symbols(Parity parity, int radius, const Polynomial& s) {
  const Polynomial twice_cosine = 2 - 4 * s;
  const bool even = parity == Parity::even;
  std::vector<Polynomial> symbols{0, even ? -4 * s : 2};
  for (int i = 2; i <= radius; ++i) {
    const Polynomial next = twice_cosine * symbols[i - 1] - symbols[i - 2];
    symbols.push_back(even ? next - 8 * s : next);
  }
  if (even) symbols.front() = 1;
  return symbols;
}

/// The stencil's symbol, without a factor sin k for each odd axis.
Polynomial reduced_symbol(const Stencil& stencil, const Polynomial& s = Polynomial::s(),
                          const Polynomial& t = Polynomial::t()) {
  const std::vector<Polynomial> along_x = difference_symbols(stencil.parity_x(), stencil.radius(), s);
  const std::vector<Polynomial> along_y = difference_symbols(stencil.parity_y(), stencil.radius(), t);
  Polynomial sum = 0;
  for (int j = 0; j <= stencil.radius(); ++j) {
    Polynomial row = 0;
    for (int i = 0; i <= stencil.radius(); ++i) {
      if (const double weight = stencil.difference_weight(i, j); weight != 0) row = row + weight * along_x[i];
    }
    sum = sum + row * along_y[j];
  }
  return sum;
}

Polynomial squared_symbol(const Stencil& stencil) {
  const auto sine_squared = [](const Polynomial& s) { return 4 * s * (1 - s); };
  const Polynomial reduced = reduced_symbol(stencil);
  Polynomial square = reduced * reduced;
  if (stencil.parity_x() == Parity::odd) square = square * sine_squared(Polynomial::s());
  if (stencil.parity_y() == Parity::odd) square = square * sine_squared(Polynomial::t());
  return square;
}

double maximum(const Polynomial& polynomial) {
  return upper_bound({polynomial, [&](double bound) { return Conditions{bound - polynomial}; }});
}

/// The least of -lap / (4s + 4t) where t ≤ s. With t = s·w both vanish as s does, and s cancels.
double damping_below_diagonal(const Stencil& lap) {
  const Polynomial s = Polynomial::s();
  const Polynomial w = Polynomial::t();
  const Polynomial numerator = (reduced_symbol(lap, s, s * w) + 0 * s).divided_by_s();
  const Polynomial denominator = 4 + 4 * w;
  return -upper_bound({[&](double a, double b) { return numerator(a, b) / denominator(a, b); },
                       [&](double bound) { return Conditions{bound * denominator - numerator}; }});
}

/// (lap + hypot(p, q)) / 2 ≤ g exactly where 2g - lap and (2g - lap)² - p² - q² are non-negative. Forming
/// lap² - p² - q² as one polynomial lets its leading terms cancel before anything is bounded.
double directional_growth(const Polynomial& lap, const Polynomial& hypot_squared) {
  const Polynomial discriminant = lap * lap - hypot_squared;
  return upper_bound(
      {[&](double s, double t) { return (lap(s, t) + std::sqrt(std::max(0.0, hypot_squared(s, t)))) / 2; },
       [&](double bound) { return Conditions{2 * bound - lap, discriminant + 4 * bound * (bound - lap)}; }});
}

/// What one of the four stencils stands for.
struct Derivative {
  const char* name;
  Stencil Stencils::* stencil;
  int order;
  Parity parity_x;
  Parity parity_y;
  double transposed_sign;  ///< The transpose is this multiple of the stencil; 0 if it is another stencil.
  std::array<double, 3> moments;  ///< Σ weight · dx^(order - b) · dy^b, by b.
};

constexpr std::array<Derivative, 4> derivatives{{
    {"dx", &Stencils::dx, 1, Parity::odd, Parity::even, 0, {1, 0}},
    {"lap", &Stencils::lap, 2, Parity::even, Parity::even, 1, {2, 0, 2}},
    {"p", &Stencils::p, 2, Parity::even, Parity::even, -1, {2, 0, -2}},
    {"q", &Stencils::q, 2, Parity::odd, Parity::odd, 1, {0, 2, 0}},
}};

/// Weights come from double-precision arithmetic on numbers of order one.
constexpr double round_off = 1e-11;

template <class Predicate>
bool at_every_offset(const Stencil& stencil, const Predicate& holds) {
  for (int dy = -stencil.radius(); dy <= stencil.radius(); ++dy) {
    for (int dx = -stencil.radius(); dx <= stencil.radius(); ++dx) {
      if (!holds(dx, dy)) return false;
    }
  }
  return true;
}

bool has_parities(const Stencil& stencil, const Derivative& derivative) {
  return stencil.parity_x() == derivative.parity_x && stencil.parity_y() == derivative.parity_y;
}

bool has_symmetries(const Stencil& stencil, const Derivative& derivative) {
  return has_parities(stencil, derivative) && at_every_offset(stencil, [&](int dx, int dy) {
           const double weight = stencil.weight(dx, dy);
           const bool on_odd_axis = (dx == 0 && stencil.parity_x() == Parity::odd) ||
                                    (dy == 0 && stencil.parity_y() == Parity::odd);
           const double sign = derivative.transposed_sign;
           return (!on_odd_axis || std::abs(weight) <= round_off) &&
                  (sign == 0 || std::abs(weight - sign * stencil.weight(dy, dx)) <= round_off);
         });
}

bool has_moment(const Stencil& stencil, int a, int b, double expected) {
  double sum = 0;
  double size = 1;
  for (int dy = -stencil.radius(); dy <= stencil.radius(); ++dy) {
    for (int dx = -stencil.radius(); dx <= stencil.radius(); ++dx) {
      const double term = stencil.weight(dx, dy) * std::pow(dx, a) * std::pow(dy, b);
      sum += term;
      size += std::abs(term);
    }
  }
  return std::abs(sum - expected) <= round_off * size;
}

/// The lowest degree of monomial that the stencil differentiates wrongly, less the derivative's order.
int convergence_order(const Stencil& stencil, const Derivative& derivative) {
  const int highest_possible = 2 * stencil.radius();
  for (int degree = 0; degree < derivative.order + highest_possible; ++degree) {
    for (int b = 0; b <= degree; ++b) {
      const double expected = degree == derivative.order ? derivative.moments[b] : 0;
      if (!has_moment(stencil, degree - b, b, expected)) return std::max(0, degree - derivative.order);
    }
  }
  return highest_possible;
}

}  // namespace

Certificate certify(const Stencils& stencils) {
  for (const Derivative& derivative : derivatives) {
    if (!has_parities(stencils.*derivative.stencil, derivative)) {
      throw std::invalid_argument(fmt::format("stencil {} has the wrong parity", derivative.name));
    }
  }
  const Polynomial lap = reduced_symbol(stencils.lap);
  const Polynomial p = reduced_symbol(stencils.p);
  const Polynomial q_squared = squared_symbol(stencils.q);
  const Stencil lap_transposed = stencils.lap.transposed();
  const double damping = damping_below_diagonal(stencils.lap);
  return {
      .dx_radius = std::sqrt(maximum(squared_symbol(stencils.dx))),
      .lap_radius = maximum(-1 * lap),
      .p_radius = std::max(maximum(p), maximum(-1 * p)),
      .q_radius = std::sqrt(maximum(q_squared)),
      .lap_damping = lap_transposed == stencils.lap
                         ? damping
                         : std::min(damping, damping_below_diagonal(lap_transposed)),
      .directional_growth = directional_growth(lap, p * p + q_squared),
  };
}

int convergence_order(const Stencils& stencils) {
  int order = 2 * Stencil::max_radius;
  for (const Derivative& derivative : derivatives) {
    order = std::min(order, convergence_order(stencils.*derivative.stencil, derivative));
  }
  return order;
}

bool is_monotone(const Stencil& laplacian) {
  return at_every_offset(
      laplacian, [&](int dx, int dy) { return (dx == 0 && dy == 0) || laplacian.weight(dx, dy) >= 0; });
}

std::optional<std::string> broken_constraint(const Stencils& stencils) {
  const int radius = stencils.lap.radius();
  const int order = radius == 1 ? 2 : 4;
  for (const Derivative& derivative : derivatives) {
    const Stencil& stencil = stencils.*derivative.stencil;
    const auto says = [&](std::string_view what) {
      return fmt::format("stencil {} {}", derivative.name, what);
    };
    if (stencil.radius() != radius) return says("differs in size from lap");
    if (!at_every_offset(stencil, [&](int dx, int dy) { return std::isfinite(stencil.weight(dx, dy)); })) {
      return says("has a weight that is not finite");
    }
    if (!has_symmetries(stencil, derivative))
      return says("lacks its symmetry under quarter turns and mirrors");
    if (convergence_order(stencil, derivative) < order) {
      return says(fmt::format("breaks the moment conditions of order {}", order));
    }
  }
  if (radius == 1 && !is_monotone(stencils.lap))
    return "the 3x3 stencil lap has a negative off-centre weight";
  return std::nullopt;
}

std::optional<std::string> broken_limit(const Certificate& certificate, int radius) {
  if (!(certificate.lap_damping >= min_lap_damping)) {
    return fmt::format(
        "lap damps some wave only {:.6g} times as fast as the five-point stencil; the least allowed is {}",
        certificate.lap_damping, min_lap_damping);
  }
  if (!(certificate.lap_radius <= max_lap_radius)) {
    return fmt::format("the spectral radius of lap is {:.12g}/h^2; the most allowed is {}/h^2",
                       certificate.lap_radius, max_lap_radius);
  }
  if (radius > 1 && !(certificate.directional_growth <= max_directional_growth)) {
    return fmt::format(
        "a directional second derivative has a mode that grows at {:.3g}/h^2; the most allowed is {}/h^2",
        certificate.directional_growth, max_directional_growth);
  }
  return std::nullopt;
}

}  // namespace equipde
