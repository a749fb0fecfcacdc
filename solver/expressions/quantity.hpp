// Numbers, vectors and matrices in formulas, held as their scalar components.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "solver/expressions/tree.hpp"

namespace equipde {

enum class Shape : std::uint8_t { scalar, vector, matrix };

/// "a number", "a vector" or "a matrix".
[[nodiscard]] std::string_view name_of(Shape shape);

/// An operation was given a shape that it does not take. The parser adds the place.
class ShapeError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Quantity {
  Quantity() = default;
  Quantity(Expr scalar) : parts{scalar} {}
  /// One part, two, or four row by row.
  explicit Quantity(std::vector<Expr> parts) : parts(std::move(parts)) {}

  [[nodiscard]] Shape shape() const;
  /// Throws ShapeError unless it has that shape, or is the number 0, which stands for the zero of any.
  [[nodiscard]] Quantity as(Shape wanted, std::string_view role) const;
  [[nodiscard]] Expr scalar(std::string_view role) const { return as(Shape::scalar, role).parts[0]; }

  template <class Function>
  [[nodiscard]] Quantity each(Function function) const {
    Quantity result(parts);
    for (Expr& part : result.parts) part = function(part);
    return result;
  }

  std::vector<Expr> parts;
  /// Zero where a false comparison makes the whole quantity zero, and so hides what it multiplies.
  std::optional<Expr> guard;
};

// All of these throw ShapeError.

/// Two numbers make a vector, and two vectors the rows of a matrix.
[[nodiscard]] Quantity stacked(const Quantity& first, const Quantity& second);

/// The value of a comparison.
[[nodiscard]] Quantity condition(Expr holds);

/// A function of numbers, which is a condition if it is one of conditions and constants alone.
[[nodiscard]] Quantity call(Op op, const Quantity& a, const Quantity& b, std::string_view name);

[[nodiscard]] Quantity operator-(const Quantity& a);
[[nodiscard]] Quantity operator+(const Quantity& a, const Quantity& b);
[[nodiscard]] Quantity operator-(const Quantity& a, const Quantity& b);
/// Scaling, or the product of a matrix with a vector or a matrix.
[[nodiscard]] Quantity operator*(const Quantity& a, const Quantity& b);
[[nodiscard]] Quantity operator/(const Quantity& a, const Quantity& b);

[[nodiscard]] Quantity dot(const Quantity& v, const Quantity& w);
[[nodiscard]] Quantity transpose(const Quantity& matrix);
[[nodiscard]] Quantity where(const Quantity& holds, const Quantity& then, const Quantity& otherwise);

}  // namespace equipde
