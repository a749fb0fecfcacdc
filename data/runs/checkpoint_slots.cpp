#include "data/runs/checkpoint_slots.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstring>

#include "data/base/checksum.hpp"
#include "data/hdf5/checked_text.hpp"

namespace equipde {
namespace {

// The slots' own entries among a checkpoint's numbers.
constexpr const char* in_frame_key = "/planes in a frame";
constexpr const char* indices_key = "/indices of planes";
constexpr const char* checksum_key = "/crc32 of planes";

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

void CheckpointSlots::create(hdf5::Group& group, const hdf5::Layout& frames, const hdf5::Dataset& y,
                             const hdf5::Dataset& x) {
  group.set_integer("slot", -1);
  hdf5::Dataset plane = group.create_dataset("plane", {.shape = {0}, .chunk = {1}});
  plane.make_scale(
      "This is a netCDF dimension but not a netCDF variable.");  // The readers look for these words.
  for (const int slot : {0, 1}) {
    create_text(group, numbers_name(slot));
    hdf5::Dataset planes = group.create_dataset(planes_name(slot), frames);
    planes.attach_scale(0, plane);
    planes.attach_scale(1, y);
    planes.attach_scale(2, x);
  }
}

CheckpointSlots::CheckpointSlots(hdf5::GrowingFile& file, const std::vector<hdf5::Dataset>& fields)
    : file_(file),
      fields_(fields),
      ny_(fields.front().shape()[1]),
      nx_(fields.front().shape()[2]),
      group_(file.root().group("checkpoint")),
      slot_(group_.integer("slot")) {
  for (const int slot : {0, 1}) {
    numbers_.push_back(group_.dataset(numbers_name(slot)));
    planes_.push_back(group_.dataset(planes_name(slot)));
  }
  if (slot_ > 1) throw hdf5::Error("its checkpoint is in no slot");
  if (slot_ >= 0) load();
}

void CheckpointSlots::load() {
  Checkpoint checkpoint;
  auto& numbers = checkpoint.numbers;
  for (const auto& [name, text] : read_text(numbers_[slot_])) numbers[name] = parse_numbers(text);
  checkpoint.plane_count = static_cast<int>(numbers[indices_key].size());
  std::uint32_t sum = 0;
  for (int plane = 0; plane < checkpoint.plane_count; ++plane) {
    places_.push_back(
        {numbers[in_frame_key].at(plane) != 0, static_cast<std::size_t>(numbers[indices_key][plane])});
    for_each_band(nx_, ny_, [&](int first_row, std::span<double> band) {
      read_rows(plane, first_row, band);
      sum = checksum(std::as_bytes(band), sum);
    });
  }
  if (numbers[checksum_key] != std::vector<double>(1, sum)) {
    throw hdf5::Error("its saved state does not match its checksum");
  }
  for (const char* key : {in_frame_key, indices_key, checksum_key}) numbers.erase(key);
  found_ = std::move(checkpoint);
}

void CheckpointSlots::read_rows(int plane, int first_row, std::span<double> values) const {
  const Place place = places_.at(plane);
  if (place.is_frame && plane >= std::ssize(fields_)) throw hdf5::Error("a field is missing");
  read(place.is_frame ? fields_[plane] : planes_.at(slot_), place.index, first_row, values);
}

void CheckpointSlots::save(const Checkpoint& checkpoint, const RowSource& rows, std::size_t frame) {
  const std::int64_t slot = slot_ == 0 ? 1 : 0;
  hdf5::Dataset& planes = planes_[slot];
  auto numbers = checkpoint.numbers;
  std::vector<Place> places;
  std::size_t stored = 0;
  std::uint32_t sum = 0;
  for (int plane = 0; plane < checkpoint.plane_count; ++plane) {
    bool is_frame = plane < std::ssize(fields_);
    for_each_band(nx_, ny_, [&](int first_row, std::span<double> band) {
      rows(plane, first_row, band);
      sum = checksum(std::as_bytes(band), sum);
      if (is_frame && !frame_has(plane, frame, first_row, band)) {
        is_frame = false;
        for_each_band(nx_, first_row, [&](int row, std::span<double> passed_over) {
          read(fields_[plane], frame, row, passed_over);
          write(planes, stored, row, passed_over);
        });
      }
      if (!is_frame) write(planes, stored, first_row, band);
    });
    places.push_back({is_frame, is_frame ? frame : stored++});
    numbers[in_frame_key].push_back(is_frame ? 1 : 0);
    numbers[indices_key].push_back(places.back().index);
  }
  numbers[checksum_key].assign(1, sum);

  NamedLines lines;
  for (const auto& [name, values] : numbers) lines[name] = fmt::format("{}", fmt::join(values, " "));
  write_text(numbers_[slot], lines);
  file_.commit();
  group_.update("slot", slot);
  file_.commit();
  slot_ = slot;
  places_ = std::move(places);
}

void CheckpointSlots::read(const hdf5::Dataset& planes, std::size_t index, int first_row,
                           std::span<double> values) const {
  planes.read({index, static_cast<std::size_t>(first_row), 0}, {1, values.size() / nx_, nx_}, values);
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
