// How a tensor of fields changes when the plane turns by a multiple of 1/N of a turn.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <string>
#include <vector>

namespace equipde {

/// A direct sum of representations of C_N, one for each field, such as
/// `Representation::trivial(4) + Representation::irreducible(1)`.
class Representation {
 public:
  /// The frequency that stands for the regular representation.
  static constexpr std::int64_t regular_frequency = -1;

  /// One entry for each field: 0 for trivial, k for irreducible(k), or `regular_frequency`.
  explicit Representation(std::vector<std::int64_t> frequencies);

  /// Scalars. On the group each is what escnn calls a regular field.
  [[nodiscard]] static Representation trivial(int fields = 1);
  /// Two components that turn `frequency` times as fast as the plane: 1 for a vector (x, y), 2 for a
  /// traceless tensor (xx - yy, 2xy). Frequency 0 is trivial.
  [[nodiscard]] static Representation irreducible(int frequency, int fields = 1);
  /// N components that a turn shifts cyclically.
  [[nodiscard]] static Representation regular(int fields = 1);

  [[nodiscard]] const std::vector<std::int64_t>& frequencies() const { return frequencies_; }
  [[nodiscard]] bool is_trivial() const;
  [[nodiscard]] std::string name() const;

  [[nodiscard]] Representation operator+(const Representation& other) const;
  bool operator==(const Representation&) const = default;

 private:
  std::vector<std::int64_t> frequencies_;
};

/// Fields on the plane are tensors [batch, channels, y, x], and fields on the group R² ⋊ C_N are
/// [batch, channels, N, y, x]. The channels are the fields' components, in order. A turn g, counted from x
/// towards y, takes f to ρ(g) f(g⁻¹ ·).
class FieldType {
 public:
  [[nodiscard]] static FieldType on_plane(int orientations, Representation representation);
  [[nodiscard]] static FieldType on_group(int orientations, Representation representation);

  [[nodiscard]] int orientations() const { return orientations_; }
  [[nodiscard]] bool is_on_group() const { return on_group_; }
  [[nodiscard]] const Representation& representation() const { return representation_; }
  [[nodiscard]] std::int64_t channels() const;
  /// The field that each channel belongs to.
  [[nodiscard]] std::vector<std::int64_t> channel_fields() const;
  /// Whether turns only reorder the channels, so that they commute with any pointwise function.
  [[nodiscard]] bool only_permutes() const;
  [[nodiscard]] std::string name() const;

  /// Throws InputError, naming `user`, unless `fields` has this type's shape.
  void check(const at::Tensor& fields, const char* user) const;

  /// ρ(turn by `steps` / N) applied to dimension 1 of `values`.
  [[nodiscard]] at::Tensor represent(const at::Tensor& values, int steps) const;

  /// `fields` turned about the grid's centre. The turn must be in C_N.
  [[nodiscard]] at::Tensor turn(const at::Tensor& fields, int quarter_turns) const;

  /// ρ(sign · θ) f(θ), for `fields` of shape [batch, channels, N, ...].
  [[nodiscard]] at::Tensor twist(const at::Tensor& fields, int sign) const;

  bool operator==(const FieldType&) const = default;

 private:
  FieldType(int orientations, Representation representation, bool on_group);

  [[nodiscard]] int components(std::int64_t frequency) const;
  [[nodiscard]] at::Tensor represent_each(const at::Tensor& values, const std::vector<int>& steps) const;

  int orientations_;
  Representation representation_;
  bool on_group_;
};

}  // namespace equipde
