#include "data/formats/model_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/error.hpp"
#include "data/hdf5/hdf5.hpp"

namespace equipde {
namespace {

constexpr const char* format_name = "equipde model";

void require_known_format(const hdf5::File& file, const std::string& where) {
  if (!file.has_attribute("format") || file.attribute("format") != hdf5::Scalar(format_name)) {
    throw InputError(where, "this HDF5 file is not a model; `equipde train` writes one");
  }
  const std::int64_t version = file.integer("format_version");
  if (version > ModelFile::format_version) {
    throw InputError(
        where,
        fmt::format("the model has format version {}, and this program reads up to {}; use a newer equipde",
                    version, ModelFile::format_version));
  }
  if (version < 1)
    throw InputError(where, fmt::format("damaged model: there is no format version {}", version));
}

std::map<std::string, ModelFile::Array> read_arrays(const hdf5::File& file, const std::string& group_name,
                                                    const std::string& where) {
  const hdf5::Group group = file.group(group_name);
  std::map<std::string, ModelFile::Array> arrays;
  double total = 0;
  for (const std::string& name : group.dataset_paths()) {
    const hdf5::Dataset dataset = group.dataset(name);
    const hdf5::Shape shape = dataset.shape();
    double count = 1;
    for (const std::size_t extent : shape) count *= static_cast<double>(extent);
    total += count;
    if (total > ModelFile::max_weights) {
      throw InputError(
          where, fmt::format("the model has more than the limit of {} weights", ModelFile::max_weights));
    }
    arrays[name] = {shape, dataset.read()};
    if (!std::ranges::all_of(arrays[name].values, [](double value) { return std::isfinite(value); })) {
      throw InputError(
          where, fmt::format("damaged model: /{}/{} holds a value that is not finite", group_name, name));
    }
  }
  return arrays;
}

void write_arrays(hdf5::Group group, const std::map<std::string, ModelFile::Array>& arrays) {
  for (const auto& [name, array] : arrays) {
    group.create_dataset(name, {.shape = array.shape}).write(array.values);
  }
}

ModelFile read_model(const hdf5::File& file, const std::string& where) try {
  require_known_format(file, where);
  ModelFile model{.kind = file.text("kind"), .weights = read_arrays(file, "weights", where)};
  if (file.contains("history")) model.history = read_arrays(file, "history", where);
  if (file.contains("checkpoint")) model.checkpoint = read_arrays(file, "checkpoint", where);
  const hdf5::Group certificate = file.group("certificate");
  for (const std::string& name : certificate.attribute_names())
    model.certificate[name] = certificate.number(name);
  const hdf5::Group training = file.group("training");
  for (const std::string& name : training.attribute_names()) model.training[name] = training.attribute(name);
  return model;
} catch (const hdf5::Error& error) {
  throw InputError(where, fmt::format("damaged model: {}", error.what()));
}

}  // namespace

void write_model_file(const std::filesystem::path& path, const ModelFile& model) {
  hdf5::File file = hdf5::File::create(path);
  file.set_attribute("format", format_name);
  file.set_integer("format_version", ModelFile::format_version);
  file.set_attribute("kind", model.kind);
  write_arrays(file.create_group("weights"), model.weights);
  hdf5::Group certificate = file.create_group("certificate");
  for (const auto& [name, bound] : model.certificate) certificate.set_number(name, bound);
  hdf5::Group training = file.create_group("training");
  for (const auto& [name, value] : model.training) training.set_attribute(name, value);
  if (!model.history.empty()) write_arrays(file.create_group("history"), model.history);
  if (!model.checkpoint.empty()) write_arrays(file.create_group("checkpoint"), model.checkpoint);
  file.flush();
}

ModelFile read_model_file(const std::filesystem::path& path) {
  return read_model(hdf5::File::open(path), path.string());
}

ModelFile read_model_image(std::span<const unsigned char> bytes, const std::string& name) {
  return read_model(hdf5::File::open_image(bytes), name);
}

}  // namespace equipde
