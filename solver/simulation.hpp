// A case being solved: its state on a device, advanced to given times.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "data/base/field.hpp"
#include "data/error.hpp"
#include "data/runs/checkpoint.hpp"
#include "solver/cases/case.hpp"
#include "solver/devices/communicator.hpp"
#include "solver/devices/device.hpp"
#include "solver/engine/statistics.hpp"
#include "solver/operator.hpp"
#include "solver/readout/error_norms.hpp"

namespace equipde {

struct Outlines;

/// Of several processes, each makes every call, and only the leader is given rows or asked for them.
class Simulation {
 public:
  /// Checks the whole case and sets the initial state. Throws InputError.
  explicit Simulation(const Case& problem, Device device = Device::automatic,
                      Communicator& processes = Communicator::alone());
  /// Goes on from a checkpoint of the same case, whose later frames may differ: bit for bit if this release
  /// saved it, and otherwise with a fresh choice of steps. Throws InputError.
  Simulation(const Case& problem, const Checkpoint& checkpoint, Device device = Device::automatic,
             Communicator& processes = Communicator::alone());
  ~Simulation();

  /// Lands exactly on `time`, or stops once steady, reporting the times passed on the way. Throws Diverged.
  void advance_to(double time, const std::function<void(double)>& on_progress = {});

  /// Between calls of `advance_to` or within `on_progress`, which may also throw to stop it.
  /// The checkpoint stays as it was taken, and must not outlive the simulation.
  [[nodiscard]] Checkpoint checkpoint() const;

  [[nodiscard]] double time() const;
  [[nodiscard]] bool is_steady() const;
  [[nodiscard]] Device device() const;
  [[nodiscard]] Communicator& processes() const;
  [[nodiscard]] const Operator& used_operator() const;
  /// What takes the equations' derivatives by now: "operator", "fluxes" between neighbours, both or neither.
  [[nodiscard]] std::vector<std::string> schemes() const;
  [[nodiscard]] const Statistics& statistics() const;

  /// Whole rows of an unknown, so that saving a frame needs no copy of the field. Cells outside the
  /// domain are NaN.
  void read_rows(int unknown, int first_row, std::span<double> values) const;
  [[nodiscard]] Field field(int unknown) const;

  /// Entries of the case's `integrals` and `probes`, at the present time.
  [[nodiscard]] double integral(int index) const;
  [[nodiscard]] double probe(int unknown, int index) const;

  /// The case's `exact` at the present time, and the distance from it within the domain; none if it has none.
  [[nodiscard]] std::optional<Field> exact(int unknown) const;
  [[nodiscard]] std::optional<ErrorNorms> error(int unknown) const;

  /// Of the domain and the materials, for pictures.
  [[nodiscard]] Outlines outlines() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace equipde
