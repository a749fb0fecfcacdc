// The way to MPI, which is loaded only into processes that a launcher started as several.
#pragma once

#include <memory>

#include "solver/devices/communicator.hpp"

namespace equipde {

/// How many processes mpirun or srun started together with this one; 1 without a launcher.
[[nodiscard]] int launched_processes();

/// Starts MPI, which ends with the link. Throws InputError if this build has no MPI, or not the launcher's.
[[nodiscard]] std::unique_ptr<Communicator::Link> open_mpi_link();

}  // namespace equipde

/// The MPI library's one entry point. The caller owns the result.
extern "C" equipde::Communicator::Link* equipde_mpi();
