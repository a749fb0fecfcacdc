#include "solver/device.hpp"

namespace equipde {

std::string_view name_of(Device device) {
  if (device == Device::automatic) return "auto";
  return device == Device::cpu ? "cpu" : "cuda";
}

}  // namespace equipde
