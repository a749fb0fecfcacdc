#include "kernels/cuda/sweep_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "kernels/cuda/ghost_source.hpp"

namespace equipde::cuda {
namespace {

using fmt::format;

/// Beyond this many instructions, an unrolled row loop would outgrow the instruction cache.
constexpr int most_unrolled_values = 16;
constexpr int most_unrolled_stencils = 1;
/// Bytes of a thread's 255 registers that windows may take: three of nine 16-byte rows.
constexpr int window_budget = 4 * 112;

/// An expression built up as a chain of fused multiply-adds.
class Sum {
 public:
  void add(const std::string& term) { text_ = text_.empty() ? term : format("({} + {})", term, text_); }

  void add(const std::string& weight, const std::string& term) {
    text_ = text_.empty() ? format("({} * {})", weight, term)
                          : format("mul_add({}, {}, {})", weight, term, text_);
  }

  void add(double weight, const std::string& term) {
    if (weight == 1) return add(term);
    if (weight != 0) add(format("Real({:#})", weight), term);
  }

  [[nodiscard]] std::string text() const { return text_.empty() ? "C::all(0)" : text_; }

 private:
  std::string text_;
};

std::string difference(Parity parity, int span, const std::string& line) {
  if (span == 0) return line + ".at(0)";
  return format("{}_difference<{}>({})", parity == Parity::even ? "even" : "odd", span, line);
}

/// One loop over a warp's rows. It computes the values that are wanted `margin` cells beyond the outputs,
/// from inputs and from what phases of wider margin left in scratch buffers.
class Phase {
 public:
  Phase(const Program& program, const BufferPlan& plan, int margin)
      : program_(program), plan_(plan), margin_(margin) {}

  void store(int buffer, ValueId value) {
    need(value);
    stores_ += format("        tile.at(buffers[{}], row) = v{};\n", buffer, value);
  }

  void watch(int number, ValueId value) {
    need(value);
    before_ += format("      Watch<C> watch{};\n", number);
    stores_ += format("        watch{}.include(v{}, tile.watched_cells(row));\n", number, value);
    after_ += format("      if (extents != nullptr) watch{}.report(extents + {});\n", number, 2 * number);
  }

  [[nodiscard]] std::string text(int lane_bytes) {
    int unroll = 1;
    int window_bytes = 0;
    for (const auto& [buffer, radius] : window_radii_) {
      window_bytes += (2 * radius + 1) * lane_bytes;
      before_ += format("      {0}<C, {1}> window{2}(&tile.at(buffers[{2}], 0), band.first);\n",
                        window_bytes <= window_budget ? "Window" : "WindowInMemory", radius, buffer);
      define(format("window{}.move_to(row)", buffer));
      unroll = std::max(unroll, 2 * radius + 1);
    }
    if (std::ssize(values_) > most_unrolled_values || stencil_count_ > most_unrolled_stencils) unroll = 1;
    for (const ValueId value : values_) compute(value);
    return format(
        "    if (const Band band = tile.band(levels_left, {}); band.first < band.end) {{\n{}"
        "      for_each_row<{}>(band, [&](int row) {{\n{}{}      }});\n{}    }}\n    __syncthreads();\n",
        margin_, before_, unroll, body_, stores_, after_);
  }

 private:
  /// The buffer that holds a value when this phase starts, if any does.
  [[nodiscard]] std::optional<int> buffer_of(ValueId value) const {
    if (const auto buffer = plan_.loaded_buffer(program_.code[value])) return buffer;
    if (plan_.scratch.contains(value) && plan_.margins[value] > margin_) return plan_.scratch.at(value);
    return std::nullopt;
  }

  void need(ValueId value) {
    if (!values_.insert(value).second || buffer_of(value)) return;
    for (const Operand& operand : operands(program_, program_.code[value])) {
      if (operand.radius == 0) {
        need(operand.value);
      } else {
        int& radius = window_radii_[*buffer_of(operand.value)];
        radius = std::max(radius, operand.radius);
        ++stencil_count_;
      }
    }
  }

  void define(const std::string& statement) { body_ += format("        {};\n", statement); }

