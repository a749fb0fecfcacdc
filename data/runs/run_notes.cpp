#include "data/runs/run_notes.hpp"

#include <algorithm>

namespace equipde {
namespace {

const std::string outlines_group = "case-outlines";  // No field can have this name.
constexpr std::size_t numbers_per_segment = 4;

void write_segments(hdf5::File& file, const std::string& name, const std::vector<Segment>& segments) {
  if (segments.empty() || segments.size() > Outlines::max_segments) return;
  std::vector<double> numbers;
  for (const auto& [from, to] : segments) numbers.insert(numbers.end(), {from[0], from[1], to[0], to[1]});
  hdf5::Group group =
      file.contains(outlines_group) ? file.group(outlines_group) : file.create_group(outlines_group);
  hdf5::Dataset list = group.create_dataset(name, {.shape = {numbers.size()}});
  list.write(numbers);
  list.make_scale(name);  // netCDF readers want one for every axis.
}

std::vector<Segment> read_segments(const hdf5::File& file, const std::string& name) {
  const std::string path = outlines_group + '/' + name;
  if (!file.contains(path)) return {};
  const hdf5::Dataset list = file.dataset(path);
  if (list.shape().size() != 1 || list.length() > numbers_per_segment * Outlines::max_segments)
    throw hdf5::Error("an outline has the wrong shape");
  const std::vector<double> numbers = list.read();
  std::vector<Segment> segments;
  for (std::size_t i = 0; i + numbers_per_segment <= numbers.size(); i += numbers_per_segment)
    segments.push_back({{{numbers[i], numbers[i + 1]}, {numbers[i + 2], numbers[i + 3]}}});
  return segments;
}

}  // namespace

void write_notes(hdf5::File& file, const RunNotes& notes) {
  for (const auto& [path, units] : notes.units) file.dataset(path).set_attribute("units", units);
  if (notes.probe_series > 0)
    file.group("series").set_integer("probes", static_cast<std::int64_t>(notes.probe_series));
  write_segments(file, "domain", notes.outlines.domain);
  write_segments(file, "materials", notes.outlines.materials);
}

RunNotes read_notes(const hdf5::File& file) {
  RunNotes notes{.outlines = {read_segments(file, "domain"), read_segments(file, "materials")}};
  for (const std::string& path : file.dataset_paths()) {
    if (const hdf5::Dataset dataset = file.dataset(path); dataset.has_attribute("units"))
      notes.units[path] = dataset.text("units");
  }
  if (const hdf5::Group series = file.group("series"); series.has_attribute("probes"))
    notes.probe_series = std::max<std::int64_t>(series.integer("probes"), 0);
  return notes;
}

}  // namespace equipde
