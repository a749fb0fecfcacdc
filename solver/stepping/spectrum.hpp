// Bounds on the eigenvalues of a system's linearization, from which a scheme and its step follow.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "solver/engine/engine.hpp"

namespace equipde {

struct Spectrum {
  double radius = 0;     ///< No eigenvalue is larger.
  double frequency = 0;  ///< Of the fastest wave or transport; 0 for diffusion with reactions.
  double damping = 0;    ///< How fast the least damped of those waves decays, at the scale of a cell.
  /// Element f · unknowns + g bounds the response of f's rate to g.
  std::vector<double> couplings;

  /// The unknown whose rate responds most strongly.
  [[nodiscard]] int stiffest_unknown() const;

  void archive(Archive& archive) {
    archive("radius", radius);
    archive("frequency", frequency);
    archive("damping", damping);
    archive("couplings", couplings);
  }
};

/// Measures the spectrum from values that a program watches.
class SpectrumGauge {
 public:
  /// With `leapfrog`, the frequency leaves out the waves of second-order equations.
  SpectrumGauge(const Engine& engine, const StencilOperator& op, bool leapfrog = false);

  /// Empty if the spectrum never changes.
  [[nodiscard]] const std::vector<Expr>& watched() const { return watched_; }

  /// From extents that start with those of `watched`.
  [[nodiscard]] Spectrum read(std::span<const Extent> extents) const;

 private:
  /// A constant, or a multiple of the largest of a watched value.
  struct Entry {
    double factor = 0;
    std::optional<int> watched;
  };

  Entry entry(Expr bound, double factor);
  [[nodiscard]] Spectrum measure(std::span<const Extent> extents) const;

  int size_;
  std::vector<Entry> couplings_;
  std::vector<Entry> waves_;  ///< The part of the couplings that can make an eigenvalue complex.
  std::vector<Expr> watched_;
  std::optional<Spectrum> constant_;
};

/// Whether an unknown stands for the u of an equation in u_tt, and no higher derivative.
[[nodiscard]] bool is_position(const System& system, int unknown);

}  // namespace equipde
