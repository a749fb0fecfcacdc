#include "models/tensors/tensor_system.hpp"

#include <ATen/ATen.h>

#include <algorithm>

namespace equipde {
namespace {

using at::Tensor;

int dimension_of(Axis axis) { return axis == Axis::x ? -1 : -2; }

/// A line of values as a row or a column.
Tensor along(Axis axis, const Tensor& line) { return line.unsqueeze(axis == Axis::x ? -2 : -1); }

Tensor folded_along(const Tensor& fields, const Grid& grid, Axis axis, int margin) {
  std::vector<std::int64_t> cells;
  for (int i = -margin; i < grid.along(axis).cells + margin; ++i) cells.push_back(grid.along(axis).fold(i));
  return fields.index_select(dimension_of(axis), at::tensor(cells).to(fields.device()));
}

/// Row i says how cell i of a filled line follows from the line's cells and the offsets in its ghosts.
Tensor fill_matrix(const GridAxis& axis, int width, double low_sign, double high_sign) {
  const Tensor matrix = at::eye(axis.cells + 2 * width, at::kDouble);
  const auto row = [&](int cell) { return matrix[cell + width]; };
  for (int layer = 0; layer < width; ++layer) {
    for (const GhostLayer ghost : {GhostLayer{true, layer}, GhostLayer{false, layer}}) {
      const int cell = ghost.cell(axis.cells);
      row(cell).add_(row(axis.periodic ? axis.wrap(cell) : ghost.mirror(axis.cells)),
                     ghost.is_low ? low_sign : high_sign);
    }
  }
  return matrix;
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
      auto* line = layers[width + GhostLayer{is_low(side), layer}.cell(cells)].data_ptr<double>();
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
  Tensor beside = field.narrow(dimension_of(normal), is_low(side) ? 0 : -1, 1);
  const TensorRun::Leaves leaves{
      .input = [&](int /*slot*/, int /*margin*/) { return beside; },
      .coordinate = [&](Axis /*axis*/, int /*margin*/) { return along(tangent, coordinate(tangent, 0)); }};
  const Tensor rise = TensorRun(*wall.response, wall.response_scalars, leaves, field.options()).output(0);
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
    const auto plane = given_plane(instruction);
    if (!plane) continue;
    const Field& cells = system_.tree->cell_data_at(*plane).cells;
    compiled.cell_data[*plane] = folded(to_tensor({&cells, 1}), grid_, reach_).to(options_);
  }
  return compiled;
}

Tensor TensorSystem::evaluate(Formulas& formulas, const Tensor& extended, double time) const {
  std::vector<double> scalars;
  formulas.lowered.scalars.evaluate({&time, 1}, scalars);
  const auto input = [&](int slot, int margin) {
    return cropped(extended.narrow(1, slot, 1), reach_ - margin);
  };
  const auto centres = [&](Axis axis, int margin) {
    return along(axis, coordinate(axis, margin))
        .expand({1, 1, grid_.y.cells + 2 * margin, grid_.x.cells + 2 * margin});
  };
  const auto given = [&](int plane, int margin) {
    return cropped(formulas.cell_data.at(plane), reach_ - margin);
  };
  const TensorRun run(formulas.lowered.program, scalars, {input, centres, given}, extended.options());
  std::vector<Tensor> values(formulas.lowered.program.outputs.size());
  for (int i = 0; i < std::ssize(values); ++i)
    values[i] = run.output(i).expand({extended.size(0), 1, grid_.y.cells, grid_.x.cells});
  return at::cat(values, 1);
}

}  // namespace equipde
