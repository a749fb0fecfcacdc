// Mirrors, strides, periodic grids and the layers without filters, against the transformation law.
#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include "models/layers/layers.hpp"
#include "tests/support/refusal.hpp"

namespace equipde {
namespace {

using at::Tensor;
using ::testing::HasSubstr;
using testing::refusal_of;
using R = Representation;

constexpr double round_off = 1e-13;

R every_kind() {
  return R::trivial(2) + R::irreducible(1) + R::pseudoscalar() + R::regular() + R::irreducible(2);
}

/// On the plane and on the group, without and with mirrors.
std::vector<FieldType> types_of(const R& representation, int n = 4) {
  return {FieldType::on_plane(n, representation), FieldType::on_group(n, representation),
          FieldType::on_plane(n, representation, true), FieldType::on_group(n, representation, true)};
}

Tensor random_fields(const FieldType& type, int height, int width, int batch = 2) {
  const Tensor fields = at::randn({batch, type.channels(), type.group().order(), height, width}, at::kDouble);
  return type.is_on_group() ? fields : fields.select(2, 0);
}

/// In double precision, with parameters that all differ.
template <class Kind, class... Arguments>
std::shared_ptr<Kind> make(const Arguments&... arguments) {
  auto layer = std::make_shared<Kind>(arguments...);
  layer->to(at::kDouble);
  at::manual_seed(0);
  for (const Tensor& parameter : layer->parameters()) parameter.detach().normal_();
  return layer;
}

std::shared_ptr<Layer> make_filter(const FieldType& type, const FilterOptions& options) {
  if (type.is_on_group()) return make<GroupConvolution>(type, every_kind(), options);
  return make<Lifting>(type, every_kind(), options);
}

double relative_error(const Tensor& actual, const Tensor& expected) {
  return ((actual - expected).norm() / expected.norm()).item<double>();
}

/// The largest error under the elements that map the grid to itself. Every pass has the same random draws.
double equivariance_error(const Layer& layer, int height, int width) {
  const auto forward = [&](const Tensor& fields) {
    at::manual_seed(1);
    return layer.forward(fields);
  };
  const PointGroup& group = layer.input_type().group();
  const Tensor fields = random_fields(layer.input_type(), height, width) + 1;
  const Tensor output = forward(fields);
  std::vector errors{0.0};
  for (int g = 1; g < group.order(); ++g) {
    if (4 * group.steps(g) % group.orientations != 0) continue;
    const auto act = [&](const FieldType& type, const Tensor& values) {
      return type.turn(group.is_mirrored(g) ? type.mirror(values) : values,
                       4 * group.steps(g) / group.orientations);
    };
    const double error =
        relative_error(forward(act(layer.input_type(), fields)), act(layer.output_type(), output));
    errors.push_back(error);
  }
  return at::tensor(errors).max().item<double>();
}

TEST(Mirrors, ActAsTheDihedralGroup) {
  for (const auto make_type : {FieldType::on_plane, FieldType::on_group}) {
    const FieldType type = make_type(8, every_kind(), /*mirrors=*/true);
    const Tensor fields = random_fields(type, 3, 4);
    EXPECT_TRUE(type.mirror(type.mirror(fields)).equal(fields));
    EXPECT_LT(relative_error(type.mirror(type.turn(fields, 1)), type.turn(type.mirror(fields), -1)),
              round_off);
  }
}

TEST(Mirrors, CommuteWithFiltersOfEveryRepresentationOnAnySize) {
  for (const auto& [n, window] : {std::pair{1, 3}, {2, 1}, {3, 5}, {4, 7}, {8, 5}}) {
    for (const FieldType& type : types_of(every_kind(), n)) {
      EXPECT_LT(equivariance_error(*make_filter(type, {window}), 5, 6), round_off) << type.name();
    }
  }
}

/// Where the window is one cell, no grid is in the way.
TEST(Mirrors, ConvolutionOfOneCellIsTheSumOverTheGroup) {
  constexpr int n = 5;
  const auto layer = make<GroupConvolution>(FieldType::on_group(n, R::trivial(), true), R::trivial(),
                                            FilterOptions{.window = 1, .bias = false});
  const Tensor matrix = layer->forward(at::eye(2 * n, at::kDouble).view({2 * n, 1, 2 * n, 1, 1})).squeeze();
  for (int g = 0; g < 2 * n; ++g) {
    for (int s = 0; s < 2 * n; ++s) {
      const int relative = (g < n ? s - g + 2 * n : g - s + 2 * n) % n + ((g < n) == (s < n) ? 0 : n);
      EXPECT_NEAR(matrix[g][s].item<double>(), layer->weight.flatten()[relative].item<double>(), round_off);
    }
  }
}

TEST(Mirrors, CommuteWithNonlinearitiesAndOrientationPooling) {
  const auto network = make<Sequential>(FieldType::on_plane(4, R::irreducible(1), true));
  network->lift(R::trivial() + R::regular()).activate(Activation::relu).pool(Pooling::max);
  network->lift(every_kind()).gate().pool().to(at::kDouble);
  EXPECT_LT(equivariance_error(*network, 6, 7), round_off);
}

TEST(CircularPadding, EqualsTheMiddleOfTiledFieldsAndCommutesOnAnySize) {
  for (const int n : {1, 4}) {
    for (const FieldType& type : types_of(every_kind(), n)) {
      const auto circular = make_filter(type, {.padding = Padding::circular});
      const Tensor fields = random_fields(type, 2, 5);
      const Tensor tiled = make_filter(type, {})->forward(fields.tile({3, 3}));
      EXPECT_LT(relative_error(circular->forward(fields), tiled.narrow(3, 2, 2).narrow(4, 5, 5)), round_off);
      EXPECT_LT(equivariance_error(*circular, 4, 7), round_off) << type.name();
    }
  }
}

TEST(Stride, KeepsEverySoManyCellsAndCommutesWhereItKeepsTheLast) {
  for (const auto& [padding, stride] :
       {std::pair{Padding::same, 2}, {Padding::circular, 2}, {Padding::valid, 3}}) {
    for (const FieldType& type : types_of(every_kind())) {
      SCOPED_TRACE(type.name());
      const auto strided = make_filter(type, {.window = 3, .padding = padding, .stride = stride});
      const Tensor fields = random_fields(type, 7, 8);
      const Tensor whole = make_filter(type, {.window = 3, .padding = padding})->forward(fields);
      EXPECT_LT(
          relative_error(strided->forward(fields), whole.slice(3, 0, {}, stride).slice(4, 0, {}, stride)),
          round_off);
      const int exact = (padding == Padding::valid ? 3 : 1) + stride;
      EXPECT_LT(equivariance_error(*strided, exact, exact + stride), round_off);
      EXPECT_GT(equivariance_error(*strided, exact, exact + 1), 0.1);
    }
  }
}

TEST(SpatialPooling, CommutesWhereItsWindowsEndAtTheLastCell) {
  for (const auto& [pooling, kinds] :
       {std::pair{Pooling::mean, every_kind()}, {Pooling::max, R::trivial() + R::regular()}}) {
    for (const FieldType& type : types_of(kinds)) {
      EXPECT_LT(equivariance_error(SpatialPooling(type, {pooling}), 4, 6), round_off) << type.name();
      EXPECT_LT(equivariance_error(SpatialPooling(type, {pooling, 3, 2}), 5, 7), round_off) << type.name();
      EXPECT_GT(equivariance_error(SpatialPooling(type, {pooling}), 4, 5), 0.1) << type.name();
    }
  }
}

TEST(Upsampling, CommutesOnAnySizeAndWithPeriodicShiftsIfCircular) {
  using enum Interpolation;
  for (const FieldType& type : types_of(every_kind())) {
    for (const UpsamplingOptions options :
         {UpsamplingOptions{2}, {3, nearest}, {3, bilinear, /*circular=*/true}}) {
      EXPECT_LT(equivariance_error(Upsampling(type, options), 4, 5), round_off) << type.name();
    }
    const Upsampling circular(type, {.circular = true});
    const Tensor fields = random_fields(type, 4, 5);
    EXPECT_LT(relative_error(circular.forward(fields.roll({1, 2}, {-2, -1})),
                             circular.forward(fields).roll({2, 4}, {-2, -1})),
              round_off);
  }
}

TEST(BatchNormalization, CommutesOnAnySizeInTrainingAndEvaluation) {
  for (const FieldType& type : types_of(every_kind())) {
    const auto layer = make<BatchNormalization>(type);
    EXPECT_LT(equivariance_error(*layer, 4, 5), round_off) << type.name();
    layer->eval();
    EXPECT_LT(equivariance_error(*layer, 4, 5), round_off) << type.name();
  }
}

TEST(BatchNormalization, StandardizesScalarsScalesVectorsAndRemembersBoth) {
  BatchNormalization layer(FieldType::on_plane(4, R::trivial() + R::irreducible(1)),
                           {.momentum = 0.5, .epsilon = 11});
  layer.to(at::kDouble);
  // The scalar has a mean of 7 and a variance of 25, or 50 without bias. The vector has a mean square of 5.
  const Tensor fields = at::tensor({2.0, 12.0, 1.0, 1.0, 3.0, 3.0}).view({1, 3, 1, 2});
  EXPECT_TRUE(
      layer.forward(fields).flatten().allclose(at::tensor({-5.0 / 6, 5.0 / 6, 0.25, 0.25, 0.75, 0.75})));
  EXPECT_TRUE(layer.state.running_mean.allclose(at::tensor({3.5, 0.0})));
  EXPECT_TRUE(layer.state.running_var.allclose(at::tensor({25.5, 3.0})));
  layer.eval();
  const Tensor expected =
      at::cat({at::tensor({-1.5, 8.5}) / std::sqrt(36.5), fields.flatten().slice(0, 2) / std::sqrt(14)});
  EXPECT_TRUE(layer.forward(fields).flatten().allclose(expected));
}

TEST(Dropout, CommutesOnAnySizeForEachDraw) {
  for (const FieldType& type : types_of(every_kind())) {
    EXPECT_LT(equivariance_error(Dropout(type), 4, 5), round_off) << type.name();
  }
}

TEST(Dropout, TakesWholeFieldsAtItsRateAndOnlyInTraining) {
  at::manual_seed(0);
  for (const bool per_cell : {false, true}) {
    Dropout layer(FieldType::on_group(4, R::irreducible(1, 2)), {0.2, per_cell});
    const Tensor ones = at::ones({1000, 4, 4, 1, 2}, at::kDouble);
    const Tensor factors = layer.forward(ones).view({1000, 2, 8, 2});  // Image, field, entry and cell.
    EXPECT_TRUE(factors.amin(2).equal(factors.amax(2)));
    EXPECT_EQ(factors.amin(3).equal(factors.amax(3)), !per_cell);
    EXPECT_FALSE(factors.amin(1).equal(factors.amax(1)));
    EXPECT_DOUBLE_EQ(factors.max().item<double>(), 1.25);
    EXPECT_NEAR(factors.mean().item<double>(), 1, 4 * 0.5 / std::sqrt(2000));  // Four standard deviations.
    layer.eval();
    EXPECT_TRUE(layer.forward(ones).equal(ones));
  }
}

TEST(Sequential, SlicesShareTheLayersAndReachCountsTheInputsCells) {
  Sequential network(FieldType::on_plane(4, R::trivial()));
  network.lift(R::trivial(), {.window = 3, .stride = 2}).normalize().drop().convolve(R::trivial());
  network.pool_cells({.window = 3, .stride = 1}).upsample().eval();
  EXPECT_EQ(network.reach(), 1 + 2 * (2 + 1 + 1));
  const auto head = network.slice(0, 2), tail = network.slice(2, 6);
  EXPECT_EQ(tail->layers()[0], network.layers()[2]);
  const Tensor fields = at::randn({1, 1, 9, 9});
  EXPECT_TRUE(tail->forward(head->forward(fields)).equal(network.forward(fields)));
  EXPECT_THAT(refusal_of([&] { (void)network.slice(2, 7); }), HasSubstr("some of the 6 layers"));
}

}  // namespace
}  // namespace equipde
