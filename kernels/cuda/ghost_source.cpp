#include "kernels/cuda/ghost_source.hpp"

#include <fmt/format.h>

#include <map>
#include <stdexcept>

namespace equipde::cuda {
namespace {

using fmt::format;

std::string formula(const Instruction& instruction) {
  if (std::holds_alternative<Input>(instruction)) return "wall.value";
  if (const auto* uniform = std::get_if<Uniform>(&instruction))
    return format("wall.scalars[{}]", uniform->scalar);
  if (const auto* coordinate = std::get_if<Coordinate>(&instruction)) {
    return coordinate->axis == Axis::x ? "wall.x" : "wall.y";
  }
  const auto* op = std::get_if<Pointwise>(&instruction);
  if (op == nullptr) throw std::logic_error("a wall's response is not pointwise");
  return format("apply(Op({}), v{}, v{})", static_cast<int>(op->op), op->a, op->b);
}

std::string response_body(const Program& response) {
  const std::vector<int> needed = margins(response);
  std::string text;
  for (ValueId value = 0; value < std::ssize(response.code); ++value) {
    if (needed[value] >= 0)
      text += format("        const Real v{} = {};\n", value, formula(response.code[value]));
  }
  return text + format("        return v{};\n", response.outputs.at(0).value());
}

/// Sides whose responses differ only in their scalars share their code.
std::string fill_statement(int unknown, std::span<const WallGhosts> walls) {
  std::map<std::string, unsigned> sides_by_body;
  unsigned responding = 0;
  for (std::size_t side = 0; side < walls.size(); ++side) {
    if (walls[side].response == nullptr) continue;
    sides_by_body[response_body(*walls[side].response)] |= 1U << side;
    responding |= 1U << side;
  }
  std::string text = format(
      "    tile.fill_ghosts<{0:#b}>(buffers[{1}], {1}, ghosts, [](int side, const WallCell<Real>& wall) {{\n",
      responding, unknown);
  for (const auto& [body, sides] : sides_by_body) {
    text += format("      if (({:#b} >> side & 1) != 0) {{\n{}      }}\n", sides, body);
  }
  return text + "      return Real(0);\n    });\n";
}

}  // namespace

std::string ghost_source(const BufferPlan& plan, std::span<const Ghosts> walls) {
  std::string statements;
  for (int slot = 0; slot < plan.slot_count; ++slot) {
    if (plan.slot_margins[slot] <= 0) continue;
    statements +=
        slot < std::ssize(walls) ? fill_statement(slot, walls[slot].walls) : fill_statement(slot, {});
  }
  return format(R"(  static constexpr bool reads_ghosts = {};

  static __device__ __forceinline__ void fill_ghosts(const StepTile& tile, const int (&buffers)[buffer_count],
                                                     const Real* ghosts) {{
{}  }}
)",
                !statements.empty(), statements);
}

}  // namespace equipde::cuda
