// Equivariance, f(T q) = T f(q), and invariance, f(T q) = f(q), for any network and any finite group.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "models/constraints/arguments.hpp"

namespace equipde::constraints {

/// What one element of a group does to a network's input, and to its output.
struct Transformation {
  Map input;
  Map output;
};

/// Optionally reverses x, and then turns [..., y, x] as `at::rot90` does on those axes.
struct GridMove {
  int quarter_turns = 0;
  bool mirrored = false;

  [[nodiscard]] at::Tensor operator()(const at::Tensor& field) const;
};

/// Transformations that are known to form a group.
class Symmetry {
 public:
  /// Checks the group's laws, and that outputs are transformed linearly, on random tensors like the examples.
  /// The identity must be among the elements.
  Symmetry(std::vector<Transformation> elements, const at::Tensor& example_input,
           const at::Tensor& example_output);

  /// These four move inputs and outputs alike, as scalar fields.
  [[nodiscard]] static Symmetry of_grid(const std::vector<GridMove>& moves);
  [[nodiscard]] static Symmetry quarter_turns();
  [[nodiscard]] static Symmetry quarter_turns_and_mirrors();
  /// The reversal of the last axis.
  [[nodiscard]] static Symmetry mirror();

  [[nodiscard]] std::size_t size() const { return elements_.size(); }
  [[nodiscard]] const Transformation& operator[](std::size_t n) const { return elements_.at(n); }
  [[nodiscard]] const Transformation& inverse(std::size_t n) const { return elements_[inverses_.at(n)]; }
  [[nodiscard]] auto begin() const { return elements_.begin(); }
  [[nodiscard]] auto end() const { return elements_.end(); }

 private:
  std::vector<Transformation> elements_;
  std::vector<std::size_t> inverses_;
};

/// The equivariant network q -> mean of T^-1 f(T q). Like the two below, it calls f once for each element.
[[nodiscard]] Map symmetrized(Map network, Symmetry symmetry);

/// The invariant network q -> mean of f(T q).
[[nodiscard]] Map mean_pooled(Map network, Symmetry symmetry);

/// The invariant network q -> max of f(T q).
[[nodiscard]] Map max_pooled(Map network, Symmetry symmetry);

/// Whether outputs transform with their inputs or stay as they are.
enum class Law : std::uint8_t { equivariant, invariant };

struct Examples {
  at::Tensor inputs;
  at::Tensor labels;  ///< Undefined in training without labels.
};

/// The soft form: every transformed copy of the examples, element after element along the first axis.
[[nodiscard]] Examples augmented(const Examples& examples, const Symmetry& symmetry,
                                 Law law = Law::equivariant);

/// The largest |f(T q) - T f(q)| / |f(q)| over the group, in the L2 norm of the whole output.
[[nodiscard]] double symmetry_error(const Map& network, const Symmetry& symmetry, const at::Tensor& input,
                                    Law law = Law::equivariant);

/// The mean of T q: an invariant feature, if inputs are transformed linearly. It drops the rest of q.
[[nodiscard]] at::Tensor symmetric_part(const at::Tensor& input, const Symmetry& symmetry);

/// Features that no rotation, mirror or translation changes: from `points` [..., n, axes] to the distances
/// [..., n (n - 1) / 2] of the pairs (0, 1), (0, 2), ..., (1, 2), ...
[[nodiscard]] at::Tensor pairwise_distances(const at::Tensor& points);

}  // namespace equipde::constraints
