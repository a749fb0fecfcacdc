#include "models/library.hpp"

#include "models/learning/tensors.hpp"
#include "models/networks/loader.hpp"
#include "models/pinn/loader.hpp"

const equipde::NetworkLoader* equipde_models() {
  using namespace equipde;
  static constexpr ModelsLibrary library{
      {open_invariant_network, open_step_network, torch_can_use_gpu}, train, train_pinn};
  return &library;
}
