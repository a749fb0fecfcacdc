#include "solver/operators/certificate.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "solver/operator.hpp"
#include "solver/operators/bernstein.hpp"
#include "solver/operators/classical_stencils.hpp"
#include "solver/operators/operator_file.hpp"

namespace equipde {
namespace {

using std::numbers::pi;
using ::testing::HasSubstr;
using ::testing::Optional;

/// The stencil with `change(dx, dy)` added to its weights at dx, dy >= 0.
template <class Change>
Stencil changed(const Stencil& stencil, const Change& change) {
  std::vector<double> quadrant;
  for (int dy = 0; dy <= stencil.radius(); ++dy) {
    for (int dx = 0; dx <= stencil.radius(); ++dx)
      quadrant.push_back(stencil.weight(dx, dy) + change(dx, dy));
  }
  return {stencil.radius(), stencil.parity_x(), stencil.parity_y(), quadrant};
}

/// The certificate's extremes over a lattice of wavenumbers, from the trigonometric form of the symbols.
Certificate sampled(const Stencils& stencils, int count) {
  Certificate found{.lap_damping = 1e9};
  const auto wavenumber = [&](int i) { return std::max(1e-5, pi * i / count); };
  for (int i = 0; i <= count; ++i) {
    for (int j = 0; j <= count; ++j) {
      const double kx = wavenumber(i);
      const double ky = wavenumber(j);
      const double lap = stencils.lap.symbol(kx, ky);
      const double p = stencils.p.symbol(kx, ky);
      const double q = stencils.q.symbol(kx, ky);
      const double five_point = 4 * (std::pow(std::sin(kx / 2), 2) + std::pow(std::sin(ky / 2), 2));
      found = {std::max(found.dx_radius, std::abs(stencils.dx.symbol(kx, ky))),
               std::max(found.lap_radius, -lap),
               std::max(found.p_radius, std::abs(p)),
               std::max(found.q_radius, std::abs(q)),
               std::min(found.lap_damping, -lap / five_point),
               std::max(found.directional_growth, (lap + std::hypot(p, q)) / 2)};
    }
  }
  return found;
}

void expect_sound_and_tight(const Stencils& stencils, const Certificate& proved) {
  const Certificate found = sampled(stencils, 200);
  for (const auto& [name, entry] : certificate_entries) {
    const double margin = (entry == &Certificate::lap_damping ? -1 : 1) * (proved.*entry - found.*entry);
    EXPECT_GE(margin, -1e-13) << name;
    // A lattice point is within π/400 of the extreme on each axis, where a symbol bends by at most radius².
    EXPECT_LE(margin, std::pow(stencils.lap.radius() * pi / 200, 2) * std::max(1.0, std::abs(found.*entry)))
        << name;
  }
}

TEST(UpperBound, FindsAPeakFarNarrowerThanAnySampling) {
  const BernsteinPolynomial s = BernsteinPolynomial::s() - 0.3137;
  const BernsteinPolynomial t = BernsteinPolynomial::t() - 0.7219;
  const BernsteinPolynomial peak = 1e-8 - s * s - 3 * t * t;  // Positive only within 1e-4 of one point.
  const double bound = upper_bound({peak, [&](double level) { return std::vector{level - peak}; }});
  EXPECT_GE(bound, 1e-8);
  EXPECT_LE(bound, 1e-8 + 1.01e-10);
}

TEST(UpperBound, LoosensButHoldsOnACurvedRidge) {
  const BernsteinPolynomial s = BernsteinPolynomial::s();
  const BernsteinPolynomial t = BernsteinPolynomial::t();
  const BernsteinPolynomial ridge = 1 - (s * s + t * t - 0.5) * (s * s + t * t - 0.5);
  const double bound = upper_bound({ridge, [&](double level) { return std::vector{level - ridge}; }});
  EXPECT_GE(bound, 1);
  EXPECT_LE(bound, 1 + 1e-6);
}

TEST(Certificate, OfTheFivePointStencilIsTheTextbookOne) {
  const Certificate certificate = certify(central_differences(2));
  EXPECT_EQ(certificate.lap_radius, 8);
  EXPECT_EQ(certificate.lap_damping, 1);
  EXPECT_EQ(certificate.p_radius, 4);
  EXPECT_EQ(certificate.directional_growth, 0);
  EXPECT_NEAR(certificate.dx_radius, 1, 1e-9);
  EXPECT_NEAR(certificate.q_radius, 2, 1e-9);
  EXPECT_EQ(stable_step(certificate, 2, 0.5), 0.25 * 0.25 / 2);
}

TEST(Certificate, GivesKnownSpectralRadii) {
  EXPECT_NEAR(certify(central_differences(4)).lap_radius, 32.0 / 3, 1e-9);
  EXPECT_NEAR(certify(central_differences(8)).lap_radius, 4096.0 / 315, 1e-9);
  EXPECT_NEAR(certify(isotropic_differences(2)).lap_radius, 16.0 / 3, 1e-9);
  EXPECT_NEAR(certify(isotropic_differences(4)).lap_radius, 6.4, 1e-9);
  // (8 sin k - sin 2k) / 6 peaks where cos k = 1 - sqrt(3/2).
  const double k = std::acos(1 - std::sqrt(1.5));
  EXPECT_NEAR(certify(central_differences(4)).dx_radius, (8 * std::sin(k) - std::sin(2 * k)) / 6, 1e-9);
}

TEST(Certificate, OfEveryBuiltInOperatorIsSoundAndTight) {
  for (const std::string& name : builtin_operator_names()) {
    SCOPED_TRACE(name);
    const Operator op = load_operator(name);
    expect_sound_and_tight(op.stencils, op.certificate);
  }
}

TEST(Certificate, OfRandomStencilsIsSoundAndTight) {
  for (int radius = 1; radius <= Stencil::max_radius; ++radius) {
    SCOPED_TRACE(radius);
    std::mt19937 engine(radius);
    std::uniform_real_distribution noise(-0.1, 0.1);
    Stencils stencils = central_differences(2 * radius);
    stencils.dx = changed(stencils.dx, [&](int dx, int) { return dx == 0 ? 0 : noise(engine); });
    stencils.lap = changed(stencils.lap, [&](int, int) { return noise(engine); });
    stencils.p = changed(stencils.p, [&](int, int) { return noise(engine); });
    stencils.q = changed(stencils.q, [&](int dx, int dy) { return dx * dy == 0 ? 0 : noise(engine); });
    expect_sound_and_tight(stencils, certify(stencils));
  }
}

TEST(Certificate, ResolvesDirectionalGrowthFarBelowItsLimit) {
  // With p scaled by 1 + ε, a wave along an axis grows at ε/2 times its decay rate, which is at most 4.
  Stencils stencils = central_differences(2);
  stencils.p = changed(stencils.p, [&](int dx, int dy) { return 1e-8 * stencils.p.weight(dx, dy); });
  EXPECT_NEAR(certify(stencils).directional_growth, 2e-8, 2e-10);
}

TEST(Constraints, OrderFollowsFromTheMoments) {
  for (const int order : {2, 4, 6, 8}) EXPECT_EQ(convergence_order(central_differences(order)), order);
  for (const int order : {2, 4}) EXPECT_EQ(convergence_order(isotropic_differences(order)), order);
}

TEST(Constraints, EachBreachIsNamed) {
  const Stencils sound = isotropic_differences(4);
  EXPECT_EQ(broken_constraint(sound), std::nullopt);
  const auto breach = [&](Stencil Stencils::* which, int x, int y, double change) {
    Stencils stencils = sound;
    stencils.*which = changed(sound.*which, [&](int dx, int dy) { return dx == x && dy == y ? change : 0; });
    return broken_constraint(stencils);
  };
  EXPECT_THAT(breach(&Stencils::dx, 1, 1, std::nan("")),
              Optional(HasSubstr("dx has a weight that is not finite")));
  EXPECT_THAT(breach(&Stencils::dx, 0, 1, 1e-8), Optional(HasSubstr("dx lacks its symmetry")));
  EXPECT_THAT(breach(&Stencils::lap, 2, 1, 1e-8), Optional(HasSubstr("lap lacks its symmetry")));
  EXPECT_THAT(breach(&Stencils::p, 1, 1, 1e-8), Optional(HasSubstr("p lacks its symmetry")));
  EXPECT_THAT(breach(&Stencils::lap, 0, 0, 1e-8), Optional(HasSubstr("lap breaks the moment conditions")));
  EXPECT_THAT(breach(&Stencils::q, 2, 2, 1e-8), Optional(HasSubstr("q breaks the moment conditions")));
}

TEST(Constraints, A3x3LaplacianMustBeMonotone) {
  Stencils stencils = central_differences(2);
  stencils.lap = Stencil(1, Parity::even, Parity::even, {-4.4, 1.2, 1.2, -0.1});
  EXPECT_THAT(broken_constraint(stencils), Optional(HasSubstr("negative off-centre weight")));
}

TEST(Limits, EachBreachIsNamed) {
  EXPECT_EQ(broken_limit({.lap_radius = 8, .lap_damping = 0.5, .directional_growth = 1e-7}, 4), std::nullopt);
  EXPECT_THAT(broken_limit({.lap_radius = 8.001, .lap_damping = 1}, 4),
              Optional(HasSubstr("spectral radius")));
  EXPECT_THAT(broken_limit({.lap_radius = 8, .lap_damping = 0.49}, 4), Optional(HasSubstr("damps")));
  const Certificate growing{.lap_radius = 8, .lap_damping = 1, .directional_growth = 2e-7};
  EXPECT_THAT(broken_limit(growing, 4), Optional(HasSubstr("grows")));
  EXPECT_EQ(broken_limit(growing, 1), std::nullopt);
}

}  // namespace
}  // namespace equipde
