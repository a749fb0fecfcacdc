#include "kernels/cuda/ghost_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>

namespace equipde::cuda {
namespace {

using fmt::format;
using Curves = std::span<const std::shared_ptr<const Curve>>;

constexpr const char* members_template = R"(  static constexpr int ghosts_end = {};
  static constexpr unsigned responding_sides = {:#b};

  static __device__ __forceinline__ bool has_ghosts(int slot) {{ return {}; }}

  static __device__ __forceinline__ Real response(int slot_and_side, const WallCell<Real>& wall) {{
    switch (slot_and_side) {{
{}      default: return 0;
    }}
  }}
)";

std::string formula(const Program& response, ValueId value, Curves curves) {
  return match<std::string>(
      response.code[value], [](const Input&) { return "wall.value"; },
      [](const Uniform& uniform) { return format("wall.scalars[{}]", uniform.scalar); },
      [](const Coordinate& coordinate) { return coordinate.axis == Axis::x ? "wall.x" : "wall.y"; },
      [](const Pointwise& op) {
        return format("apply(Op({}), v{}, v{})", static_cast<int>(op.op), op.a, op.b);
      },
      [&](const Lookup& lookup) {
        return format("Real(wall.curves[{}].{}(v{}))",
                      std::ranges::find(curves, response.curves.at(lookup.curve)) - curves.begin(),
                      lookup.slope ? "slope" : "value", lookup.source);
      },
      [](const OneOf<Given, RandomFraction, Shift, Combine> auto&) -> std::string {
        throw std::logic_error("a wall's response is not pointwise");
      });
}

std::string response_body(const Program& response, Curves curves) {
  const std::vector<int> needed = margins(response);
  std::string text;
  for (ValueId value = 0; value < std::ssize(response.code); ++value) {
    if (needed[value] >= 0)
      text += format("        const Real v{} = {};\n", value, formula(response, value, curves));
  }
  return text + format("        return v{};\n", response.outputs.at(0).value());
}

}  // namespace

std::string ghost_source(const BufferPlan& plan, std::span<const Ghosts> walls, Curves curves) {
  int ghosts_end = 0;
  unsigned responding_sides = 0;
  std::string has_ghosts = "false";
  std::map<std::string, std::string>
      cases_by_body;  // Responses that differ only in their scalars share code.
  for (int slot = 0; slot < plan.slot_count; ++slot) {
    if (plan.slot_margins[slot] <= 0) continue;
    ghosts_end = slot + 1;
    has_ghosts += format(" || slot == {}", slot);
    for (int side = 0; side < 4 && slot < std::ssize(walls); ++side) {
      const Program* response = walls[slot].walls[side].response;
      if (response == nullptr) continue;
      cases_by_body[response_body(*response, curves)] += format(" case {}:", 4 * slot + side);
      responding_sides |= 1U << side;
    }
  }
  if (ghosts_end == 0) return "  static constexpr int ghosts_end = 0;\n";
  std::string cases;
  for (const auto& [body, labels] : cases_by_body) cases += format("     {} {{\n{}      }}\n", labels, body);
  return format(members_template, ghosts_end, responding_sides, has_ghosts, cases);
}

}  // namespace equipde::cuda
