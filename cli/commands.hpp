// One `run` per command, each in its own <name>_command.cpp. They report failure by throwing.
#pragma once

#include "cli/arguments.hpp"

namespace equipde::cli {

void run(const TrainArguments& arguments);
void run(const InspectArguments& arguments);
void run(const InvariantsArguments& arguments);
void run(const SolveArguments& arguments);
void run(const CompareArguments& arguments);
void run(const PlotArguments& arguments);
void run(const PinnArguments& arguments);

}  // namespace equipde::cli
