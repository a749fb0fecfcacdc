// The input under a band of a group convolution's output points: padded, and transformed over orientations.
#pragma once

#include <algorithm>
#include <span>
#include <type_traits>
#include <vector>

#include "kernels/cpu/layer_scratch.hpp"
#include "kernels/cpu/small_product.hpp"
#include "kernels/group_convolution.hpp"
#include "kernels/spectral_plan.hpp"

namespace equipde::cpu {

/// Rows are counted through all padded images. A row's cells are sorted by their column modulo the stride, so
/// that at any stride the windows of neighbouring points start in neighbouring slots.
template <class T>
class BandSpectrum {
  using Index = std::int64_t;

 public:
  BandSpectrum(const SpectralPlan<T>& plan, const ConvolutionShape& shape)
      : plan_(plan), shape_(shape), pitch_(round_up(shape.width + 2 * shape.padding, shape.stride)) {
    for (int tap = 0; tap < shape.window; ++tap) taps_.push_back(slot(tap) - slot(shape.window / 2));
    const int columns = shape.width + 2 * shape.padding;
    for (int phase = 0; phase < shape.stride; ++phase) {
      for (int column = phase; column < columns; column += shape.stride) {
        const int x = source(column, shape.width);
        if (x < 0) continue;
        // Past the first cell of a phase, only the edge of a periodic row breaks a segment.
        if (column == phase || x < shape.stride) segments_.push_back({slot(column), x, 0});
        ++segments_.back().length;
      }
    }
  }

  [[nodiscard]] int pitch() const { return pitch_; }
  /// The offsets of a window's columns from its centre.
  [[nodiscard]] std::span<const int> taps() const { return taps_; }
  [[nodiscard]] MatrixView<T> planes(Index channel) const {
    return {values_ + channel * shape_.orientations * plane_, plane_};
  }

  /// The offset in a plane of an output point's centre.
  [[nodiscard]] Index centre(Index point) const {
    const int radius = shape_.window / 2;
    return (top_row(point) - first_row_ + radius) * pitch_ + point % shape_.output_width() + slot(radius);
  }

  /// Holds all channels of `input` under the points from `first` up to `end`.
  void load(const T* input, Index first, Index end) {
    select(first, end, shape_.inputs);
    if (shape_.stride == 1 && !shape_.circular) return load_whole_rows(input);
    const int n = shape_.orientations;
    T* arranged = layer_scratch<T, ScratchUse::arranged>(n * plane_);
    std::fill_n(arranged, n * plane_, T{0});
    for (int channel = 0; channel < shape_.inputs; ++channel) {
      for_each_cell(channel, [=](Index slot, Index cell) { arranged[slot] = input[cell]; });
      multiply({n, n, slots()}, {plan_.analysis.data(), n}, {arranged, plane_}, planes(channel));
    }
  }

  /// Holds zeros for this many channels under the points from `first` up to `end`.
  void clear(int channels, Index first, Index end) {
    select(first, end, channels);
    std::fill_n(values_, plane_ * channels * shape_.orientations, T{0});
  }

  /// The transpose of `load`: adds `planes(held)` to one channel of the input's gradient.
  void add_to(T* input_gradient, int channel, int held) const {
    const int n = shape_.orientations;
    T* arranged = layer_scratch<T, ScratchUse::arranged>(n * plane_);
    multiply({n, n, slots()}, {plan_.analysis.data(), 1, n}, {planes(held).values, plane_},
             {arranged, plane_});
    for_each_cell(channel, [=](Index slot, Index cell) { input_gradient[cell] += arranged[slot]; });
  }

 private:
  /// Neighbouring slots of a row, which hold the cells x, x + stride, ...
  struct Segment {
    int slot;
    int x;
    int length;
  };

  [[nodiscard]] int padded_height() const { return shape_.height + 2 * shape_.padding; }
  [[nodiscard]] int slots() const { return static_cast<int>((end_row_ - first_row_) * pitch_); }
  [[nodiscard]] int slot(int column) const {
    return column % shape_.stride * (pitch_ / shape_.stride) + column / shape_.stride;
  }

