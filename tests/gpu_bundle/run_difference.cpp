// Prints how far one run of a case is from another: the largest difference in any frame of a field, as a
// share of the field's range, or in the last sample of a series, as a share of the series' size.
#include <fmt/format.h>

#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <vector>

#include "data/runs/run_reader.hpp"
#include "kernels/sweeper.hpp"

namespace equipde {
namespace {

double share_of(double scale, double difference) { return difference == 0 ? 0 : difference / scale; }

double field_difference(const RunReader& run, const RunReader& reference, int field) {
  std::vector<double> values(run.x().size() * run.y().size());
  std::vector<double> expected(values.size());
  double largest = 0;
  Extent range;
  for (std::size_t frame = 0; frame < run.times().size(); ++frame) {
    run.read_rows(field, frame, 0, values);
    reference.read_rows(field, frame, 0, expected);
    for (std::size_t cell = 0; cell < values.size(); ++cell) {
      if (std::isnan(values[cell]) && std::isnan(expected[cell])) continue;  // Outside the domain.
      largest = apply(Op::max, largest, std::abs(values[cell] - expected[cell]));
      range.include({expected[cell], expected[cell]});
    }
  }
  return share_of(range.width(), largest);
}

/// Earlier samples follow the steps, which may differ.
double series_difference(const RunReader& run, const RunReader& reference, int series) {
  double last = 0;
  run.read_samples(series, run.sample_count() - 1, {&last, 1});
  std::vector<double> expected(reference.sample_count());
  reference.read_samples(series, 0, expected);
  return share_of(extent_of(expected).magnitude(), std::abs(last - expected.back()));
}

double difference_between(const RunReader& run, const RunReader& reference) {
  if (run.x() != reference.x() || run.y() != reference.y() ||
      run.times().size() != reference.times().size() || run.field_names() != reference.field_names() ||
      run.series_names() != reference.series_names()) {
    throw std::runtime_error("the runs have other cells, frames, fields or series");
  }
  double worst = 0;
  for (int field = 0; field < std::ssize(run.field_names()); ++field)
    worst = apply(Op::max, worst, field_difference(run, reference, field));
  // Series 0 is the time, and rounding moves the step at which a steady state is noticed.
  for (int series = 1; series < std::ssize(run.series_names()); ++series)
    worst = apply(Op::max, worst, series_difference(run, reference, series));
  return worst;
}

}  // namespace
}  // namespace equipde

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("give a run file, and the one to compare it with");
  fmt::print("{}\n", equipde::difference_between(equipde::RunReader(argv[1]), equipde::RunReader(argv[2])));
} catch (const std::exception& error) {
  std::fprintf(stderr, "run_difference: %s\n", error.what());
  return 1;
}
