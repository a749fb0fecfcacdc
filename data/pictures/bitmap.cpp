#include "data/pictures/bitmap.hpp"

#include <fmt/format.h>
#include <png.h>

#include "data/error.hpp"

namespace equipde {

Bitmap<Colour> read_bitmap(const std::filesystem::path& png) {
  png_image image{.version = PNG_IMAGE_VERSION};
  if (png_image_begin_read_from_file(&image, png.c_str()) != 0) {
    image.format = PNG_FORMAT_RGB;
    Bitmap<Colour> bitmap{static_cast<int>(image.width), static_cast<int>(image.height),
                          std::vector<Colour>(std::size_t{image.width} * image.height)};
    const png_color white{255, 255, 255};
    if (png_image_finish_read(&image, &white, bitmap.pixels.data(), 0, nullptr) != 0) return bitmap;
  }
  throw std::runtime_error(
      fmt::format("cannot read what gnuplot drew ({}); is the disk full?", image.message));
}

void write_bitmap(const std::filesystem::path& png, const Bitmap<Colour>& bitmap) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(bitmap.width),
                  .height = static_cast<png_uint_32>(bitmap.height),
                  .format = PNG_FORMAT_RGB};
  if (png_image_write_to_file(&image, png.c_str(), 0, bitmap.pixels.data(), 0, nullptr) == 0) {
    throw WriteError(fmt::format("cannot write the picture: {}", image.message));
  }
}

}  // namespace equipde
