#include "data/runs/run_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "data/runs/migration.hpp"
#include "data/runs/run_reader.hpp"

namespace equipde {
namespace {

namespace fs = std::filesystem;

const hdf5::Layout growing_list{.shape = {0}, .chunk = {256}};

void write_from(std::size_t start, hdf5::Dataset& list, std::span<const double> values) {
  list.grow_to(start + values.size());
  list.write({start}, {values.size()}, values);
}

/// A zero ends it, since the dataset cannot shrink.
std::vector<double> read_schedule(const hdf5::File& file) {
  std::vector<double> schedule = file.dataset("checkpoint/schedule").read();
  schedule.erase(std::ranges::find(schedule, 0.0), schedule.end());
  return schedule;
}

/// The growing datasets come first, so that their headers share a page, and each scale before its users.
void lay_out(hdf5::File& file, const RunHeader& header) {
  const std::size_t nx = header.x.size();
  const std::size_t ny = header.y.size();
  const hdf5::Layout frames{.shape = {0, ny, nx}, .storage = header.storage, .chunk = {1, ny, nx}};
  std::array scales{file.create_dataset("time", growing_list), file.create_dataset("y", {.shape = {ny}}),
                    file.create_dataset("x", {.shape = {nx}})};
  for (const std::string& name : header.fields) file.create_dataset(name, frames);
  hdf5::Group series = file.create_group("series");
  hdf5::Dataset t = series.create_dataset("t", growing_list);
  for (const std::string& name : header.series) series.create_dataset(name, growing_list);

  scales[1].write(header.y);
  scales[2].write(header.x);
  scales[0].make_scale("time");
  scales[1].make_scale("y");
  scales[2].make_scale("x");
  t.make_scale("t");
  for (const std::string& name : header.fields) {
    for (unsigned axis = 0; axis < scales.size(); ++axis) file.dataset(name).attach_scale(axis, scales[axis]);
  }
  for (const std::string& name : header.series) series.dataset(name).attach_scale(0, t);

  file.set_text("format", "equipde run");
  file.set_integer("format_version", run_format_version);
  file.set_text("case", header.case_text);
  file.set_text("operator", header.operator_identity);
  file.set_integer("seed", header.seed);
  file.set_number("spacing", header.spacing);
  file.set_text("status", "running");

  hdf5::Group checkpoint = file.create_group("checkpoint");
  checkpoint.set_integer("complete", 0);
  hdf5::Dataset schedule = checkpoint.create_dataset("schedule", growing_list);
  schedule.make_scale("schedule");
  write_from(0, schedule, header.schedule);
  create_text(checkpoint, "settings");
  hdf5::Dataset settings = checkpoint.dataset("settings");
  NamedLines lines = header.settings;
  lines["version"] = fmt::to_string(Checkpoint::version);
  write_text(settings, lines);
  CheckpointSlots::create(checkpoint, frames, scales[1], scales[2]);
  write_notes(file, header.notes);
}

OutputFile claim(const fs::path& path, bool overwrite, bool resume, const std::vector<fs::path>& inputs) {
  std::error_code ignored;
  if (resume && fs::exists(path, ignored)) return OutputFile::existing(path, inputs);
  return {path, overwrite, inputs};
}

}  // namespace

bool is_reserved_in_run_file(std::string_view name) {
  return name == "time" || name == "y" || name == "x" || name == "series" || name == "checkpoint";
}

RunFile::RunFile(const fs::path& path, bool overwrite, bool resume, const std::vector<fs::path>& inputs)
    : output_(claim(path, overwrite, resume, inputs)), vtk_(path, overwrite, inputs) {
  try {
    if (output_.is_published()) load();
  } catch (const hdf5::Error& error) {
    throw damaged_run(path, error.what());
  }
}

void RunFile::open(const std::vector<std::string>& fields, const std::vector<std::string>& series) {
  const hdf5::File& root = file_.emplace(output_, hdf5::GrowingFile::Mode::open).root();
  time_ = root.dataset("time");
  for (const std::string& name : fields) fields_.push_back(root.dataset(name));
  series_.push_back({root.dataset("series/t")});
  for (const std::string& name : series) series_.push_back({root.dataset("series/" + name)});
  slots_.emplace(*file_, fields_, fields);
}

void RunFile::load() {
  const RunReader reader(output_.path());
  open(reader.field_names(), {reader.series_names().begin() + 1, reader.series_names().end()});
  const std::vector<double>& times = reader.times();
  SavedRun saved{.settings = migrated_settings(read_text(file_->root().dataset("checkpoint/settings"))),
                 .schedule = read_schedule(file_->root()),
                 .frame_count = times.size()};
  saved.checkpoint = slots_->load(saved.settings);
  std::vector<double>& schedule = saved.schedule;
  schedule.resize(std::min(schedule.size(), std::max<std::size_t>(times.size(), 1)));
  // Only the last frame of a steady run comes early.
  const auto is_on_time = [&](std::size_t frame) {
    return times[frame] == schedule[frame - 1] ||
           (frame + 1 == times.size() && times[frame] < schedule[frame - 1]);
  };
  bool is_sound = !schedule.empty() && schedule.size() + 1 >= times.size() &&
                  std::ranges::is_sorted(schedule) && std::isfinite(schedule.back());
  for (std::size_t frame = 1; is_sound && frame < times.size(); ++frame) is_sound = is_on_time(frame);
  if (!is_sound) throw hdf5::Error("its times do not match its schedule");
  if (!times.empty()) saved.frame_time = times.back();
  if (reader.sample_count() > 0) reader.read_samples(0, reader.sample_count() - 1, {&saved.sample_time, 1});
  saved_ = std::move(saved);
}

void RunFile::require_space(std::size_t frames, double bytes_per_frame) const {
  const double needed = frames * bytes_per_frame;
  std::error_code unknown;  // The sizes are then the largest possible.
  const fs::space_info disk =
      fs::space(output_.is_published() ? output_.path() : output_.staging_path(), unknown);
  if (disk.capacity > 0 && needed > disk.available) {
    throw InputError(
        output_.path().string(),
        fmt::format("{} frames need {:.1f} GB, but the disk has {:.1f} GB free; save fewer frames", frames,
                    1e-9 * needed, 1e-9 * disk.available));
  }
}

void RunFile::start(const RunHeader& header) {
  if (saved_) {
    if (header.schedule != read_schedule(file_->root())) reschedule(header);
    if (file_->root().group("checkpoint").integer("complete") == 0) {
      set_status(RunStatus::running);
    }
  } else {
    {  // HDF5 would reuse the space that laying out frees, unless the file is opened anew.
      hdf5::GrowingFile created(output_, hdf5::GrowingFile::Mode::create);
      lay_out(created.root(), header);
      created.commit();
    }
    output_.publish();
    open(header.fields, header.series);
  }
  vtk_.publish(header, time_->length());
}

void RunFile::reschedule(const RunHeader& header) {
  set_status(RunStatus::running);
  file_->root().update("case", header.case_text);
  file_->commit();
  std::vector<double> ended = header.schedule;
  ended.push_back(0);
  hdf5::Dataset schedule = file_->root().dataset("checkpoint/schedule");
  write_from(0, schedule, ended);
  file_->commit();
}

void RunFile::append_sample(double time, std::span<const double> values) {
  series_.front().pending.push_back(time);
  for (std::size_t i = 0; i < values.size(); ++i) series_.at(i + 1).pending.push_back(values[i]);
}

void RunFile::write_samples() {
  const std::size_t count = series_.front().dataset.length();
  for (auto& [dataset, pending] : series_) {
    if (!pending.empty()) write_from(count, dataset, pending);
    pending.clear();
  }
}

void RunFile::append_frame(double time, const RowSource& rows) {
  const std::size_t frame = time_->length();
  const hdf5::Shape shape = fields_.front().shape();
  const std::size_t nx = shape[2];
  for (int field = 0; field < std::ssize(fields_); ++field) {
    fields_[field].grow_to(frame + 1);
    for_each_band(nx, shape[1], [&](int first_row, std::span<double> band) {
      rows(field, first_row, band);
      fields_[field].write({frame, static_cast<std::size_t>(first_row), 0}, {1, band.size() / nx, nx}, band);
      file_->require_written();
    });
  }
  write_samples();
  write_from(frame, *time_, {&time, 1});
  file_->commit();
  vtk_.set_frame_count(frame + 1);
}

void RunFile::save_checkpoint(const Checkpoint& checkpoint) {
  write_samples();
  slots_->save(checkpoint, time_->length() - 1);
}

/// `status` is variable-length text, which is never read. The flag is set only while that says "complete".
void RunFile::set_status(RunStatus status) {
  constexpr std::array names{"running", "complete", "interrupted", "diverged"};
  hdf5::Group checkpoint = file_->root().group("checkpoint");
  const auto set_flag = [&](std::int64_t value) {
    checkpoint.update("complete", value);
    file_->commit();
  };
  if (checkpoint.integer("complete") != 0) {
    if (status == RunStatus::complete) return;
    set_flag(0);
  }
  write_samples();
  file_->root().update("status", names[static_cast<std::size_t>(status)]);
  file_->commit();
  if (status == RunStatus::complete) set_flag(1);
}

}  // namespace equipde
