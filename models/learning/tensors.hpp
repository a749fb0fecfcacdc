// Where tensors live, and how they get into and out of model files.
#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <string>

#include "data/formats/model_file.hpp"
#include "solver/devices/device.hpp"

namespace torch::nn {
class Module;
}

namespace equipde {

using NamedTensors = std::map<std::string, at::Tensor>;
using NamedArrays = std::map<std::string, ModelFile::Array>;

[[nodiscard]] bool torch_can_use_gpu();

/// Gives LibTorch the program's thread count, turns TF32 off, and has cuDNN repeat its results. `device`
/// comes from `choose_device`. Throws InputError if this LibTorch cannot use it.
[[nodiscard]] at::Device prepare_torch(Device device);

/// They share the module's memory.
[[nodiscard]] NamedTensors parameters_of(const torch::nn::Module& module);

/// Exact for float32 and float64.
[[nodiscard]] NamedArrays to_arrays(const NamedTensors& tensors);

/// Copies each array into the tensor of its name. Throws InputError unless names and shapes all match.
void load_arrays(const NamedArrays& arrays, const NamedTensors& tensors, const std::string& where);

}  // namespace equipde
