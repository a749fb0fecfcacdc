#include "data/formats/array_slice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <sstream>

#include "data/error.hpp"

namespace equipde {
namespace {

/// One for each of `rank` axes, or more if the text has too many.
std::vector<std::string> entries_of(std::string text, std::size_t rank) {
  std::erase(text, ' ');
  std::vector<std::string> entries;
  std::istringstream list(text);
  for (std::string entry; std::getline(list, entry, ',');) entries.push_back(entry);
  auto rest = std::ranges::find(entries, "...");
  if (rest != entries.end()) rest = entries.erase(rest);
  entries.insert(rest, rank - std::min(rank, entries.size()), ":");
  return entries;
}

/// A negative one counts from the end.
std::int64_t parse_index(std::string_view text, std::int64_t length, const std::string& where) {
  std::int64_t index = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), index);
  if (error != std::errc() || end != text.end())
    throw InputError(where, "give each axis an index, a range such as 10:20, or one of : and ::-1");
  return index < 0 ? index + length : index;
}

}  // namespace

ArraySlice::ArraySlice(const std::optional<std::string>& text, const StoredArray::Shape& shape,
                       const std::string& where)
    : offset(shape.size()), extent(shape) {
  if (shape.size() < 2) require_field_shape(shape, where);
  const auto refusal = [&](std::string_view what) {
    return InputError(where, fmt::format("the array has shape ({}); {}", fmt::join(shape, ", "), what));
  };
  const std::vector<std::string> entries = entries_of(text.value_or(""), shape.size());
  if (entries.size() > shape.size()) throw refusal("the slice has too many indices");

  std::vector<Axis> kept;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::string_view entry = entries[axis];
    const auto length = static_cast<std::int64_t>(shape[axis]);
    const std::size_t colon = entry.find(':');
    const bool is_reversed = entry == "::-1";
    if (colon != std::string_view::npos) kept.push_back({axis, is_reversed});
    if (is_reversed || entry == ":") continue;
    const std::int64_t start = colon == 0 ? 0 : parse_index(entry.substr(0, colon), length, where);
    std::int64_t stop = std::min(start, length) + 1;
    if (colon != std::string_view::npos)
      stop = colon + 1 == entry.size() ? length : parse_index(entry.substr(colon + 1), length, where);
    if (start < 0 || start >= stop || stop > length)
      throw refusal(fmt::format("[{}] selects nothing or lies outside an axis of length {}", entry, length));
    offset[axis] = start;
    extent[axis] = stop - start;
  }

  for (auto axis = kept.begin(); axis != kept.end() && kept.size() > 2;)
    axis = extent[axis->index] == 1 ? kept.erase(axis) : axis + 1;
  if (kept.size() < 2) throw refusal("the slice must leave two axes");
  if (kept.size() > 2) {
    throw refusal(fmt::format("choose a frame, by ending the name in a slice such as [{}] for the last",
                              fmt::join(std::vector(shape.size() - 2, -1), ", ")));
  }
  plane = {kept[0], kept[1]};
  require_field_shape(std::array{extent[plane[0].index], extent[plane[1].index]}, where);
}

}  // namespace equipde
