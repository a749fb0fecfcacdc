// The one place where a device is chosen.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "kernels/sweeper.hpp"

namespace equipde {

enum class Device : std::uint8_t { automatic, cpu, cuda };

[[nodiscard]] std::string_view name_of(Device device);

/// Settles `automatic`: a GPU if there is one and the job, at about `cpu_seconds` on the CPU, repays starting
/// it and has room for `bytes` on it. Throws InputError if `cuda` is asked for and cannot be had. Processes
/// on one machine take different GPUs by giving different numbers for `gpu`.
[[nodiscard]] Device choose_device(Device requested, double cpu_seconds, double bytes = 0, int gpu = 0);

/// `device` comes from `choose_device`.
[[nodiscard]] std::unique_ptr<Sweeper> make_sweeper(Device device, const SweeperSetup& setup);

}  // namespace equipde
