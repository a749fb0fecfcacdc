// Model files: plain HDF5 that holds named weight arrays, certified bounds, and a record of the training.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace equipde {

/// How a model was trained: its seed, for one, and a PINN's case.
using Provenance = std::map<std::string, std::variant<std::int64_t, double, std::string>>;

struct ModelFile {
  static constexpr std::int64_t format_version = 1;
  static constexpr std::size_t max_weights = std::size_t{1} << 26;

  struct Array {
    std::vector<std::size_t> shape;
    std::vector<double> values;  ///< Row-major.

    bool operator==(const Array&) const = default;
  };

  std::string kind;  ///< The family of network, which says what the weights and bounds mean.
  std::map<std::string, Array> weights;
  std::map<std::string, double> certificate;
  Provenance training;
  std::map<std::string, Array> history;     ///< Losses in the course of training.
  std::map<std::string, Array> checkpoint;  ///< The optimizer's state, while training is unfinished.

  bool operator==(const ModelFile&) const = default;
};

/// Equal models give equal bytes.
void write_model_file(const std::filesystem::path& path, const ModelFile& model);

/// Throws InputError for a file that is damaged, newer, not a model, or holds a weight that is not finite.
[[nodiscard]] ModelFile read_model_file(const std::filesystem::path& path);

/// The same from a file's bytes; `name` is for messages.
[[nodiscard]] ModelFile read_model_image(std::span<const unsigned char> bytes, const std::string& name);

}  // namespace equipde
