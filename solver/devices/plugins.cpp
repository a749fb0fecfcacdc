// Loads the parts of the product that most runs do without, from beside the program or the library.
#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>

#include "data/error.hpp"
#include "solver/devices/mpi_link.hpp"
#include "solver/devices/network.hpp"

namespace equipde {
namespace {

/// The function `name` of lib<name>.so, which is never closed: neither LibTorch nor MPI can be unloaded.
template <class Function>
Function* entry_point(const std::string& name, int visibility, std::string_view needs) {
  void* library = dlopen(("lib" + name + ".so").c_str(), RTLD_LAZY | visibility);
  void* entry = library != nullptr ? dlsym(library, name.c_str()) : nullptr;
  if (entry == nullptr) throw InputError(needs, dlerror());
  return reinterpret_cast<Function*>(entry);
}

}  // namespace

const NetworkLoader& load_networks() {
  return *entry_point<decltype(equipde_models)>(
      "equipde_models", RTLD_LOCAL, "networks need LibTorch and a build with -DEQUIPDE_MODELS=ON")();
}

int launched_processes() {
  const auto count_in = [](const char* variable) {
    const char* text = std::getenv(variable);
    return text != nullptr ? std::strtol(text, nullptr, 10) : 0;
  };
  const long by_slurm = std::getenv("PMIX_RANK") != nullptr ? count_in("SLURM_STEP_NUM_TASKS") : 0;
  for (const long count : {count_in("OMPI_COMM_WORLD_SIZE"), count_in("PMI_SIZE"), by_slurm}) {
    if (count > 0) return static_cast<int>(count);
  }
  return 1;
}

std::unique_ptr<Communicator::Link> open_mpi_link() {
  const int launched = launched_processes();
  // Open MPI's own plugins look for its symbols globally.
  std::unique_ptr<Communicator::Link> link(entry_point<decltype(equipde_mpi)>(
      "equipde_mpi", RTLD_GLOBAL, "several processes need a build with MPI, or --independent")());
  if (link->size < launched) {
    throw InputError(
        fmt::format("the launcher started {} processes, but MPI finds {}; use the mpirun of the MPI that "
                    "equipde was built with, or add --independent",
                    launched, link->size));
  }
  return link;
}

}  // namespace equipde
