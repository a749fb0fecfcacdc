#include "models/tensors/tensor_system.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <functional>

#include "models/layers/lifting.hpp"

namespace equipde {
namespace {

using at::Tensor;

/// Gives an `Input`, a `Coordinate` or a `Given` with this margin.
using Leaves = std::function<Tensor(const Instruction&, int margin)>;

int dimension_of(Axis axis) { return axis == Axis::x ? -1 : -2; }

/// A line of values as a row or a column.
Tensor along(Axis axis, const Tensor& line) { return line.unsqueeze(axis == Axis::x ? -2 : -1); }

Tensor folded_along(const Tensor& fields, const Grid& grid, Axis axis, int margin) {
  std::vector<std::int64_t> cells;
  for (int i = -margin; i < grid.along(axis).cells + margin; ++i) cells.push_back(grid.along(axis).fold(i));
  return fields.index_select(dimension_of(axis), at::tensor(cells).to(fields.device()));
}

Tensor filter_of(const Stencil& stencil, double scale) {
  const int radius = stencil.radius();
  std::vector<double> weights;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) weights.push_back(scale * stencil.weight(dx, dy));
  }
  return at::tensor(weights).view({1, 1, 2 * radius + 1, -1});
}

/// Runs a program. Each value is a number or [batch or 1, 1, y, x], with the margin that its readers need.
class Run {
 public:
  Run(const Program& program, std::span<const double> scalars, const Leaves& leaves, const Tensor& like)
      : program_(program), scalars_(scalars), margins_(margins(program)), options_(like.options()) {
    for (const Instruction& instruction : program.code) {
      const int margin = margins_[values_.size()];
      values_.push_back(margin < 0 ? Tensor() : compute(instruction, margin, leaves));
    }
  }

  [[nodiscard]] Tensor read(ValueId value, int margin) const {
    return values_[value].dim() == 0 ? values_[value] : cropped(values_[value], margins_[value] - margin);
  }

 private:
  [[nodiscard]] Tensor compute(const Instruction& instruction, int margin, const Leaves& leaves) const {
    if (const auto* uniform = std::get_if<Uniform>(&instruction))
      return at::scalar_tensor(scalars_[uniform->scalar], options_);
    if (const auto* pointwise = std::get_if<Pointwise>(&instruction))
      return apply_to_tensors(pointwise->op, read(pointwise->a, margin), read(pointwise->b, margin));
    if (const auto* shift = std::get_if<Shift>(&instruction)) {
      const Tensor source = read(shift->source, margin + 1);
      return source.narrow(-1, 1 + shift->dx, source.size(-1) - 2)
          .narrow(-2, 1 + shift->dy, source.size(-2) - 2);
    }
    if (const auto* combine = std::get_if<Combine>(&instruction)) return combined(*combine, margin);
    return leaves(instruction, margin);
  }

