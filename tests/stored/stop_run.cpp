// stop_run CASE RUN SHARE interrupt|kill: solves or resumes until that share of the time has passed.
// make_samples.py builds it against a release, since a signal would strike at no certain step.
#include <cstdlib>
#include <string>

#include "solver/case_file.hpp"
#include "solver/solve.hpp"

int main(int /*count*/, char** words) try {
  const double share = std::stod(words[3]);
  const bool kills = std::string(words[4]) == "kill";
  double done = 0;
  const auto should_stop = [&] {
    if (kills && done >= share) std::_Exit(0);
    return done >= share;
  };
  const equipde::Progress progress{[&](double fraction, auto /*note*/) { done = fraction; }, should_stop};
  equipde::solve_to_file(equipde::read_case(words[1]),
                         {.path = words[2], .resume = true, .checkpoint_seconds = 1e9},
                         {equipde::Device::cpu, progress});
  return 1;
} catch (const equipde::Interrupted&) {
  return 0;
}
