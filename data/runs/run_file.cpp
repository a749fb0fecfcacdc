#include "data/runs/run_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "data/runs/migration.hpp"
#include "data/runs/run_layout.hpp"
#include "data/runs/run_reader.hpp"

namespace equipde {
namespace {

namespace fs = std::filesystem;

using namespace std::chrono_literals;

/// A commit waits for the disk, so frames that come quickly share one. A run that is over before the first
/// waits only once, at its end.
constexpr auto least_pause = 100ms;
constexpr auto longest_pause = 2s;
constexpr int pause_per_cost = 20;

constexpr const char* digest_entry = "file/digest";

/// Enough for a few frames and both checkpoints, before the file's rate of growth is known.
std::uint64_t room_for(const RunHeader& header) {
  constexpr std::uint64_t planes_per_field = 32;
  constexpr std::uint64_t bytes_per_dataset = 16 << 10;
  const std::uint64_t plane_bytes = header.x.size() * header.y.size() * sizeof(double);
  return planes_per_field * plane_bytes * header.fields.size() +
         bytes_per_dataset * (header.fields.size() + header.series.size() + 4);
}

/// A zero ends it, since the dataset cannot shrink.
std::vector<double> read_schedule(const hdf5::File& file) {
  const hdf5::Dataset list = file.dataset("checkpoint/schedule");
  list.require_chunks({0}, {list.length()});
  std::vector<double> schedule = list.read();
  schedule.erase(std::ranges::find(schedule, 0.0), schedule.end());
  return schedule;
}

}  // namespace

bool is_reserved_in_run_file(std::string_view name) {
  return name == "time" || name == "y" || name == "x" || name == "series" || name == "checkpoint";
}

RunFile::RunFile(const fs::path& path, bool overwrite, bool resume, const std::vector<fs::path>& inputs)
    : destination_(path, overwrite, resume, inputs) {
  try {
    if (destination_.output().is_published()) load();
  } catch (const hdf5::Error& error) {
    throw damaged_run(this->path(), error.what());
  }
}

void RunFile::open(const std::vector<std::string>& fields, const std::vector<std::string>& series) {
  const hdf5::File& root = file_.emplace(destination_.output(), hdf5::GrowingFile::Mode::open).root();
  time_ = List{root.dataset("time")};
  for (const std::string& name : fields) fields_.push_back(root.dataset(name));
  series_.push_back({root.dataset("series/t")});
  for (const std::string& name : series) series_.push_back({root.dataset("series/" + name)});
  slots_.emplace(*file_, fields_, fields);
}

void RunFile::load() {
  const RunReader reader(path());
  open(reader.field_names(), {reader.series_names().begin() + 1, reader.series_names().end()});
  const std::vector<double>& times = reader.times();
  SavedRun saved{.settings = migrated_settings(read_text(file_->root().dataset("checkpoint/settings"))),
                 .schedule = read_schedule(file_->root()),
                 .frame_count = times.size()};
  saved.checkpoint = slots_->load(saved.settings);
  std::vector<double> recorded;
  if (saved.checkpoint) {
    recorded = saved.checkpoint->numbers[digest_entry];
    saved.checkpoint->numbers.erase(digest_entry);
  }
  digest_.emplace(reader, recorded);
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
  const fs::space_info disk = fs::space(saved_ ? path() : destination_.output().staging_path(), unknown);
  if (disk.capacity > 0 && needed > disk.available) {
    throw InputError(
        path().string(),
        fmt::format("{} frames need {:.1f} GB, but the disk has {:.1f} GB free; save fewer frames", frames,
                    1e-9 * needed, 1e-9 * disk.available));
  }
}

void RunFile::start(const RunHeader& header) {
  header_ = header;
  if (!saved_) {
    {  // HDF5 would reuse the space that laying out frees, unless the file is opened anew.
      hdf5::GrowingFile created(destination_.output(), hdf5::GrowingFile::Mode::create);
      lay_out_run(created.root(), header);
      destination_.mark(created.root());
      created.commit();
    }
    open(header.fields, header.series);
    digest_.emplace(header.y, header.x, fields_.size(), series_.size());
  }
  file_->keep_room(room_for(header));
  if (!saved_) {
    file_->commit();
    destination_.output().publish();
  }
  destination_.vtk().publish(header, frame_count());
  if (saved_) {
    protect();
    if (header.schedule != read_schedule(file_->root())) reschedule();
    if (!is_complete()) write_status(RunStatus::running);
  }
  next_commit_ = Clock::now() + least_pause;
}

void RunFile::protect() {
  if (std::exchange(is_protected_, true)) return;
  destination_.output().sync();
  file_->order_on_disk();
}

void RunFile::reschedule() {
  write_status(RunStatus::running);
  file_->root().update("case", header_.case_text);
  file_->commit();
  std::vector<double> ended = header_.schedule;
  ended.push_back(0);
  hdf5::Dataset schedule = file_->root().dataset("checkpoint/schedule");
  write_from(0, schedule, ended);
  file_->commit();
}

void RunFile::append_sample(double time, std::span<const double> values) {
  series_.front().pending.push_back(time);
  for (std::size_t i = 0; i < values.size(); ++i) series_.at(i + 1).pending.push_back(values[i]);
}

void RunFile::write_lists() {
  const auto write = [](std::size_t start, List& list) {
    if (!list.pending.empty()) write_from(start, list.dataset, list.pending);
    list.pending.clear();
  };
  const std::size_t samples = series_.front().dataset.length();
  for (int index = 0; List& list : series_) {
    if (!list.pending.empty()) digest_->add_samples(index, list.pending);
    write(samples, list);
    ++index;
  }
  write(time_->dataset.length(), *time_);
}

void RunFile::show_pending() {
  write_lists();
  file_->commit();
  destination_.vtk().set_frame_count(frame_count());
}

void RunFile::append_frame(double time, const RowSource& rows) {
  const std::size_t frame = frame_count();
  const hdf5::Shape shape = fields_.front().shape();
  const std::size_t nx = shape[2];
  for (int field = 0; field < std::ssize(fields_); ++field) {
    fields_[field].grow_to(frame + 1);
    for_each_band(nx, shape[1], [&](int first_row, std::span<double> band) {
      rows(field, first_row, band);
      digest_->add_rows(field, band);
      fields_[field].write({frame, static_cast<std::size_t>(first_row), 0}, {1, band.size() / nx, nx}, band);
      file_->require_written();
    });
  }
  time_->pending.push_back(time);
  if (frame == 0) show_pending();  // The first step may be long in coming, or fail.
}

void RunFile::keep_up() {
  if (Clock::now() >= next_commit_) commit();
}

void RunFile::commit() {
  const Clock::time_point start = Clock::now();
  protect();
  show_pending();
  const Clock::time_point end = Clock::now();
  next_commit_ =
      end + std::clamp<Clock::duration>(pause_per_cost * (end - start), least_pause, longest_pause);
}

void RunFile::save_checkpoint(const Checkpoint& checkpoint) {
  write_lists();
  Checkpoint with_digest = checkpoint;
  with_digest.numbers[digest_entry] = digest_->record(frame_count(), series_.front().dataset.length());
  slots_->save(with_digest, frame_count() - 1);
  if (is_protected_) file_->sync();
  destination_.vtk().set_frame_count(frame_count());
}

void RunFile::set_status(RunStatus status) {
  if (status != RunStatus::complete || !is_complete()) {
    write_status(status);
    file_->keep_room(0);
    file_->commit();
    file_->sync();
  }
  if (status == RunStatus::complete) destination_.take_final_name(header_, frame_count());
}

bool RunFile::is_complete() { return file_->root().group("checkpoint").integer("complete") != 0; }

/// `status` is variable-length text, which is never read. The flag is set only while that says "complete".
void RunFile::write_status(RunStatus status) {
  constexpr std::array names{"running", "complete", "interrupted", "diverged"};
  const auto set_flag = [&](std::int64_t value) {
    file_->root().group("checkpoint").update("complete", value);
    file_->commit();
  };
  if (is_complete()) set_flag(0);
  show_pending();
  file_->root().update("status", names[static_cast<std::size_t>(status)]);
  file_->commit();
  if (status == RunStatus::complete) set_flag(1);
}

}  // namespace equipde
