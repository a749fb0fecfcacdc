// equipde plot
#include "cli/commands.hpp"
#include "data/error.hpp"

namespace equipde::cli {

void run(const PlotArguments&) { throw InputError("plot is not available"); }

}  // namespace equipde::cli
