// Repeats the six experiments of the notebook "Embedding Physical Knowledge into Neural Networks" with the
// project's constraints. Exits with 1 if a hard constraint is violated.
#include <ATen/Parallel.h>

#include <cfloat>
#include <chrono>
#include <numbers>

#include "bench/constraints/fitting.hpp"
#include "bench/constraints/report.hpp"
#include "models/constraints/bounds.hpp"
#include "models/constraints/integrals.hpp"
#include "models/constraints/masks.hpp"
#include "models/constraints/monotone.hpp"
#include "models/constraints/symmetry.hpp"

namespace equipde::constraints {
namespace {

using at::Tensor;
using std::numbers::pi;

constexpr double round_off = 8 * FLT_EPSILON;

// Data are made in float64, and networks see them in float32.
Tensor single(const Tensor& values) { return values.to(at::kFloat); }
Tensor column(double low, double high, int count) {
  return at::linspace(low, high, count, at::kDouble).unsqueeze(1);
}
Tensor uniform(double low, double high, at::IntArrayRef shape) {
  return at::empty(shape, at::kDouble).uniform_(low, high);
}

double number(const Tensor& value) { return value.item<double>(); }
double negatives(const Tensor& values) { return number((values < 0).sum()); }
double rms(const Tensor& values) { return number(values.square().mean().sqrt()); }

double fit(const Map& model, const std::vector<Tensor>& parameters, const Examples& examples,
           Schedule schedule) {
  const Tensor inputs = single(examples.inputs);
  const Tensor labels = single(examples.labels);
  return minimize(parameters, schedule, [&] { return at::mse_loss(model(inputs), labels); });
}

void positivity(Report& report) {
  Report::heading("1. Positivity: exp(-3x) from [0, 1], tested on [0, 2]");
  const Tensor x = column(0, 1, 26);
  const auto run = [&](std::string_view name, const Map& constrain, std::array<double, 3> notebook,
                       std::optional<double> limit) {
    const Perceptron network(1, 20, 1);
    const Map model = [&](const Tensor& points) { return constrain(network(points)); };
    const double loss = fit(model, network.parameters, {x, (-3 * x).exp()}, {3000, 0.01});
    const Tensor values = model(single(column(0, 2, 201)));
    report.add(name, {{"training loss", loss, notebook[0]},
                      {"least value", number(values.min()), notebook[1]},
                      {"negative points of 201", negatives(values), notebook[2], limit}});
  };
  run("plain", std::identity(), {3.23e-5, -0.0070, 23}, {});
  run("softplus", [](const Tensor& raw) { return make_positive(raw); }, {4.83e-7, 0.0165, 0}, 0);
}

void monotonicity(Report& report) {
  Report::heading("2. Monotonicity: a logistic curve with noise");
  const Tensor x = column(0, 1, 101);
  const Tensor truth = (10 * (x - 0.5)).sigmoid();
  const Tensor data = truth + 0.05 * normal_noise(101);
  report.add("data", {{"falling steps of 100", negatives(data.diff(1, 0)), 46}});
  const auto run = [&](std::string_view name, const Map& model, const std::vector<Tensor>& parameters,
                       std::array<std::optional<double>, 4> notebook, std::optional<double> limit) {
    const double loss = fit(model, parameters, {x, data}, {4000, 0.01});
    const Tensor values = model(single(x));
    report.add(name, {{"training loss", loss, notebook[0]},
                      {"mean square error", number((values - truth).square().mean()), notebook[1]},
                      {"least step", number(values.diff(1, 0).min()), notebook[2]},
                      {"falling steps of 100", negatives(values.diff(1, 0)), notebook[3], limit}});
  };
  const Perceptron plain(1, 30, 1);
  run("plain", plain, plain.parameters, {2.11e-3, 5.00e-4, -5.88e-3, 12}, {});

  const Perceptron rate(1, 30, 1);
  const Tensor first = at::zeros({1}).requires_grad_();
  std::vector<Tensor> parameters = rate.parameters;
  parameters.push_back(first);
  const Map start = [&](const Tensor&) { return first.alias(); };
  const Map integral = [&](const Tensor& points) {
    return integrate_rate(rate, start, points, {.knots = 101});
  };
  run("integrated rate", integral, parameters, {2.17e-3, 4.99e-4, 5.98e-4, 0}, 0);

  at::manual_seed(0);
  const MonotoneNetwork network({Trend::rising}, {30, 30, 1});
  run(
      "non-negative weights", [&](const Tensor& points) { return network.forward(points); },
      network.parameters(), {}, 0);
}

void masking(Report& report) {
  Report::heading("3. Masking: no data at the ends, where u = 0");
  const Map truth = [](const Tensor& x) { return (pi * x).sin() * (1 + 0.3 * x); };
  const Tensor x = column(0.08, 0.92, 22);
  const Tensor everywhere = column(0, 1, 201);
  const auto run = [&](std::string_view name, bool hard, std::array<double, 4> notebook) {
    const Perceptron network(1, 20, 1);
    const Map model = [&](const Tensor& points) {
      return hard ? masked(network(points), interval_mask(points)) : network(points);
    };
    const double loss = fit(model, network.parameters, {x, truth(x) + 0.02 * normal_noise(22)}, {3000, 0.01});
    const Tensor values = model(single(everywhere));
    const auto limit = hard ? std::optional(0.0) : std::nullopt;
    report.add(name, {{"training loss", loss, notebook[0]},
                      {"largest error", number((values - truth(everywhere)).abs().max()), notebook[1]},
                      {"u(0)", number(values[0]), notebook[2], limit},
                      {"u(1)", number(values[-1]), notebook[3], limit}});
  };
  run("plain", false, {2.52e-4, 6.70e-2, 3.413e-2, 6.698e-2});
  run("masked", true, {2.66e-4, 3.09e-2, 0, 0});
}

void density(Report& report) {
  Report::heading("4. Density: two peaks from 26 noisy values");
  const Tensor x = column(0, 1, 101);
  const Tensor points = single(x);
  const Quadrature rule = Quadrature::trapezoid({0, 1}, 101);
  const Tensor peaks =
      ((-60 * (x - 0.35).square()).exp() + 0.7 * (-120 * (x - 0.72).square()).exp()).squeeze(1);
  const Tensor truth = peaks / rule.integral(peaks);
  const auto observed = [](const Tensor& field) { return field.slice(0, 0, 101, 4); };
  const Tensor data = single(observed(truth) + 0.1 * normal_noise(26).squeeze(1));

  const auto train = [&](const Map& constrain, double penalty_weight) {
    const Perceptron network(1, 30, 1);
    const auto predict = [&] { return constrain(network(points).squeeze(1)); };
    minimize(network.parameters, {4000, 0.01}, [&] {
      const Tensor field = predict();
      const Tensor misfit = at::mse_loss(observed(field), data);
      return penalty_weight == 0 ? misfit : misfit + penalty_weight * integral_penalty(field, rule, 1);
    });
    return predict().to(at::kDouble);
  };
  const auto add = [&](std::string_view name, const Tensor& field, std::array<double, 4> notebook,
                       std::optional<double> integral_limit = {}, std::optional<double> sign_limit = {}) {
    report.add(name, {{"RMS error", rms(field - truth), notebook[0]},
                      {"integral - 1", number(at::trapezoid(field, 0.01)) - 1, notebook[1], integral_limit},
                      {"least value", number(field.min()), notebook[2]},
                      {"negative points of 101", negatives(field), notebook[3], sign_limit}});
  };
  const Map shift = [&](const Tensor& raw) { return shift_to_integral(raw, rule, 1); };
  const Map softmax = [&](const Tensor& raw) { return continuous_softmax(raw, rule); };
  const Tensor plain = train(std::identity(), 0);
  add("plain", plain, {0.1093, 0.03739, -0.04214, 3});
  add("penalty", train(std::identity(), 10), {0.0881, 0.00355, -0.06394, 6});
  add("shift", train(shift, 0), {0.0955, 0, -0.08955, 5}, round_off);
  add("softmax", train(softmax, 0), {0.0997, 0, 0.00056, 0}, round_off, 0);
  const auto change = [&](const Tensor& field) {
    return number(rule.integral((field - plain).square()).sqrt());
  };
  report.add("plain, corrected after",
             {{"L2 change by shifting", change(shift(plain)), 0.03739},
              {"L2 change by rescaling", change(plain / rule.integral(plain)), 0.04986}});
}

/// At 21 inner points of a clamped beam on [-1/2, 1/2] with EI = 1, under unit forces at `loads` [count, 1].
Tensor deflections(const Tensor& loads) {
  const Tensor x = at::linspace(-0.5, 0.5, 23, at::kDouble).slice(0, 1, -1);
  // The Green's function, in the distances of the two points from their nearer supports.
  const Tensor left = 0.5 + at::minimum(x, loads);
  const Tensor right = 0.5 - at::maximum(x, loads);
  return (left * right).square() * (3 * (1 - left - right) + 2 * left * right) / 6;
}

void beam(Report& report) {
  Report::heading("5. Beam: trained with loads on the left half only");
  at::manual_seed(1);
  const Tensor loads = uniform(-0.35, -0.05, {300, 1});
  const Tensor test_loads = uniform(-0.4, 0.4, {300, 1});
  const double unit = number(deflections(loads).max());
  const Examples examples{loads, deflections(loads) / unit};
  const Transformation flip{[](const Tensor& c) { return -c; }, [](const Tensor& v) { return v.flip(1); }};
  const Symmetry mirror({{std::identity(), std::identity()}, flip}, examples.inputs, examples.labels);

  const auto train = [&](const Examples& data, bool symmetrize) {
    const Perceptron network(1, 64, 21);
    const Map model = symmetrize ? symmetrized(network, mirror) : network;
    return std::pair{model, fit(model, network.parameters, data, {3000, 0.002})};
  };
  const auto add = [&](std::string_view name, const std::pair<Map, double>& trained,
                       std::array<double, 3> notebook, std::optional<double> limit = {}) {
    const auto& [model, loss] = trained;
    const Tensor values = model(single(test_loads));
    const Tensor asymmetry = (model(single(-test_loads)) - values.flip(1)).norm(2, 1) / values.norm(2, 1);
    report.add(name, {{"training loss", loss, notebook[0]},
                      {"test RMS error", rms(values * unit - deflections(test_loads)), notebook[1]},
                      {"equivariance error", number(asymmetry.mean()), notebook[2], limit}});
  };
  const auto plain = train(examples, false);
  add("plain", plain, {8.63e-6, 1.525e-3, 1.06});
  add("augmented", train(augmented(examples, mirror), false), {3.38e-6, 1.947e-5, 1.09e-2});
  add("symmetrized after training", {symmetrized(plain.first, mirror), plain.second}, {8.63e-6, 1.1e-3, 0},
      round_off);
  add("symmetrized", train(examples, true), {1.25e-6, 1.442e-5, 0}, round_off);
}

/// Pairs of points [count, 2, 2], with their energies for opposite unit charges.
Examples pairs_of_charges(const Tensor& separations, const Tensor& angles, const Tensor& centres) {
  const Tensor arms = separations / 2 * at::cat({angles.cos(), angles.sin()}, 1);
  return {at::stack({centres + arms, centres - arms}, 1), -1 / separations};
}

void charges(Report& report) {
  Report::heading("6. Two charges: trained at angles up to 45 degrees");
  at::manual_seed(1);
  const auto draw = [](double largest_angle) {
    const Tensor separations = uniform(0.5, 2, {2000, 1});
    const Tensor angles = uniform(0, largest_angle, {2000, 1});
    return pairs_of_charges(separations, angles, uniform(-1, 1, {2000, 2}));
  };
  const Examples training = draw(pi / 4);
  const Examples test = draw(2 * pi);
  const Examples turning =
      pairs_of_charges(at::full({73, 1}, 1.2, at::kDouble), column(0, 2 * pi, 73), at::zeros({2}));
  const auto run = [&](std::string_view name, const Map& features, std::array<double, 3> notebook,
                       std::optional<double> limit) {
    const Tensor inputs = features(training.inputs);
    const Perceptron network(inputs.size(1), 40, 1);
    fit(network, network.parameters, {inputs, training.labels}, {4000, 0.005});
    const auto errors = [&](const Examples& data) {
      return network(single(features(data.inputs))) - data.labels;
    };
    report.add(name, {{"training RMS error", rms(errors(training)), notebook[0]},
                      {"test RMS error", rms(errors(test)), notebook[1]},
                      {"spread over a full turn", number(errors(turning).max() - errors(turning).min()),
                       notebook[2], limit}});
  };
  run("coordinates", [](const Tensor& points) { return points.flatten(1); }, {0.0053, 1.3732, 2.3473}, {});
  run("distance", pairwise_distances, {0.0008, 0.0007, 0}, round_off);
}

}  // namespace
}  // namespace equipde::constraints

int main() {
  using namespace equipde::constraints;
  at::set_num_threads(1);  // The networks are too small to gain from more.
  const auto start = std::chrono::steady_clock::now();
  Report report;
  for (const auto experiment : {positivity, monotonicity, masking, density, beam, charges})
    experiment(report);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  fmt::print("\n{} violations of hard constraints; {:.1f} s on one thread.\n", report.violations(),
             elapsed.count());
  return report.violations() == 0 ? 0 : 1;
}
