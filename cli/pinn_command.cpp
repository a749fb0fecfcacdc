// equipde pinn
#include "cli/commands.hpp"
#include "data/error.hpp"

namespace equipde::cli {

void run(const PinnArguments&) { throw InputError("pinn is not available"); }

}  // namespace equipde::cli
