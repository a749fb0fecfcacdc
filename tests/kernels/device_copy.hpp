// Arrays on the GPU, real or emulated, for tests of kernels.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <span>
#include <vector>

#include "kernels/cuda/launch.hpp"

namespace equipde::testing {

template <class T>
class DeviceCopy {
 public:
  explicit DeviceCopy(const std::vector<T>& values) : size_(values.size()) {
    void* memory = nullptr;
    cuda::check(cudaMalloc(&memory, size_ * sizeof(T)), "allocate");
    memory_.reset(memory);
    cuda::check(cudaMemcpy(memory, values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice), "upload");
  }

  [[nodiscard]] std::span<T> span() const { return {static_cast<T*>(memory_.get()), size_}; }

  void download(std::vector<T>& values) const {
    cuda::check(cudaMemcpy(values.data(), memory_.get(), size_ * sizeof(T), cudaMemcpyDeviceToHost),
                "download");
  }

 private:
  std::size_t size_;
  std::unique_ptr<void, decltype(&cudaFree)> memory_{nullptr, cudaFree};
};

class NeedsGpu : public ::testing::Test {
  void SetUp() override {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) GTEST_SKIP() << "no GPU";
  }
};

}  // namespace equipde::testing
