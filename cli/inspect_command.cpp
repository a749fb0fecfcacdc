// equipde inspect: an operator's certificate, stable step, accuracy and origin.
#include <fmt/format.h>

#include <array>
#include <string>
#include <utility>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "kernels/overloaded.hpp"
#include "solver/devices/network.hpp"
#include "solver/operator.hpp"
#include "solver/operators/accuracy.hpp"
#include "solver/operators/certificate.hpp"
#include "solver/operators/operator_file.hpp"

namespace equipde::cli {
namespace {

struct Measure {
  const char* key;
  const char* label;
  Accuracy accuracy;
};

using Measures = std::array<Measure, 5>;

Measures measure(const Stencils& stencils) {
  const NonlinearAccuracy nonlinear = nonlinear_accuracy(stencils, 4);
  return {{{"lap_4_cells", "lap, worst wave of 4 cells or more", laplacian_accuracy(stencils.lap, 4)},
           {"lap_8_cells", "lap, worst wave of 8 cells or more", laplacian_accuracy(stencils.lap, 8)},
           {"grad_sq", "grad_sq, L2 over sums of waves", nonlinear.grad_sq},
           {"grad_hess_grad", "grad_hess_grad, L2 over sums of waves", nonlinear.grad_hess_grad},
           {"hess_sq", "hess_sq, L2 over sums of waves", nonlinear.hess_sq}}};
}

Json training_of(const Operator& op) {
  Json training = Json::object();
  for (const auto& entry : op.training) {
    std::visit([&](const auto& value) { training[entry.first] = value; }, entry.second);
  }
  return training;
}

Json summarize(const Operator& op, const Measures& measures) {
  Json summary{{"operator", op.name},
               {"identity", op.identity},
               {"radius", op.stencils.lap.radius()},
               {"order", convergence_order(op.stencils)},
               {"monotone", is_monotone(op.stencils.lap)},
               {"stable_step", stable_step(op.certificate, 1, 1)}};
  for (const auto& [name, entry] : certificate_entries) summary["certificate"][name] = op.certificate.*entry;
  for (const Measure& row : measures) {
    summary["accuracy"][row.key] = {{"error", row.accuracy.error}, {"spread", row.accuracy.spread}};
  }
  summary["training"] = training_of(op);
  return summary;
}

template <class... Values>
void print_row(std::string_view label, fmt::format_string<Values...> format, Values&&... values) {
  fmt::print("  {:<42}{}\n", label, fmt::format(format, std::forward<Values>(values)...));
}

void print_training(const Operator& op) {
  if (!op.training.empty()) fmt::print("\nTraining\n");
  for (const auto& entry : op.training) {
    if (entry.first == "case") continue;  // A PINN's whole case file.
    std::visit([&](const auto& value) { print_row(entry.first, "{}", value); }, entry.second);
  }
}

void print_report(const Operator& op, const Measures& measures) {
  const Certificate& bounds = op.certificate;
  fmt::print("{0}: {1}x{1} stencils of order {2}\n", op.identity, 2 * op.stencils.lap.radius() + 1,
             convergence_order(op.stencils));

  fmt::print("\nCertificate, for every wavenumber\n");
  print_row("spectral radius of lap", "{:.6g} / h^2", bounds.lap_radius);
  print_row("least damping, against five-point", "{:.6g}", bounds.lap_damping);
  print_row("growth of any directional derivative", "{:.2g} / h^2", bounds.directional_growth);
  print_row("spectral radius of dx", "{:.6g} / h", bounds.dx_radius);
  print_row("spectral radius of p = dxx - dyy", "{:.6g} / h^2", bounds.p_radius);
  print_row("spectral radius of q = 2 dxy", "{:.6g} / h^2", bounds.q_radius);

  fmt::print("\nForward Euler on u_t = alpha * lap(u)\n");
  print_row("largest stable step", "{:.6g} h^2 / alpha", stable_step(bounds, 1, 1));
  print_row("monotone (no negative off-centre weight)", "{}", is_monotone(op.stencils.lap) ? "yes" : "no");

  fmt::print("\n{:<44}{:<10}{}\n", "Relative accuracy", "error", "spread over directions");
  for (const Measure& row : measures)
    print_row(row.label, "{:<10.2e}{:.2e}", row.accuracy.error, row.accuracy.spread);

  print_training(op);
}

void inspect_stencils(const Operator& op, bool as_json) {
  const Measures measures = measure(op.stencils);
  as_json ? print_json(summarize(op, measures)) : print_report(op, measures);
}

void inspect_network(const Operator& op, const ModelFile& weights, std::optional<int> reach, bool as_json) {
  Json summary{{"operator", op.name},
               {"identity", op.identity},
               {"model", weights.kind},
               {"certificate", nullptr},
               {"training", training_of(op)}};
  if (reach) summary["radius"] = *reach;
  if (as_json) return print_json(summary);
  fmt::print("{}: a network of the kind {}, with no certificate\n", op.identity, weights.kind);
  if (reach) print_row("cells seen each way", "{}", *reach);
  print_training(op);
}

}  // namespace

void run(const InspectArguments& arguments) {
  const Operator op = load_operator(arguments.operator_name);
  std::visit(
      Overloaded{[&](StencilsAlone) { inspect_stencils(op, arguments.json); },
                 [&](const InvariantModel& model) {
                   const auto network =
                       load_networks().open_invariant_network(*model.weights, op.name, Device::cpu);
                   inspect_network(op, *model.weights, network->reach(), arguments.json);
                 },
                 [&](const StepModel& model) { inspect_network(op, *model.weights, {}, arguments.json); }},
      op.model);
}

}  // namespace equipde::cli