  void compute(ValueId value) {
    const auto assign = [&](const std::string& formula) {
      define(format("const C v{} = {}", value, formula));
    };
    const auto assign_once = [&](const std::string& formula) {
      before_ += format("      const C v{} = {};\n", value, formula);
    };
    const auto load = [&] {
      const int buffer = *buffer_of(value);
      assign(window_radii_.contains(buffer) ? format("window{}.at(0)", buffer)
                                            : format("tile.at(buffers[{}], row)", buffer));
    };
    if (buffer_of(value)) return load();
    match(
        program_.code[value], [&](const OneOf<Input, Given> auto&) { load(); },
        [&](const Uniform& uniform) { assign_once(format("C::all(s{})", uniform.scalar)); },
        [&](const Coordinate& coordinate) {
          coordinate.axis == Axis::x ? assign_once("tile.x_centres()") : assign("tile.y_centres(row)");
        },
        [&](const RandomFraction& random) {
          assign(format("tile.random_fractions(random_key, {}, row)", random.stream));
        },
        [&](const Shift& shift) { assign(neighbour(shift)); },
        [&](const Pointwise& op) {
          assign(format("pointwise<Op({})>(v{}, v{})", static_cast<int>(op.op), op.a, op.b));
        },
        [&](const Lookup& lookup) {
          assign(format("look_up<{}>(tile.curve({}), v{})", lookup.slope, lookup.curve, lookup.source));
        },
        [&](const Combine& combine) { assign(combination(combine, value)); });
  }

  std::string neighbour(const Shift& shift) {
    std::string row = format("window{}.at({})", *buffer_of(shift.source), shift.dy);
    if (shift.dx == 0) return row;
    return format("{}.at({})", named(format("Neighbours<C, 1, 1>({})", row)), shift.dx);
  }

  std::string combination(const Combine& combine, ValueId value) {
    const std::string base = combine.base ? format("v{}", *combine.base) : "";
    // A lone product is fused with the base; several are summed first, so the base is rounded into once.
    const bool fuse_base = combine.terms.size() + (combine.derivative ? 1 : 0) == 1;
    Sum sum;
    if (combine.base && fuse_base) sum.add(base);
    if (const auto& derivative = combine.derivative) {
      const std::string window = format("window{}", *buffer_of(derivative->source));
      sum.add(format("s{}", derivative->weight),
              apply_stencil(program_.stencils[derivative->stencil], window, value));
    }
    for (const auto& term : combine.terms) {
      sum.add(format("s{}", term.weight),
              term.from_base ? format("(v{} - {})", term.value, base) : format("v{}", term.value));
    }
    if (combine.base && !fuse_base) sum.add(base);
    return sum.text();
  }

  /// Σ_i X_i (Σ_j C(i, j) Y_j u): differences along y, a weighted column for each i, differences along x.
  std::string apply_stencil(const Stencil& stencil, const std::string& window, ValueId value) {
    const auto column = [&](int i) {
      Sum sum;
      for (int j = stencil.radius(); j >= 0; --j) {
        if (stencil.difference_weight(i, j) == 0) continue;
        sum.add(stencil.difference_weight(i, j), named(difference(stencil.parity_y(), j, window)));
      }
      return sum.text();
    };
    const auto has_column = [&](int i) {
      for (int j = 0; j <= stencil.radius(); ++j) {
        if (stencil.difference_weight(i, j) != 0) return true;
      }
      return false;
    };

    Sum sum;
    if (has_column(0)) sum.add(column(0));
    for (int i = 1; i <= stencil.radius(); ++i) {
      if (!has_column(i)) continue;
      if (stencil.is_cross()) {  // Every column is a multiple of the row itself, so they share its shuffles.
        const auto row = named(format("Neighbours<C, 1, {}>({}.at(0))", stencil.radius(), window));
        sum.add(stencil.difference_weight(i, 0), difference(stencil.parity_x(), i, row));
      } else {
        sum.add(
            difference(stencil.parity_x(), i, named(format("Neighbours<C, {0}, {0}>({1})", i, column(i)))));
      }
    }
    define(format("const C stencil{} = {}", value, sum.text()));
    return format("stencil{}", value);
  }

  /// Evaluates an expression once per row, however many stencils use it.
  std::string named(const std::string& expression) {
    const auto [entry, is_new] = names_.try_emplace(expression, format("t{}", names_.size()));
    if (is_new) define(format("const auto {} = {}", entry->second, expression));
    return entry->second;
  }

