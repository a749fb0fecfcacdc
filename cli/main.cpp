// The equipde program: runs one command and turns its outcome into an exit status.
#include <omp.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string>
#include <thread>

#include "cli/commands.hpp"
#include "cli/signals.hpp"
#include "data/error.hpp"
#include "solver/devices/mpi_link.hpp"
#include "solver/simulation.hpp"

namespace {

using namespace equipde;

enum ExitStatus : std::uint8_t { done = 0, failed = 1, bad_input = 2, diverged = 3 };

/// Messages quote the user's text, which may span lines.
void print_error(std::string message) {
  std::ranges::replace_if(message, [](unsigned char c) { return c < ' '; }, ' ');
  std::fprintf(stderr, "equipde: %s\n", message.c_str());
}

/// Processes on one machine share its cores evenly, within those that the launcher has bound them to.
void share_cores(const Communicator& processes) {
  const int share = static_cast<int>(std::thread::hardware_concurrency()) / processes.size_on_machine();
  if (std::getenv("OMP_NUM_THREADS") == nullptr)
    omp_set_num_threads(std::clamp(share, 1, omp_get_num_procs()));
}

void run_command(std::span<const char* const> words, Communicator& processes) {
  std::optional<cli::Arguments> chosen = cli::parse_arguments(words);
  if (!chosen) return;
  if (processes.size() > 1) {
    auto* solve = std::get_if<cli::SolveArguments>(&*chosen);
    if (solve == nullptr)
      throw InputError(
          "only `equipde solve` runs on several processes; leave out mpirun, or add --independent");
    solve->processes = &processes;
    share_cores(processes);
  }
  std::visit(
      [](const auto& arguments) {
        if (arguments.threads > 0) omp_set_num_threads(arguments.threads);
        cli::run(arguments);
      },
      *chosen);
}

}  // namespace

int main(int argc, char** argv) {
  std::unique_ptr<Communicator::Link> link;
  const auto report = [&](ExitStatus status, std::string message) {
    if (link) std::signal(SIGTERM, SIG_IGN);  // The launcher sends it once another process has ended.
    if (!link || link->rank == 0) print_error(std::move(message));
    return status;
  };
  try {
    const std::span<const char* const> words(argv, argc);
    if (launched_processes() > 1 && std::ranges::count(words, cli::independent_flag) == 0)
      link = open_mpi_link();
    cli::handle_signals(/*quietly=*/link && link->rank != 0);
    Communicator processes = link ? Communicator(*link) : Communicator::alone();
    processes.together([&] { run_command(words, processes); });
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
