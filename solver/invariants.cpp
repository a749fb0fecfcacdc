#include "solver/invariants.hpp"

#include <algorithm>
#include <vector>

#include "solver/lowering.hpp"

namespace equipde {
namespace {

/// The value one cell past `edge` of the polynomial through up to three cells from there inwards.
double extrapolated(const double* edge, std::ptrdiff_t inwards, int cells) {
  if (cells == 1) return edge[0];
  const double rise = edge[0] - edge[inwards];
  return cells == 2 ? edge[0] + rise : 3 * rise + edge[2 * inwards];
}

/// Continues `cells` values that lie `stride` apart by `width` more at each end.
void extrapolate(double* first, std::ptrdiff_t stride, int cells, int width) {
  double* last = first + (cells - 1) * stride;
  for (int layer = 0; layer < width; ++layer, first -= stride, last += stride) {
    first[-stride] = extrapolated(first, stride, cells);
    last[stride] = extrapolated(last, -stride, cells);
  }
}

Field padded(const Field& field, int width) {
  Field result(field.nx + 2 * width, field.ny + 2 * width);
  for (int y = 0; y < field.ny; ++y) {
    std::copy_n(&field.values[static_cast<std::size_t>(y) * field.nx], field.nx,
                &result.at(width, y + width));
    extrapolate(&result.at(width, y + width), 1, field.nx, width);
  }
  for (int x = 0; x < result.nx; ++x) extrapolate(&result.at(x, width), result.nx, field.ny, width);
  return result;
}

/// Reads a plane without the `border` cells around it.
Field cropped(Sweeper& sweeper, const Plane& plane, int nx, int ny, int border) {
  constexpr int band_cells = 1 << 18;
  const int pitch = nx + 2 * border;
  const int band_rows = std::clamp(band_cells / pitch, 1, ny);
  std::vector<double> band(static_cast<std::size_t>(band_rows) * pitch);
  Field result(nx, ny);
  for (int first = 0; first < ny; first += band_rows) {
    const std::size_t rows = std::min(band_rows, ny - first);
    sweeper.read_rows(plane, first + border, std::span(band).first(rows * pitch));
    for (std::size_t y = 0; y < rows; ++y)
      std::copy_n(&band[y * pitch + border], nx, &result.at(0, first + static_cast<int>(y)));
  }
  return result;
}

}  // namespace

std::array<Field, 5> invariants(const Field& field, const Operator& op, const InvariantOptions& options) {
  Tree tree;
  const Expr u = tree.slot(0);
  const std::array<std::optional<Expr>, 4> outputs{grad_sq(u), lap(u), grad_hess_grad(u), hess_sq(u)};
  LoweredProgram lowered = lower(tree, outputs, {}, op.stencils, options.spacing);
  std::vector<double> scalars;
  lowered.scalars.evaluate({}, scalars);

  // An extrapolated border is swept like a periodic field, and what wraps around is cropped away with it.
  const int border = options.periodic ? 0 : reach(lowered.program);
  const Grid grid{{0, field.nx + 2 * border, true}, {0, field.ny + 2 * border, true}, options.spacing};
  const auto sweeper =
      make_sweeper(choose_device(options.device, 0), {grid, options.precision, reach(lowered.program), 1});
  Slots slots{sweeper->make_plane()};
  if (options.periodic) {
    sweeper->write_rows(slots[0], 0, field.values);
  } else {
    sweeper->write_rows(slots[0], 0, padded(field, border).values);
  }
  const Level level{&lowered.program, scalars, std::make_shared<const std::vector<Ghosts>>(1)};
  sweeper->advance(slots, {&level, 1});

  std::array<Field, 5> result{field};
  for (std::size_t k = 0; k < slots.size(); ++k)
    result[k + 1] = cropped(*sweeper, slots[k], field.nx, field.ny, border);
  return result;
}

}  // namespace equipde
