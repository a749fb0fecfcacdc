#include "models/networks/network.hpp"

#include <ATen/ATen.h>

#include "models/learning/tensors.hpp"
#include "models/networks/samples.hpp"
#include "tests/models/networks/trials.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/turned.hpp"

namespace equipde::testing {
namespace {

using ::testing::HasSubstr;

ModelFile shipped() { return read_model_file(EQUIPDE_SOURCE_DIR "/models/builtin/se2-cnn.h5"); }

const Architecture& architecture(std::string_view model, std::string_view name) {
  const auto matches = [&](const Preset& preset) { return preset.model == model && preset.name == name; };
  return std::ranges::find_if(presets(), matches)->architecture;
}

ModelFile untrained(const std::string& model) {
  return {.kind = model, .weights = to_arrays(parameters_of(DeepNetwork(architecture(model, "small"), 7)))};
}

/// The largest over the invariants, on noise.
double quarter_turn_error(InvariantNetwork& network, int nx, int ny) {
  const auto before = network.invariants(noise(nx, ny), 0.1);
  const auto after = network.invariants(turned(noise(nx, ny)), 0.1);
  double error = 0;
  for (int n = 0; n < 5; ++n) error = std::max(error, relative_error(after[n], turned(before[n])));
  return error;
}

TEST(DeepNetwork, PresetsHaveEqualWeightCounts) {
  for (const auto& [name, expected] : {std::pair{"small", 1938.0}, {"paper", 2.2e6}}) {
    const double equivariant = DeepNetwork(architecture("se2-cnn", name), 0).weight_count();
    const double plain = DeepNetwork(architecture("r2-cnn", name), 0).weight_count();
    EXPECT_NEAR(equivariant / expected, 1, 0.02);
    EXPECT_NEAR(plain / equivariant, 1, 0.002);
  }
}

TEST(DeepNetwork, QuarterTurnsCommuteBeforeAndAfterTrainingOnlyWithOrientations) {
  for (const ModelFile& model :
       {untrained("se2-cnn"), trained({.model = "se2-cnn", .steps = 25}), shipped()}) {
    const auto network = opened(model);
    for (int size = 30; size <= 37; ++size) EXPECT_LT(quarter_turn_error(*network, size, size), 1e-13);
    EXPECT_LT(quarter_turn_error(*network, 30, 41), 1e-13);
  }
  EXPECT_GT(quarter_turn_error(*opened(untrained("r2-cnn")), 30, 41), 0.1);
}

TEST(DeepNetwork, AnyWeightsScaleWithAmplitudeAndSpacingAndIgnoreOffsets) {
  for (const char* model : {"se2-cnn", "r2-cnn"}) {
    const auto network = opened(untrained(model));
    const Field u = noise(20, 17);
    const auto plain = network->invariants(u, 1);
    for (const auto& [a, offset, h] : {std::array{1e3, 300.0, 0.5}, {1e-40, 0, 1e-9}, {1e-3, 300, 1e4}}) {
      Field changed = u;
      for (double& value : changed.values) value = a * value + offset;
      const auto scaled = network->invariants(changed, h);
      const std::array factors{a * a / (h * h), a / (h * h), a * a * a / std::pow(h, 4),
                               a * a / std::pow(h, 4)};
      for (int n = 1; n < 5; ++n) {
        Field expected = plain[n];
        for (double& value : expected.values) value *= factors[n - 1];
        EXPECT_LT(relative_error(scaled[n], expected), 1e-9) << model << " " << n << " " << a;
      }
    }

    Field flat(9, 9), plane(9, 9);
    std::ranges::fill(flat.values, 293.15);
    for (int n = 0; n < 81; ++n) plane.values[n] = 3 * (n % 9) - 2 * (n / 9);  // NOLINT(*-integer-division)
    for (int n = 1; n < 5; ++n) EXPECT_EQ(network->invariants(flat, 1e-3)[n].values, std::vector{0.0});
    for (int n = 2; n < 5; ++n) EXPECT_NEAR(network->invariants(plane, 1)[n].values[0], 0, 1e-10);
  }
}

TEST(DeepNetwork, GivesTheSameInTilesWholeAndInAnyBatch) {
  const Field u = noise(210, 110);
  const auto tiled = opened(shipped())->invariants(u, 1);
  const auto network = DeepNetwork::load(shipped(), "m.h5");
  EXPECT_EQ(network->reach(), 4);
  const at::Tensor whole = at::tensor(u.values).view({1, 1, u.ny, u.nx});
  const at::Tensor alone = network->forward(whole)[0];
  for (int n = 0; n < 4; ++n) {
    EXPECT_TRUE(at::allclose(at::tensor(tiled[n + 1].values), alone[n].flatten(), 1e-12, 1e-12));
  }
  const at::Tensor corner = whole.slice(2, 0, 12).slice(3, 0, 13);
  for (const int batch : {1, 2, 7, 32}) {
    const at::Tensor outputs =
        network->forward(at::cat({at::randn({batch - 1, 1, 12, 13}, at::kDouble), corner}));
    EXPECT_TRUE(at::allclose(outputs[-1], alone.slice(1, 0, 4).slice(2, 0, 5), 1e-12, 1e-12));
  }
}

TEST(DeepNetwork, TheShippedOneIsAccurateAndDampsRoughFields) {
  expect_accurate_on_polynomials(*opened(shipped()));
  expect_damps_rough_fields(*opened(shipped()));
}

TEST(DeepNetwork, RefusesWeightsThatAreNotItsOwn) {
  const auto refusal = [](const auto& damage) {
    ModelFile model = shipped();
    damage(model);
    return refusal_of([&] { opened(model); });
  };
  EXPECT_THAT(refusal([](ModelFile& m) { m.kind = "compact"; }), HasSubstr("not se2-cnn"));
  EXPECT_THAT(refusal([](ModelFile& m) { m.kind = "r2-cnn"; }), HasSubstr("wrong shape"));
  EXPECT_THAT(refusal([](ModelFile& m) { m.weights.erase("slope.2.weight"); }), HasSubstr("missing"));
  EXPECT_THAT(refusal([](ModelFile& m) { m.weights["slope.0.bias"] = {{1}, {0}}; }),
              HasSubstr("slope.0.bias"));
  for (const std::vector<std::size_t>& shape : {std::vector<std::size_t>{}, {0}, {1, 2, 11}, {1U << 30, 0}}) {
    EXPECT_THAT(refusal([&](ModelFile& m) { m.weights["slope.0.weight"].shape = shape; }),
                HasSubstr("shape"));
  }
}

TEST(SampleSource, GivesThePapersPolynomialsWithTheirExactInvariants) {
  Random random(3, 4), same(3, 4);
  const auto [fields, invariants] = SampleSource(9, 4, at::kCPU).polynomials(5, random);
  for (int sample = 0; sample < 5; ++sample) {
    const Polynomial polynomial = paper_polynomial(same);
    const double x = (std::floor(same.uniform(0, 21)) - 10) / 29,
                 y = (std::floor(same.uniform(0, 21)) - 10) / 29;
    EXPECT_NEAR(fields[sample][0][1][6].item<double>(), polynomial.invariants(x + 2 / 29.0, y - 3 / 29.0).u,
                1e-6);
    const PointInvariants exact = polynomial.invariants(x, y);
    const std::vector expected{exact.grad_sq, exact.lap, exact.grad_hess_grad / 841, exact.hess_sq / 841};
    EXPECT_TRUE(
        at::allclose(invariants[sample].flatten().to(at::kDouble) * 841, at::tensor(expected), 1e-6, 0));
  }
}

}  // namespace
}  // namespace equipde::testing
