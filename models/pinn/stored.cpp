#include "models/pinn/stored.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/error.hpp"
#include "models/learning/tensors.hpp"
#include "models/pinn/trained_case.hpp"
#include "solver/cases/case_pinn.hpp"
#include "solver/operators/operator_file.hpp"

namespace equipde::pinn {
namespace {

using Numbers = std::vector<double>;

constexpr std::string_view network_prefix = "network.";
constexpr int numbers_per_unknown = 5;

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

}  // namespace

ModelFile to_model(const Case& problem, const Design& design, const Network& network,
                   const Assessment& assessment) {
  ModelFile model{.kind = "pinn"};
  keep_case(problem, model);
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
  require_trained_case(model, where, stored.design, problem, system);
  rescale_context(stored.design, problem, system);
  stored.network = make_network(system, stored.design, 0);
  NamedArrays weights;
  for (const auto& [name, array] : model.weights) {
    if (name.starts_with(network_prefix)) weights[name.substr(network_prefix.size())] = array;
  }
  load_arrays(weights, parameters_of(*stored.network), where);
  return stored;
}

}  // namespace equipde::pinn
