#include "solver/cases/case_fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "data/error.hpp"
#include "data/runs/run_file.hpp"
#include "data/settings/setting_values.hpp"
#include "solver/cases/case_units.hpp"
#include "solver/cases/case_values.hpp"

namespace equipde {
namespace {

constexpr int max_initial_derivative = 3;
constexpr std::size_t max_parts = 64;
constexpr PerSide<std::string_view> side_names{"left", "right", "bottom", "top"};

/// Keys that other tools have for a boundary, and what to write.
constexpr std::array<std::pair<std::string_view, std::string_view>, 12> foreign_conditions{{
    {"dirichlet", "value"},
    {"fixed", "value"},
    {"neumann", "gradient, the derivative along the outward normal"},
    {"derivative", "gradient, the derivative along the outward normal"},
    {"heat_flux", "flux, which is what enters"},
    {"robin", R"x(flux = "h * (ambient - u)")x"},
    {"mixed", R"x(flux = "h * (ambient - u)")x"},
    {"convection", R"x(flux = "h * (ambient - u)")x"},
    {"insulated", "flux = 0"},
    {"periodic", "grid.periodic"},
    {"normal", R"(value or gradient, or for a vector field set kind = "vector")"},
    {"tangent", R"(value or gradient, or for a vector field set kind = "vector")"},
}};

void check_wall_keys(const Setting& wall, Names known) {
  for (const Setting& entry : as_table(wall)) {
    std::string key = entry.key;
    std::ranges::transform(key, key.begin(),
                           [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    const auto* foreign =
        std::ranges::find_if(foreign_conditions, [&](const auto& pair) { return pair.first == key; });
    if (foreign == foreign_conditions.end() || std::ranges::count(known, key) > 0) continue;
    throw InputError(entry.where, fmt::format("{}; write {}",
                                              unknown_name(fmt::format("[{}] key", wall.path), entry.key, {}),
                                              foreign->second));
  }
  check_keys(wall, known);
}

/// The normal points outwards, and the tangent has the domain on its left. The other component of the two has
/// no gradient, unless it is given too.
Wall read_wall_component(Setting& wall, Side side, Axis axis) {
  const bool is_normal = axis == normal_of(side);
  const Setting* given = wall.find(is_normal ? "normal" : "tangent");
  if (given == nullptr) return {Wall::Kind::gradient, {"0", wall.where}};
  const bool is_reversed = is_normal ? is_low(side) : is_low(side) == (normal_of(side) == Axis::x);
  return {Wall::Kind::value, read_formula(*given), false, is_reversed ? -1.0 : 1.0};
}

/// Without a side it is the domain's edge.
Wall read_vector_wall(Setting& wall, Axis axis, std::optional<Side> side) {
  constexpr std::string_view expected =
      "{ value = ... }, { gradient = ... }, { normal = ... } or { tangent = ... }";
  if (!std::holds_alternative<Setting::Table>(wall.value)) refuse(wall, expected);
  check_wall_keys(wall, {"value", "gradient", "normal", "tangent"});
  for (const char* whole : {"value", "gradient"}) {
    for (const char* part : {"normal", "tangent"}) one_of(wall, whole, part);
  }
  if (const Setting* given = one_of(wall, "value", "gradient"))
    return {given->key == "value" ? Wall::Kind::value : Wall::Kind::gradient, read_formula(*given), true};
  if (as_table(wall).empty()) refuse(wall, expected);
  if (!side)
    throw InputError(
        wall.where,
        "normal and tangent are for the box's walls; give the domain's edge a value or a gradient");
  return read_wall_component(wall, *side, axis);
}

Wall read_scalar_wall(Setting& wall) {
  constexpr std::string_view expected = "{ value = ... }, { flux = ... } or { gradient = ... }";
  if (!std::holds_alternative<Setting::Table>(wall.value)) refuse(wall, expected);
  check_wall_keys(wall, {"value", "flux", "gradient", "where"});
  one_of(wall, "value", "gradient");
  one_of(wall, "value", "flux");
  const Setting* slope = one_of(wall, "gradient", "flux");
  const Setting* given = slope != nullptr ? slope : wall.find("value");
  if (given == nullptr) refuse(wall, expected);
  Wall read{
      slope == nullptr ? Wall::Kind::value : (slope->key == "flux" ? Wall::Kind::flux : Wall::Kind::gradient),
      read_formula(*given)};
  if (const Setting* region = wall.find("where")) read.region = read_formula(*region);
  return read;
}

Wall read_wall(Setting& wall, const Unknown& unknown, std::optional<Side> side) {
  if (unknown.component) return read_vector_wall(wall, unknown.component->axis, side);
  auto* list = std::get_if<Setting::List>(&wall.value);
  if (list == nullptr || list->items.empty()) return read_scalar_wall(wall);
  if (list->items.size() > max_parts) refuse(wall, fmt::format("at most {} conditions", max_parts));
  Wall first = read_scalar_wall(list->items.front());
  for (Setting& item : std::span(list->items).subspan(1)) {
    if (!(first.others.empty() ? first : first.others.back()).region)
      throw InputError(
          item.where,
          fmt::format("in {}, only the last condition may lack a `where`, since it takes all the rest",
                      wall.path));
    first.others.push_back(read_scalar_wall(item));
  }
  return first;
}

void read_boundary(Setting& boundary, const Case& problem, Unknown& unknown) {
  check_keys(boundary, {"left", "right", "bottom", "top", "edge", "all"});
  Setting* all = boundary.find("all");
  if (all != nullptr) static_cast<void>(read_wall(*all, unknown, Side::left));  // even if it covers nothing
  const auto own_or_rest = [&](Setting* named, std::optional<Side> side) {
    return named != nullptr || all != nullptr ? read_wall(named != nullptr ? *named : *all, unknown, side)
                                              : Wall{};
  };
  for (const Side side : all_sides) {
    Setting* named = boundary.find(side_names[index_of(side)]);
    if (side == Side::left && problem.is_axisymmetric && problem.grid.x.low == 0) {
      if (named != nullptr)
        throw InputError(named->where, "there is no left wall, since x = 0 is the body's axis; remove it");
      if (unknown.component)
        unknown.walls[index_of(side)] = {
            unknown.component->axis == Axis::x ? Wall::Kind::value : Wall::Kind::gradient,
            {"0", boundary.where}};
    } else if (!problem.grid.along(normal_of(side)).periodic) {
      unknown.walls[index_of(side)] = own_or_rest(named, side);
    } else if (named != nullptr) {
      throw InputError(named->where,
                       fmt::format("there is no {} wall, since {} is periodic; remove one or the other",
                                   named->key, normal_of(side) == Axis::x ? "x" : "y"));
    }
  }
  Setting* edge = boundary.find("edge");
  if (problem.domain) {
    unknown.edge = own_or_rest(edge, std::nullopt);
  } else if (edge != nullptr) {
    throw InputError(edge->where,
                     "there is no edge, since the grid has no domain; set grid.domain, or use all");
  }
}

std::vector<Hold> read_holds(const Setting& list) {
  constexpr std::string_view expected = R"([{ where = "...", value = ... }])";
  std::vector<Hold> holds;
  for (const Setting& item : as_list(list, expected)) {
    if (!std::holds_alternative<Setting::Table>(item.value)) refuse(list, expected);
    check_keys(item, {"where", "value"});
    holds.push_back({read_formula(required(item, "where")), read_formula(required(item, "value"))});
  }
  return holds;
}

/// A vector's components may come from files, as [{ file = "u.npy" }, { file = "v.npy" }].
FormulaOrFile read_initial(Setting& given, const Unknown& unknown, const std::filesystem::path& folder) {
  if (!unknown.component) return read_formula_or_file(given, folder);
  if (given.find("file") != nullptr)
    refuse(given, R"(one file for each component, as [{ file = "A" }, { file = "B" }])");
  auto* list = std::get_if<Setting::List>(&given.value);
  if (list == nullptr || list->items.size() != 2) return {read_formula(given)};
  FormulaOrFile own = read_formula_or_file(list->items[static_cast<int>(unknown.component->axis)], folder);
  if (!own.file)
    own.value =
        fmt::format(fmt::runtime(unknown.component->axis == Axis::x ? "[{}, 0]" : "[0, {}]"), own.value);
  return own;
}

bool is_definition(std::string_view equation, std::string_view name) {
  constexpr std::string_view spaces = " \t\r\n";
  const std::size_t sign = equation.find('=');
  const std::string_view left = equation.substr(0, sign);
  const std::size_t first = left.find_first_not_of(spaces);
  return sign != std::string_view::npos && first != std::string_view::npos &&
         left.substr(first, left.find_last_not_of(spaces) + 1 - first) == name;
}

Unknown read_unknown(Setting& table, const Case& problem, std::optional<Axis> axis) {
  const Setting& equation = required(table, "equation");
  Unknown unknown{table.key, {as_text(equation), equation.where}};
  if (axis) {
    unknown.component = {table.key, *axis};
    unknown.name += axis == Axis::x ? "_x" : "_y";
  }
  unknown.is_defined = is_definition(unknown.equation.value, table.key);
  if (unknown.is_defined) {
    for (const Setting& entry : as_table(table)) {
      if (!entry.key.starts_with("initial") && entry.key != "hold" && entry.key != "positive") continue;
      throw InputError(
          entry.where,
          fmt::format(R"("{0} = ..." defines {0}, so it takes no {1}; remove that, or write "{0}_t = ...")",
                      table.key, entry.key));
    }
  } else {
    unknown.initial = read_initial(required(table, "initial"), unknown, problem.folder);
  }
  for (int order = 1; order <= max_initial_derivative; ++order) {
    if (Setting* given = table.find("initial_" + std::string(order, 't'))) {
      unknown.initial_derivatives.resize(order - 1, {{"0", table.where}});
      unknown.initial_derivatives.push_back(read_initial(*given, unknown, problem.folder));
    }
  }
  if (const Setting* exact = table.find("exact")) unknown.exact = read_formula(*exact);
  Setting none{.where = table.where};
  Setting* boundary = table.find("boundary");
  if (boundary != nullptr || !unknown.is_defined)
    read_boundary(boundary != nullptr ? *boundary : none, problem, unknown);
  if (const Setting* holds = table.find("hold")) unknown.holds = read_holds(*holds);
  if (const Setting* positive = table.find("positive")) unknown.is_positive = as_flag(*positive);
  unknown.units = read_units(table);
  return unknown;
}

}  // namespace

std::vector<Unknown> read_unknowns(Setting& table, const Case& problem) {
  if (!std::holds_alternative<Setting::Table>(table.value))
    throw InputError(table.where,
                     fmt::format("{} belongs in a field's own table, such as [fields.u]", table.key));
  if (is_reserved_in_run_file(table.key))
    throw InputError(
        table.where,
        fmt::format(R"(a field cannot be called "{0}", since the run file uses /{0})", table.key));
  check_keys(table, {"equation", "kind", "initial", "exact", "boundary", "hold", "initial_t", "initial_tt",
                     "initial_ttt", "positive", "units"});
  const Setting* kind = table.find("kind");
  if (kind == nullptr || as_choice(*kind, {"scalar", "vector"}) == "scalar")
    return {read_unknown(table, problem, std::nullopt)};
  return {read_unknown(table, problem, Axis::x), read_unknown(table, problem, Axis::y)};
}

Integral read_flow(const Setting& entry, const Case& problem) {
  if (!std::holds_alternative<Setting::Table>(entry.value))
    refuse(entry, R"({ field = "T", through = "left" })");
  check_keys(entry, {"field", "through", "where"});
  const Setting& field = required(entry, "field");
  std::vector<std::string> names;
  for (const Unknown& unknown : problem.unknowns) {
    if (!unknown.is_defined) names.push_back(unknown.name);
  }
  const auto unknown = std::ranges::find(problem.unknowns, as_text(field), &Unknown::name);
  if (unknown == problem.unknowns.end() || unknown->is_defined)
    throw InputError(field.where, unknown_choice("evolving field", as_text(field), names));

  const Setting& through = required(entry, "through");
  const std::string& name = as_choice(through, {"left", "right", "bottom", "top", "edge", "hold"});
  Flow flow{
      {unknown->name, field.where},
      name == "edge" ? Flow::Through::edge : (name == "hold" ? Flow::Through::holds : Flow::Through::wall)};
  if (flow.through == Flow::Through::wall)
    flow.side = static_cast<Side>(std::ranges::find(side_names, name) - side_names.begin());
  const bool exists = flow.through == Flow::Through::wall
                          ? !problem.grid.along(normal_of(flow.side)).periodic
                          : (name == "edge" ? problem.domain.has_value() : !unknown->holds.empty());
  if (!exists)
    throw InputError(through.where,
                     fmt::format(R"(field "{}" has no {}{} for a flow to cross)", unknown->name, name,
                                 flow.through == Flow::Through::wall ? " wall" : ""));
  const Setting* region = entry.find("where");
  return {entry.key, region != nullptr ? read_formula(*region) : Formula{"1", entry.where}, flow};
}

}  // namespace equipde
