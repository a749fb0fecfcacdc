// Greyscale TIFF pictures and stacks through libtiff, with GeoTIFF's coordinates and GDAL's missing value.
#include <fmt/format.h>
#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>

#include "data/formats/csv_text.hpp"
#include "data/formats/element_type.hpp"
#include "data/formats/on_demand.hpp"
#include "data/formats/stored_array.hpp"

#define LIBTIFF(name) EQUIPDE_ON_DEMAND(EQUIPDE_TIFF_LIBRARY, name)

namespace equipde {
namespace {

enum GeoTag : std::uint16_t {
  pixel_scale = 33550,
  tie_point = 33922,
  transformation = 34264,
  geo_keys = 34735,
  no_data = 42113
};

/// One page at a time. Its pixels come in blocks, which are tiles or strips.
class TiffFile {
 public:
  explicit TiffFile(const FieldSource& source) : where_(describe(source)) {
    TIFFOpenOptions* options = LIBTIFF(TIFFOpenOptionsAlloc)();
    LIBTIFF(TIFFOpenOptionsSetErrorHandlerExtR)(options, keep_message, &failure_);
    LIBTIFF(TIFFOpenOptionsSetWarningHandlerExtR)(options, keep_message, nullptr);
    tiff_.reset(LIBTIFF(TIFFOpenExt)(source.file.c_str(), "r", options));
    LIBTIFF(TIFFOpenOptionsFree)(options);
    check(tiff_ != nullptr);
  }

  [[nodiscard]] InputError refusal(std::string_view what) const { return {where_, what}; }
  [[nodiscard]] toff_t page() const { return LIBTIFF(TIFFCurrentDirOffset)(tiff_.get()); }
  void turn_to(toff_t page) const { check(LIBTIFF(TIFFSetSubDirectory)(tiff_.get(), page) != 0); }

  [[nodiscard]] bool turn_to_next() const {
    if (LIBTIFF(TIFFLastDirectory)(tiff_.get()) != 0) return false;
    check(LIBTIFF(TIFFReadDirectory)(tiff_.get()) != 0);
    return true;
  }

  template <class T>
  [[nodiscard]] T tag(std::uint32_t name, T otherwise = 0) const {
    LIBTIFF(TIFFGetField)(tiff_.get(), name, &otherwise);
    return otherwise;
  }

  /// A tag that libtiff may not know, and so reads as a counted list. Empty unless it has this type.
  template <class T>
  [[nodiscard]] std::span<const T> list(GeoTag name, TIFFDataType type) const {
    const TIFFField* field = LIBTIFF(TIFFFindField)(tiff_.get(), name, type);
    T* values = nullptr;
    std::uint32_t count = 0;
    if (field == nullptr) return {};
    if (LIBTIFF(TIFFFieldPassCount)(field) != 0) {
      LIBTIFF(TIFFGetField)(tiff_.get(), name, &count, &values);
    } else if (type == TIFF_ASCII && LIBTIFF(TIFFGetField)(tiff_.get(), name, &values) != 0) {
      while (values[count] != 0) ++count;
    }
    return {values, count};
  }

  [[nodiscard]] std::array<std::size_t, 2> shape() const {
    return {tag<std::uint32_t>(TIFFTAG_IMAGELENGTH), tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH)};
  }

  [[nodiscard]] std::array<std::size_t, 2> block_shape() const {
    if (is_tiled()) return {tag<std::uint32_t>(TIFFTAG_TILELENGTH), tag<std::uint32_t>(TIFFTAG_TILEWIDTH)};
    return {std::min<std::size_t>(tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP, UINT32_MAX), shape()[0]),
            shape()[1]};
  }

  void read_block(std::size_t row, std::size_t column, std::span<char> bytes) const {
    TIFF* tiff = tiff_.get();
    check((is_tiled() ? LIBTIFF(TIFFReadEncodedTile)(tiff, LIBTIFF(TIFFComputeTile)(tiff, column, row, 0, 0),
                                                     bytes.data(), std::ssize(bytes))
                      : LIBTIFF(TIFFReadEncodedStrip)(tiff, LIBTIFF(TIFFComputeStrip)(tiff, row, 0),
                                                      bytes.data(), std::ssize(bytes))) >= 0);
  }

