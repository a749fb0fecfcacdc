#include "models/pinn/training.hpp"

#include <nlohmann/json.hpp>

#include "data/error.hpp"
#include "models/pinn/loader.hpp"

namespace equipde {

Json train_pinn(const Case&, std::int64_t, OutputFile, Device, const Progress&) {
  throw InputError("pinn is not available");
}

std::unique_ptr<StepNetwork> open_step_network(const ModelFile&, const std::string& where, const Case&,
                                               const System&, Device) {
  throw InputError(where, "pinn is not available");
}

}  // namespace equipde
