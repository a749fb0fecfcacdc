#include "data/runs/checkpoint_slots.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cstring>
#include <sstream>

#include "data/base/checksum.hpp"
#include "data/error.hpp"
#include "data/runs/migration.hpp"

namespace equipde {
namespace {

// A slot's text has a line for each of the checkpoint's entries, under one of these prefixes, and the lines
// "version", "release", "places" and "crc32". The last two say where each plane lies, and sum them all.
constexpr std::string_view numbers_prefix = "numbers/";
constexpr std::string_view planes_prefix = "planes/";
constexpr std::string_view in_slot = "checkpoint";  ///< As a place. No field has this name.

std::string planes_name(std::int64_t slot) { return fmt::format("planes_{}", slot); }
std::string numbers_name(std::int64_t slot) { return fmt::format("numbers_{}", slot); }

std::vector<double> parse_numbers(std::string_view text) {
  std::vector<double> numbers;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    std::from_chars(word.data(), word.data() + word.size(), numbers.emplace_back());
    text.remove_prefix(std::min(word.size() + 1, text.size()));
  }
  return numbers;
}

}  // namespace

void CheckpointSlots::create(const hdf5::File& file, const hdf5::Layout& planes,
                             std::vector<hdf5::ScaledDataset>& users) {
  hdf5::Group group = file.group("checkpoint");
  group.set_integer("slot", -1);
  hdf5::Dataset plane = group.create_dataset("plane", {.shape = {0}, .chunk = {1}});
  plane.make_scale(
      "This is a netCDF dimension but not a netCDF variable.");  // The readers look for these words.
  for (const int slot : {0, 1}) {
    create_text(group, numbers_name(slot));
    group.create_dataset(planes_name(slot), planes);
    users.push_back({"checkpoint/" + planes_name(slot), {"checkpoint/plane", "y", "x"}});
  }
}

CheckpointSlots::CheckpointSlots(hdf5::GrowingFile& file, const std::vector<hdf5::Dataset>& fields,
                                 std::vector<std::string> field_names)
    : file_(file),
      fields_(fields),
      field_names_(std::move(field_names)),
      ny_(fields.front().shape()[1]),
      nx_(fields.front().shape()[2]),
      group_(file.root().group("checkpoint")),
      slot_(group_.integer("slot")) {
  for (const int slot : {0, 1}) {
    numbers_.push_back(group_.dataset(numbers_name(slot)));
    planes_.push_back(group_.dataset(planes_name(slot)));
  }
  if (slot_ > 1) throw hdf5::Error("its checkpoint is in no slot");
}

std::optional<Checkpoint> CheckpointSlots::load(const NamedLines& settings) const {
  if (slot_ < 0) return std::nullopt;
  NamedLines lines = migrated_checkpoint(read_text(numbers_[slot_]), settings, field_names_);
  if (lines["version"] != fmt::to_string(Checkpoint::version)) {
    throw InputError(file_.name(),
                     fmt::format("equipde {} saved this run's checkpoint in version {}, and this "
                                 "program reads up to {}; update equipde to resume it",
                                 lines["release"], lines["version"], Checkpoint::version));
  }
  const std::vector<Place> places = parse_places(lines["places"]);
  Checkpoint checkpoint{.release = lines["release"]};
  checkpoint.rows = [this, places, slot = slot_](int plane, int first_row, std::span<double> values) {
    const auto& [field, index] = places.at(plane);
    read(field ? fields_[*field] : planes_[slot], index, first_row, values);
  };
  for (const auto& [name, text] : lines) {
    if (name.starts_with(numbers_prefix))
      checkpoint.numbers[name.substr(numbers_prefix.size())] = parse_numbers(text);
    if (name.starts_with(planes_prefix))
      checkpoint.planes[name.substr(planes_prefix.size())] = std::stoi(text);
  }
  std::uint32_t sum = 0;
  for (int plane = 0; plane < std::ssize(places); ++plane) {
    for_each_band(nx_, ny_, [&](int first_row, std::span<double> band) {
      checkpoint.rows(plane, first_row, band);
      sum = checksum(std::as_bytes(band), sum);
    });
  }
  if (parse_numbers(lines["crc32"]) != std::vector<double>(1, sum))
    throw hdf5::Error("its saved state does not match its checksum");
  return checkpoint;
}