  [[nodiscard]] Tensor combined(const Combine& combine, int margin) const {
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

  const Program& program_;
  std::span<const double> scalars_;
  std::vector<int> margins_;
  at::TensorOptions options_;
  std::vector<Tensor> values_;
};

/// Row i says how cell i of a filled line follows from the line's cells and the offsets in its ghosts.
Tensor fill_matrix(const GridAxis& axis, int width, double low_sign, double high_sign) {
  const Tensor matrix = at::eye(axis.cells + 2 * width, at::kDouble);
  const auto row = [&](int cell) { return matrix[cell + width]; };
  for (int layer = 0; layer < width; ++layer) {
    const int low = -1 - layer;
    const int high = axis.cells + layer;
    row(low).add_(row(axis.periodic ? axis.wrap(low) : layer), low_sign);
    row(high).add_(row(axis.periodic ? axis.wrap(high) : axis.cells - 1 - layer), high_sign);
  }
  return matrix;
}

std::array<Side, 2> sides_across(Axis axis) {
  return axis == Axis::x ? std::array{Side::left, Side::right} : std::array{Side::bottom, Side::top};
}

/// [y, x], zero but in the ghosts across `axis`. Those across x cover only the grid's own rows.
Tensor offsets_across(Axis axis, const Ghosts& ghosts, const Grid& grid) {
  const int width = ghosts.width;
  const int cells = grid.along(axis).cells;
  const int length = (axis == Axis::x ? grid.y : grid.x).cells + 2 * width;
  const Tensor layers = at::zeros({cells + 2 * width, length}, at::kDouble);
  for (const Side side : sides_across(axis)) {
    if (grid.along(axis).periodic) continue;
    const GridAxis& tangent = grid.along(tangent_of(side));
    for (int layer = 0; layer < width; ++layer) {
      auto* line = layers[is_low(side) ? width - 1 - layer : width + cells + layer].data_ptr<double>();
      for (int i = 0; i < length; ++i)
        line[i] = ghosts.walls[index_of(side)].offsets[ghosts.index(tangent, layer, i - width)];
    }
  }
  return axis == Axis::y ? layers : layers.t().narrow(0, width, grid.y.cells).contiguous();
}

int reach_of(const System& system, const Stencils& stencils) {
  const auto& [dx, lap, p, q] = stencils;
  return std::max(1, system.reach(std::max({dx.radius(), lap.radius(), p.radius(), q.radius()})));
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

Tensor folded(const Tensor& fields, const Grid& grid, int margin) {
  return folded_along(folded_along(fields, grid, Axis::x, margin), grid, Axis::y, margin);
}

Tensor to_tensor(std::span<const Field> fields) {
  std::vector<Tensor> planes;
  for (const Field& field : fields) planes.push_back(at::tensor(field.values).view({1, field.ny, field.nx}));
  return at::stack(planes, 1);
}

void copy_to_fields(const Tensor& state, std::span<Field> fields) {
  for (int f = 0; f < std::ssize(fields); ++f)
    at::from_blob(fields[f].values.data(), {fields[f].ny, fields[f].nx}, at::kDouble).copy_(state[0][f]);
}

TensorSystem::TensorSystem(const System& system, const Stencils& stencils, at::Device device)
    : system_(system),
      stencils_(stencils),
      grid_(system.grid),
      options_(at::TensorOptions(device).dtype(at::kDouble)),
      reach_(reach_of(system, stencils)),
      walls_(system, reach_) {
  std::vector<Expr> rates;
  rates.reserve(system.equations.size());
  for (const Equation& equation : system.equations) rates.push_back(equation.rate.value);
  rates_ = compile(rates);
  for (const Ghosts& ghosts : *walls_.at(0)) {
    Filling& filling = fillings_.emplace_back();
    for (const Axis axis : {Axis::x, Axis::y}) {
      const auto sign = [&](int end) { return ghosts.walls[index_of(sides_across(axis)[end])].sign; };
      filling.fills[static_cast<int>(axis)] =
          fill_matrix(grid_.along(axis), reach_, sign(0), sign(1)).to(options_);
    }
  }
}

void TensorSystem::update_fillings(double time) {
  const auto ghosts = walls_.at(time);
  if (ghosts == ghosts_) return;
  ghosts_ = ghosts;
  for (int f = 0; f < system_.size(); ++f) {
    for (const Axis axis : {Axis::x, Axis::y})
      fillings_[f].offsets[static_cast<int>(axis)] = offsets_across(axis, (*ghosts)[f], grid_).to(options_);
  }
}

Tensor TensorSystem::extend(const Tensor& state, double time) {
  update_fillings(time);
  std::vector<Tensor> fields;
  for (int f = 0; f < system_.size(); ++f) {
    const auto& [fills, offsets] = fillings_[f];
    const Tensor field = state.narrow(1, f, 1);
    Tensor filled = (at::constant_pad_nd(field, {reach_, reach_}) + offsets[0]).matmul(fills[0].t());
    filled = fills[1].matmul(at::constant_pad_nd(filled, {0, 0, reach_, reach_}) + offsets[1]);
    for (const Side side : all_sides) {
      if ((*ghosts_)[f].walls[index_of(side)].response != nullptr && !grid_.along(normal_of(side)).periodic)
        filled = filled + response(field, f, side);
    }
    fields.push_back(filled);
  }
  return at::cat(fields, 1);
}

/// What a wall's response to the cells beside it adds to the extended field.
Tensor TensorSystem::response(const Tensor& field, int unknown, Side side) const {
  const WallGhosts& wall = (*ghosts_)[unknown].walls[index_of(side)];
  const Axis normal = normal_of(side);
  const Axis tangent = tangent_of(side);
  const Tensor beside = field.narrow(dimension_of(normal), is_low(side) ? 0 : -1, 1);
  const Leaves leaves = [&](const Instruction& leaf, int) {
    return std::holds_alternative<Input>(leaf) ? beside : along(tangent, coordinate(tangent, 0));
  };
  const Tensor rise =
      Run(*wall.response, wall.response_scalars, leaves, field).read(*wall.response->outputs[0], 0);
  const Tensor& fill = fillings_[unknown].fills[static_cast<int>(normal)];
  const Tensor ghosts = is_low(side) ? fill.narrow(1, 0, reach_).flip(1) : fill.narrow(1, -reach_, reach_);
  const Tensor profile = ghosts.matmul(at::arange(1, 2 * reach_, 2, options_));
  return folded_along(rise.expand_as(beside), grid_, tangent, reach_) * along(normal, profile);
}

Tensor TensorSystem::coordinate(Axis axis, int margin) const {
  std::vector<double> centres;
  for (int i = -margin; i < grid_.along(axis).cells + margin; ++i) centres.push_back(grid_.centre(axis, i));
  return at::tensor(centres).to(options_);
}

TensorSystem::Formulas TensorSystem::compile(std::span<const Expr> formulas) const {
  const std::vector<std::optional<Expr>> outputs(formulas.begin(), formulas.end());
  Formulas compiled{lower(*system_.tree, outputs, {}, stencils_, grid_.spacing)};
  for (const Instruction& instruction : compiled.lowered.program.code) {
    const auto* given = std::get_if<Given>(&instruction);
    if (given == nullptr) continue;
    const Field& cells = system_.tree->cell_data_at(given->plane).cells;
    compiled.cell_data[given->plane] = folded(to_tensor({&cells, 1}), grid_, reach_).to(options_);
  }
  return compiled;
}

Tensor TensorSystem::evaluate(Formulas& formulas, const Tensor& extended, double time) const {
  std::vector<double> scalars;
  formulas.lowered.scalars.evaluate({&time, 1}, scalars);
  const Leaves leaves = [&](const Instruction& leaf, int margin) {
    if (const auto* input = std::get_if<Input>(&leaf))
      return cropped(extended.narrow(1, input->slot, 1), reach_ - margin);
    if (const auto* given = std::get_if<Given>(&leaf))
      return cropped(formulas.cell_data.at(given->plane), reach_ - margin);
    const Axis axis = std::get<Coordinate>(leaf).axis;
    return along(axis, coordinate(axis, margin))
        .expand({1, 1, grid_.y.cells + 2 * margin, grid_.x.cells + 2 * margin});
  };
  const Run run(formulas.lowered.program, scalars, leaves, extended);
  std::vector<Tensor> values;
  values.reserve(formulas.lowered.program.outputs.size());
  for (const auto& output : formulas.lowered.program.outputs)
    values.push_back(run.read(*output, 0).expand({extended.size(0), 1, grid_.y.cells, grid_.x.cells}));
  return at::cat(values, 1);
}

}  // namespace equipde