 private:
  static int keep_message(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* format,
                          va_list values) {
    std::array<char, 200> text{};
    if (kept != nullptr && std::vsnprintf(text.data(), text.size(), format, values) > 0)
      *static_cast<std::string*>(kept) = text.data();
    return 1;  // libtiff prints nothing.
  }

  void check(bool worked) const {
    if (!worked) throw refusal("cannot read it as a TIFF picture: " + failure_);
  }

  [[nodiscard]] bool is_tiled() const { return LIBTIFF(TIFFIsTiled)(tiff_.get()) != 0; }

  std::string where_;
  std::string failure_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, LIBTIFF(TIFFClose)};
};

/// How the pixels of the current page are stored.
class Pixels {
 public:
  explicit Pixels(const TiffFile& file)
      : file_(file),
        bits_(file.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1)),
        samples_(file.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1)) {
    constexpr std::string_view kinds = "?uif";
    const auto format = file.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    const auto colours = file.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    type_ = format < kinds.size() && bits_ % 8 == 0 ? find_element_type(kinds[format], bits_ / 8) : nullptr;
    const bool is_rgb = colours == PHOTOMETRIC_RGB && samples_ <= 4 && bits_ >= 8 &&
                        file.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) != PLANARCONFIG_SEPARATE;
    if (samples_ != 1 && !is_rgb)
      throw file.refusal("it has several bands; save one, as with gdal_translate -b 1 FILE field.tif");
    if (type_ == nullptr && bits_ != 1)
      throw file.refusal("its pixels are not real numbers of 1, 8, 16, 32 or 64 bits; save them as such");
    if (colours == PHOTOMETRIC_MINISWHITE && format == SAMPLEFORMAT_UINT) white_ = std::ldexp(1, bits_) - 1;
    const std::span<const char> mark = file.list<char>(no_data, TIFF_ASCII);
    missing_ = csv::parse_number({mark.begin(), std::ranges::find(mark, '\0')}).value_or(NAN);
    if (format == SAMPLEFORMAT_IEEEFP && bits_ == 32) missing_ = static_cast<float>(missing_);
  }

  [[nodiscard]] std::size_t bytes_in(std::size_t pixels) const { return (pixels * samples_ * bits_ + 7) / 8; }

  [[nodiscard]] double at(const char* row, std::size_t column) const {
    const auto sample = [&](std::size_t i) -> double {
      if (bits_ == 1) return static_cast<unsigned char>(row[column / 8]) >> (7 - column % 8) & 1;
      return type_->decode(row + (column * samples_ + i) * type_->size);
    };
    const double value = sample(0);
    if (samples_ >= 3 && (sample(1) != value || sample(2) != value ||
                          (samples_ == 4 && sample(3) != std::ldexp(1, bits_) - 1)))
      throw file_.refusal("it has a coloured or transparent pixel; save the picture as opaque greyscale");
    if (value == missing_) return NAN;
    return white_ > 0 ? white_ - value : value;
  }

 private:
  const TiffFile& file_;
  int bits_;
  std::size_t samples_;
  const ElementType* type_;
  double white_ = 0;  ///< Its level, if the file stores darkness.
  double missing_;
};

/// Whether GeoTIFF's positions are those of the pixels' centres, and not of their corners.
bool places_centres(const TiffFile& file) {
  constexpr std::uint16_t raster_type = 1025;
  constexpr std::uint16_t pixel_is_point = 2;
  const std::span<const std::uint16_t> keys = file.list<std::uint16_t>(geo_keys, TIFF_SHORT);
  for (std::size_t i = 4; i + 3 < keys.size(); i += 4) {
    if (keys[i] == raster_type) return keys[i + 3] == pixel_is_point;
  }
  return false;
}

