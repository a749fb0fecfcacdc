// What a case can name as its operator: stencils, a deep network, or a PINN.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "data/error.hpp"
#include "data/formats/model_file.hpp"
#include "solver/operators/stencil_operator.hpp"

namespace equipde {

struct StencilsAlone {};

/// A deep network that gives the differential invariants.
struct InvariantModel {
  std::shared_ptr<const ModelFile> weights;
};

/// A PINN, which takes whole time steps of one case.
struct StepModel {
  std::shared_ptr<const ModelFile> weights;
};

/// With a model, the stencils are second-order differences for what that leaves to them, and the certificate
/// is an allowance, not a proof.
struct Operator : StencilOperator {
  Provenance training;         ///< Empty for a classical operator.
  std::filesystem::path file;  ///< Empty for a built-in operator.
  std::variant<StencilsAlone, InvariantModel, StepModel> model;
};

/// Those with stencils alone; "se2-cnn" is built in too.
[[nodiscard]] std::vector<std::string> builtin_operator_names();

/// A built-in operator, or a model file relative to `folder`. Throws InputError.
[[nodiscard]] Operator load_operator(const std::string& name, const std::filesystem::path& folder = {});

}  // namespace equipde
