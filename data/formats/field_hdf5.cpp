// HDF5 datasets, and so netCDF-4 variables, whose dimensions are HDF5's dimension scales.
#include <hdf5.h>
#include <hdf5_hl.h>
#include <lzf.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cmath>

#include "data/error.hpp"
#include "data/formats/packing.hpp"
#include "data/formats/stored_array.hpp"
#include "data/hdf5/hdf5.hpp"

namespace equipde {
namespace {

using hdf5::check;
using hdf5::Handle;

/// h5py's filter, which HDF5 lacks. Its third parameter, if it has one, is the size of a chunk.
std::size_t expand_lzf(unsigned /*flags*/, std::size_t parameter_count, const unsigned* parameters,
                       std::size_t size, std::size_t* capacity, void** buffer) {
  for (std::size_t room = std::max<std::size_t>(parameter_count > 2 ? parameters[2] : 0, size);
       room > 0 && room <= UINT_MAX; room *= 2) {
    void* expanded = H5allocate_memory(room, false);
    const unsigned length = expanded != nullptr ? lzf_decompress(*buffer, size, expanded, room) : 0;
    const bool is_too_small = expanded != nullptr && length == 0 && errno == E2BIG;
    if (length > 0) {
      std::swap(*buffer, expanded);
      *capacity = room;
    }
    H5free_memory(expanded);
    if (!is_too_small) return length;
  }
  return 0;
}

void register_lzf() {
  constexpr H5Z_filter_t lzf = 32000;
  static const H5Z_class2_t filter{H5Z_CLASS_T_VERS, lzf, 0, 1, "lzf", nullptr, nullptr, expand_lzf};
  check(H5Zregister(&filter), "register the LZF filter");
}

/// Empty unless it holds numbers.
std::vector<double> numbers_in(const hdf5::Dataset& dataset, const char* name) {
  if (!dataset.has_attribute(name)) return {};
  constexpr std::string_view action = "read an attribute";
  const Handle attribute(H5Aopen(dataset.id(), name, H5P_DEFAULT), action);
  const Handle space(H5Aget_space(attribute.id()), action);
  std::vector<double> numbers(check(H5Sget_simple_extent_npoints(space.id()), action));
  if (H5Aread(attribute.id(), H5T_NATIVE_DOUBLE, numbers.data()) < 0) numbers.clear();
  return numbers;
}

std::string text_in(const hdf5::Dataset& dataset, const char* name) {
  return dataset.has_attribute(name) && numbers_in(dataset, name).empty() ? dataset.text(name) : "";
}

Packing packing_of(const hdf5::Dataset& dataset) {
  const Handle creation(H5Dget_create_plist(dataset.id()), "read a dataset's layout");
  const Handle type(H5Dget_type(dataset.id()), "read a dataset's type");
  double fill = 0;
  if (H5Pget_fill_value(creation.id(), H5T_NATIVE_DOUBLE, &fill) < 0) fill = NAN;
  return {[&](const char* name) { return numbers_in(dataset, name); }, fill,
          text_in(dataset, "_Unsigned") == "true" ? CHAR_BIT * static_cast<int>(H5Tget_size(type.id())) : 0};
}

std::optional<hdf5::Dataset> first_scale(const hdf5::Dataset& dataset, unsigned axis) {
  if (H5DSget_num_scales(dataset.id(), axis) <= 0) return std::nullopt;
  hid_t scale = H5I_INVALID_HID;
  const auto keep = [](hid_t, unsigned, hid_t found, void* kept) -> herr_t {
    *static_cast<hid_t*>(kept) = found;
    return H5Iinc_ref(found);  // Being positive, it ends the search.
  };
  H5DSiterate_scales(dataset.id(), axis, nullptr, keep, &scale);
  return hdf5::Dataset({scale, "open a dataset's coordinates"});
}

AxisLabels labels_of(const hdf5::Dataset& dataset, unsigned axis) {
  std::array<char, 256> text{};
  H5DSget_label(dataset.id(), axis, text.data(), text.size());
  AxisLabels labels{text.data()};
  const std::optional<hdf5::Dataset> scale = first_scale(dataset, axis);
  if (!scale) return labels;
  H5Iget_name(scale->id(), text.data(), text.size());
  if (labels.name.empty()) labels.name = std::filesystem::path(text.data()).filename();
  if (const std::string role = text_in(*scale, "axis"); role == "X" || role == "Y") labels.name = role;
  if (text_in(*scale, "NAME").starts_with("This is a netCDF dimension but not") || !scale->holds_numbers() ||
      scale->shape() != hdf5::Shape{dataset.shape()[axis]})
    return labels;
  labels.coordinates = scale->read();
  packing_of(*scale).unpack(labels.coordinates);
  return labels;
}

hdf5::Dataset choose_dataset(const hdf5::File& file, const FieldSource& source) {
  const std::string name = DatasetName(source.dataset).name;
  if (!name.empty() && file.contains(name)) return file.dataset(name);
  std::vector<Member> members;
  for (const std::string& path : file.dataset_paths())
    members.push_back({path, file.dataset(path).shape().size() >= 2});
  return file.dataset(choose_member(source, members));
}

/// Runs `action`, and reports HDF5's errors as the file's.
auto as_input(const std::string& where, const auto& action) try {
  return action();
} catch (const hdf5::Error& error) {
  const std::string_view reason = error.what();
  std::string remedy;
  if (reason.find("bad version number") != std::string_view::npos)
    remedy = R"(; if a newer HDF5 wrote it, save it without libver="latest")";
  if (reason.find("required filter") != std::string_view::npos)
    remedy = "; save it with gzip or LZF compression, or install that filter's HDF5 plugin";
  throw InputError(where, error.what() + remedy);
}

class Hdf5Array : public StoredArray {
 public:
  explicit Hdf5Array(const FieldSource& source)
      : where_(describe(source)),
        file_(hdf5::File::open(source.file)),
        dataset_(choose_dataset(file_, source)),
        shape_(dataset_.shape()) {
    if (!dataset_.holds_numbers()) throw InputError(where_, "the dataset does not hold real numbers");
    register_lzf();
  }

  [[nodiscard]] Shape shape() const override { return shape_; }

  [[nodiscard]] AxisLabels labels(std::size_t axis) const override {
    return as_input(where_, [&] { return labels_of(dataset_, axis); });
  }

  void read(const Shape& offset, const Shape& extent, std::span<double> values) const override {
    as_input(where_, [&] {
      dataset_.read(offset, extent, values);
      packing_of(dataset_).unpack(values);
    });
  }

 private:
  std::string where_;
  hdf5::File file_;
  hdf5::Dataset dataset_;
  Shape shape_;
};

}  // namespace

std::unique_ptr<StoredArray> open_hdf5(const FieldSource& source) {
  return as_input(describe(source), [&] { return std::make_unique<Hdf5Array>(source); });
}

}  // namespace equipde
