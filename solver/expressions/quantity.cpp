#include "solver/expressions/quantity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace equipde {
namespace {

bool is_condition(const Quantity& a) { return a.parts.size() == 1 && a.guard == a.parts[0]; }

bool is_zero(const Quantity& a) { return a.parts.size() == 1 && a.parts[0].constant() == 0; }

/// Gives `result`, which was computed from the operands alone, itself as its guard if they are all conditions
/// or constants, and not all constants.
Quantity with_own_guard(Quantity result, const Quantity& a, const Quantity& b) {
  const auto is_stepwise = [](const Quantity& q) {
    return is_condition(q) || (q.parts.size() == 1 && q.parts[0].constant());
  };
  if (is_stepwise(a) && is_stepwise(b) && (a.guard || b.guard)) result.guard = result.parts[0];
  return result;
}

bool may_be_undefined(Expr value) {
  return value.depends(on_partial_functions) || !std::isfinite(value.constant().value_or(0));
}

Expr hidden(const std::optional<Expr>& guard, Expr cofactor, Expr product) {
  return guard && may_be_undefined(cofactor) ? call(Op::gate, *guard, product) : product;
}

std::pair<Quantity, Quantity> alike(const Quantity& a, const Quantity& b, std::string_view verb) {
  if (a.shape() != b.shape() && !is_zero(a) && !is_zero(b))
    throw ShapeError(fmt::format("cannot {} {} and {}", verb, name_of(a.shape()), name_of(b.shape())));
  const Shape shape = is_zero(a) ? b.shape() : a.shape();
  return {a.as(shape, verb), b.as(shape, verb)};
}

Quantity summed(Op op, const Quantity& first, const Quantity& second) {
  auto [a, b] = alike(first, second, op == Op::add ? "add" : "subtract");
  Quantity sum(a.parts);
  for (std::size_t i = 0; i < sum.parts.size(); ++i) sum.parts[i] = call(op, a.parts[i], b.parts[i]);
  sum = with_own_guard(std::move(sum), a, b);
  if (!sum.guard && a.guard && b.guard) sum.guard = call(Op::abs, *a.guard) + call(Op::abs, *b.guard);
  return sum;
}

}  // namespace

std::string_view name_of(Shape shape) {
  return shape == Shape::scalar ? "a number" : (shape == Shape::vector ? "a vector" : "a matrix");
}

Shape Quantity::shape() const {
  return parts.size() == 1 ? Shape::scalar : (parts.size() == 2 ? Shape::vector : Shape::matrix);
}

Quantity Quantity::as(Shape wanted, std::string_view role) const {
  if (shape() == wanted) return *this;
  if (is_zero(*this)) return Quantity(std::vector(wanted == Shape::vector ? 2 : 4, parts[0]));
  throw ShapeError(fmt::format("{} must be {}, not {}", role, name_of(wanted), name_of(shape())));
}

Quantity stacked(const Quantity& first, const Quantity& second) {
  if (first.shape() != second.shape() || first.shape() == Shape::matrix)
    throw ShapeError("a vector is two numbers, [a, b], and a matrix is two vectors, [[a, b], [c, d]]");
  Quantity both(first.parts);
  both.parts.insert(both.parts.end(), second.parts.begin(), second.parts.end());
  return both;
}

Quantity condition(Expr holds) {
  Quantity result(holds);
  result.guard = holds;
  return result;
}

Quantity call(Op op, const Quantity& a, const Quantity& b, std::string_view name) {
  const std::string role = fmt::format("what {} is given", name);
  const Expr first = a.scalar(role);
  return with_own_guard(call(op, first, b.scalar(role)), a, b);
}

Quantity operator-(const Quantity& a) {
  Quantity negated = a.each([](Expr part) { return -part; });
  negated.guard = a.guard;
  return with_own_guard(std::move(negated), a, a);
}

Quantity operator+(const Quantity& a, const Quantity& b) { return summed(Op::add, a, b); }

Quantity operator-(const Quantity& a, const Quantity& b) { return summed(Op::subtract, a, b); }

Quantity operator*(const Quantity& a, const Quantity& b) {
  const auto times = [&](Expr left, Expr right) {
    return hidden(b.guard, left, hidden(a.guard, right, left * right));
  };
  Quantity product;
  if (a.shape() == Shape::scalar) {
    product = b.each([&](Expr part) { return times(a.parts[0], part); });
  } else if (b.shape() == Shape::scalar) {
    product = a.each([&](Expr part) { return times(part, b.parts[0]); });
  } else if (a.shape() == Shape::matrix) {
    const std::size_t columns = b.parts.size() / 2;
    for (std::size_t i = 0; i < b.parts.size(); ++i) {
      const Expr first = times(a.parts[i / columns * 2], b.parts[i % columns]);
      product.parts.push_back(first + times(a.parts[i / columns * 2 + 1], b.parts[columns + i % columns]));
    }
  } else {
    throw ShapeError(b.shape() == Shape::vector
                         ? "cannot multiply two vectors; write dot(v, w)"
                         : "cannot multiply a vector by a matrix; write matrix * vector");
  }
  product.guard = a.guard && b.guard ? *a.guard * *b.guard : (a.guard ? a.guard : b.guard);
  return with_own_guard(std::move(product), a, b);
}

Quantity operator/(const Quantity& a, const Quantity& b) {
  const Expr divisor = b.scalar("a divisor");
  Quantity quotient = a.each([&](Expr part) {
    return a.guard && !std::isnormal(divisor.constant().value_or(0))
               ? call(Op::gate, *a.guard, part / divisor)
               : part / divisor;
  });
  quotient.guard = a.guard;
  return quotient;
}

Quantity dot(const Quantity& v, const Quantity& w) {
  const auto component = [](const Quantity& of, int index) {
    Quantity part = of.as(Shape::vector, "what dot is given").parts[index];
    part.guard = of.guard;
    return part;
  };
  const Quantity along_x = component(v, 0) * component(w, 0);
  return along_x + component(v, 1) * component(w, 1);
}

Quantity transpose(const Quantity& matrix) {
  Quantity transposed = matrix.as(Shape::matrix, "what transpose is given");
  std::swap(transposed.parts[1], transposed.parts[2]);
  return transposed;
}

Quantity where(const Quantity& holds, const Quantity& then, const Quantity& otherwise) {
  const Expr is_true = holds.scalar("the condition of where");
  const auto [a, b] = alike(then, otherwise, "choose between");
  Quantity chosen(a.parts);
  for (std::size_t i = 0; i < chosen.parts.size(); ++i) {
    const Expr first = call(Op::gate, is_true, a.parts[i]);
    chosen.parts[i] = first + call(Op::gate, call(Op::equal, is_true, 0), b.parts[i]);
  }
  if (is_zero(otherwise)) chosen.guard = is_true;
  if (is_zero(then)) chosen.guard = call(Op::equal, is_true, 0);
  return chosen;
}

}  // namespace equipde
