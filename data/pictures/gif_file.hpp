// Writes a looping GIF movie, one frame at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "data/pictures/bitmap.hpp"

struct GifFileType;

namespace equipde {

/// Throws WriteError.
class GifFile {
 public:
  static constexpr int palette_size = 256;

  GifFile(const std::filesystem::path& path, int width, int height,
          std::span<const Colour, palette_size> palette);

  /// Its pixels index the palette. GIF counts time in hundredths of a second.
  void add_frame(const Bitmap<std::uint8_t>& frame, int hundredths);
  void close();

 private:
  struct Close {
    void operator()(GifFileType* file) const;
  };

  void check(int result) const;

  std::unique_ptr<GifFileType, Close> file_;
};

}  // namespace equipde
