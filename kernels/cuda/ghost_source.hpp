// The part of a sweep kernel's text that fills ghost cells, with the walls' responses compiled in.
#pragma once

#include <span>
#include <string>

#include "kernels/cuda/buffer_plan.hpp"
#include "kernels/ghosts.hpp"

namespace equipde::cuda {

/// The members of the kernel's `Step` that say which slots have ghosts and how their walls respond. Of
/// `walls`, one per unknown, only the response programs matter. `curves` are the kernel's.
[[nodiscard]] std::string ghost_source(const BufferPlan& plan, std::span<const Ghosts> walls,
                                       std::span<const std::shared_ptr<const Curve>> curves);

}  // namespace equipde::cuda
