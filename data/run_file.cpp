#include "data/run_file.hpp"

#include <algorithm>
#include <array>

namespace equipde {
namespace {

constexpr std::size_t band_cells = 1 << 16;
constexpr std::size_t times_per_chunk = 256;

hdf5::Dataset create_time_scale(hdf5::Group& group, const std::string& name) {
  hdf5::Dataset scale = group.create_dataset(name, {.shape = {0}, .chunk = {times_per_chunk}});
  scale.make_scale(name);
  return scale;
}

void append(hdf5::Dataset& dataset, std::span<const double> values) {
  const std::size_t size = dataset.shape().front();
  dataset.resize({size + values.size()});
  dataset.write({size}, {values.size()}, values);
}

hdf5::Dataset create_space_scale(hdf5::File& file, const std::string& name, std::span<const double> centres) {
  hdf5::Dataset scale = file.create_dataset(name, {.shape = {centres.size()}});
  scale.write(centres);
  scale.make_scale(name);
  return scale;
}

}  // namespace

bool is_reserved_in_run_file(std::string_view name) {
  return name == "time" || name == "y" || name == "x" || name == "series";
}

RunFile::RunFile(OutputFile output, const RunHeader& header)
    : output_(std::move(output)),
      file_(hdf5::File::create(output_.staging_path())),
      time_(create_time_scale(file_, "time")),
      nx_(header.x.size()),
      ny_(header.y.size()) {
  const hdf5::Dataset y = create_space_scale(file_, "y", header.y);
  const hdf5::Dataset x = create_space_scale(file_, "x", header.x);
  for (const std::string& name : header.fields) {
    hdf5::Dataset field = file_.create_dataset(
        name, {.shape = {0, ny_, nx_}, .storage = header.storage, .chunk = {1, ny_, nx_}});
    field.attach_scale(0, time_);
    field.attach_scale(1, y);
    field.attach_scale(2, x);
    fields_.push_back(std::move(field));
  }
  hdf5::Group group = file_.create_group("series");
  series_.push_back({create_time_scale(group, "t")});
  for (const std::string& name : header.series) {
    series_.push_back({group.create_dataset(name, {.shape = {0}, .chunk = {times_per_chunk}})});
    series_.back().dataset.attach_scale(0, series_.front().dataset);
  }
  file_.set_text("format", "equipde run");
  file_.set_integer("format_version", run_format_version);
  file_.set_text("case", header.case_text);
  file_.set_text("operator", header.operator_identity);
  file_.set_integer("seed", header.seed);
  set_status(RunStatus::running);
  output_.publish();
}

void RunFile::append_sample(double time, std::span<const double> values) {
  series_.front().pending.push_back(time);
  for (std::size_t i = 0; i < values.size(); ++i) series_.at(i + 1).pending.push_back(values[i]);
}

void RunFile::write_samples() {
  for (auto& [dataset, pending] : series_) {
    if (!pending.empty()) append(dataset, pending);
    pending.clear();
  }
}

void RunFile::append_frame(double time, const RowSource& rows) {
  const std::size_t band_rows = std::clamp<std::size_t>(band_cells / nx_, 1, ny_);
  std::vector<double> band(band_rows * nx_);
  for (int field = 0; field < std::ssize(fields_); ++field) {
    fields_[field].resize({frame_count_ + 1, ny_, nx_});
    for (std::size_t row = 0; row < ny_; row += band_rows) {
      const std::size_t count = std::min(band_rows, ny_ - row);
      const std::span values(band.data(), count * nx_);
      rows(field, static_cast<int>(row), values);
      fields_[field].write({frame_count_, row, 0}, {1, count, nx_}, values);
    }
  }
  write_samples();
  file_.flush();
  append(time_, {&time, 1});
  file_.flush();
  ++frame_count_;
}

void RunFile::set_status(RunStatus status) {
  constexpr std::array names{"running", "complete", "interrupted", "diverged"};
  write_samples();
  file_.set_text("status", names[static_cast<std::size_t>(status)]);
  file_.flush();
}

}  // namespace equipde
