#include "models/pinn/stored.hpp"

#include <ATen/ATen.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "data/error.hpp"
#include "models/learning/tensors.hpp"
#include "models/pinn/random_fields.hpp"
#include "solver/cases/case_pinn.hpp"
#include "solver/operators/operator_file.hpp"

namespace equipde::pinn {
namespace {

using at::Tensor;
using Numbers = std::vector<double>;

constexpr std::string_view network_prefix = "network.";
constexpr std::array part_names{"left wall", "right wall", "bottom wall", "top wall", "equation"};
constexpr int numbers_per_unknown = 5;

/// Tells cases apart by what they compute, however they are written. For each unknown and each of
/// `part_names` it holds a random sum of the ghosts or rates of a random state at several times, and the size
/// of such sums.
Tensor fingerprint(const System& system, const Design& design) {
  constexpr int times = 9;
  TensorSystem equations(system, design.op.stencils, at::kCPU);
  Random random(0, 0);
  const Tensor noise =
      white_noise(random, {1, system.size(), system.grid.y.cells, system.grid.x.cells}, at::kCPU);
  const Tensor state = noise * design.amplitudes(noise.options());
  for (int f = 0; f < system.size(); ++f) state[0][f].add_(design.unknowns[f].range.centre());

  const Tensor print = at::zeros({system.size(), std::ssize(part_names), 2}, at::kDouble);
  for (int i = 0; i < times; ++i) {
    const double time = design.end * std::sqrt(i / (times - 1.0));
    const Tensor extended = equations.extend(state, time);
    const Tensor ring = cropped(extended[0], equations.reach() - 1);
    const Tensor rows = ring.slice(1, 1, -1);
    const Tensor columns = ring.slice(2, 1, -1);
    const std::array parts{rows.select(2, 0), rows.select(2, -1), columns.select(1, 0), columns.select(1, -1),
                           equations.rates(extended, time)[0].flatten(1)};
    for (int part = 0; part < std::ssize(parts); ++part) {
      const Tensor terms =
          parts[part].nan_to_num(0, 0, 0) * white_noise(random, parts[part].sizes(), at::kCPU);
      print.select(1, part).add_(at::stack({terms.sum(1), terms.norm(2, 1)}, 1));
    }
  }
  return print;
}

Numbers numbers_of(const Grid& grid) {
  Numbers numbers{grid.spacing};
  for (const GridAxis& axis : {grid.x, grid.y})
    numbers.insert(numbers.end(), {1.0 * axis.cells, axis.low, axis.periodic ? 1.0 : 0.0});
  return numbers;
}

std::string grid_text(const Numbers& grid) {
  const auto axis = [&](char name, int first) {
    return fmt::format("{} = [{:.10g}, {:.10g}]{}", name, grid[first + 1],
                       grid[first + 1] + grid[first] * grid[0], grid[first + 2] != 0 ? " (periodic)" : "");
  };
  return fmt::format("{:g} x {:g} cells on {}, {}", grid[1], grid[4], axis('x', 1), axis('y', 4));
}

Numbers quadrant_of(const Stencil& stencil) {
  Numbers weights;
  for (int dy = 0; dy <= stencil.radius(); ++dy) {
    for (int dx = 0; dx <= stencil.radius(); ++dx) weights.push_back(stencil.weight(dx, dy));
  }
  return weights;
}

class Reader {
 public:
  Reader(const ModelFile& model, const std::string& where) : model_(model), where_(where) {}

  void require(bool holds, std::string_view name) const {
    if (!holds) throw InputError(where_, fmt::format("damaged model: {} is missing or wrong", name));
  }

  /// An empty list is not stored.
  [[nodiscard]] Numbers list(const std::string& name) const {
    const auto found = model_.weights.find(name);
    return found == model_.weights.end() ? Numbers() : found->second.values;
  }

  [[nodiscard]] Numbers list(const std::string& name, std::size_t size) const {
    Numbers numbers = list(name);
    require(numbers.size() == size, name);
    return numbers;
  }

