// How a tensor of fields changes when the plane turns by a multiple of 1/N of a turn, or is mirrored.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <string>
#include <vector>

#include "models/layers/point_group.hpp"

namespace equipde {

/// A direct sum of representations of C_N or D_N, one for each field, such as
/// `Representation::trivial(4) + Representation::irreducible(1)`.
class Representation {
 public:
  /// The frequencies that stand for the regular representation and for a pseudoscalar.
  static constexpr std::int64_t regular_frequency = -1;
  static constexpr std::int64_t pseudoscalar_frequency = -2;

  /// Fields of one kind that follow each other.
  struct Run {
    std::int64_t frequency;
    std::int64_t fields;
  };

  /// One entry for each field: 0 for trivial, k for irreducible(k), or one of those two.
  explicit Representation(std::vector<std::int64_t> frequencies);

  /// Scalars. On the group each is what escnn calls a regular field.
  [[nodiscard]] static Representation trivial(int fields = 1);
  /// Two components that turn `frequency` times as fast as the plane: 1 for a vector (x, y), 2 for a
  /// traceless tensor (xx - yy, 2xy). The mirror y → -y negates the second. Frequency 0 is trivial.
  [[nodiscard]] static Representation irreducible(int frequency, int fields = 1);
  /// Scalars that a mirror negates, such as vorticity.
  [[nodiscard]] static Representation pseudoscalar(int fields = 1);
  /// One component for each element of the group, which permutes them: C_N shifts them cyclically.
  [[nodiscard]] static Representation regular(int fields = 1);

  [[nodiscard]] const std::vector<std::int64_t>& frequencies() const { return frequencies_; }
  [[nodiscard]] std::vector<Run> runs() const;
  [[nodiscard]] bool is_trivial() const;
  [[nodiscard]] std::string name() const;

  [[nodiscard]] Representation operator+(const Representation& other) const;
  bool operator==(const Representation&) const = default;

 private:
  std::vector<std::int64_t> frequencies_;
};

/// Fields on the plane are tensors [batch, channels, y, x], and fields on the group R² ⋊ C_N are
/// [batch, channels, N, y, x]. The channels are the fields' components, in order. With `mirrors` the
/// group is R² ⋊ D_N, which has 2N in place of N. An element g takes f to ρ(g) f(g⁻¹ ·).
class FieldType {
 public:
  [[nodiscard]] static FieldType on_plane(int orientations, Representation representation,
                                          bool mirrors = false);
  [[nodiscard]] static FieldType on_group(int orientations, Representation representation,
                                          bool mirrors = false);

  [[nodiscard]] const PointGroup& group() const { return group_; }
  [[nodiscard]] int orientations() const { return group_.orientations; }
  [[nodiscard]] bool is_on_group() const { return on_group_; }
  [[nodiscard]] const Representation& representation() const { return representation_; }
  [[nodiscard]] std::int64_t fields() const { return std::ssize(representation_.frequencies()); }
  [[nodiscard]] std::int64_t channels() const;
  /// The channels of one field.
  [[nodiscard]] int components(std::int64_t frequency) const;
  /// The field that each channel belongs to.
  [[nodiscard]] std::vector<std::int64_t> channel_fields() const;
  /// Whether the group only reorders the channels, so that it commutes with any pointwise function.
  [[nodiscard]] bool only_permutes() const;
  [[nodiscard]] bool only_permutes(std::int64_t frequency) const;
  [[nodiscard]] std::string name() const;

  /// Throws InputError, naming `user`, unless `fields` has this type's shape.
  void check(const at::Tensor& fields, const char* user) const;

  /// ρ(turn by `steps` / N) applied to dimension 1 of `values`.
  [[nodiscard]] at::Tensor represent(const at::Tensor& values, int steps) const;

  /// `fields` turned about the grid's centre. The turn must be in C_N.
  [[nodiscard]] at::Tensor turn(const at::Tensor& fields, int quarter_turns) const;

  /// `fields` mirrored about the grid's middle row: y becomes -y. The group must have mirrors.
  [[nodiscard]] at::Tensor mirror(const at::Tensor& fields) const;

  /// ρ(g) f(g), or ρ(g)⁻¹ f(g) if `sign` is -1, for `fields` of shape [batch, channels, elements, ...].
  [[nodiscard]] at::Tensor twist(const at::Tensor& fields, int sign) const;

  bool operator==(const FieldType&) const = default;

 private:
  FieldType(PointGroup group, Representation representation, bool on_group);

  [[nodiscard]] at::Tensor represent_each(const at::Tensor& values, const std::vector<int>& elements) const;
  [[nodiscard]] at::Tensor finish_action(const at::Tensor& moved, int element) const;

  PointGroup group_;
  Representation representation_;
  bool on_group_;
};

}  // namespace equipde
