#include "solver/operator.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <functional>
#include <numbers>
#include <set>

#include "data/files/input_file.hpp"
#include "data/hdf5/hdf5.hpp"
#include "kernels/prefilter.hpp"
#include "solver/operators/accuracy.hpp"
#include "solver/operators/builtin_models.hpp"
#include "solver/operators/certificate.hpp"
#include "solver/operators/classical_stencils.hpp"
#include "solver/operators/operator_file.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/temporary_folder.hpp"

namespace equipde {
namespace {

using ::testing::HasSubstr;

TEST(Operator, Fd8HasTheTabulatedWeights) {
  const Stencils stencils = load_operator("fd8").stencils;
  const std::array first{0.0, 4.0 / 5, -1.0 / 5, 4.0 / 105, -1.0 / 280};
  const std::array second{-205.0 / 72, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560};
  for (int k = 0; k <= 4; ++k) {
    EXPECT_DOUBLE_EQ(stencils.dx.weight(k, 0), first[k]);
    EXPECT_DOUBLE_EQ(stencils.lap.weight(0, k), (k == 0 ? 2 : 1) * second[k]);
  }
}

TEST(Operator, MonotoneSubstituteStaysInTheFamily) {
  for (const auto& [wide, narrow] :
       {std::pair{"fd4", "fd2"}, {"fd8", "fd2"}, {"iso4", "iso2"}, {"learned", "learned-3x3"}}) {
    const StencilOperator substitute = monotone_substitute(load_operator(wide)).value();
    EXPECT_EQ(substitute.name, narrow);
    EXPECT_FALSE(monotone_substitute(substitute).has_value());
  }
}

TEST(Operator, EveryBuiltInHasItsOwnChecksum) {
  std::set<std::string> checksums;
  for (const std::string& name : builtin_operator_names())
    checksums.insert(load_operator(name).identity.substr(name.size()));
  EXPECT_EQ(checksums.size(), 8);
}

TEST(Operator, BuiltInModelsPassTheProofThatLoadingThemSkips) {
  for (const BuiltinModel& model : builtin_models()) {
    const Operator op = load_operator(std::string(model.name));
    if (!std::holds_alternative<StencilsAlone>(op.model)) continue;  // It claims none.
    EXPECT_NO_THROW((void)verified_certificate(op.stencils, op.certificate, op.name));
  }
}

TEST(Operator, AMisspeltNameIsRefusedWithTheNearest) {
  EXPECT_THAT(testing::refusal_of([] { return load_operator("ios4"); }), HasSubstr("did you mean \"iso4\""));
  EXPECT_THAT(testing::refusal_of([] { return load_operator("absent.h5"); }),
              HasSubstr("absent.h5: no such file"));
}

TEST(Accuracy, OfTheFivePointStencilIsItsClosedForm) {
  // Both extremes lie on the shortest wave: along an axis and along a diagonal.
  const double k = std::numbers::pi / 2;
  const double axis = 1 - (2 - 2 * std::cos(k)) / (k * k);
  const double diagonal = 1 - (4 - 4 * std::cos(k / std::sqrt(2))) / (k * k);
  const Accuracy accuracy = laplacian_accuracy(central_differences(2).lap, 4);
  EXPECT_NEAR(accuracy.error, axis, 1e-14);
  EXPECT_NEAR(accuracy.spread, axis - diagonal, 1e-14);
}

TEST(Accuracy, OfClassicalLaplaciansMatchesAnIndependentComputation) {
  for (const auto& [name, error_4, error_8, spread_4] : {std::tuple{"iso2", 1.9e-1, 5.0e-2, 7.2e-3},
                                                         {"iso4", 5.4e-2, 4.0e-3, 2.1e-3},
                                                         {"fd8", 6.7e-3, 4.0e-5, 6.2e-3}}) {
    SCOPED_TRACE(name);
    const Stencil lap = load_operator(name).stencils.lap;
    constexpr double two_digits = 0.025;
    EXPECT_NEAR(laplacian_accuracy(lap, 4).error / error_4, 1, two_digits);
    EXPECT_NEAR(laplacian_accuracy(lap, 8).error / error_8, 1, two_digits);
    EXPECT_NEAR(laplacian_accuracy(lap, 4).spread / spread_4, 1, two_digits);
  }
}

TEST(Accuracy, OfNonlinearInvariantsFallsAtTheOperatorsOrder) {
  for (const int order : {2, 4, 8}) {
    const NonlinearAccuracy coarse = nonlinear_accuracy(central_differences(order), 32);
    const NonlinearAccuracy fine = nonlinear_accuracy(central_differences(order), 64);
    for (const auto invariant :
         {&NonlinearAccuracy::grad_sq, &NonlinearAccuracy::grad_hess_grad, &NonlinearAccuracy::hess_sq}) {
      EXPECT_NEAR(std::log2((coarse.*invariant).error / (fine.*invariant).error), order, 0.05);
      EXPECT_NEAR(std::log2((coarse.*invariant).spread / (fine.*invariant).spread), order, 0.05);
      EXPECT_LT((fine.*invariant).spread, (fine.*invariant).error);
    }
  }
}

struct SavedOperator : ::testing::Test {
  SavedOperator() { save_operator(path, stencils, training); }

  [[nodiscard]] std::string refusal() const {
    return testing::refusal_of([&] { return load_operator(path); });
  }

