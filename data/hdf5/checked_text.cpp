#include "data/hdf5/checked_text.hpp"

#include <fmt/format.h>

#include <sstream>

#include "data/base/checksum.hpp"

namespace equipde {
namespace {

constexpr std::size_t bytes_per_chunk = 1024;
constexpr std::size_t most_bytes = 1 << 28;

std::string checksum_line(std::string_view text) {
  return fmt::format("crc32 {:08x}\n", checksum(std::as_bytes(std::span(text))));
}

}  // namespace

void create_text(hdf5::Group& group, const std::string& name) {
  group.create_dataset(name, {.shape = {0}, .storage = hdf5::Storage::u8, .chunk = {bytes_per_chunk}})
      .make_scale(name);
}

void write_text(hdf5::Dataset& dataset, const NamedLines& lines) {
  std::string text;
  for (const auto& [name, value] : lines) text += fmt::format("{}\t{}\n", name, value);
  text = checksum_line(text) + text + '\0';
  dataset.grow_to(text.size());
  dataset.write_bytes(text);
}

NamedLines read_text(const hdf5::Dataset& dataset) {
  std::string text = dataset.read_bytes(most_bytes);
  text = text.substr(0, text.find('\0'));
  const std::string body = text.substr(text.find('\n') + 1);
  if (text != checksum_line(body) + body) throw hdf5::Error("its checkpoint does not match its checksum");
  NamedLines lines;
  std::istringstream stream(body);
  for (std::string name; std::getline(stream, name, '\t');) std::getline(stream, lines[name]);
  return lines;
}

}  // namespace equipde
