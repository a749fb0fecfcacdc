#include "solver/expressions/functions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "solver/expressions/vector_calculus.hpp"

namespace equipde {
namespace {

using Arguments = Function::Arguments;

std::string role_in(std::string_view name) { return fmt::format("what {} is given", name); }

Expr operand_of(const Quantity& argument, std::string_view name) {
  return with_isotropic_pairs_joined(argument.scalar(role_in(name)));
}

void require_plane(const Quantity& value, std::string_view what) {
  if (value.parts.front().tree->is_axisymmetric)
    throw ShapeError(
        fmt::format("{} has other terms in an axisymmetric body; write it out with dx and dy", what));
}

/// Of a vector, the matrix whose row i is the gradient of component i.
Quantity gradient_of(const Quantity& value) {
  if (value.shape() == Shape::matrix) throw ShapeError("grad takes a number or a vector, not a matrix");
  Quantity gradient;
  for (const Expr part : value.parts) {
    for (const Axis axis : {Axis::x, Axis::y}) gradient.parts.push_back(differentiated(part, axis));
  }
  return gradient;
}

/// Of a matrix, the vector of its rows' divergences.
Quantity divergence_of(const Quantity& flux) {
  if (flux.shape() == Shape::matrix) require_plane(flux, "div of a matrix");
  const Quantity rows = flux.shape() == Shape::matrix ? flux : flux.as(Shape::vector, role_in("div"));
  Quantity result;
  for (std::size_t i = 0; i < rows.parts.size(); i += 2)
    result.parts.push_back(divergence(rows.parts[i], rows.parts[i + 1]));
  return result;
}

Quantity curl_of(const Quantity& value) {
  require_plane(value, "curl");
  if (value.shape() == Shape::matrix) throw ShapeError("curl takes a number or a vector, not a matrix");
  if (value.shape() == Shape::vector) return divergence(value.parts[1], -value.parts[0]);
  const Quantity gradient = gradient_of(value);
  return stacked(gradient.parts[1], -gradient.parts[0]);
}

Quantity div_grad_of(Arguments given, std::string_view name) {
  if (given[0].shape() == Shape::matrix)
    return divergence_of(given[0] * gradient_of(operand_of(given[1], name)));
  if (given[1].shape() != Shape::scalar) require_plane(given[1], "div_grad of a vector");
  const Expr k = given[0].scalar("a conductivity that is no matrix");
  return given[1].each([&](Expr u) { return div_grad(k, with_isotropic_pairs_joined(u)); });
}

template <Op Operation>
constexpr Function pointwise(std::string_view name) {
  return {name, traits_of(Operation).arity, [](Arguments given, std::string_view own) {
            return call(Operation, given.front(), given.back(), own);
          }};
}

template <Expr (*Invariant)(Expr)>
constexpr Function invariant(std::string_view name) {
  return {
      name, 1,
      [](Arguments given, std::string_view own) { return Quantity(Invariant(operand_of(given[0], own))); },
      true};
}

template <Expr (*Invariant)(Expr, Expr)>
constexpr Function joint_invariant(std::string_view name) {
  return {name, 2,
          [](Arguments given, std::string_view own) {
            const Expr first = operand_of(given[0], own);
            return Quantity(Invariant(first, operand_of(given[1], own)));
          },
          true};
}

template <Quantity (*Derivative)(const Quantity&)>
constexpr Function derivative(std::string_view name) {
  return {name, 1, [](Arguments given, std::string_view /*own*/) { return Derivative(given[0]); }, true};
}

template <Axis Along>
Quantity partial_of(const Quantity& value) {
  return value.each([](Expr part) { return differentiated(part, Along); });
}

/// The sum or the difference of two products of derivatives: ∂x a ∂first b and ∂y a ∂second b.
template <Op Joined, Axis First, Axis Second>
Expr of_gradients(Expr a, Expr b) {
  const auto product = [&](Axis of_a, Axis of_b) {
    const Expr factor = differentiated_in_invariant(a, of_a);
    return factor * differentiated_in_invariant(b, of_b);
  };
  const Expr first = product(Axis::x, First);
  return call(Joined, first, product(Axis::y, Second));
}

Quantity laplacian_of(const Quantity& value) {
  if (value.shape() != Shape::scalar) require_plane(value, "lap of a vector");
  return value.each([](Expr part) { return lap(with_isotropic_pairs_joined(part)); });
}

Quantity ceiling_of(Arguments given, std::string_view name) {
  return -call(Op::floor, -given[0], -given[0], name);
}

Quantity hypotenuse_of(Arguments given, std::string_view name) {
  const Expr a = given[0].scalar(role_in(name));
  const Expr b = given[1].scalar(role_in(name));
  return call(Op::sqrt, a * a + b * b);
}

constexpr std::array all_functions{
    derivative<laplacian_of>("lap"),
    invariant<grad_sq>("grad_sq"),
    invariant<grad_hess_grad>("grad_hess_grad"),
    invariant<hess_sq>("hess_sq"),
    joint_invariant<of_gradients<Op::add, Axis::x, Axis::y>>("grad_dot"),
    joint_invariant<of_gradients<Op::subtract, Axis::y, Axis::x>>("grad_cross"),
    Function{"div_grad", 2, div_grad_of, true},
    derivative<gradient_of>("grad"),
    derivative<divergence_of>("div"),
    derivative<curl_of>("curl"),
    derivative<partial_of<Axis::x>>("dx"),
    derivative<partial_of<Axis::y>>("dy"),
    Function{"dot", 2, [](Arguments given, std::string_view) { return dot(given[0], given[1]); }},
    Function{"transpose", 1, [](Arguments given, std::string_view) { return transpose(given[0]); }},
    Function{"where", 3,
             [](Arguments given, std::string_view) { return where(given[0], given[1], given[2]); }},
    pointwise<Op::sin>("sin"),
    pointwise<Op::cos>("cos"),
    pointwise<Op::tan>("tan"),
    pointwise<Op::asin>("asin"),
    pointwise<Op::acos>("acos"),
    pointwise<Op::atan>("atan"),
    pointwise<Op::atan2>("atan2"),
    pointwise<Op::sinh>("sinh"),
    pointwise<Op::cosh>("cosh"),
    pointwise<Op::tanh>("tanh"),
    pointwise<Op::exp>("exp"),
    pointwise<Op::log>("log"),
    pointwise<Op::sqrt>("sqrt"),
    pointwise<Op::power>("pow"),
    pointwise<Op::abs>("abs"),
    pointwise<Op::sign>("sign"),
    pointwise<Op::floor>("floor"),
    pointwise<Op::min>("min"),
    pointwise<Op::max>("max"),
    pointwise<Op::erf>("erf"),
    pointwise<Op::erfc>("erfc"),
    Function{"ceil", 1, ceiling_of},
    Function{"hypot", 2, hypotenuse_of},
};

/// Spellings in lower case, with a space on either side of each, and what to write.
constexpr std::array<std::pair<std::string_view, std::string_view>, 27> foreign_spellings{{
    {" laplace laplacian del2 nabla2 nabla_sq Δ ∆ ", "lap(u)"},
    {" gradient nabla nabla_grad ∇ ", "grad(u), div(v) or lap(u)"},
    {" divergence nabla_div ", "div(v)"},
    {" rot ", "curl(v)"},
    {" diff d derivative d_dx d_dy ddx ddy ∂ ", "dx(u) or dy(u), and u_t for time"},
    {" dxx d2_dx2 dyy d2_dy2 dxy ", "dx(dx(u)), dx(dy(u)) or dy(dy(u))"},
    {" gradient_squared ", "grad_sq(u)"},
    {" inner @ · ", "dot(v, w), or matrix * vector"},
    {" cross ", "v.x*w.y - v.y*w.x"},
    {" norm mag magnitude ", "sqrt(dot(v, v))"},
    {" if else ifelse iif conditional piecewise select ? ", "where(condition, a, b)"},
    {" and & ", "(a > 0) * (b > 0)"},
    {" or | ", "max(a > 0, b > 0)"},
    {" not ! ~ ", "1 - (a > 0)"},
    {" heaviside step ", "(x > 0)"},
    {" clip clamp ", "min(max(x, low), high)"},
    {" mod fmod % ", "a - b*floor(a/b)"},
    {" interp interp1 interp1d interpolate lookup table ",
     "the points in [tables], and call that table by its name"},
    {" total integrate int ∫ ", "integral(u)"},
    {" mean average avg ", "integral(u) / integral(1)"},
    {" ln ", "log(x)"},
    {" log10 ", "log(x) / log(10)"},
    {" arcsin arccos arctan arctan2 ", "asin, acos, atan or atan2"},
    {" rand randn random ", "noise()"},
    {" np numpy math torch jnp ", "the function's name alone, such as sin(x)"},
    {" time ", "t"},
    {" π ", "pi"},
}};

}  // namespace

std::span<const Function> functions() { return all_functions; }

std::optional<std::string> advice_on(std::string_view foreign,
                                     const std::function<bool(std::string_view)>& is_defined) {
  const std::size_t mark = foreign.rfind('_');
  if (mark != std::string_view::npos && is_defined(foreign.substr(0, mark)) && mark + 1 < foreign.size() &&
      foreign.find_first_not_of("xy", mark + 1) == std::string_view::npos) {
    std::string derivative(foreign.substr(0, mark));
    for (const char axis : foreign.substr(mark + 1, 4)) derivative = fmt::format("d{}({})", axis, derivative);
    return derivative;
  }
  std::string key = fmt::format(" {} ", foreign);
  std::ranges::transform(key, key.begin(),
                         [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  for (const auto& [spellings, advice] : foreign_spellings) {
    if (spellings.find(key) != std::string_view::npos) return std::string(advice);
  }
  return std::nullopt;
}

}  // namespace equipde
