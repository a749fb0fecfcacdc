#include "data/field_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "data/error.hpp"
#include "data/files/input_file.hpp"
#include "data/formats/field_formats.hpp"
#include "data/hdf5/hdf5.hpp"

namespace equipde {
namespace {

/// Removes a trailing "[index]" from `name`, and returns the index.
std::optional<std::int64_t> take_frame_index(std::string& name) {
  const std::size_t bracket = name.rfind('[');
  if (bracket == std::string::npos || !name.ends_with(']')) return std::nullopt;
  std::int64_t index = 0;
  const auto [end, error] = std::from_chars(&name[bracket + 1], &name.back(), index);
  if (error != std::errc() || end != &name.back()) return std::nullopt;
  name.resize(bracket);
  return index;
}

std::string list_datasets(const hdf5::File& file) {
  constexpr std::size_t most = 8;
  std::vector<std::string> paths = file.dataset_paths();
  if (paths.empty()) return "it has no datasets";
  const bool more = paths.size() > most;
  paths.resize(std::min(paths.size(), most));
  return fmt::format("it has /{}{}", fmt::join(paths, ", /"), more ? " and more" : "");
}

/// netCDF writers mark missing values with a number, and may pack the others into integers.
void unpack(const hdf5::Dataset& dataset, std::vector<double>& values) {
  for (const char* mark : {"_FillValue", "missing_value"}) {
    if (dataset.has_attribute(mark)) std::ranges::replace(values, dataset.number(mark), std::nan(""));
  }
  if (!dataset.has_attribute("scale_factor") && !dataset.has_attribute("add_offset")) return;
  const double scale = dataset.has_attribute("scale_factor") ? dataset.number("scale_factor") : 1;
  const double offset = dataset.has_attribute("add_offset") ? dataset.number("add_offset") : 0;
  for (double& value : values) value = value * scale + offset;
}

void read_hdf5(const FieldSource& source, const std::string& where, FieldRows& rows) try {
  const hdf5::File file = hdf5::File::open(source.file);
  if (source.dataset.empty()) {
    throw InputError(where, fmt::format("name a dataset, as in {}:/u; {}", where, list_datasets(file)));
  }
  std::string name = source.dataset;
  const std::optional<std::int64_t> frame = take_frame_index(name);
  if (!file.contains(name)) throw InputError(where, "no such dataset in the file; " + list_datasets(file));
  const hdf5::Dataset dataset = file.dataset(name);
  if (!dataset.holds_numbers()) throw InputError(where, "the dataset does not hold real numbers");

  hdf5::Shape extent = dataset.shape();
  hdf5::Shape offset(extent.size());
  const bool is_stack = extent.size() == 3;
  if (is_stack && !frame) {
    throw InputError(where,
                     fmt::format("the dataset has shape ({}); choose a frame, as in {}[-1] for the last",
                                 fmt::join(extent, ", "), name));
  }
  if (frame) {
    const auto count = static_cast<std::int64_t>(is_stack ? extent[0] : 0);
    if (*frame < -count || *frame >= count) {
      throw InputError(
          where, fmt::format("no frame {} in a dataset of shape ({})", *frame, fmt::join(extent, ", ")));
    }
    offset[0] = (*frame + count) % count;
    extent[0] = 1;
  }
  const auto shape = std::span(extent).subspan(is_stack ? 1 : 0);
  require_field_shape(shape, where);
  rows.prepare(shape[1], shape[0]);
  offset[is_stack ? 1 : 0] = rows.begin;
  shape[0] = rows.cells.ny;
  if (rows.cells.ny > 0) dataset.read(offset, extent, rows.cells.values);
  unpack(dataset, rows.cells.values);
} catch (const hdf5::Error& error) {
  const bool is_newer = std::string_view(error.what()).find("bad version number") != std::string_view::npos;
  throw InputError(
      where, fmt::format("{}{}", error.what(),
                         is_newer ? R"(; if a newer HDF5 wrote it, save it without libver="latest")" : ""));
}

void crop(Field whole, FieldRows& rows) {
  if (rows.begin == 0 && rows.end >= whole.ny) {
    rows = {0, whole.ny, whole.ny, std::move(whole)};
    return;
  }
  rows.prepare(whole.nx, whole.ny);
  std::copy_n(whole.values.begin() + std::ptrdiff_t{rows.begin} * whole.nx, rows.cells.values.size(),
              rows.cells.values.begin());
}

void read_by_extension(const FieldSource& source, const std::string& where, FieldRows& rows) {
  std::string extension = source.file.extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  if (!source.dataset.empty() || extension == ".h5" || extension == ".hdf5" || extension == ".nc")
    return read_hdf5(source, where, rows);
  if (extension == ".npy") return read_npy(source.file, rows);
  if (extension == ".png") return crop(read_png(source.file), rows);
  if (extension == ".csv" || extension == ".tsv" || extension == ".txt" || extension == ".dat")
    return crop(read_csv(source.file), rows);
  throw InputError(where, "unknown kind of file; give a .npy, .csv or .png file, or FILE.h5:/dataset");
}

}  // namespace

FieldSource::FieldSource(const std::string& text, const std::filesystem::path& folder) : file(folder / text) {
  std::error_code ignored;
  if (std::filesystem::exists(file, ignored)) return;  // A colon may be part of a file's name.
  std::size_t colon = text.rfind(":/");
  if (colon == std::string::npos) colon = text.rfind(':');
  if (colon == std::string::npos) return;
  file = folder / text.substr(0, colon);
  dataset = text.substr(colon + 1);
}

void require_field_shape(std::span<const std::size_t> shape, const std::string& where) {
  const std::string described = fmt::format("the array has shape ({})", fmt::join(shape, ", "));
  if (shape.size() != 2) throw InputError(where, described + "; a field has two axes, [y, x]");
  const double cells = static_cast<double>(shape[0]) * static_cast<double>(shape[1]);
  if (cells == 0) throw InputError(where, described + ", so it is empty");
  if (cells > max_field_cells) {
    throw InputError(where, fmt::format("{} and would need {:.3g} GiB; the limit is {} cells", described,
                                        std::ldexp(cells * sizeof(double), -30), max_field_cells));
  }
}

void FieldRows::prepare(std::size_t nx, std::size_t ny) {
  height = static_cast<int>(ny);
  end = std::min(end, height);
  begin = std::min(begin, end);
  cells = Field(static_cast<int>(nx), end - begin);
}

Field read_field(const FieldSource& source) {
  return read_field_rows(source, 0, std::numeric_limits<int>::max()).cells;
}

FieldRows read_field_rows(const FieldSource& source, int begin, int end) {
  require_readable(source.file);
  const std::string where = source.file.string() + (source.dataset.empty() ? "" : ":" + source.dataset);
  FieldRows rows{begin, end};
  read_by_extension(source, where, rows);
  const Field& field = rows.cells;
  const auto bad = std::ranges::find_if_not(field.values, [](double value) { return std::isfinite(value); });
  if (bad != field.values.end()) {
    const auto index = bad - field.values.begin();
    throw InputError(
        where,
        fmt::format("the value at [y, x] = [{}, {}] is {}; every cell needs a finite number",
                    rows.begin + index / field.nx, index % field.nx, std::isnan(*bad) ? "NaN" : "infinite"));
  }
  return rows;
}

}  // namespace equipde
