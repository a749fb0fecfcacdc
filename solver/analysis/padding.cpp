#include "solver/analysis/padding.hpp"

#include <algorithm>

#include "kernels/grid.hpp"

namespace equipde {
namespace {

constexpr int fitted_cells = 3;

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

}  // namespace

PaddedField::PaddedField(FieldView field, int border, bool periodic)
    : field_(field), border_(border), periodic_(periodic) {
  if (periodic) return;
  const int kept = std::min(field.ny, 2 * fitted_cells);
  ends_ = Field(field.nx, kept + 2 * border);
  for (int y = 0; y < kept; ++y)
    std::copy_n(field.row(y < fitted_cells ? y : field.ny - kept + y), field.nx, &ends_.at(0, border + y));
  for (int x = 0; x < field.nx; ++x) extrapolate(&ends_.at(x, border), field.nx, kept, border);
}

const double* PaddedField::row(int y) const {
  if (periodic_ || (y >= 0 && y < field_.ny)) return field_.row(GridAxis{0, field_.ny, true}.wrap(y));
  return FieldView(ends_).row(y < 0 ? border_ + y : ends_.ny - border_ + y - field_.ny);
}

void PaddedField::read_rows(int first_row, std::span<double> values) const {
  const int nx = field_.nx;
  for (int y = first_row; !values.empty(); ++y, values = values.subspan(width())) {
    double* cells = &values[border_];
    std::copy_n(row(y), nx, cells);
    if (!periodic_) extrapolate(cells, 1, nx, border_);
    for (int x = 0; periodic_ && x < border_; ++x) {
      cells[nx + x] = cells[x];
      cells[-1 - x] = cells[nx - 1 - x];
    }
  }
}

}  // namespace equipde
