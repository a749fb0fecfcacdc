#include "models/constraints/symmetry.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/triu_indices.h>

#include <algorithm>
#include <optional>

#include "models/constraints/checks.hpp"

namespace equipde::constraints {
namespace {

using at::Tensor;
using namespace detail;

/// A random input and output. Two transformations that do the same to them are taken to be the same.
struct Probe {
  Tensor input;
  Tensor output;

  [[nodiscard]] Probe after(const Transformation& element) const {
    return {element.input(input), element.output(output)};
  }
  [[nodiscard]] Tensor flat() const { return at::cat({input.flatten(), output.flatten()}); }
};

/// The first of the `rows` that is within `tolerance` of `row`.
std::optional<std::size_t> find_row(const Tensor& rows, const Tensor& row, double tolerance) {
  const Tensor matches = ((rows - row).abs().amax(1) <= tolerance).nonzero();
  if (matches.numel() == 0) return std::nullopt;
  return matches[0].item<std::int64_t>();
}

/// What `part` gives for each element's number, all of one shape.
template <class Part>
std::vector<Tensor> parts_over(const Symmetry& symmetry, std::string_view where, const Part& part) {
  std::vector<Tensor> parts;
  for (std::size_t n = 0; n < symmetry.size(); ++n) {
    parts.push_back(part(n));
    require(parts[n].sizes() == parts[0].sizes(), where,
            "transformations 0 and {} lead to the different shapes [{}] and [{}]", n,
            listed(parts[0].sizes()), listed(parts[n].sizes()));
  }
  return parts;
}

/// Divides first, since the sum may overflow.
Tensor mean_of(const std::vector<Tensor>& parts) {
  return (at::stack(parts) / static_cast<double>(parts.size())).sum(0);
}

/// Equal inputs must give equal bits, and a network's choice of kernels may depend on their strides.
Tensor response(const Map& network, const Transformation& element, const Tensor& input) {
  return network(element.input(input).contiguous());
}

}  // namespace

Tensor GridMove::operator()(const Tensor& field) const {
  require(field.dim() >= 2, "GridMove", "the field must have the shape [..., y, x], not [{}]",
          listed(field.sizes()));
  return (mirrored ? field.flip(-1) : field).rot90(quarter_turns, {-2, -1});
}

Symmetry::Symmetry(std::vector<Transformation> elements, const Tensor& example_input,
                   const Tensor& example_output)
    : elements_(std::move(elements)) {
  constexpr std::string_view where = "Symmetry";
  const at::NoGradGuard no_gradients;
  require(!elements_.empty(), where, "a group needs at least the identity");
  require(example_input.numel() > 0 && example_output.numel() > 0, where, "the examples must not be empty");
  const double epsilon =
      std::max(precision_of(example_input, where).epsilon, precision_of(example_output, where).epsilon);
  const auto generator = at::detail::createCPUGenerator(0);  // Leaves the caller's random numbers alone.
  const auto random_like = [&](const Tensor& example) {
    return at::randn(example.sizes(), generator, at::kDouble).to(example.options());
  };
  const Probe probe{random_like(example_input), random_like(example_output)};

  std::vector<Probe> images;
  std::vector<Tensor> flat_images;
  for (const Transformation& element : elements_) {
    require(element.input && element.output, where, "transformation {} lacks a function", images.size());
    const Probe image = probe.after(element);
    require(image.input.sizes() == probe.input.sizes() && image.output.sizes() == probe.output.sizes(), where,
            "transformation {} changes the examples' shape", images.size());
    images.push_back(image);
    flat_images.push_back(image.flat());
  }
  const Tensor rows = at::stack(flat_images);
  require(rows.isfinite().all().item<bool>(), where, "the transformations must give finite values");
  const double tolerance = 64 * epsilon * rows.abs().max().item<double>();
  const auto identity = find_row(rows, probe.flat(), tolerance);
  require(identity.has_value(), where, "not a group: the identity is missing");
  for (std::size_t a = 0; a < size(); ++a) {
    const std::size_t first = *find_row(rows, flat_images[a], tolerance);
    require(first == a, where, "not a group: transformations {} and {} are the same", first, a);
  }

  const Tensor other = random_like(example_output);
  for (std::size_t a = 0; a < size(); ++a) {
    for (std::size_t b = 0; b < size(); ++b) {
      const auto product = find_row(rows, images[a].after(elements_[b]).flat(), tolerance);
      require(product.has_value(), where, "not a group: transformation {} followed by {} is not in the set",
              a, b);
      if (product == identity) inverses_.push_back(b);
    }
    require(inverses_.size() == a + 1, where, "not a group: transformation {} has no inverse", a);

    // Symmetrizing needs a mean to commute with the transformation.
    const Map& move = elements_[a].output;
    const Tensor bend = move((probe.output + other) / 2) - (images[a].output + move(other)) / 2;
    require(bend.abs().max().item<double>() <= tolerance, where,
            "transformation {} must act linearly on outputs", a);
  }
}

Symmetry Symmetry::of_grid(const std::vector<GridMove>& moves) {
  std::vector<Transformation> elements;
  elements.reserve(moves.size());
  for (const GridMove& move : moves) elements.push_back({move, move});
  const Tensor example = at::empty({2, 2}, at::kDouble);
  return {std::move(elements), example, example};
}

Symmetry Symmetry::quarter_turns() { return of_grid({{0}, {1}, {2}, {3}}); }

Symmetry Symmetry::quarter_turns_and_mirrors() {
  return of_grid({{0}, {1}, {2}, {3}, {0, true}, {1, true}, {2, true}, {3, true}});
}

Symmetry Symmetry::mirror() {
  const Map keep = [](const Tensor& values) { return values; };
  const Map reverse = [](const Tensor& values) { return values.flip(-1); };
  const Tensor example = at::empty({2}, at::kDouble);
  return {{{keep, keep}, {reverse, reverse}}, example, example};
}

Map symmetrized(Map network, Symmetry symmetry) {
  return [network = std::move(network), symmetry = std::move(symmetry)](const Tensor& input) {
    return mean_of(parts_over(symmetry, "symmetrized", [&](std::size_t n) {
      return symmetry.inverse(n).output(response(network, symmetry[n], input));
    }));
  };
}

Map mean_pooled(Map network, Symmetry symmetry) {
  return [network = std::move(network), symmetry = std::move(symmetry)](const Tensor& input) {
    return mean_of(parts_over(symmetry, "mean_pooled",
                              [&](std::size_t n) { return response(network, symmetry[n], input); }));
  };
}

Map max_pooled(Map network, Symmetry symmetry) {
  return [network = std::move(network), symmetry = std::move(symmetry)](const Tensor& input) {
    const auto respond = [&](std::size_t n) { return response(network, symmetry[n], input); };
    return at::stack(parts_over(symmetry, "max_pooled", respond)).amax(0);
  };
}

Examples augmented(const Examples& examples, const Symmetry& symmetry, Law law) {
  constexpr std::string_view where = "augmented";
  const Tensor& inputs = examples.inputs;
  const Tensor& labels = examples.labels;
  require(inputs.dim() > 0, where, "the inputs need a first axis that counts the examples");
  Examples copies{
      at::cat(parts_over(symmetry, where, [&](std::size_t n) { return symmetry[n].input(inputs); }))};
  if (!labels.defined()) return copies;
  require(labels.dim() > 0 && labels.size(0) == inputs.size(0), where,
          "the labels [{}] must match the inputs [{}] on the first axis", listed(labels.sizes()),
          listed(inputs.sizes()));
  copies.labels = at::cat(parts_over(symmetry, where, [&](std::size_t n) {
    return law == Law::equivariant ? symmetry[n].output(labels) : labels;
  }));
  return copies;
}

double symmetry_error(const Map& network, const Symmetry& symmetry, const Tensor& input, Law law) {
  constexpr std::string_view where = "symmetry_error";
  const at::NoGradGuard no_gradients;
  const Tensor output = network(input.contiguous());
  const auto gaps = parts_over(symmetry, where, [&](std::size_t n) {
    const Tensor expected = law == Law::equivariant ? symmetry[n].output(output) : output;
    const Tensor actual = response(network, symmetry[n], input);
    require(actual.sizes() == expected.sizes(), where, "transformation {} leads to the shape [{}], not [{}]",
            n, listed(actual.sizes()), listed(expected.sizes()));
    return length((actual - expected).flatten(), where);
  });
  const auto gap = at::stack(gaps).max().item<double>();
  return gap == 0 ? 0 : gap / length(output.flatten(), where).item<double>();
}

Tensor symmetric_part(const Tensor& input, const Symmetry& symmetry) {
  return mean_of(
      parts_over(symmetry, "symmetric_part", [&](std::size_t n) { return symmetry[n].input(input); }));
}

Tensor pairwise_distances(const Tensor& points) {
  constexpr std::string_view where = "pairwise_distances";
  require(points.dim() >= 2 && points.size(-2) >= 2 && points.size(-1) >= 1, where,
          "the points must have the shape [..., 2 or more, axes], not [{}]", listed(points.sizes()));
  const Tensor pairs =
      at::triu_indices(points.size(-2), points.size(-2), 1, points.options().dtype(at::kLong));
  return length(points.index_select(-2, pairs[0]) - points.index_select(-2, pairs[1]), where);
}

}  // namespace equipde::constraints
