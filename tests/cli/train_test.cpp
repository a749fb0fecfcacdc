#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <csignal>

#include "data/base/random.hpp"
#include "data/hdf5/hdf5.hpp"
#include "solver/operator.hpp"
#include "tests/cli/program.hpp"

namespace equipde::testing {
namespace {

using ::testing::HasSubstr;

class Train : public ProgramTest {
 protected:
  /// Up to where training stalls, which round-off moves from machine to machine.
  void expect_builtin(const std::string& name, const std::string& file) const {
    const Stencils builtin = load_operator(name).stencils;
    const Stencils trained = load_operator(path(file)).stencils;
    for (const auto stencil : {&Stencils::dx, &Stencils::lap, &Stencils::p, &Stencils::q}) {
      for (int dy = 0; dy <= Stencil::max_radius; ++dy) {
        for (int dx = 0; dx <= Stencil::max_radius; ++dx) {
          EXPECT_NEAR((trained.*stencil).weight(dx, dy), (builtin.*stencil).weight(dx, dy), 1e-5);
        }
      }
    }
  }
};

TEST_F(Train, ReproducesTheBuiltinModels) {
  const auto summary = run_json("train --threads 1 -o wide.h5");
  EXPECT_EQ(summary["free_weights"], 39);
  EXPECT_LT(summary["loss"], 1e-3 * summary["initial_loss"]);
  expect_builtin("learned", "wide.h5");
  EXPECT_THAT(run("train --threads 1 --radius 1 -o narrow.h5").out, HasSubstr("3x3"));
  expect_builtin("learned-3x3", "narrow.h5");
}

TEST_F(Train, ASeedRepeatsItsModelAndAnotherDoesNot) {
  const auto model = [&](const std::string& seed) {
    EXPECT_EQ(run("train --radius 1 --overwrite -o model.h5 --seed " + seed).status, 0);
    return load_operator(path("model.h5")).stencils.dx;
  };
  const Stencil first = model("5");
  EXPECT_EQ(model("5"), first);
  EXPECT_NE(model("6"), first);
}

TEST_F(Train, RefusesBadOptions) {
  EXPECT_THAT(refusal("train --radius 0 -o m.h5"), HasSubstr("use 1 to 6"));
  EXPECT_THAT(refusal("train --radius 7 -o m.h5"), HasSubstr("use 1 to 6"));
  EXPECT_THAT(refusal("train --seed -1 -o m.h5"), HasSubstr("--seed"));
  EXPECT_THAT(refusal("train --model se2cnn -o m.h5"), HasSubstr("se2-cnn"));
  EXPECT_THAT(refusal("train --device cuda -o m.h5", "CUDA_VISIBLE_DEVICES="), HasSubstr("--device cuda"));
}

TEST_F(Train, LeavesAnExistingFileAlone) {
  write("m.h5", "precious");
  EXPECT_THAT(refusal("train -o m.h5"), HasSubstr("--overwrite"));
  EXPECT_THAT(refusal("train --model se2-cnn -o m.h5"), HasSubstr("--overwrite"));
  EXPECT_THAT(refusal("train --model se2-cnn --resume -o m.h5"), HasSubstr("not an HDF5 file"));
  EXPECT_EQ(read("m.h5"), "precious");
}

TEST_F(Train, AKilledTrainingLeavesAModelThatWorksInAnotherProcess) {
  write("kill.sh",
        R"("$@" & while [ ! -e m.h5 ] && kill -0 $!; do sleep 0.05; done; kill -KILL $!; wait $!)");
  EXPECT_EQ(run("train --model se2-cnn --steps 1000000 --threads 1 -o m.h5", "sh kill.sh").status,
            128 + SIGKILL);
  const ModelFile model = read_model_file(path("m.h5"));
  EXPECT_FALSE(model.checkpoint.empty());
  EXPECT_EQ(std::get<std::int64_t>(model.training.at("steps")), model.history.at("loss").values.size());

  Random random(0, 0);
  std::string table;
  for (int n = 1; n <= 12 * 11; ++n)
    table += fmt::format("{}{}", random.uniform(0, 1), n % 12 == 0 ? '\n' : ',');
  const auto laplacian_of_copies = [&](int copies) {
    write("u.csv", fmt::format("{}", fmt::join(std::vector(copies, table), "")));
    EXPECT_EQ(run("invariants u.csv --spacing 1 --periodic --operator m.h5 --threads 1 --overwrite -o out.h5")
                  .status,
              0);
    const std::vector<double> values = hdf5::File::open(path("out.h5")).dataset("lap").read();
    return std::vector(values.end() - 12 * 11, values.end());
  };
  EXPECT_THAT(laplacian_of_copies(9),
              ::testing::Pointwise(::testing::DoubleNear(1e-12), laplacian_of_copies(1)));
}

TEST_F(Train, RefusesToResumeATruncatedForeignOrNewerModel) {
  EXPECT_THAT(run("train --model r2-cnn --steps 2 --threads 1 -o m.h5").out, HasSubstr("1939 weights"));
  write("cut.h5", read("m.h5").substr(0, 5000));
  write_model_file(path("compact.h5"), read_model_file(EQUIPDE_SOURCE_DIR "/models/builtin/learned.h5"));
  hdf5::File::create(path("foreign.h5")).flush();
  {
    hdf5::File newer = hdf5::File::create(path("newer.h5"));
    newer.set_attribute("format", "equipde model");
    newer.set_integer("format_version", ModelFile::format_version + 1);
  }
  for (const auto& [file, reason] : {std::pair{"cut", "truncated"},
                                     {"compact", "cannot be resumed"},
                                     {"foreign", "not a model"},
                                     {"newer", "use a newer equipde"}}) {
    EXPECT_THAT(refusal(fmt::format("train --model r2-cnn --resume -o {}.h5", file)), HasSubstr(reason));
  }
}

using SlowTrain = Train;

TEST_F(SlowTrain, TheBuiltinDeepNetworkStartsAsATrainingDoes) {
  // Rectifiers let round-off grow, so on another processor only the first steps agree.
  EXPECT_EQ(run("train --model se2-cnn --threads 1 -o m.h5").status, 0);
  const auto first_losses = [](const ModelFile& model) {
    const std::vector<double>& losses = model.history.at("loss").values;
    return std::vector(losses.begin(), losses.begin() + 10);
  };
  EXPECT_THAT(
      first_losses(read_model_file(path("m.h5"))),
      ::testing::Pointwise(::testing::DoubleNear(1e-2),
                           first_losses(*std::get<InvariantModel>(load_operator("se2-cnn").model).weights)));
}

TEST_F(Train, OtherCommandsDoNotLoadLibTorch) {
  const Outcome outcome = run("inspect learned", "LD_DEBUG=files");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, ::testing::AllOf(HasSubstr("libc.so"), ::testing::Not(HasSubstr("torch_cpu"))));
}

}  // namespace
}  // namespace equipde::testing