std::vector<CheckpointSlots::Place> CheckpointSlots::parse_places(const std::string& text) const {
  std::vector<Place> places;
  std::istringstream stream(text);
  for (std::string name; stream >> name;) {
    Place& place = places.emplace_back();
    stream >> place.index;
    if (name == in_slot) continue;
    place.field = static_cast<int>(std::ranges::find(field_names_, name) - field_names_.begin());
    if (place.field == std::ssize(field_names_)) throw hdf5::Error("a field is missing");
  }
  return places;
}

void CheckpointSlots::save(const Checkpoint& checkpoint, std::size_t frame) {
  NamedLines lines{{"version", fmt::to_string(Checkpoint::version)}, {"release", checkpoint.release}};
  for (const auto& [name, values] : checkpoint.numbers)
    lines[std::string(numbers_prefix) + name] = fmt::to_string(fmt::join(values, " "));
  int plane_count = 0;
  for (const auto& [name, plane] : checkpoint.planes) {
    lines[std::string(planes_prefix) + name] = fmt::to_string(plane);
    plane_count = std::max(plane_count, plane + 1);
  }
  std::vector<std::optional<int>> field_of(plane_count);
  for (int field = 0; field < std::ssize(field_names_); ++field) {
    const auto found = checkpoint.planes.find(field_entry(field_names_[field]));
    if (found != checkpoint.planes.end()) field_of[found->second] = field;
  }

  const std::int64_t slot = slot_ == 0 ? 1 : 0;
  hdf5::Dataset& planes = planes_[slot];
  std::size_t stored = 0;
  std::uint32_t sum = 0;
  for (int plane = 0; plane < plane_count; ++plane) {
    bool is_in_frame = field_of[plane].has_value();
    const int field = field_of[plane].value_or(0);
    for_each_band(nx_, ny_, [&](int first_row, std::span<double> band) {
      checkpoint.rows(plane, first_row, band);
      sum = checksum(std::as_bytes(band), sum);
      if (is_in_frame && !frame_has(field, frame, first_row, band)) {
        for_each_band(nx_, first_row, [&](int row, std::span<double> passed_over) {
          read(fields_[field], frame, row, passed_over);
          write(planes, stored, row, passed_over);
        });
        is_in_frame = false;
      }
      if (!is_in_frame) write(planes, stored, first_row, band);
    });
    lines["places"] += is_in_frame ? fmt::format("{} {} ", field_names_[field], frame)
                                   : fmt::format("{} {} ", in_slot, stored++);
  }
  lines["crc32"] = fmt::to_string(sum);

  write_text(numbers_[slot], lines);
  file_.commit();
  group_.update("slot", slot);
  file_.commit();
  slot_ = slot;
}

void CheckpointSlots::read(const hdf5::Dataset& planes, std::size_t index, int first_row,
                           std::span<double> values) const {
  const hdf5::Shape offset{index, static_cast<std::size_t>(first_row), 0};
  const hdf5::Shape extent{1, values.size() / nx_, nx_};
  planes.require_chunks(offset, extent);
  planes.read(offset, extent, values);
}

void CheckpointSlots::write(hdf5::Dataset& planes, std::size_t index, int first_row,
                            std::span<const double> values) const {
  planes.grow_to(index + 1);
  planes.write({index, static_cast<std::size_t>(first_row), 0}, {1, values.size() / nx_, nx_}, values);
  file_.require_written();
}

bool CheckpointSlots::frame_has(int field, std::size_t frame, int first_row,
                                std::span<const double> values) const {
  std::vector<double> saved(values.size());
  read(fields_[field], frame, first_row, saved);
  return std::memcmp(saved.data(), values.data(), values.size_bytes()) == 0;
}

}  // namespace equipde
