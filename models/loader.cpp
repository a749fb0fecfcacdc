#include <dlfcn.h>

#include <filesystem>

#include "data/error.hpp"
#include "models/library.hpp"

namespace equipde {

const ModelsLibrary& load_models() {
  namespace fs = std::filesystem;
  const fs::path path =
      fs::canonical("/proc/self/exe").parent_path().parent_path() / "lib/libequipde_models.so";
  if (!fs::exists(path)) {
    throw InputError(path.string(), "missing, so this build cannot train; build with -DEQUIPDE_MODELS=ON");
  }
  void* library = dlopen(path.c_str(), RTLD_LAZY);  // Never closed: LibTorch cannot be unloaded.
  void* entry = library != nullptr ? dlsym(library, "equipde_models") : nullptr;
  if (entry == nullptr) throw std::runtime_error(std::string("cannot load the models library: ") + dlerror());
  return *reinterpret_cast<decltype(&equipde_models)>(entry)();
}

}  // namespace equipde
