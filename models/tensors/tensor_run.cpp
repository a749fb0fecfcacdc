#include "models/tensors/tensor_run.hpp"

#include <ATen/ATen.h>

#include <memory>
#include <stdexcept>

#include "models/layers/lifting.hpp"

namespace equipde {
namespace {

using at::Tensor;

Tensor filter_of(const Stencil& stencil, double scale) {
  const int radius = stencil.radius();
  std::vector<double> weights;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) weights.push_back(scale * stencil.weight(dx, dy));
  }
  return at::tensor(weights).view({1, 1, 2 * radius + 1, -1});
}

/// As `CurveTable::value` and `CurveTable::slope`.
Tensor look_up(const CurveTable& curve, bool slope, const Tensor& x) {
  const auto view_of = [&](const double* array) {
    return at::from_blob(const_cast<double*>(array), curve.count + 1, at::kDouble).to(x.device());
  };
  const Tensor knots = view_of(curve.knots);
  const Tensor values = view_of(curve.values);
  const Tensor inside = x.to(at::kDouble).clamp(curve.first, curve.last).contiguous();
  const Tensor next =
      at::searchsorted(knots, inside.detach(), /*out_int32=*/false, /*right=*/true).clamp(1, curve.count);
  const Tensor knot = knots.take(next - 1);
  const Tensor value = values.take(next - 1);
  const Tensor width = knots.take(next) - knot;
  const Tensor rise = values.take(next) - value;
  const Tensor result = slope ? at::where(inside.isnan(), inside, at::where(inside.gt(x), 0.0, rise / width))
                              : value + (inside - knot) / width * rise;
  return result.to(x.dtype());
}

/// The values that some gate may hide.
std::vector<bool> gated_values(const Program& program) {
  std::vector<bool> is_gated(program.code.size());
  for (auto value = std::ssize(program.code) - 1; value >= 0; --value) {
    match(
        program.code[value],
        [](const OneOf<Input, Uniform, Coordinate, Given, RandomFraction, Shift, Lookup, Combine> auto&) {},
        [&](const Pointwise& pointwise) {
          if (pointwise.op == Op::gate) is_gated[pointwise.b] = true;
        });
    if (!is_gated[value]) continue;
    for (const Operand& operand : operands(program, program.code[value])) is_gated[operand.value] = true;
  }
  return is_gated;
}

/// Where no gradient reaches the result, none goes on to the operands: 0 times a slope of NaN would be NaN.
Tensor apply_behind_gate(Op op, const Tensor& a, const Tensor& b) {
  const std::vector<Tensor> views = at::broadcast_tensors({a.view_as(a), b.view_as(b)});
  Tensor result = apply_to_tensors(op, views[0], views[1]);
  if (!result.requires_grad()) return result;
  const auto is_hidden = std::make_shared<Tensor>();
  result.register_hook(
      [is_hidden](const Tensor& gradient) { *is_hidden = gradient.defined() ? gradient.eq(0) : Tensor(); });
  for (const Tensor& view : views) {
    if (!view.requires_grad()) continue;
    view.register_hook([is_hidden](const Tensor& gradient) {
      return gradient.defined() && is_hidden->defined() ? gradient.masked_fill(*is_hidden, 0) : gradient;
    });
  }
  return result;
}

}  // namespace

Tensor apply_to_tensors(Op op, const Tensor& a, const Tensor& b) {
  // clang-format off
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / b;
    case Op::power: return a.pow(b);
    case Op::min: return a.minimum(b);
    case Op::max: return a.maximum(b);
    case Op::atan2: return a.atan2(b);
    case Op::less: return a.lt(b).to(a.dtype());
    case Op::less_equal: return a.le(b).to(a.dtype());
    case Op::equal: return a.eq(b).to(a.dtype());
    case Op::gate: return at::where(a.isnan(), a, at::where(a.eq(0), 0.0, b));
    case Op::negate: return -a;
    case Op::abs: return a.abs();
    case Op::sign: return a.sign();
    case Op::floor: return a.floor();
    case Op::sqrt: return a.sqrt();
    case Op::exp: return a.exp();
    case Op::log: return a.log();
    case Op::sin: return a.sin();
    case Op::cos: return a.cos();
    case Op::tan: return a.tan();
    case Op::asin: return a.asin();
    case Op::acos: return a.acos();
    case Op::atan: return a.atan();
    case Op::sinh: return a.sinh();
    case Op::cosh: return a.cosh();
    case Op::tanh: return a.tanh();
    case Op::erf: return a.erf();
    case Op::erfc: return a.erfc();
  }
  // clang-format on
  return a;
}

Tensor cropped(const Tensor& fields, std::int64_t margin) {
  return margin == 0 ? fields : fields.slice(-2, margin, -margin).slice(-1, margin, -margin);
}

TensorRun::TensorRun(const Program& program, std::span<const double> scalars, const Leaves& leaves,
                     at::TensorOptions options)
    : program_(program),
      scalars_(scalars),
      margins_(margins(program)),
      is_gated_(gated_values(program)),
      options_(options) {
  for (ValueId value = 0; value < std::ssize(program.code); ++value)
    values_.push_back(margins_[value] < 0 ? Tensor() : compute(value, leaves));
}

Tensor TensorRun::read(ValueId value, int margin) const {
  return values_[value].dim() == 0 ? values_[value] : cropped(values_[value], margins_[value] - margin);
}

Tensor TensorRun::compute(ValueId value, const Leaves& leaves) const {
  const int margin = margins_[value];
  return match<Tensor>(
      program_.code[value], [&](const Input& input) { return leaves.input(input.slot, margin); },
      [&](const Uniform& uniform) { return at::scalar_tensor(scalars_[uniform.scalar], options_); },
      [&](const Coordinate& coordinate) { return leaves.coordinate(coordinate.axis, margin); },
      [&](const Given& given) { return leaves.given(given.plane, margin); },
      [](const RandomFraction&) -> Tensor { throw std::logic_error("noise has no form on tensors"); },
      [&](const Shift& shift) {
        const Tensor source = read(shift.source, margin + 1);
        return source.narrow(-1, 1 + shift.dx, source.size(-1) - 2)
            .narrow(-2, 1 + shift.dy, source.size(-2) - 2);
      },
      [&](const Pointwise& pointwise) {
        const auto applied = is_gated_[value] ? apply_behind_gate : apply_to_tensors;
        return applied(pointwise.op, read(pointwise.a, margin), read(pointwise.b, margin));
      },
      [&](const Lookup& lookup) {
        return look_up(program_.curves.at(lookup.curve)->table(), lookup.slope, read(lookup.source, margin));
      },
      [&](const Combine& combine) { return combined(combine, margin); });
}

Tensor TensorRun::combined(const Combine& combine, int margin) const {
  const Tensor base = combine.base ? read(*combine.base, margin) : Tensor();
  Tensor sum;
  if (const auto& derivative = combine.derivative) {
    const Stencil& stencil = program_.stencils[derivative->stencil];
    sum = lift(read(derivative->source, margin + stencil.radius()),
               filter_of(stencil, scalars_[derivative->weight]).to(options_));
  }
  for (const Combine::Term& term : combine.terms) {
    const Tensor value = term.from_base ? read(term.value, margin) - base : read(term.value, margin);
    sum = sum.defined() ? sum.add(value, scalars_[term.weight]) : value * scalars_[term.weight];
  }
  return base.defined() ? base + sum : sum;
}

}  // namespace equipde