  [[nodiscard]] double number(const std::string& name, double least, double most) const {
    const double value = list(name, 1)[0];
    require(value >= least && value <= most, name);
    return value;
  }

  template <class T>
  [[nodiscard]] T whole(const std::string& name, int least, int most) const {
    return static_cast<T>(static_cast<int>(number(name, least, most)));
  }

  [[nodiscard]] Stencil stencil(const std::string& name, Parity parity_x, Parity parity_y) const {
    const Numbers weights = list(name);
    const auto side = static_cast<int>(std::sqrt(weights.size()));
    require(side >= 2 && side <= Stencil::max_radius + 1 && std::cmp_equal(side * side, weights.size()),
            name);
    return {side - 1, parity_x, parity_y, weights};
  }

  [[nodiscard]] Design design() const {
    using enum Parity;
    using Constraint = PinnOptions::Constraint;
    constexpr double any = std::numeric_limits<double>::max();
    Design design{.op = {.stencils = {stencil("stencil.dx", odd, even), stencil("stencil.lap", even, even),
                                      stencil("stencil.p", even, even), stencil("stencil.q", odd, odd)},
                         .certificate = stored_certificate(model_, where_)},
                  .dt = number("dt", 0, any),
                  .end = number("end", 0, any),
                  .network = whole<PinnOptions::Network>("kind", 0, 3),
                  .channels = whole<int>("channels", 4, most_pinn_channels),
                  .layers = whole<int>("layers", 2, most_pinn_layers),
                  .window = whole<int>("window", 5, 7),
                  .walls = whole<Constraint>("penalty.walls", 0, 1),
                  .initial = whole<Constraint>("penalty.initial", 0, 1),
                  .conservation = whole<Constraint>("penalty.conservation", 0, 1),
                  .positivity = whole<Constraint>("penalty.positivity", 0, 1),
                  .averages_mirrors = whole<bool>("averages.mirrors", 0, 1),
                  .averages_signs = whole<bool>("averages.signs", 0, 1),
                  .context_means = list("context.means"),
                  .context_spreads = list("context.spreads", list("context.means").size())};
    const Numbers numbers = list("unknowns");
    require(!numbers.empty() && numbers.size() % numbers_per_unknown == 0, "unknowns");
    for (auto own = numbers.begin(); own != numbers.end(); own += numbers_per_unknown) {
      require(own[0] < own[1] && own[3] >= 0, "unknowns");
      design.unknowns.push_back({{own[0], own[1], own[2] != 0}, own[3], own[4] != 0});
    }
    return design;
  }

