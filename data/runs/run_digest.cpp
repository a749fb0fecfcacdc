#include "data/runs/run_digest.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "data/base/checksum.hpp"
#include "data/runs/run_store.hpp"

namespace equipde {
namespace {

/// The same before and after it is stored in either precision, whatever becomes of NaN and denormal numbers.
float coarse(double value) {
  using Limits = std::numeric_limits<float>;
  const auto single = static_cast<float>(std::clamp<double>(value, Limits::lowest(), Limits::max()));
  return std::abs(single) >= 2 * Limits::min() ? single : 0;
}

}  // namespace

RunDigest::RunDigest(std::span<const double> y, std::span<const double> x, std::size_t fields,
                     std::size_t series)
    : scales_(checksum(std::as_bytes(x), checksum(std::as_bytes(y)))), fields_(fields), series_(series) {}

RunDigest::RunDigest(const RunReader& run, std::span<const double> recorded)
    : RunDigest(run.y(), run.x(), run.field_names().size(), run.series_names().size()) {
  std::size_t frames = 0;
  std::size_t samples = 0;
  const auto read_up_to = [&](double frame_count, double sample_count) {
    for (; frames < std::min<double>(frame_count, run.times().size()); ++frames) {
      for (int field = 0; field < std::ssize(fields_); ++field) {
        for_each_band(run.x().size(), run.y().size(), [&](int first_row, std::span<double> band) {
          run.read_rows(field, frames, first_row, band);
          add_rows(field, band);
        });
      }
    }
    const auto end = static_cast<std::size_t>(std::min<double>(sample_count, run.sample_count()));
    for (int series = 0; series < std::ssize(series_); ++series) {
      for_each_band(1, end - samples, [&](int first, std::span<double> values) {
        run.read_samples(series, samples + first, values);
        add_samples(series, values);
      });
    }
    samples = end;
  };
  if (recorded.size() >= 2) {
    read_up_to(recorded[0], recorded[1]);
    if (!std::ranges::equal(record(frames, samples), recorded))
      throw damaged_run(run.path(), "its frames and series are not those that its checkpoint recorded");
  }
  read_up_to(INFINITY, INFINITY);
}

void RunDigest::add_rows(int field, std::span<const double> values) {
  std::vector<float> singles(values.size());
  std::ranges::transform(values, singles.begin(), coarse);
  fields_[field] = checksum(std::as_bytes(std::span(singles)), fields_[field]);
}

void RunDigest::add_samples(int series, std::span<const double> values) {
  series_[series] = checksum(std::as_bytes(values), series_[series]);
}

std::vector<double> RunDigest::record(std::size_t frames, std::size_t samples) const {
  const std::uint32_t sum =
      checksum(std::as_bytes(std::span(series_)), checksum(std::as_bytes(std::span(fields_)), scales_));
  return {static_cast<double>(frames), static_cast<double>(samples), static_cast<double>(sum)};
}

}  // namespace equipde
