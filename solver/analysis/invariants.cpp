#include "solver/invariants.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <exception>
#include <vector>

#include "data/error.hpp"
#include "kernels/cpu/memory.hpp"
#include "kernels/overloaded.hpp"
#include "solver/analysis/padding.hpp"
#include "solver/devices/network.hpp"
#include "solver/engine/lowering.hpp"

namespace equipde {
namespace {

using Results = std::array<std::span<double>, 4>;

/// On the CPU a band stays in cache from its padding to its results.
constexpr int band_cells = 1 << 16;
constexpr int least_band_rows = 64;

bool all_finite(std::span<const double> values) {
  // Adding one to a full exponent carries into the sign. Unlike std::isfinite, this is vectorized.
  constexpr std::uint64_t exponent = 0x7ff0'0000'0000'0000;
  std::uint64_t carries = 0;
  for (const double value : values)
    carries |= (std::bit_cast<std::uint64_t>(value) & exponent) + (exponent & -exponent);
  return carries >> 63 == 0;
}

/// Evaluates bands of one height. Their borders are swept like a periodic field's, and cropped away.
class BandSweeper {
 public:
  BandSweeper(const LoweredProgram& lowered, std::span<const double> scalars, const SweeperSetup& setup,
              Device device)
      : level_{&lowered.program, scalars, std::make_shared<const std::vector<Ghosts>>(1)},
        border_(setup.reach),
        rows_(setup.grid.y.cells),
        staged_(setup.grid.x.cells, device == Device::cpu ? 1 : rows_),
        sweeper_(make_sweeper(device, setup)) {}

  /// Returns whether all results are finite.
  bool run(const PaddedField& field, int first_row, const Results& results) {
    Slots slots{sweeper_->make_plane()};
    for (int y = 0; y < rows_; y += staged_.ny) {
      field.read_rows(first_row - border_ + y, staged_.values);
      sweeper_->write_rows(slots[0], y, staged_.values);
    }
    sweeper_->advance(slots, {&level_, 1});

    const std::size_t nx = staged_.nx - 2 * border_;
    bool is_finite = true;
    for (std::size_t k = 0; k < results.size(); ++k) {
      for (int y = border_; y < rows_ - border_; ++y) {
        if (y == border_ || staged_.ny == 1)
          sweeper_->read_rows(slots[k], y - y % staged_.ny, staged_.values);
        const std::span cells(&staged_.at(border_, y % staged_.ny), nx);
        is_finite = is_finite && all_finite(cells);
        std::ranges::copy(cells, &results[k][(first_row + y - border_) * nx]);
      }
    }
    return is_finite;
  }

 private:
  Level level_;
  int border_;
  int rows_;
  Field staged_;  ///< Rows on their way: one, which stays in cache, or for a GPU all at once.
  std::unique_ptr<Sweeper> sweeper_;
};

/// Returns whether all results are finite.
bool apply_stencils(FieldView field, const Stencils& stencils, const InvariantOptions& options,
                    const Results& results) {
  Tree tree;
  const Expr u = tree.slot(0);
  const std::array<std::optional<Expr>, 4> outputs{grad_sq(u), lap(u), grad_hess_grad(u), hess_sq(u)};
  LoweredProgram lowered = lower(tree, outputs, {}, stencils, options.spacing);
  std::vector<double> scalars;
  lowered.scalars.evaluate({}, scalars);

  const int border = reach(lowered.program);
  const PaddedField padded(field, border, options.periodic);
  const Device device = choose_device(options.device, 0);
  const int tallest = std::max(least_band_rows, band_cells / padded.width());
  const int rows = cpu::divide_up(field.ny, cpu::divide_up(field.ny, tallest));
  const int bands = cpu::divide_up(field.ny, rows);
  const SweeperSetup setup{{{0, padded.width(), true}, {0, rows + 2 * border, true}, options.spacing},
                           options.precision,
                           border,
                           1};

  const int threads = device == Device::cpu ? std::clamp(bands / 2, 1, omp_get_max_threads()) : 1;
  bool is_finite = true;
  std::exception_ptr failure;
#pragma omp parallel for num_threads(threads) reduction(&& : is_finite)
  for (int thread = 0; thread < threads; ++thread) {
    try {
      omp_set_num_threads(1);
      BandSweeper sweeper(lowered, scalars, setup, device);
      // The last band is moved back to fit, over one that the same thread takes.
      for (int band = bands * thread / threads; band < bands * (thread + 1) / threads; ++band)
        is_finite = sweeper.run(padded, std::min(band * rows, field.ny - rows), results) && is_finite;
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  return is_finite;
}

bool apply_network(FieldView field, const ModelFile& weights, const std::string& name,
                   const InvariantOptions& options, const Results& results) {
  const auto network =
      load_networks().open_invariant_network(weights, name, choose_device(options.device, 0));
  const int border = network->reach();
  Field padded(field.nx + 2 * border, field.ny + 2 * border);
  PaddedField(field, border, options.periodic).read_rows(-border, padded.values);
  const std::array<Field, 5> fields = network->invariants(padded, options.spacing);
  for (std::size_t k = 0; k < results.size(); ++k)
    std::ranges::copy(fields[k + 1].values, results[k].begin());
  return std::ranges::all_of(results, all_finite);
}

}  // namespace

void write_invariants(FieldView field, const Operator& op, const InvariantOptions& options,
                      const Results& results) {
  if (!(options.spacing > 0) || !std::isfinite(options.spacing))
    throw InputError("--spacing", fmt::format("{} is not a positive, finite distance", options.spacing));
  const Overloaded apply{[&](StencilsAlone) { return apply_stencils(field, op.stencils, options, results); },
                         [&](const InvariantModel& model) {
                           return apply_network(field, *model.weights, op.name, options, results);
                         },
                         [&](const StepModel&) -> bool {
                           throw InputError(op.name,
                                            "this PINN takes the steps of one case, and gives no invariants");
                         }};
  if (!field.values.empty() && std::visit(apply, op.model)) return;
  field.require_finite(options.name);
  const auto overflowed = std::ranges::find_if_not(results, all_finite) - results.begin();
  throw InputError(options.name, fmt::format("{} overflows at spacing {}; rescale the field or the spacing",
                                             invariant_names[overflowed + 1], options.spacing));
}

std::array<Field, 5> invariants(Field field, const Operator& op, const InvariantOptions& options) {
  std::array<Field, 5> fields{std::move(field)};
  Results results;
  for (std::size_t k = 0; k < results.size(); ++k)
    results[k] = (fields[k + 1] = Field(fields[0].nx, fields[0].ny)).values;
  write_invariants(fields[0], op, options, results);
  return fields;
}

}  // namespace equipde