  /// The input's row or column behind a padded one, or -1 for zeros.
  [[nodiscard]] int source(int padded, int cells) const {
    const int index = padded - shape_.padding;
    if (index >= 0 && index < cells) return index;
    return shape_.circular ? (index + cells) % cells : -1;
  }

  [[nodiscard]] Index top_row(Index point) const {
    const Index plane = shape_.output_plane();
    return point / plane * padded_height() + point % plane / shape_.output_width() * shape_.stride;
  }

  void select(Index first, Index end, int channels) {
    first_row_ = top_row(first);
    end_row_ = top_row(end - 1) + shape_.window;
    plane_ = odd_pitch<T>(slots() + most_lanes);
    values_ = layer_scratch<T, ScratchUse::spectrum>(plane_ * channels * shape_.orientations);
  }

  /// Calls `visit(slot, cell)` for each slot of N planes that holds a cell of this input channel.
  template <class Visit>
  void for_each_cell(int channel, Visit visit) const {
    // The compiler vectorizes the usual strides.
    if (shape_.stride == 1) return for_each_cell(channel, std::integral_constant<int, 1>{}, visit);
    if (shape_.stride == 2) return for_each_cell(channel, std::integral_constant<int, 2>{}, visit);
    for_each_cell(channel, shape_.stride, visit);
  }

  template <class Stride, class Visit>
  void for_each_cell(int channel, Stride stride, Visit visit) const {
    const int n = shape_.orientations;
    for (Index image = first_row_ / padded_height(); image * padded_height() < end_row_; ++image) {
      const Index origin = image * padded_height();
      const Index end = std::min(end_row_, origin + padded_height());
      for (int step = 0; step < n; ++step) {
        const Index plane = ((image * shape_.inputs + channel) * n + step) * shape_.input_plane();
        for (Index row = std::max(first_row_, origin); row < end; ++row) {
          const Index y = source(static_cast<int>(row - origin), shape_.height);
          if (y < 0) continue;
          const Index slots = step * plane_ + (row - first_row_) * pitch_;
          const Index cells = plane + y * shape_.width;
          for (const Segment segment : segments_) {
#pragma omp simd
            for (Index k = 0; k < segment.length; ++k)
              visit(slots + segment.slot + k, cells + segment.x + k * stride);
          }
        }
      }
    }
  }

  /// Rows that keep their order and lie between zeros are transformed straight from the input.
  void load_whole_rows(const T* input) const {
    const int n = shape_.orientations;
    for (Index channel = 0; channel < shape_.inputs; ++channel) {
      T* target = planes(channel).values;
      if (shape_.padding > 0) std::fill_n(target, n * plane_, T{0});
      for (Index image = first_row_ / padded_height(); image * padded_height() < end_row_; ++image) {
        const Index origin = image * padded_height() + shape_.padding;
        const Index low = std::max<Index>(first_row_ - origin, 0);
        const Index high = std::min<Index>(end_row_ - origin, shape_.height);
        const Index together = shape_.padding == 0 ? high - low : 1;
        const T* cells = input + (image * shape_.inputs + channel) * n * shape_.input_plane();
        for (Index y = low; y < high; y += together) {
          multiply({n, n, static_cast<int>(together * shape_.width)}, {plan_.analysis.data(), n},
                   {cells + y * shape_.width, shape_.input_plane()},
                   {target + (origin + y - first_row_) * pitch_ + shape_.padding, plane_});
        }
      }
    }
  }

  const SpectralPlan<T>& plan_;
  const ConvolutionShape& shape_;
  int pitch_;
  std::vector<int> taps_;
  std::vector<Segment> segments_;
  Index first_row_ = 0;
  Index end_row_ = 0;
  Index plane_ = 0;
  T* values_ = nullptr;  ///< [channel, plane, row, slot]
};

}  // namespace equipde::cpu
