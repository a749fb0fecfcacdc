// The part that an operator plays in a run. Nothing below this knows what kind it is.
#pragma once

#include <memory>

#include "solver/operator.hpp"
#include "solver/stepping/integrator.hpp"

namespace equipde {

/// A rough size of a run, on each process.
struct Workload {
  double cell_updates;
  double bytes;
};

/// As it stands, the method of stencils alone.
class Method {
 public:
  virtual ~Method() = default;

  /// Throws InputError, as do the next two.
  [[nodiscard]] virtual Device choose_device(Device requested, Workload workload,
                                             const Communicator& processes) const;
  /// Before an engine is built on the system.
  virtual void adapt(System& /*system*/, Device /*device*/) const {}
  [[nodiscard]] virtual std::unique_ptr<Integrator> make_integrator(Engine& engine, const Case& problem);

  /// After each advance of the integrator. Throws Diverged.
  virtual void check() {}
  virtual void archive(Archive& /*archive*/) {}
};

[[nodiscard]] std::unique_ptr<Method> method_of(const Operator& op);

}  // namespace equipde
