#include "data/pictures/gif_file.hpp"

#include <fmt/format.h>
#include <gif_lib.h>

#include <array>

#include "data/error.hpp"

namespace equipde {
namespace {

[[noreturn]] void fail(int code) {
  throw WriteError(fmt::format("cannot write the movie: {}", GifErrorString(code)));
}

}  // namespace

void GifFile::Close::operator()(GifFileType* file) const { EGifCloseFile(file, nullptr); }

GifFile::GifFile(const std::filesystem::path& path, int width, int height,
                 std::span<const Colour, palette_size> palette) {
  int error = 0;
  file_.reset(EGifOpenFileName(path.c_str(), false, &error));
  if (!file_) fail(error);
  std::array<GifColorType, palette_size> colours{};
  for (int i = 0; i < palette_size; ++i) colours[i] = {palette[i][0], palette[i][1], palette[i][2]};
  const ColorMapObject map{palette_size, 8, false, colours.data()};
  EGifSetGifVersion(file_.get(), true);
  check(EGifPutScreenDesc(file_.get(), width, height, 8, 0, &map));

  constexpr std::string_view looping = "NETSCAPE2.0";
  constexpr std::array<GifByteType, 3> for_ever{1, 0, 0};
  check(EGifPutExtensionLeader(file_.get(), APPLICATION_EXT_FUNC_CODE));
  check(EGifPutExtensionBlock(file_.get(), looping.size(), looping.data()));
  check(EGifPutExtensionBlock(file_.get(), for_ever.size(), for_ever.data()));
  check(EGifPutExtensionTrailer(file_.get()));
}

void GifFile::add_frame(const Bitmap<std::uint8_t>& frame, int hundredths) {
  const GraphicsControlBlock control{DISPOSE_DO_NOT, false, hundredths, NO_TRANSPARENT_COLOR};
  std::array<GifByteType, 4> bytes{};
  EGifGCBToExtension(&control, bytes.data());
  check(EGifPutExtension(file_.get(), GRAPHICS_EXT_FUNC_CODE, bytes.size(), bytes.data()));
  check(EGifPutImageDesc(file_.get(), 0, 0, frame.width, frame.height, false, nullptr));
  std::vector<GifPixelType> pixels = frame.pixels;  // giflib writes to them.
  check(EGifPutLine(file_.get(), pixels.data(), static_cast<int>(pixels.size())));
}

void GifFile::close() {
  int error = 0;
  if (EGifCloseFile(file_.release(), &error) != GIF_OK) fail(error);
}

void GifFile::check(int result) const {
  if (result != GIF_OK) fail(file_->Error);
}

}  // namespace equipde
