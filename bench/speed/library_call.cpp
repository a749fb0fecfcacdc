// Usage: library_call THREADS solve CASE.toml | invariants FIELD | compare CASE.toml | train MODEL.h5
// Makes one call of the C++ library, and prints the seconds that it took.
#include <fmt/format.h>
#include <omp.h>

#include <chrono>
#include <functional>
#include <map>
#include <string>

#include "models/library.hpp"
#include "solver/case_file.hpp"
#include "solver/comparison.hpp"
#include "solver/invariants.hpp"
#include "solver/solve.hpp"

int main(int argc, char** argv) try {
  using namespace equipde;
  if (argc != 4) throw std::invalid_argument("give the threads, a call and its file");
  omp_set_num_threads(std::stoi(argv[1]));
  const std::string call = argv[2];
  const std::string file = argv[3];
  Field field = call == "invariants" ? read_field(FieldSource(file)) : Field();
  if (call == "train") static_cast<void>(load_models());

  const std::map<std::string, std::function<void()>> calls{
      {"solve", [&] { static_cast<void>(solve(read_case(file))); }},
      {"invariants", [&] { static_cast<void>(invariants(std::move(field), load_operator("learned"), {})); }},
      {"compare", [&] { static_cast<void>(compare(read_case(file), {{"learned", "fd2"}})); }},
      {"train", [&] { load_models().train({.output = file, .overwrite = true}); }}};
  const auto start = std::chrono::steady_clock::now();
  calls.at(call)();
  fmt::print("{}\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
} catch (const std::exception& error) {
  fmt::print(stderr, "library_call: {}\n", error.what());
  return 1;
}
