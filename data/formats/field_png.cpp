// Greyscale PNG pictures through libpng, with no gamma or colour correction: the levels are data.
#include <fmt/format.h>
#include <png.h>

#include <array>
#include <csetjmp>
#include <fstream>
#include <new>
#include <vector>

#include "data/error.hpp"
#include "data/formats/stored_array.hpp"

namespace equipde {
namespace {

class PngReader {
 public:
  explicit PngReader(const std::filesystem::path& path)
      : where_(path.string()),
        file_(path, std::ios::binary),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, &failure_, on_error, on_warning)),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) {
      png_destroy_read_struct(&png_, nullptr, nullptr);
      throw std::bad_alloc();
    }
    png_set_read_fn(png_, &file_, on_read);
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Field read() {
    guarded([&] {
      png_read_info(png_, info_);
      png_set_expand(png_);  // Palettes, transparency and depths below 8 become plain 8-bit channels.
      png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    const std::array<std::size_t, 2> shape{png_get_image_height(png_, info_),
                                           png_get_image_width(png_, info_)};
    require_field_shape(shape, where_);

    const std::size_t row_bytes = png_get_rowbytes(png_, info_);
    std::vector<png_byte> pixels(shape[0] * row_bytes);
    std::vector<png_bytep> rows(shape[0]);
    for (std::size_t row = 0; row < rows.size(); ++row) rows[row] = &pixels[row * row_bytes];
    guarded([&] { png_read_image(png_, rows.data()); });

    Field field(static_cast<int>(shape[1]), static_cast<int>(shape[0]));
    for (int row = 0; row < field.ny; ++row) decode_row(rows[row], row, field);
    return field;
  }

 private:
  /// libpng reports errors by longjmp, so `calls` must create nothing that has a destructor.
  template <class Calls>
  void guarded(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_)) != 0)
      throw InputError(where_, "cannot read it as a PNG picture: " + failure_);
    calls();
  }

  void decode_row(const png_byte* bytes, int row, Field& field) const {
    const int channels = png_get_channels(png_, info_);
    const bool wide = png_get_bit_depth(png_, info_) == 16;
    const bool has_colour = channels >= 3;
    const bool has_alpha = channels % 2 == 0;
    for (int column = 0; column < field.nx; ++column) {
      const auto sample = [&](int channel) {
        const int index = column * channels + channel;
        return wide ? bytes[2 * index] << 8 | bytes[2 * index + 1] : bytes[index];
      };
      const bool coloured = has_colour && (sample(1) != sample(0) || sample(2) != sample(0));
      if (coloured || (has_alpha && sample(channels - 1) != (wide ? 65535 : 255))) {
        throw InputError(
            where_,
            fmt::format(
                "the pixel in column {}, row {} from the top is {}; save the picture as opaque greyscale",
                column + 1, row + 1, coloured ? "coloured" : "transparent"));
      }
      field.at(column, row) = sample(0);
    }
  }

  static void on_error(png_structp png, png_const_charp message) {
    *static_cast<std::string*>(png_get_error_ptr(png)) = message;
    png_longjmp(png, 1);
  }
  static void on_warning(png_structp /*png*/, png_const_charp /*message*/) {}
  static void on_read(png_structp png, png_bytep bytes, std::size_t count) {
    auto& file = *static_cast<std::ifstream*>(png_get_io_ptr(png));
    if (!file.read(reinterpret_cast<char*>(bytes), static_cast<std::streamsize>(count))) {
      png_error(png, "the file is truncated");
    }
  }

  std::string where_;
  std::string failure_;
  std::ifstream file_;
  png_structp png_;
  png_infop info_;
};

}  // namespace

std::unique_ptr<StoredArray> open_png(const FieldSource& source) {
  return std::make_unique<MemoryArray>(PngReader(source.file).read(),
                                       std::array{AxisLabels{.descends = true}, AxisLabels()});
}

}  // namespace equipde
