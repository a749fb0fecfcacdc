// From a source's text to the reader of its format.
#include "data/field_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <fstream>

#include "data/error.hpp"
#include "data/files/input_file.hpp"
#include "data/formats/field_reader.hpp"

namespace equipde {
namespace {

struct ForeignFormat {
  std::string_view extensions;
  std::string_view name;
  std::string_view conversion;
};

constexpr std::array<ForeignFormat, 12> foreign_formats{{
    {".xlsx .xlsm .xls .ods .numbers", "a spreadsheet", "save its sheet as CSV"},
    {".jpg .jpeg .bmp .gif .webp .pgm .heic", "a picture other than PNG and TIFF",
     R"(convert it, as with PIL.Image.open(FILE).convert("L").save("field.png"))"},
    {".mat", "a MATLAB file", R"(export the matrix with writematrix(A, "field.csv"))"},
    {".grib .grb .grib2 .grb2", "a GRIB file", "convert it with grib_to_netcdf FILE -o field.nc"},
    {".zarr", "a Zarr store", R"(convert it with xarray.open_zarr(FILE).to_netcdf("field.nc"))"},
    {".vtk .vti .vtu .vtr .vts", "a VTK file", "save its values with numpy.save, indexed [y, x]"},
    {".fits .fit .fts", "a FITS file",
     R"(convert it with numpy.save("field.npy", astropy.io.fits.getdata(FILE)))"},
    {".pt .pth .pkl .pickle", "a Python pickle", "load it, and save the array with numpy.save"},
    {".parquet .feather .json", "a table in another format than CSV",
     "load it with pandas, and save the values with numpy.save"},
    {".grd .img .bil .flt .hgt .dem .jp2 .hdf", "a raster in another format than TIFF and ESRI ASCII",
     "convert it with gdal_translate FILE field.tif"},
    {".shp .geojson .svg .dxf", "a drawing", "rasterize it to a PNG or TIFF"},
    {".gz .zip .bz2 .xz .zst .tar .7z", "an archive", "unpack it first"},
}};

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

bool is_among(const std::string& extension, std::string_view extensions) {
  return !extension.empty() && fmt::format("{} ", extensions).find(extension + ' ') != std::string::npos;
}

std::string start_of(const std::filesystem::path& file) {
  std::string start(1024, '\0');
  std::ifstream stream(file, std::ios::binary);
  start.resize(stream.read(start.data(), std::ssize(start)).gcount());
  return lower_case(start);
}

/// Grids of the earth go by many extensions. Read as CSV they would be upside down.
std::unique_ptr<StoredArray> open_text(const FieldSource& source, const std::string& start) {
  const auto has = [&](std::string_view word) { return start.find(word) != std::string::npos; };
  if (has("ncols") && has("nrows") && has("xllc")) return open_esri(source);
  if (start.starts_with("north:") || start.starts_with("dsaa")) {
    throw InputError(describe(source),
                     "this is a GRASS or Surfer grid; convert it with gdal_translate FILE field.tif");
  }
  return open_csv(source);
}

}  // namespace

FieldSource::FieldSource(const std::string& text, const std::filesystem::path& folder) : file(folder / text) {
  std::error_code ignored;
  const std::string unsliced = DatasetName(text).name;
  // A colon or brackets may be part of a file's name.
  if (std::filesystem::exists(file, ignored)) return;
  std::size_t colon = unsliced.rfind(":/");
  if (colon == std::string::npos) colon = unsliced.rfind(':');
  if (std::filesystem::exists(folder / unsliced, ignored)) colon = std::string::npos;
  file = folder / unsliced.substr(0, colon);
  dataset = text.substr(colon == std::string::npos ? unsliced.size() : colon + 1);
}

std::unique_ptr<StoredArray> open_array(const FieldSource& source) {
  const std::string extension = lower_case(source.file.extension());
  const std::string start = start_of(source.file);
  const bool is_named = !DatasetName(source.dataset).name.empty();
  const bool is_hdf5 = start.starts_with("\x89hdf") || (is_named && start.starts_with("matlab 7.3"));
  for (const ForeignFormat& format : foreign_formats) {
    if (is_among(extension, format.extensions) && !is_hdf5 && !start.starts_with("cdf"))
      throw InputError(describe(source), fmt::format("cannot read {}; {}", format.name, format.conversion));
  }
  require_readable(source.file);
  if (extension == ".npz") return open_npz(source);
  if (start.starts_with("cdf") && start[3] < ' ') return open_netcdf3(source);
  if (is_hdf5 || is_named || is_among(extension, ".h5 .hdf5 .nc")) return open_hdf5(source);
  if (extension == ".npy") return open_npy(source);
  if (extension == ".png") return open_png(source);
  if (is_among(extension, ".tif .tiff")) return open_tiff(source);
  if (is_among(extension, ".csv .tsv .txt .dat .asc")) return open_text(source, start);
  throw InputError(describe(source),
                   "unknown kind of file; give a .npy, .csv or .png file, or .npz, .tif, .asc, .nc or .h5");
}

Field read_field(const FieldSource& source) { return FieldReader(source).read_all(); }

}  // namespace equipde