  [[nodiscard]] std::string refusal_after(const std::function<void(ModelFile&)>& edit) const {
    save_operator(path, stencils, training);
    ModelFile model = read_model_file(path);
    edit(model);
    write_model_file(path, model);
    return refusal();
  }

  testing::TemporaryFolder folder;
  std::filesystem::path path = folder / "model.h5";
  Stencils stencils = isotropic_differences(2);
  Provenance training{{"seed", std::int64_t{7}}, {"loss", 0.25}, {"device", "cpu"}};
};

TEST_F(SavedOperator, LoadsAsItWasSaved) {
  const Operator op = load_operator("model.h5", folder / "");
  EXPECT_EQ(op.stencils.dx, stencils.dx);
  EXPECT_EQ(op.stencils.lap, stencils.lap);
  EXPECT_EQ(op.stencils.p, stencils.p);
  EXPECT_EQ(op.stencils.q, stencils.q);
  EXPECT_EQ(op.training, training);
  EXPECT_EQ(op.file, path);
  EXPECT_NEAR(op.certificate.lap_radius, 16.0 / 3, 1e-9);
}

TEST_F(SavedOperator, StencilsPastALimitAreNotWritten) {
  EXPECT_THAT([&] { save_operator(folder / "fd8.h5", central_differences(8), {}); },
              ::testing::ThrowsMessage<std::runtime_error>(HasSubstr("spectral radius of lap is 13.0")));
  EXPECT_FALSE(std::filesystem::exists(folder / "fd8.h5"));
}

TEST_F(SavedOperator, TruncatedAnywhereIsRefused) {
  for (std::size_t size = std::filesystem::file_size(path); size >= 97;) {
    std::filesystem::resize_file(path, size -= 97);
    EXPECT_THAT(refusal(), HasSubstr("model.h5: ")) << size;
  }
}

TEST_F(SavedOperator, ADamagedByteIsRefusedOrHarmless) {
  const std::string whole = read_bytes(path, 1 << 20);
  for (std::size_t at = 0; at < whole.size(); at += 7) {
    std::string bytes = whole;
    bytes[at] ^= 0x55;
    std::ofstream(path, std::ios::binary) << bytes;
    try {
      EXPECT_NEAR(load_operator(path).stencils.lap.symbol(1, 2), stencils.lap.symbol(1, 2), 1e-9) << at;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("model.h5: "));
    }
  }
}

TEST_F(SavedOperator, ForeignAndNewerFilesAreRefused) {
  std::ofstream(path) << "PK, as a pickled model starts";
  EXPECT_THAT(refusal(), HasSubstr("not an HDF5 file"));
  hdf5::File::create(path).set_integer("format_version", 1);
  EXPECT_THAT(refusal(), HasSubstr("not a model"));
  {
    hdf5::File file = hdf5::File::create(path);
    file.set_text("format", "equipde model");
    file.set_integer("format_version", 2);
  }
  EXPECT_THAT(refusal(), HasSubstr("use a newer equipde"));
  EXPECT_THAT(refusal_after([](ModelFile& model) { model.kind = "se3-cnn"; }), HasSubstr("kind \"se3-cnn\""));
}

TEST_F(SavedOperator, EditedWeightsAreRefused) {
  EXPECT_THAT(refusal_after([](ModelFile& model) { model.weights["q"].values[0] = std::nan(""); }),
              HasSubstr("/weights/q holds a value that is not finite"));
  EXPECT_THAT(refusal_after([](ModelFile& model) { model.weights["lap"].values[0] += 1e-9; }),
              HasSubstr("lap lacks its symmetry"));
  EXPECT_THAT(refusal_after([](ModelFile& model) { model.weights["lap"].values[4] += 1e-6; }),
              HasSubstr("moment conditions"));
  EXPECT_THAT(refusal_after([](ModelFile& model) { model.weights.erase("p"); }),
              HasSubstr("/weights/p is missing"));
  EXPECT_THAT(refusal_after([](ModelFile& model) { model.weights["p"].shape = {9}; }),
              HasSubstr("not a square"));
}

TEST_F(SavedOperator, WeightsThatBreakTheirCertificateAreRefused) {
  EXPECT_THAT(
      refusal_after([](ModelFile& model) { model.weights["lap"].values = {0, 1, 0, 1, -4, 1, 0, 1, 0}; }),
      HasSubstr("weights give lap_radius = 8, but its certificate says 5.33"));
  EXPECT_THAT(refusal_after([](ModelFile& model) { model.certificate["lap_damping"] = 0.9; }),
              HasSubstr("lap_damping"));
  EXPECT_THAT(refusal_after([](ModelFile& model) { model.certificate.erase("q_radius"); }),
              HasSubstr("q_radius"));
}

TEST_F(SavedOperator, AnHonestCertificateDoesNotExcuseAnUndampedCheckerboard) {
  EXPECT_THAT(refusal_after([](ModelFile& model) {
                model.weights["lap"].values = {0.5, 0, 0.5, 0, -2, 0, 0.5, 0, 0.5};
                model.certificate["lap_damping"] = -1;
                model.certificate["directional_growth"] = 1;
              }),
              HasSubstr("lap damps some wave only"));
}

TEST(Operator, LearnedLaplacianHasAPrefilter) {
  EXPECT_TRUE(Prefilter::of(load_operator("learned").stencils.lap));
}

}  // namespace
}  // namespace equipde
