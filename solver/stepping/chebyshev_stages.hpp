// Coefficients of the damped second-order Runge-Kutta-Chebyshev method (Sommeijer, Shampine and Verwer,
// 1997).
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace equipde {

/// Y_j = Y_0 + last · (Y_j-1 - Y_0) + before_last · (Y_j-2 - Y_0) + dt · (rate · F(Y_j-1) + first_rate ·
/// F(Y_0))
struct ChebyshevStage {
  double last = 0;
  double before_last = 0;
  double rate = 0;
  double first_rate = 0;
  double time = 0;  ///< Of Y_j, as a share of the step.
};

/// `stages` stages are stable while dt times the spectral radius is at most this.
[[nodiscard]] inline double chebyshev_limit(int stages) {
  return 0.653 * (static_cast<double>(stages) * stages - 1);
}

[[nodiscard]] inline int chebyshev_stages_for(double dt_times_radius) {
  return std::max(2, static_cast<int>(std::ceil(std::sqrt(1 + dt_times_radius / 0.653))));
}

/// Stages 1 to `stages`; the first has only `first_rate`.
[[nodiscard]] inline std::vector<ChebyshevStage> chebyshev_stages(int stages) {
  const double w0 = 1 + 2 / (13.0 * stages * stages);
  struct Polynomial {
    double value;
    double slope;
    double curvature;
  };
  std::vector<Polynomial> t{{1, 0, 0}, {w0, 1, 0}};  // T_j at w0
  for (int j = 2; j <= stages; ++j) {
    const Polynomial p = t[j - 1];
    const Polynomial q = t[j - 2];
    t.push_back({2 * w0 * p.value - q.value, 2 * p.value + 2 * w0 * p.slope - q.slope,
                 4 * p.slope + 2 * w0 * p.curvature - q.curvature});
  }
  const double w1 = t[stages].slope / t[stages].curvature;
  const auto b = [&](int j) {
    const Polynomial& p = t[std::max(j, 2)];
    return p.curvature / (p.slope * p.slope);
  };

  std::vector<ChebyshevStage> result{{.first_rate = b(1) * w1, .time = b(1) * w1}};
  for (int j = 2; j <= stages; ++j) {
    const double rate = 2 * b(j) * w1 / b(j - 1);
    result.push_back({2 * b(j) * w0 / b(j - 1), -b(j) / b(j - 2), rate,
                      (b(j - 1) * t[j - 1].value - 1) * rate, w1 * t[j].curvature / t[j].slope});
  }
  return result;
}

}  // namespace equipde
