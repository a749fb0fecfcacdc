// A group convolution's spectral weights, in the order in which its products read them.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/cpu/memory.hpp"
#include "kernels/cpu/small_product.hpp"
#include "kernels/group_convolution.hpp"
#include "kernels/spectral_plan.hpp"

namespace equipde::cpu {

/// Input channels come in chunks, and output channels in blocks of `block_rows`, the last filled with
/// zeros. The order is [chunk, product, block, function, channel in the chunk, channel in the block].
template <class T>
class SpectralWeights {
 public:
  /// A chunk has about `depth` pairs of a function and a channel.
  SpectralWeights(const SpectralPlan<T>& plan, const ConvolutionShape& shape, int depth,
                  int block_rows = product_rows)
      : plan_(plan),
        inputs_(shape.inputs),
        outputs_(shape.outputs),
        block_rows_(block_rows),
        chunk_(divide_up(inputs_, divide_up(inputs_, std::max(1, depth / plan.functions)))),
        block_size_(round_up(chunk_ * plan.functions, product_rows) * block_rows) {}

  [[nodiscard]] int chunks() const { return divide_up(inputs_, chunk_); }
  [[nodiscard]] int blocks() const { return divide_up(outputs_, block_rows_); }
  [[nodiscard]] int block_rows() const { return block_rows_; }
  [[nodiscard]] int first_channel(int chunk) const { return chunk * chunk_; }
  [[nodiscard]] int channels(int chunk) const { return std::min(chunk_, inputs_ - chunk * chunk_); }
  [[nodiscard]] int rows(int block) const { return std::min(block_rows_, outputs_ - block * block_rows_); }
  [[nodiscard]] std::int64_t size() const { return offset(chunks(), 0, 0); }

  [[nodiscard]] std::int64_t offset(int chunk, int product, int block) const {
    return ((std::int64_t{chunk} * plan_.products + product) * blocks() + block) * block_size_;
  }

  /// Called by every thread of a team, which shares the work.
  void pack(const T* weights, bool transposed, T* packed) const {
    const std::vector<T>& map = transposed ? plan_.transposed_weight_map : plan_.weight_map;
    const int n = plan_.orientations;
    for_each_block([&](int chunk, int block, const MatrixView<T>& gathered) {
      if (rows(block) < block_rows_) std::fill(gathered.row(0), gathered.row(n * plan_.functions), T{0});
      for_each_weight(chunk, block, transposed, gathered,
                      [&](T& slot, std::int64_t at) { slot = weights[at]; });
      const int columns = channels(chunk) * block_rows_;
      for (int function = 0; function < plan_.functions; ++function) {
        multiply({plan_.products, sources(function), columns}, {map_of(map, function), 2 * n},
                 {gathered.row(first_source(function)), columns},
                 {packed + offset(chunk, 0, block) + function * columns, offset(0, 1, 0)});
      }
    });
  }

  /// The transpose of `pack`, which takes a gradient back to the weights.
  void unpack(const T* packed, T* weights) const {
    for_each_block([&](int chunk, int block, const MatrixView<T>& gathered) {
      const int columns = channels(chunk) * block_rows_;
      for (int function = 0; function < plan_.functions; ++function) {
        multiply({sources(function), plan_.products, columns, /*add=*/harmonic_of(function) < 0},
                 {map_of(plan_.weight_map, function), 1, 2 * plan_.orientations},
                 {packed + offset(chunk, 0, block) + function * columns, offset(0, 1, 0)},
                 {gathered.row(first_source(function)), columns});
      }
      for_each_weight(chunk, block, false, gathered, [&](T slot, std::int64_t at) { weights[at] = slot; });
    });
  }

 private:
  [[nodiscard]] int sources(int function) const {
    return (harmonic_of(function) == 0 ? 1 : 2) * plan_.orientations;
  }
  [[nodiscard]] int first_source(int function) const {
    return (function - (harmonic_of(function) < 0)) * plan_.orientations;
  }
  [[nodiscard]] const T* map_of(const std::vector<T>& map, int function) const {
    return &map[function * plan_.products * 2 * plan_.orientations];
  }

  /// `visit` gets room for a block's weights: [function, orientation] by [input, output].
  template <class Visit>
  void for_each_block(Visit visit) const {
    std::vector<T> gathered(plan_.orientations * block_size_);
#pragma omp for schedule(static)
    for (int task = 0; task < chunks() * blocks(); ++task) {
      const int chunk = task / blocks();
      visit(chunk, task % blocks(), MatrixView<T>{gathered.data(), channels(chunk) * block_rows_});
    }
  }

  /// Pairs each slot of `gathered` with its index in the weights.
  template <class Visit>
  void for_each_weight(int chunk, int block, bool transposed, MatrixView<T> gathered, Visit visit) const {
    const int n = plan_.orientations;
    const int functions = plan_.functions;
    for (int row = 0; row < rows(block); ++row) {
      for (int channel = 0; channel < channels(chunk); ++channel) {
        const std::int64_t output = block * block_rows_ + row;
        const std::int64_t input = first_channel(chunk) + channel;
        std::int64_t at = (transposed ? input * outputs_ + output : output * inputs_ + input) * n * functions;
        for (int step = 0; step < n; ++step) {
          for (int function = 0; function < functions; ++function) {
            visit(gathered.row(function * n + step)[channel * block_rows_ + row], at++);
          }
        }
      }
    }
  }

  const SpectralPlan<T>& plan_;
  int inputs_;
  int outputs_;
  int block_rows_;
  int chunk_;
  int block_size_;
};

}  // namespace equipde::cpu
