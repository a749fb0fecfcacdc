// Deep networks as the solver sees them: no LibTorch here, and none loaded until one is opened.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>

#include "data/base/field.hpp"
#include "data/formats/model_file.hpp"
#include "solver/devices/device.hpp"

namespace equipde {

struct Case;
struct System;

/// A network that gives the differential invariants of a field.
class InvariantNetwork {
 public:
  virtual ~InvariantNetwork() = default;

  /// How many cells it sees each way.
  [[nodiscard]] virtual int reach() const = 0;

  /// In the order of `invariant_names`, on the cells whose whole view lies in `u`: each is 2 · reach()
  /// narrower and lower. Any amplitude and spacing will do.
  [[nodiscard]] virtual std::array<Field, 5> invariants(const Field& u, double spacing) = 0;
};

/// A network that takes a whole time step of one case.
class StepNetwork {
 public:
  virtual ~StepNetwork() = default;

  /// Advances every unknown of the system from `time` by the case's dt.
  virtual void step(std::span<Field> unknowns, double time) = 0;
};

/// Both throw InputError, with `where` as the place, for a model that is malformed or does not suit the case.
/// `device` comes from `choose_device`.
struct NetworkLoader {
  std::unique_ptr<InvariantNetwork> (*open_invariant_network)(const ModelFile& model,
                                                              const std::string& where, Device device);
  /// The system outlives the network.
  std::unique_ptr<StepNetwork> (*open_step_network)(const ModelFile& model, const std::string& where,
                                                    const Case& problem, const System& system, Device device);
  /// LibTorch may lack CUDA, or need a newer driver than the solver does.
  bool (*can_use_gpu)();
};

/// Loads the models library. Throws InputError if it or LibTorch is missing.
[[nodiscard]] const NetworkLoader& load_networks();

/// `choose_device` for a job that runs in LibTorch.
[[nodiscard]] inline Device choose_network_device(Device requested, double cpu_seconds, double bytes = 0) {
  const Device device = choose_device(requested, cpu_seconds, bytes);
  return device == requested || device == Device::cpu || load_networks().can_use_gpu() ? device : Device::cpu;
}

}  // namespace equipde

/// The models library's one entry point.
extern "C" const equipde::NetworkLoader* equipde_models();
