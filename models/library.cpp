#include "models/library.hpp"

#include "models/networks/loader.hpp"
#include "models/pinn/loader.hpp"

const equipde::NetworkLoader* equipde_models() {
  using namespace equipde;
  static constexpr ModelsLibrary library{{open_invariant_network, open_step_network}, train, train_pinn};
  return &library;
}
