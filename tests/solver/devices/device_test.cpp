#include "solver/devices/device.hpp"

#include <gmock/gmock.h>
#include <link.h>

#include <cstdlib>
#include <string_view>

#include "data/error.hpp"

namespace equipde {
namespace {

bool cuda_library_is_loaded() {
  const auto is_cuda = [](dl_phdr_info* library, std::size_t /*size*/, void* /*context*/) -> int {
    const std::string_view name = library->dlpi_name;
    return name.find("libcuda") != name.npos || name.find("libnvrtc") != name.npos;
  };
  return dl_iterate_phdr(is_cuda, nullptr) != 0;
}

/// Runs in a new process that sees no GPU, whatever this machine has.
void expect_without_gpu(bool (*condition)()) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((setenv("CUDA_VISIBLE_DEVICES", "-1", 1), std::exit(condition() ? 0 : 1)),
              testing::ExitedWithCode(0), "");
}

TEST(DeviceDeathTest, SmallJobStaysOnTheCpuAndLoadsNoCudaLibrary) {
  expect_without_gpu([] {
    return choose_device(Device::automatic, 0.1) == Device::cpu &&
           choose_device(Device::cpu, 1e6) == Device::cpu && !cuda_library_is_loaded();
  });
}

TEST(DeviceDeathTest, LargeJobUsesTheCpuWhenThereIsNoGpu) {
  expect_without_gpu([] { return choose_device(Device::automatic, 1e6) == Device::cpu; });
}

TEST(DeviceDeathTest, CudaWithoutAGpuIsRefused) {
  expect_without_gpu([] {
    const auto refusal = testing::ThrowsMessage<InputError>(
        testing::MatchesRegex("--device cuda: [^\n]*(no GPU|without CUDA)[^\n]*; use --device cpu"));
    return testing::Value([] { return choose_device(Device::cuda, 0); }, refusal);
  });
}

}  // namespace
}  // namespace equipde
