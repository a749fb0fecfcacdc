#include "data/formats/field_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <functional>
#include <limits>

namespace equipde {
namespace {

/// 1 for a name of x, -1 for one of y, and 0 for any other. Of "x_rho" and the like, the first word counts.
int leaning(std::string name) {
  constexpr std::array x_names{"x",    "xc",      "nx",   "lon", "long",  "longitude",
                               "rlon", "easting", "west", "col", "column"};
  constexpr std::array y_names{"y", "yc", "ny", "lat", "latitude", "rlat", "northing", "south", "row"};
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  name = name.substr(0, name.find_first_of("_ (["));
  return static_cast<int>(std::ranges::count(x_names, name) - std::ranges::count(y_names, name));
}

Field transposed(const Field& field) {
  Field result(field.ny, field.nx);
  for (int y = 0; y < field.ny; ++y) {
    for (int x = 0; x < field.nx; ++x) result.at(y, x) = field.at(x, y);
  }
  return result;
}

}  // namespace

FieldReader::FieldReader(const FieldSource& source, std::unique_ptr<StoredArray> array)
    : name_(describe(source)),
      array_(std::move(array)),
      slice_(DatasetName(source.dataset).slice, array_->shape(), name_) {
  const auto upright = [&](const ArraySlice::Axis& sliced, const AxisLabels& labels) {
    Axis axis{static_cast<int>(slice_.extent[sliced.index]),
              {},
              sliced.index,
              labels.descends != sliced.is_reversed};
    if (labels.coordinates.size() != array_->shape()[sliced.index]) return axis;
    const auto given = std::span(labels.coordinates).subspan(slice_.offset[sliced.index], axis.cells);
    const bool descends = given.front() > given.back();
    axis.is_reversed = descends != (sliced.is_reversed && !source.coordinates);
    if (!source.coordinates) return axis;
    axis.coordinates.assign(given.begin(), given.end());
    if (descends) std::ranges::reverse(axis.coordinates);
    if (!std::ranges::all_of(given, [](double value) { return std::isfinite(value); }) ||
        std::ranges::adjacent_find(axis.coordinates, std::greater_equal()) != axis.coordinates.end()) {
      throw InputError(
          name_, fmt::format("the coordinates of \"{}\" neither ascend nor descend; sort the array by them",
                             labels.name));
    }
    return axis;
  };
  const std::array labels{array_->labels(slice_.plane[0].index), array_->labels(slice_.plane[1].index)};
  y_ = upright(slice_.plane[0], labels[0]);
  x_ = upright(slice_.plane[1], labels[1]);
  if (leaning(labels[0].name) > leaning(labels[1].name)) std::swap(x_, y_);
}

std::size_t FieldReader::stored_index(const Axis& axis, int cell) const {
  return slice_.offset[axis.stored] + (axis.is_reversed ? axis.cells - 1 - cell : cell);
}

Field FieldReader::read_rows(int begin, int end) const {
  StoredArray::Shape offset = slice_.offset;
  StoredArray::Shape extent = slice_.extent;
  offset[y_.stored] = std::min(stored_index(y_, begin), stored_index(y_, end - 1));
  extent[y_.stored] = end - begin;
  const bool is_transposed = x_.stored < y_.stored;
  Field rows = is_transposed ? Field(end - begin, x_.cells) : Field(x_.cells, end - begin);
  array_->read(offset, extent, rows.values);
  if (is_transposed) rows = transposed(rows);
  if (y_.is_reversed) std::ranges::reverse(rows.values);  // This reverses x too.
  for (int y = 0; y < rows.ny && x_.is_reversed != y_.is_reversed; ++y)
    std::ranges::reverse(std::span(&rows.at(0, y), rows.nx));
  return rows;
}

Field FieldReader::read_all() const {
  Field field = read_rows(0, y_.cells);
  const auto bad = std::ranges::find_if_not(field.values, [](double value) { return std::isfinite(value); });
  if (bad == field.values.end()) return field;
  const auto cell = static_cast<int>(bad - field.values.begin());
  throw gap(cell % field.nx, cell / field.nx, *bad, "every cell needs a finite number");
}

double FieldReader::even_spacing() const {
  double spacing = 0;
  for (const Axis* axis : {&x_, &y_}) {
    const std::vector<double>& places = axis->coordinates;
    if (spacing == 0 && places.size() > 1) spacing = (places.back() - places.front()) / (axis->cells - 1);
    for (std::size_t i = 1; i < places.size(); ++i) {
      const double step = places[i] - places[i - 1];
      if (std::abs(step - spacing) > 2 * coordinate_tolerance(places[i], spacing)) {
        throw InputError(
            name_,
            fmt::format(
                "its coordinates step by both {:g} and {:g}; interpolate it to square cells of one size",
                spacing, step));
      }
    }
  }
  return spacing;
}

InputError FieldReader::gap(int x, int y, double value, std::string_view remedy) const {
  StoredArray::Shape element = slice_.offset;
  element[x_.stored] = stored_index(x_, x);
  element[y_.stored] = stored_index(y_, y);
  return {name_ + array_->place(element),
          fmt::format("the value at [y, x] = [{}, {}] is {}; {}", element[y_.stored], element[x_.stored],
                      std::isnan(value) ? "NaN or marked as missing" : "infinite", remedy)};
}

double coordinate_tolerance(double coordinate, double spacing) {
  const bool could_be_float = static_cast<float>(coordinate) == coordinate;
  const double rounding = could_be_float ? std::numeric_limits<float>::epsilon() * std::abs(coordinate) : 0;
  return spacing / 100 + std::min(rounding, spacing / 4);
}

}  // namespace equipde
