#include "models/networks/loader.hpp"

#include <ATen/ATen.h>

#include <algorithm>

#include "models/learning/tensors.hpp"
#include "models/networks/network.hpp"

namespace equipde {
namespace {

using at::Tensor;

/// It runs in float64, so that no offset or amplitude costs digits.
class TiledNetwork : public InvariantNetwork {
 public:
  TiledNetwork(std::shared_ptr<DeepNetwork> network, at::Device device)
      : network_(std::move(network)), device_(device), tile_(device.is_cpu() ? 48 : 256) {
    network_->to(device);
  }

  [[nodiscard]] int reach() const override { return network_->reach(); }

  [[nodiscard]] std::array<Field, 5> invariants(const Field& u, double spacing) override {
    const c10::InferenceMode no_gradients;
    const int margin = 2 * reach();
    const int nx = std::max(u.nx - margin, 0), ny = std::max(u.ny - margin, 0);
    std::array<Field, 5> result;
    for (Field& field : result) field = Field(nx, ny);
    for (int y = 0; y < ny; y += tile_) {
      for (int x = 0; x < nx; x += tile_) {
        fill_tile(u, spacing, {x, y, std::min(tile_, nx - x), std::min(tile_, ny - y)}, result);
      }
    }
    return result;
  }

 private:
  struct Tile {
    int x, y, nx, ny;
  };

  void fill_tile(const Field& u, double spacing, Tile tile, std::array<Field, 5>& result) const {
    const int nx = tile.nx + 2 * reach(), ny = tile.ny + 2 * reach();
    const Tensor input = at::empty({1, 1, ny, nx}, at::kDouble);
    const double offset = u.at(tile.x, tile.y);  // Without it, a constant would leave round-off.
    double* next_input = input.data_ptr<double>();
    for (int y = 0; y < ny; ++y) {
      for (int x = 0; x < nx; ++x) *next_input++ = (u.at(tile.x + x, tile.y + y) - offset) / spacing;
    }
    const Tensor output = network_->forward(input.to(device_)).cpu().contiguous();
    const auto values = output.accessor<double, 4>()[0];
    // Each factor of u has brought one division by the spacing, and a second derivative needs two.
    const std::array scales{1.0, 1 / spacing, 1 / spacing, 1 / (spacing * spacing)};
    for (int y = 0; y < tile.ny; ++y) {
      for (int x = 0; x < tile.nx; ++x) {
        result[0].at(tile.x + x, tile.y + y) = u.at(tile.x + x + reach(), tile.y + y + reach());
        for (int n = 0; n < 4; ++n) result[n + 1].at(tile.x + x, tile.y + y) = scales[n] * values[n][y][x];
      }
    }
  }

  std::shared_ptr<DeepNetwork> network_;
  at::Device device_;
  int tile_;  ///< Side of the squares in which a field is taken, which bounds the memory.
};

}  // namespace

std::unique_ptr<InvariantNetwork> open_invariant_network(const ModelFile& model, const std::string& where,
                                                         Device device) {
  const at::Device place = prepare_torch(device);
  return std::make_unique<TiledNetwork>(DeepNetwork::load(model, where), place);
}

}  // namespace equipde
