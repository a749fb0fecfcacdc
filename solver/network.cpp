#include "solver/network.hpp"

#include <dlfcn.h>

#include "data/error.hpp"

namespace equipde {

const NetworkLoader& load_networks() {
  void* library = dlopen("libequipde_models.so", RTLD_LAZY);  // Never closed: LibTorch cannot be unloaded.
  void* entry = library != nullptr ? dlsym(library, "equipde_models") : nullptr;
  if (entry == nullptr) {
    throw InputError(std::string("networks need LibTorch and a build with -DEQUIPDE_MODELS=ON: ") +
                     dlerror());
  }
  return *reinterpret_cast<decltype(&equipde_models)>(entry)();
}

}  // namespace equipde
