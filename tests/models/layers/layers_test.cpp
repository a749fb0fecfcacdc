#include "models/layers/layers.hpp"

#include <ATen/ATen.h>
#include <gtest/gtest.h>
#include <torch/csrc/autograd/autograd.h>

#include <sstream>

#include "tests/support/refusal.hpp"

namespace equipde {
namespace {

using at::Tensor;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::refusal_of;
using R = Representation;

/// Every kind of layer and representation, with biases that are not zero.
std::unique_ptr<Sequential> mixed_network(int orientations, std::uint64_t seed = 0) {
  auto network = std::make_unique<Sequential>(
      FieldType::on_plane(orientations, R::trivial() + R::irreducible(1) + R::regular()), seed);
  network->lift(R::trivial(2) + R::regular())
      .activate(Activation::tanh)
      .convolve(R::irreducible(1) + R::irreducible(3), {.window = 3})
      .gate()
      .convolve(R::irreducible(2) + R::regular(), {.padding = Padding::valid})
      .pool();
  network->to(at::kDouble);
  for (const Tensor& parameter : network->parameters()) parameter.detach().add_(0.01);
  return network;
}

Tensor random_fields(const Layer& layer, int batch, int height, int width) {
  return at::randn({batch, layer.input_type().channels(), height, width}, at::kDouble);
}

void expect_grid_turns_commute(const Layer& layer, const Tensor& fields, double tolerance = 1e-13) {
  const Tensor output = layer.forward(fields);
  for (int turns = 1; turns < 4; ++turns) {
    if (turns * layer.input_type().orientations() % 4 != 0) continue;
    const Tensor error =
        layer.forward(layer.input_type().turn(fields, turns)) - layer.output_type().turn(output, turns);
    EXPECT_LT((error.abs().max() / output.abs().max()).item<double>(), tolerance)
        << layer.output_type().name() << ", " << turns << " turns of " << fields.sizes();
  }
}

TEST(Layers, GridTurnsCommuteWithEveryLayer) {
  at::manual_seed(0);
  for (const int orientations : {2, 4, 6, 8, 16}) {
    const auto network = mixed_network(orientations);
    Tensor fields = random_fields(*network, 2, 7, 9);
    expect_grid_turns_commute(*network, fields);
    for (const auto& layer : network->layers()) {
      expect_grid_turns_commute(*layer, fields);
      fields = layer->forward(fields);
    }
  }
}

TEST(Layers, QuarterTurnsCommuteOnAnySizeBeforeAndAfterTrainingAndReloading) {
  at::manual_seed(0);
  const auto build = [](std::uint64_t seed) {
    auto network = std::make_unique<Sequential>(FieldType::on_plane(8, R::irreducible(1)), seed);
    network->lift(R::trivial(2)).activate(Activation::relu).convolve(R::trivial(2)).pool(Pooling::max);
    network->lift(R::irreducible(2), {.window = 3}).pool();
    return network;
  };
  const auto expect_equivariance = [](const Layer& layer) {
    for (int size = 30; size <= 38; ++size) {
      const Tensor fields =
          size <= 37 ? random_fields(layer, 1, size, size) : random_fields(layer, 1, 30, 41);
      const at::ScalarType type = layer.parameters()[0].scalar_type();
      expect_grid_turns_commute(layer, fields.to(type), 64 * (type == at::kFloat ? 0x1p-23 : 0x1p-52));
    }
  };
  const auto network = build(1);
  expect_equivariance(*network);

  // The target has no symmetry, so training pulls away from equivariance as hard as it can.
  const Tensor fields = random_fields(*network, 3, 8, 8).to(at::kFloat), target = at::rand_like(fields);
  const auto loss = [&] { return at::mse_loss(network->forward(fields), target); };
  const auto first_loss = loss().item<double>();
  for (int step = 0; step < 60; ++step) {
    network->zero_grad();
    loss().backward();
    for (const Tensor& parameter : network->parameters()) parameter.detach().sub_(parameter.grad(), 0.02);
  }
  EXPECT_LT(loss().item<double>(), 0.8 * first_loss);
  expect_equivariance(*network);

  std::stringstream file;
  torch::serialize::OutputArchive saved;
  network->save(saved);
  saved.save_to(file);
  torch::serialize::InputArchive loaded;
  loaded.load_from(file);
  const auto reloaded = build(2);
  reloaded->load(loaded);
  EXPECT_TRUE(reloaded->forward(fields).equal(network->forward(fields)));
  reloaded->to(at::kDouble);
  expect_equivariance(*reloaded);
}

TEST(Layers, GradientsMatchFiniteDifferences) {
  at::manual_seed(0);
  for (const int orientations : {1, 4, 6, 8, 16}) {
    const auto network = mixed_network(orientations);
    const Tensor fields = random_fields(*network, 2, 6, 7).requires_grad_();
    const auto loss = [&] { return network->forward(fields).sin().sum(); };
    std::vector<Tensor> leaves = network->parameters();
    leaves.push_back(fields);
    const std::vector<Tensor> gradients = torch::autograd::grad({loss()}, leaves);
    for (std::size_t n = 0; n < leaves.size(); ++n) {
      constexpr double step = 1e-6;
      const Tensor direction = at::randn_like(leaves[n]) / std::sqrt(leaves[n].numel());
      const auto loss_after = [&](double distance) {
        leaves[n].detach().add_(direction, distance);
        return loss().item<double>();
      };
      const double ahead = loss_after(step), behind = loss_after(-2 * step);
      leaves[n].detach().add_(direction, step);
      EXPECT_NEAR((ahead - behind) / (2 * step), (gradients[n] * direction).sum().item<double>(), 1e-6)
          << "C" << orientations << ", leaf " << n;
    }
  }
}

TEST(GpuTensorLayers, ValuesAndGradientsMatchTheCpu) {
  if (!at::hasCUDA()) GTEST_SKIP() << "no GPU";
  for (const int orientations : {1, 8}) {
    const auto network = mixed_network(orientations);
    const Tensor fields = random_fields(*network, 3, 30, 41);
    const auto results = [&](at::Device device) {
      network->to(device);
      const Tensor output = network->forward(fields.to(device));
      std::vector<Tensor> all = torch::autograd::grad({output.square().sum()}, network->parameters());
      all.push_back(output);
      return at::flatten_dense_tensors(all).cpu();
    };
    const Tensor expected = results(at::kCPU);
    EXPECT_LT(((results(at::kCUDA) - expected).norm() / expected.norm()).item<double>(), 1e-13);
  }
}

TEST(Layers, NamesReachAndInitialWeightsFollowFromTheArguments) {
  const auto network = mixed_network(4, 7);
  EXPECT_THAT(network->named_parameters().keys(),
              ElementsAre("0.weight", "0.bias", "2.weight", "2.bias", "3.bias", "4.weight", "4.bias"));
  const auto weights = [](const Layer& layer) { return at::flatten_dense_tensors(layer.parameters()); };
  at::manual_seed(99);
  EXPECT_TRUE(weights(*mixed_network(4, 7)).equal(weights(*network)));
  EXPECT_FALSE(weights(*mixed_network(4, 8)).equal(weights(*network)));

  const Tensor fields = random_fields(*network, 1, 15, 15).requires_grad_();
  network->forward(fields).flatten(2).select(2, 11 * 11 / 2).sum().backward();
  EXPECT_EQ(network->reach(), 5);
  EXPECT_EQ(fields.grad().any(1).sum().item<int>(), 11 * 11);
}

TEST(Layers, ActivationsHaveTheirValues) {
  using enum Activation;
  const double e = std::exp(-1.0);
  for (const auto& [activation, at_minus_one] : {std::pair{relu, 0.0},
                                                 {elu, e - 1},
                                                 {gelu, -std::erfc(std::sqrt(0.5)) / 2},
                                                 {silu, -e / (1 + e)},
                                                 {softplus, std::log1p(e)},
                                                 {Activation::tanh, std::tanh(-1.0)},
                                                 {square, 1.0}}) {
    const Nonlinearity layer(FieldType::on_plane(4, R::trivial()), activation);
    EXPECT_NEAR(layer.forward(-at::ones({1, 1, 1, 1}, at::kDouble)).item<double>(), at_minus_one, 1e-15);
  }
}

TEST(Layers, WhatWouldBreakEquivarianceIsRefusedWhenBuilt) {
  const FieldType plane = FieldType::on_plane(8, R::trivial());
  Sequential network(plane);
  EXPECT_THAT(refusal_of([&] { network.convolve(R::trivial()); }), HasSubstr("needs fields on the group"));
  EXPECT_THAT(refusal_of([&] { network.pool(); }), HasSubstr("needs fields on the group"));
  network.lift(R::trivial(2) + R::irreducible(1));
  EXPECT_THAT(refusal_of([&] { network.lift(R::trivial()); }), HasSubstr("needs fields on the plane"));
  EXPECT_THAT(refusal_of([&] { network.activate(Activation::relu); }),
              HasSubstr("would break the equivariance of 2 trivial + 1 irreducible(1) on the group (C8)"));
  EXPECT_THAT(refusal_of([&] { network.pool(Pooling::max); }), HasSubstr("would break"));
  // Each of these has the right number of channels.
  for (const FieldType& other : {FieldType::on_group(8, R::trivial(4)),
                                 FieldType::on_group(4, network.output_type().representation())}) {
    EXPECT_THAT(refusal_of([&] { network.add(std::make_shared<NormNonlinearity>(other)); }),
                HasSubstr("layer 1: takes"));
  }
  EXPECT_EQ(network.layers().size(), 1);
}

TEST(Layers, BadSizesAreRefused) {
  const FieldType plane = FieldType::on_plane(6, R::trivial());
  for (const int window : {-1, 0, 4, 33}) {
    EXPECT_THAT(refusal_of([&] { Lifting(plane, R::trivial(), {window}); }), HasSubstr("odd window"));
  }
  EXPECT_THAT(refusal_of([] { (void)FieldType::on_plane(0, R::trivial()); }), HasSubstr("orientations"));
  EXPECT_THAT(refusal_of([] { (void)R::trivial(0); }), HasSubstr("at least one field"));
  const Lifting lifting(plane, R::trivial(), {.padding = Padding::valid});
  const auto refusal_for = [&](const Tensor& fields) {
    return refusal_of([&] { (void)lifting.forward(fields); });
  };
  EXPECT_THAT(refusal_for(at::zeros({1, 2, 9, 9})), HasSubstr("shaped [batch, 1, y, x], not [1, 2, 9, 9]"));
  EXPECT_THAT(refusal_for(at::zeros({1, 1, 4, 9})), HasSubstr("leaves nothing"));
  EXPECT_THAT(refusal_for(at::zeros({1, 1, 9, 9}, at::kDouble)), HasSubstr("Double fields"));
  EXPECT_THAT(refusal_of([&] { (void)plane.turn(at::zeros({1, 1, 3, 3}), 1); }), HasSubstr("no turn by 90"));
}

}  // namespace
}  // namespace equipde
