#include "data/files/unfinished.hpp"

#include <unistd.h>

#include <array>
#include <atomic>

namespace equipde {
namespace {

/// Paths beyond these stay behind, as after a kill, until the same output is claimed again.
constinit std::array<std::atomic<const std::string*>, 256> listed{};

}  // namespace

Unfinished::Unfinished(const std::filesystem::path& path) : path_(new std::string(path)) {
  for (auto& entry : listed) {
    const std::string* vacant = nullptr;
    if (entry.compare_exchange_strong(vacant, path_.get())) return;
  }
}

void Unfinished::Unlist::operator()(const std::string* path) const noexcept {
  for (auto& entry : listed) {
    if (entry == path) entry = nullptr;
  }
  delete path;
}

void Unfinished::remove_all() noexcept {
  for (const auto remove : {unlink, rmdir}) {
    for (const std::string* path : listed) {
      if (path != nullptr) remove(path->c_str());
    }
  }
}

}  // namespace equipde
