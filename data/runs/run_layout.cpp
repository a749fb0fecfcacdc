#include "data/runs/run_layout.hpp"

#include <fmt/format.h>

#include "data/hdf5/scales.hpp"
#include "data/runs/checkpoint_slots.hpp"
#include "data/runs/run_reader.hpp"

namespace equipde {
namespace {

/// With its checksum a chunk fits in half a page, and is never torn.
const hdf5::Layout growing_list{.shape = {0}, .chunk = {254}, .has_checksums = true};

void write_scale(hdf5::File& file, const std::string& name, std::span<const double> values) {
  hdf5::Dataset scale = file.create_dataset(name, {.shape = {values.size()}, .has_checksums = true});
  scale.write(values);
  scale.make_scale(name);
}

void lay_out_checkpoint(hdf5::Group checkpoint, const RunHeader& header) {
  checkpoint.set_integer("complete", 0);
  hdf5::Dataset schedule = checkpoint.create_dataset("schedule", growing_list);
  schedule.make_scale("schedule");
  write_from(0, schedule, header.schedule);
  create_text(checkpoint, "settings");
  hdf5::Dataset settings = checkpoint.dataset("settings");
  NamedLines lines = header.settings;
  lines["version"] = fmt::to_string(Checkpoint::version);
  write_text(settings, lines);
}

}  // namespace

void write_from(std::size_t start, hdf5::Dataset& list, std::span<const double> values) {
  list.grow_to(start + values.size());
  list.write({start}, {values.size()}, values);
}

/// The growing datasets come first, so that their headers share a page, and the two scales before their
/// users.
void lay_out_run(hdf5::File& file, const RunHeader& header) {
  const std::size_t nx = header.x.size();
  const std::size_t ny = header.y.size();
  hdf5::Dataset time = file.create_dataset("time", growing_list);
  hdf5::Group series = file.create_group("series");
  hdf5::Dataset t = series.create_dataset("t", growing_list);
  std::vector<hdf5::ScaledDataset> users;
  for (const std::string& name : header.fields) {
    file.create_dataset(name, {.shape = {0, ny, nx},
                               .storage = header.storage,
                               .chunk = {1, rows_per_band(nx, ny), nx},
                               .has_checksums = true});
    users.push_back({name, {"time", "y", "x"}});
  }
  for (const std::string& name : header.series) {
    series.create_dataset(name, growing_list);
    users.push_back({"series/" + name, {"series/t"}});
  }
  time.make_scale("time");
  t.make_scale("t");
  write_scale(file, "y", header.y);
  write_scale(file, "x", header.x);

  file.set_text("format", "equipde run");
  file.set_integer("format_version", run_format_version);
  file.set_text("case", header.case_text);
  file.set_text("operator", header.operator_identity);
  file.set_integer("seed", header.seed);
  file.set_number("spacing", header.spacing);
  file.set_text("status", "running");

  lay_out_checkpoint(file.create_group("checkpoint"), header);
  CheckpointSlots::create(file, {.shape = {0, ny, nx}, .storage = header.storage, .chunk = {1, ny, nx}},
                          users);
  hdf5::attach_scales(file, users);
  write_notes(file, header.notes);
}

}  // namespace equipde
