// Each step spells out its two forms in full, so that it stays right whatever changes elsewhere.
#include "data/runs/migration.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <sstream>

#include "data/settings/setting_values.hpp"

namespace equipde {
namespace {

using Words = std::vector<std::string>;

void require(bool holds) {
  if (!holds) throw hdf5::Error("its checkpoint is incomplete");
}

const std::string& line(const NamedLines& lines, const std::string& name) {
  require(lines.contains(name));
  return lines.at(name);
}

Words words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// The case's fields, and then for each in turn its time derivatives below the highest on its equation's
/// left.
Words unknowns_in_version_1(const NamedLines& settings, std::span<const std::string> fields) {
  Words unknowns(fields.begin(), fields.end());
  for (const std::string& field : fields) {
    const Setting root = parse_settings("text = " + line(settings, "fields." + field + ".equation"), "case");
    std::string left = as_text(*root.find("text"));
    left = left.substr(0, left.find('='));
    std::ranges::replace_if(left, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
    const Words names = words_of(left);
    std::size_t order = 4;
    while (order > 1 && std::ranges::count(names, field + "_" + std::string(order, 't')) == 0) --order;
    for (std::size_t lower = 1; lower < order; ++lower)
      unknowns.push_back(field + "_" + std::string(lower, 't'));
  }
  return unknowns;
}

/// Version 1, of release 0.1.0, had a list of numbers for each part of the solver. The steppers' lists are
/// dropped. The engine's has each unknown's plane, the time, whether the run is steady, two bounds for each
/// unknown, and four counters.
NamedLines from_version_1(const NamedLines& saved, const NamedLines& settings,
                          std::span<const std::string> fields) {
  const Words unknowns = unknowns_in_version_1(settings, fields);
  const std::size_t count = unknowns.size();
  const Words engine = words_of(line(saved, "engine"));
  const Words recorder = words_of(line(saved, "/position of the recorder"));
  const Words is_in_frame = words_of(line(saved, "/planes in a frame"));
  const Words indices = words_of(line(saved, "/indices of planes"));
  require(engine.size() == 3 * count + 6 && recorder.size() == 4 && is_in_frame.size() == indices.size());

  Words places;
  for (std::size_t plane = 0; plane < indices.size(); ++plane) {
    require(is_in_frame[plane] == "0" || plane < fields.size());
    places.push_back((is_in_frame[plane] == "0" ? "checkpoint" : fields[plane]) + " " + indices[plane]);
  }
  NamedLines lines{{"version", "2"},
                   {"release", "0.1.0"},
                   {"places", fmt::to_string(fmt::join(places, " "))},
                   {"crc32", line(saved, "/crc32 of planes")},
                   {"numbers/time", engine[count]},
                   {"numbers/is_steady", engine[count + 1]},
                   {"numbers/counters/steps", engine[3 * count + 2]},
                   {"numbers/counters/rejected_steps", engine[3 * count + 3]},
                   {"numbers/counters/monotone_steps", engine[3 * count + 4]},
                   {"numbers/counters/operator_applications", engine[3 * count + 5]},
                   {"numbers/recorder/frames", recorder[0]},
                   {"numbers/recorder/frame_time", recorder[1]},
                   {"numbers/recorder/sample_time", recorder[2]},
                   {"numbers/recorder/sample_applications", recorder[3]}};
  for (std::size_t f = 0; f < count; ++f) lines["planes/fields/" + unknowns[f]] = engine[f];
  return lines;
}

struct Alias {
  std::string_view key;
  std::string_view value;
  std::string_view names;
};

/// The defaults and the built-in operators of release 0.1.0, which saved only their values.
constexpr std::array<Alias, 13> aliases_in_version_1{{
    {"time.scheme", "auto", "default"},
    {"time.tolerance", "1e-05", "default"},
    {"solver.precision", "f64", "default"},
    {"solver.seed", "0", "default"},
    {"solver.operator", "weights (crc32 ff832968)", "default learned"},
    {"solver.operator", "weights (crc32 31b92baa)", "learned-3x3"},
    {"solver.operator", "weights (crc32 2c9b8c33)", "se2-cnn"},
    {"solver.operator", "weights (crc32 68a905b2)", "fd2"},
    {"solver.operator", "weights (crc32 a782fb6d)", "fd4"},
    {"solver.operator", "weights (crc32 c6e2f2a0)", "fd6"},
    {"solver.operator", "weights (crc32 464aa0f2)", "fd8"},
    {"solver.operator", "weights (crc32 dd8af517)", "iso2"},
    {"solver.operator", "weights (crc32 d400350c)", "iso4"},
}};

}  // namespace

NamedLines migrated_checkpoint(const NamedLines& saved, const NamedLines& settings,
                               std::span<const std::string> fields) {
  return saved.contains("version") ? saved : from_version_1(saved, settings, fields);
}

NamedLines migrated_settings(NamedLines saved) {
  if (saved.erase("version") > 0) return saved;
  for (const auto& [key, value, names] : aliases_in_version_1) {
    if (line(saved, std::string(key)) == value) saved[fmt::format("aliases of {}", key)] = names;
  }
  return saved;
}

}  // namespace equipde
