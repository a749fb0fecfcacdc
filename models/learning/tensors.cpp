#include "models/learning/tensors.hpp"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <fmt/format.h>
#include <omp.h>
#include <torch/nn/module.h>

#include <algorithm>

#include "data/error.hpp"

namespace equipde {

bool torch_can_use_gpu() {
  const auto lifting = c10::Dispatcher::singleton().findSchemaOrThrow("equipde::lift", "");
  return lifting.hasKernelForDispatchKey(c10::DispatchKey::CUDA) && at::hasCUDA() && at::getNumGPUs() > 0;
}

at::Device prepare_torch(Device device) {
  at::set_num_threads(omp_get_max_threads());
  if (device != Device::cuda) return at::kCPU;
  if (!torch_can_use_gpu()) {
    throw InputError(
        "--device cuda",
        "this LibTorch cannot use the GPU; install a CUDA build of torch and rebuild, or use --device cpu");
  }
  at::globalContext().setAllowTF32CuDNN(false);  // cuBLAS has it off from the start.
  at::globalContext().setDeterministicCuDNN(true);
  return {at::kCUDA, 0};
}

NamedTensors parameters_of(const torch::nn::Module& module) {
  NamedTensors tensors;
  for (const auto& parameter : module.named_parameters()) tensors[parameter.key()] = parameter.value();
  return tensors;
}

NamedArrays to_arrays(const NamedTensors& tensors) {
  NamedArrays arrays;
  for (const auto& [name, tensor] : tensors) {
    const at::Tensor host = tensor.detach().to(at::kCPU, at::kDouble).contiguous();
    const double* values = host.const_data_ptr<double>();
    arrays[name] = {{host.sizes().begin(), host.sizes().end()}, {values, values + host.numel()}};
  }
  return arrays;
}

void load_arrays(const NamedArrays& arrays, const NamedTensors& tensors, const std::string& where) {
  for (const auto& [name, array] : arrays) {
    if (!tensors.contains(name)) {
      throw InputError(where, fmt::format("damaged model: the network has no place for {}", name));
    }
  }
  for (const auto& [name, tensor] : tensors) {
    const auto found = arrays.find(name);
    if (found == arrays.end()) throw InputError(where, fmt::format("damaged model: {} is missing", name));
    const ModelFile::Array& array = found->second;
    if (!std::ranges::equal(array.shape, tensor.sizes(),
                            [](auto a, auto b) { return std::cmp_equal(a, b); })) {
      throw InputError(where, fmt::format("damaged model: {} has the wrong shape", name));
    }
    tensor.detach().copy_(at::tensor(array.values, at::kDouble).view(tensor.sizes()));
  }
}

}  // namespace equipde