  const Program& program_;
  const BufferPlan& plan_;
  int margin_;
  std::set<ValueId> values_;
  std::map<int, int> window_radii_;  ///< By buffer.
  int stencil_count_ = 0;
  std::map<std::string, std::string> names_;
  std::string before_, body_, stores_, after_;
};

/// A stencil's source has a wider margin than its result, so phases in order of falling margin find their
/// sources ready.
std::string level_text(const Program& program, const BufferPlan& plan, int lane_bytes) {
  std::map<int, Phase, std::greater<>> phases;
  const auto phase = [&](int margin) -> Phase& {
    return phases.try_emplace(margin, program, plan, margin).first->second;
  };
  for (const auto& [value, buffer] : plan.scratch) phase(plan.margins[value]).store(buffer, value);
  for (const auto& [buffer, value] : plan.written) phase(0).store(buffer, value);
  for (int i = 0; i < std::ssize(program.watched); ++i) phase(0).watch(i, program.watched[i]);

  std::string text;
  for (int i = 0; i < plan.scalar_count; ++i) text += format("    const Real s{0} = scalars[{0}];\n", i);
  for (auto& [margin, each] : phases) text += each.text(lane_bytes);

  std::vector<std::string> next;
  next.reserve(plan.next.size());
  for (const int buffer : plan.next) next.push_back(format("buffers[{}]", buffer));
  text += format("    const int next[] = {{{}}};\n", fmt::join(next, ", "));
  for (int i = 0; i < plan.buffer_count(); ++i) text += format("    buffers[{0}] = next[{0}];\n", i);
  return text;
}

/// Holds the compiler to 128 registers where they suffice, so that two blocks of eight warps share a
/// multiprocessor. Anything heavier may take more, so as not to spill.
int least_blocks(const BufferPlan& plan, int lane_bytes, int warps) {
  return plan.is_light && lane_bytes <= 16 && warps <= 8 ? 2 : 1;
}

constexpr const char* kernel_template = R"(#include "kernels/cuda/sweep.cuh"

namespace equipde::cuda {{
namespace {{

struct Step {{
  using Real = {real};
  using C = Cells<Real, {cells_per_lane}>;
  static constexpr bool spilled = {spilled};
  static constexpr int slot_count = {slots};
  static constexpr int given_count = {given};
  static constexpr int buffer_count = {buffers};
  static constexpr int scalar_count = {scalars};
  using StepTile = Tile<C, {warps}, {reach}, spilled>;
  using Planes = PassPlanes<2 * slot_count + given_count>;

{ghosts}
  static __device__ __forceinline__ void advance(const StepTile& tile, int (&buffers)[buffer_count],
                                                 const Real* scalars, unsigned long long random_key,
                                                 int levels_left, OrderedKey* extents) {{
{level}  }}
}};

}}  // namespace

extern "C" __global__ void __launch_bounds__({threads}, {blocks})
    sweep(const __grid_constant__ Pass pass, const __grid_constant__ Step::Planes planes) {{
  run_pass<Step>(pass, planes);
}}

}}  // namespace equipde::cuda
)";

constexpr const char* row_sums_template = R"(#include "kernels/cuda/row_sums.cuh"

extern "C" __global__ void sum_rows(const __grid_constant__ equipde::cuda::RowSums job) {{
  equipde::cuda::sum_row<{}>(job);
}}
)";

const char* real_type(Precision precision) { return precision == Precision::f32 ? "float" : "double"; }

}  // namespace

std::vector<std::shared_ptr<const Curve>> curves_of(const Program& program, std::span<const Ghosts> walls) {
  std::vector curves = program.curves;
  for (const Ghosts& ghosts : walls) {
    for (const WallGhosts& wall : ghosts.walls) {
      if (wall.response != nullptr)
        curves.insert(curves.end(), wall.response->curves.begin(), wall.response->curves.end());
    }
  }
  return curves;
}

std::string row_sums_source(Precision precision) { return format(row_sums_template, real_type(precision)); }

std::string sweep_source(const Program& program, const BufferPlan& plan, Precision precision,
                         const TileShape& shape, std::span<const Ghosts> walls) {
  const int lane_bytes = shape.cells_per_lane * cell_bytes(precision);
  using fmt::arg;
  return format(
      fmt::runtime(kernel_template), arg("real", real_type(precision)),
      arg("cells_per_lane", shape.cells_per_lane), arg("warps", shape.warps), arg("reach", plan.reach),
      arg("slots", plan.slot_count), arg("buffers", plan.buffer_count()), arg("scalars", plan.scalar_count),
      arg("spilled", shape.spilled), arg("given", plan.given.size()),
      arg("ghosts", ghost_source(plan, walls, curves_of(program, walls))),
      arg("level", level_text(program, plan, lane_bytes)),
      arg("blocks", least_blocks(plan, lane_bytes, shape.warps)), arg("threads", shape.warps * warp_size));
}

}  // namespace equipde::cuda
