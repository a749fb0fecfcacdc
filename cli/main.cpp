// The equipde program: runs one command and turns its outcome into an exit status.
#include <omp.h>

#include <algorithm>
#include <cstdio>
#include <new>
#include <string>

#include "cli/commands.hpp"
#include "cli/signals.hpp"
#include "data/error.hpp"
#include "solver/simulation.hpp"

namespace {

enum ExitStatus : std::uint8_t { done = 0, failed = 1, bad_input = 2, diverged = 3 };

/// Messages quote the user's text, which may span lines.
ExitStatus report(ExitStatus status, std::string message) {
  std::ranges::replace_if(message, [](unsigned char c) { return c < ' '; }, ' ');
  std::fprintf(stderr, "equipde: %s\n", message.c_str());
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace equipde;
  cli::handle_signals();
  try {
    if (const auto chosen = cli::parse_arguments({argv, argv + argc})) {
      std::visit(
          [](const auto& arguments) {
            if (arguments.threads > 0) omp_set_num_threads(arguments.threads);
            cli::run(arguments);
          },
          *chosen);
    }
    return std::fflush(stdout) == 0 ? done : report(failed, "cannot write to standard output");
  } catch (const InputError& error) {
    return report(bad_input, error.what());
  } catch (const Diverged& error) {
    return report(diverged, error.what());
  } catch (const std::bad_alloc&) {
    return report(failed, "out of memory");
  } catch (const std::exception& error) {  // Interrupted too
    return report(failed, error.what());
  }
}
