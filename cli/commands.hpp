// One `run` per command, each in its own <name>_command.cpp. They report failure by throwing.
#pragma once

#include <stdexcept>

#include "cli/arguments.hpp"

namespace equipde::cli {

void run(const TrainArguments& arguments);

void run(const InspectArguments& arguments);
void run(const InvariantsArguments& arguments);

void run(const SolveArguments& arguments);
void run(const CompareArguments& arguments);

/// Stands in for the commands that have no `run` above.
inline void run(const SharedArguments& /*arguments*/) { throw std::runtime_error("not implemented"); }

}  // namespace equipde::cli
