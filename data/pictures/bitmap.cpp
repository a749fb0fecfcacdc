#include "data/pictures/bitmap.hpp"

#include <fmt/format.h>
#include <png.h>

#include "data/error.hpp"

namespace equipde {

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
