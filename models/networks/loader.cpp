#include "models/networks/loader.hpp"

#include "data/error.hpp"

namespace equipde {

std::unique_ptr<InvariantNetwork> open_invariant_network(const ModelFile&, const std::string& where, Device) {
  throw InputError(where, "deep networks are not available");
}

}  // namespace equipde