/// Of the rows and the columns.
std::array<AxisLabels, 2> axes_of(const TiffFile& file) {
  // The eight orientations mirror the picture, and from the fifth on transpose it.
  const int turn =
      std::clamp<int>(file.tag<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT), 1, 8) - 1;
  const AxisLabels x{"x", {}, turn % 4 == 1 || turn % 4 == 2};
  const AxisLabels y{"y", {}, turn % 4 < 2};
  std::array axes = turn < 4 ? std::array{y, x} : std::array{x, y};

  const auto place = [&](std::size_t axis, double origin, double step) {
    const double centre = places_centres(file) ? 0 : 0.5;
    for (std::size_t i = 0; i < file.shape()[axis]; ++i)
      axes[axis].coordinates.push_back(origin + (i + centre) * step);
  };
  const std::span<const double> scale = file.list<double>(pixel_scale, TIFF_DOUBLE);
  const std::span<const double> tie = file.list<double>(tie_point, TIFF_DOUBLE);
  const std::span<const double> matrix = file.list<double>(transformation, TIFF_DOUBLE);
  if (scale.size() >= 2 && tie.size() >= 6) {
    place(0, tie[4] + tie[1] * scale[1], -scale[1]);
    place(1, tie[3] - tie[0] * scale[0], scale[0]);
  } else if (matrix.size() == 16) {
    if (matrix[1] != 0 || matrix[4] != 0)
      throw file.refusal("its grid is rotated; straighten it with gdalwarp FILE field.tif");
    place(0, matrix[7], matrix[5]);
    place(1, matrix[3], matrix[0]);
  }
  return axes;
}

/// Its axes are the rows and the columns, after the pages if there are several.
class TiffArray : public StoredArray {
 public:
  explicit TiffArray(const FieldSource& source)
      : file_(source), page_shape_(file_.shape()), pages_{file_.page()} {
    require_field_shape(page_shape_, describe(source));
    axes_ = axes_of(file_);
    while (file_.turn_to_next()) {
      const bool is_extra =
          (file_.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
      if (!is_extra && file_.shape() == page_shape_) pages_.push_back(file_.page());
    }
  }

  [[nodiscard]] Shape shape() const override {
    return is_stack() ? Shape{pages_.size(), page_shape_[0], page_shape_[1]}
                      : Shape{page_shape_[0], page_shape_[1]};
  }

  [[nodiscard]] AxisLabels labels(std::size_t axis) const override {
    if (!is_stack()) return axes_.at(axis);
    return axis == 0 ? AxisLabels() : axes_.at(axis - 1);
  }

  void read(const Shape& offset, const Shape& extent, std::span<double> values) const override {
    const std::size_t pages = is_stack() ? extent[0] : 1;
    for (std::size_t i = 0; i < pages; ++i) {
      file_.turn_to(pages_[is_stack() ? offset[0] + i : 0]);
      read_page(std::span(offset).last(2), std::span(extent).last(2),
                values.subspan(i * (values.size() / pages)));
    }
  }

 private:
  [[nodiscard]] bool is_stack() const { return pages_.size() > 1; }

  void read_page(std::span<const std::size_t> offset, std::span<const std::size_t> extent,
                 std::span<double> values) const {
    const Pixels pixels(file_);
    const auto [height, width] = file_.block_shape();
    if (height == 0 || width == 0 || height * width > max_field_cells)
      throw file_.refusal("its tiles have no valid size");
    const std::size_t row_bytes = pixels.bytes_in(width);
    std::vector<char> block(height * row_bytes);
    const std::array end{offset[0] + extent[0], offset[1] + extent[1]};
    for (std::size_t top = offset[0] / height * height; top < end[0]; top += height) {
      for (std::size_t left = offset[1] / width * width; left < end[1]; left += width) {
        file_.read_block(top, left, block);
        for (std::size_t y = std::max(top, offset[0]); y < std::min(top + height, end[0]); ++y) {
          for (std::size_t x = std::max(left, offset[1]); x < std::min(left + width, end[1]); ++x)
            values[(y - offset[0]) * extent[1] + x - offset[1]] =
                pixels.at(&block[(y - top) * row_bytes], x - left);
        }
      }
    }
  }

  TiffFile file_;
  std::array<std::size_t, 2> page_shape_;
  std::vector<toff_t> pages_;
  std::array<AxisLabels, 2> axes_;
};

}  // namespace

std::unique_ptr<StoredArray> open_tiff(const FieldSource& source) {
  return std::make_unique<TiffArray>(source);
}

}  // namespace equipde