 private:
  const ModelFile& model_;
  const std::string& where_;
};

bool is_close(double a, double b, double scale) { return std::abs(a - b) <= 1e-9 * scale; }

void check_same_case(const Reader& reader, const Design& design, const std::string& where,
                     const Case& problem, const System& system) {
  const auto differs = [&](const std::string& what) {
    return InputError(
        where, fmt::format("the PINN was trained {}; train one for this case with `equipde pinn`", what));
  };
  const Numbers grid = numbers_of(problem.grid);
  const Numbers trained = reader.list("grid", grid.size());
  if (!std::ranges::equal(trained, grid,
                          [&](double a, double b) { return is_close(a, b, std::abs(b) + grid[0]); }))
    throw differs(fmt::format("on a grid of {}, not {}", grid_text(trained), grid_text(grid)));
  if (!is_close(design.dt, problem.time.dt->value, design.dt))
    throw differs(fmt::format("for dt = {}, not {}", design.dt, problem.time.dt->value));
  if (std::ssize(design.unknowns) != system.size())
    throw differs(fmt::format("for other equations, {} in number", design.unknowns.size()));

  const Tensor print = fingerprint(system, design);
  const Tensor stored = at::tensor(reader.list("fingerprint", print.numel())).view_as(print);
  const Tensor is_same = ((print - stored).abs() <= 1e-10 * stored.narrow(2, 1, 1)).all(2);
  for (int part = 0; part < std::ssize(part_names); ++part) {
    for (int f = 0; f < system.size(); ++f) {
      if (is_same[f][part].item<bool>()) continue;
      throw differs(fmt::format(R"(with another {} for "{}", or other parameters in it)", part_names[part],
                                system.equations[f].name));
    }
  }
  for (int f = 0; f < system.size(); ++f) {
    if (design.unknowns[f].range.is_positive == problem.unknowns[f].is_positive) continue;
    throw differs(fmt::format("with fields.{}.positive = {}", problem.unknowns[f].name,
                              design.unknowns[f].range.is_positive));
  }
  if (Traits(system, design.op.certificate).context.size() != design.context_means.size())
    throw differs("for the equation written in another way");
}

}  // namespace

ModelFile to_model(const System& system, const Design& design, const Network& network,
                   const Assessment& assessment) {
  ModelFile model{.kind = "pinn", .weights = to_arrays({{"fingerprint", fingerprint(system, design)}})};
  for (const auto& [name, array] : to_arrays(parameters_of(network)))
    model.weights[std::string(network_prefix) + name] = array;
  for (const auto& [name, entry] : certificate_entries)
    model.certificate[name] = design.op.certificate.*entry;

  Numbers unknowns;
  for (const auto& [range, stiffness, is_conserved] : design.unknowns) {
    unknowns.insert(unknowns.end(), {range.low, range.high, range.is_positive ? 1.0 : 0.0, stiffness,
                                     is_conserved ? 1.0 : 0.0});
  }
  const auto one = [](auto value) { return Numbers{static_cast<double>(value)}; };
  const auto& [dx, lap, p, q] = design.op.stencils;
  const std::map<std::string, Numbers> lists{{"stencil.dx", quadrant_of(dx)},
                                             {"stencil.lap", quadrant_of(lap)},
                                             {"stencil.p", quadrant_of(p)},
                                             {"stencil.q", quadrant_of(q)},
                                             {"grid", numbers_of(system.grid)},
                                             {"dt", one(design.dt)},
                                             {"end", one(design.end)},
                                             {"kind", one(design.network)},
                                             {"channels", one(design.channels)},
                                             {"layers", one(design.layers)},
                                             {"window", one(design.window)},
                                             {"penalty.walls", one(design.walls)},
                                             {"penalty.initial", one(design.initial)},
                                             {"penalty.conservation", one(design.conservation)},
                                             {"penalty.positivity", one(design.positivity)},
                                             {"averages.mirrors", one(design.averages_mirrors)},
                                             {"averages.signs", one(design.averages_signs)},
                                             {"unknowns", unknowns},
                                             {"context.means", design.context_means},
                                             {"context.spreads", design.context_spreads},
                                             {"error.unseen", one(assessment.mean_error)},
                                             {"error.own", assessment.own_errors},
                                             {"error.own_step", one(assessment.own_step_error)}};
  for (const auto& [name, numbers] : lists) {
    if (!numbers.empty()) model.weights[name] = {{numbers.size()}, numbers};
  }
  return model;
}

Stored from_model(const ModelFile& model, const std::string& where, const Case& problem,
                  const System& system) {
  const Reader reader(model, where);
  Stored stored{.design = reader.design(),
                .unseen_error = reader.number("error.unseen", 0, Assessment::lost),
                .own_errors = reader.list("error.own"),
                .own_step_error = reader.number("error.own_step", 0, Assessment::lost)};
  check_same_case(reader, stored.design, where, problem, system);
  stored.network = make_network(system, stored.design, 0);
  NamedArrays weights;
  for (const auto& [name, array] : model.weights) {
    if (name.starts_with(network_prefix)) weights[name.substr(network_prefix.size())] = array;
  }
  load_arrays(weights, parameters_of(*stored.network), where);
  return stored;
}

}  // namespace equipde::pinn
