// An operator: the stencils from which every invariant is formed, learned or classical, with their
// certificate.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "data/formats/model_file.hpp"
#include "kernels/stencil.hpp"
#include "solver/devices/network.hpp"

namespace equipde {

struct Stencils {
  Stencil dx;   ///< ∂x; its transpose is ∂y.
  Stencil lap;  ///< ∂xx + ∂yy
  Stencil p;    ///< ∂xx - ∂yy
  Stencil q;    ///< 2 ∂xy
};

/// Bounds on the stencils' symbols that hold at every wavenumber, for unit spacing.
struct Certificate {
  double dx_radius = 0;    ///< |dx| is at most this.
  double lap_radius = 0;   ///< -lap is at most this.
  double p_radius = 0;     ///< |p| is at most this.
  double q_radius = 0;     ///< |q| is at most this.
  double lap_damping = 0;  ///< -lap is at least this multiple of the five-point symbol's size.
  double directional_growth =
      0;  ///< No directional second derivative's symbol, (lap + hypot(p, q)) / 2, exceeds this.
};

struct Operator {
  std::string name;      ///< As the user gave it.
  std::string identity;  ///< The name and a checksum of the weights.
  Stencils stencils;
  Certificate certificate;
  Provenance training;         ///< Empty for a classical operator.
  std::filesystem::path file;  ///< Empty for a built-in operator.
  /// A deep network's weights. The stencils are then second-order differences, for the cells near walls, and
  /// the certificate is an allowance, not a proof.
  std::shared_ptr<const ModelFile> network;

  /// Whether the network is a PINN, which takes a whole time step.
  [[nodiscard]] bool takes_steps() const { return network && network->kind == "pinn"; }
};

/// Those with stencils; "se2-cnn" is built in too.
[[nodiscard]] std::vector<std::string> builtin_operator_names();

/// A built-in operator, or a model file relative to `folder`. Throws InputError.
[[nodiscard]] Operator load_operator(const std::string& name, const std::filesystem::path& folder = {});

/// Of an operator with a network. Throws InputError if that gives no invariants.
[[nodiscard]] std::unique_ptr<InvariantNetwork> open_invariant_network(const Operator& op, Device device);

/// The 3x3 operator of the same family, whose Laplacian makes no new extremes; none if this one makes none
/// itself.
[[nodiscard]] std::optional<Operator> monotone_substitute(const Operator& wide);

}  // namespace equipde
