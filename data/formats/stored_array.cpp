#include "data/formats/stored_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "data/error.hpp"

namespace equipde {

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

MemoryArray::MemoryArray(Field cells, std::array<AxisLabels, 2> axes)
    : MemoryArray(cells.ny, cells.nx, {}, std::move(axes)) {
  values_ = owned_ = std::move(cells.values);
}

MemoryArray::MemoryArray(std::size_t rows, std::size_t columns, std::span<const double> values,
                         std::array<AxisLabels, 2> axes)
    : shape_{rows, columns}, values_(values), axes_(std::move(axes)) {}

void MemoryArray::read(const Shape& offset, const Shape& extent, std::span<double> values) const {
  for (std::size_t row = 0; row < extent[0]; ++row)
    std::copy_n(&values_[(offset[0] + row) * shape_[1] + offset[1]], extent[1], &values[row * extent[1]]);
}

DatasetName::DatasetName(const std::string& dataset) : name(dataset) {
  const std::size_t bracket = name.rfind('[');
  // A name may end in its unit, as in "T[K]".
  if (bracket == std::string::npos ||
      name.find_first_not_of("0123456789-:,. ", bracket + 1) != name.size() - 1 || !name.ends_with(']'))
    return;
  slice = name.substr(bracket + 1, name.size() - bracket - 2);
  name.resize(bracket);
}

std::string choose_member(const FieldSource& source, std::span<const Member> members) {
  constexpr std::size_t most_listed = 8;
  std::string wanted = DatasetName(source.dataset).name;
  wanted.erase(0, wanted.find_first_not_of('/'));
  if (std::ranges::count(members, wanted, &Member::name) > 0) return wanted;

  std::vector<std::string> fields;
  for (const Member& member : members) {
    if (member.could_be_field) fields.push_back(member.name);
  }
  if (fields.empty()) throw InputError(describe(source), "the file has no array with two axes or more");
  if (wanted.empty() && fields.size() == 1) return fields.front();
  const bool more = fields.size() > most_listed;
  fields.resize(std::min(fields.size(), most_listed));
  throw InputError(describe(source),
                   fmt::format("{}; it has /{}{}",
                               wanted.empty() ? fmt::format("name a dataset, as in {}:/{}",
                                                            source.file.filename().string(), fields.front())
                                              : "no such dataset in the file",
                               fmt::join(fields, ", /"), more ? " and more" : ""));
}

std::string describe(const FieldSource& source) {
  return source.file.string() + (DatasetName(source.dataset).name.empty() ? "" : ":") + source.dataset;
}

}  // namespace equipde
