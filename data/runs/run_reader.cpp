#include "data/runs/run_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace equipde {
namespace {

/// Far more than the cells along an axis, or the frames of a run that was extended many times.
constexpr std::size_t longest_scale = 1 << 24;

void require(bool holds, std::string_view fault) {
  if (!holds) throw hdf5::Error(std::string(fault));
}

std::vector<double> read_scale(const hdf5::File& file, const std::string& name) {
  const hdf5::Dataset scale = file.dataset(name);
  const hdf5::Shape shape = scale.shape();
  require(shape.size() == 1 && shape[0] <= longest_scale, fmt::format("/{} has the wrong shape", name));
  scale.require_chunks({0}, shape);
  std::vector<double> values = scale.read();
  require(std::ranges::is_sorted(values) &&
              std::ranges::all_of(values, [](double v) { return std::isfinite(v); }),
          fmt::format("/{} does not ascend", name));
  return values;
}

}  // namespace

InputError damaged_run(const std::filesystem::path& path, std::string_view cause) {
  return {path.string(), fmt::format("damaged run file: {}", cause)};
}

RunReader::RunReader(std::filesystem::path path) : path_(std::move(path)), file_(hdf5::File::open(path_)) {
  try {
    require_known_format();
    times_ = read_scale(file_, "time");
    y_ = read_scale(file_, "y");
    x_ = read_scale(file_, "x");
    spacing_ = file_.number("spacing");
    require(!x_.empty() && !y_.empty() && spacing_ > 0 && std::isfinite(spacing_), "it has no cells");
    open_fields();
    open_series();
  } catch (const hdf5::Error& error) {
    throw damaged_run(path_, error.what());
  }
}

void RunReader::require_known_format() const {
  const std::vector<std::string> members = file_.member_names();
  if (!file_.has_attribute("format_version") || std::ranges::find(members, "time") == members.end()) {
    throw InputError(path_.string(), "not a run file; those come from `equipde solve`");
  }
  const std::int64_t version = file_.integer("format_version");
  if (version > run_format_version) {
    throw InputError(
        path_.string(),
        fmt::format("the run file has format version {}, and this program reads {}; update equipde", version,
                    run_format_version));
  }
  require(version == run_format_version, "its format version is not valid");
}

void RunReader::open_fields() {
  for (const std::string& name : file_.member_names()) {
    if (!file_.is_dataset(name)) continue;
    hdf5::Dataset field = file_.dataset(name);
    const hdf5::Shape shape = field.shape();
    if (shape.size() != 3) continue;
    require(shape[0] >= times_.size() && shape[1] == y_.size() && shape[2] == x_.size(),
            fmt::format("/{} does not match its scales", name));
    field_names_.push_back(name);
    fields_.push_back(std::move(field));
    // This caches the growing edge of the index before a writer changes it.
    if (!times_.empty()) fields_.back().require_chunks({times_.size() - 1, 0, 0}, {1, shape[1], shape[2]});
  }
  require(!fields_.empty(), "it has no field");
}

void RunReader::open_series() {
  const hdf5::Group group = file_.group("series");
  series_names_ = group.member_names();
  require(!series_names_.empty() && series_names_.front() == "t", "it has no /series/t");
  for (const std::string& name : series_names_) {
    series_.push_back(group.dataset(name));
    const hdf5::Shape shape = series_.back().shape();
    require(shape.size() == 1 && shape[0] >= sample_count_, fmt::format("/series/{} is too short", name));
    if (name == "t") sample_count_ = shape[0];
  }
}

RunNotes RunReader::notes() const try { return read_notes(file_); } catch (const hdf5::Error& error) {
  throw damaged_run(path_, error.what());
}

void RunReader::read_rows(int field, std::size_t frame, int first_row, std::span<double> values) const try {
  const hdf5::Shape offset{frame, static_cast<std::size_t>(first_row), 0};
  const hdf5::Shape extent{1, values.size() / x_.size(), x_.size()};
  fields_.at(field).require_chunks(offset, extent);
  fields_[field].read(offset, extent, values);
} catch (const hdf5::Error& error) {
  throw damaged_run(path_, fmt::format("frame {} of /{}: {}", frame, field_names_[field], error.what()));
}

void RunReader::read_samples(int series, std::size_t first, std::span<double> values) const try {
  series_.at(series).require_chunks({first}, {values.size()});
  series_[series].read({first}, {values.size()}, values);
} catch (const hdf5::Error& error) {
  throw damaged_run(path_, fmt::format("/series/{}: {}", series_names_[series], error.what()));
}

}  // namespace equipde
