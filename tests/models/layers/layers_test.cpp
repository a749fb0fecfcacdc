#include "models/layers/layers.hpp"

#include <ATen/ATen.h>
#include <gtest/gtest.h>

namespace equipde {
namespace {

using at::Tensor;
using R = Representation;

TEST(Layers, GridTurnsCommuteWithANetworkOfMixedRepresentations) {
  at::manual_seed(0);
  for (const int orientations : {1, 4, 6, 8, 16}) {
    Sequential network(FieldType::on_plane(orientations, R::trivial() + R::irreducible(1) + R::regular()));
    network.lift(R::trivial(2) + R::regular())
        .activate(Activation::tanh)
        .convolve(R::irreducible(1) + R::irreducible(3), {.window = 3})
        .gate()
        .convolve(R::irreducible(2) + R::regular(), {.padding = Padding::valid})
        .pool();
    network.to(at::kDouble);
    for (const Tensor& parameter : network.parameters()) parameter.detach().add_(0.1);
    const Tensor fields = at::randn({2, network.input_type().channels(), 7, 9}, at::kDouble);
    const Tensor output = network.forward(fields);
    output.sum().backward();
    for (int turns = 0; turns < 4; ++turns) {
      if (turns * orientations % 4 != 0) continue;
      const Tensor error = network.forward(network.input_type().turn(fields, turns)) -
                           network.output_type().turn(output, turns);
      EXPECT_LT((error.norm() / output.norm()).item<double>(), 1e-13) << orientations << " " << turns;
    }
  }
}

}  // namespace
}  // namespace equipde
