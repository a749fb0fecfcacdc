#include "kernels/cpu/basis_responses.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "kernels/filter_basis.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/basis_responses.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#define EQUIPDE_INLINED HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace equipde::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int any_radius = -1;

/// With a fixed radius every loop unrolls, and the responses stay in registers. Offsets are constants too if
/// a window's columns are `adjacent`.
template <class T, int fixed_radius, bool adjacent = false>
class Filter {
 public:
  explicit Filter(const BasisFiltering<T>& job) : job_(job), radius_(job.plan.window / 2) {}

  void run() const {
    for (int frequency = 0; frequency < job_.plan.frequencies; ++frequency) {
      is_real(frequency) ? run_frequency<false>(frequency) : run_frequency<true>(frequency);
    }
  }

  void run_transposed() const {
    for (int frequency = 0; frequency < job_.plan.frequencies; ++frequency) {
      is_real(frequency) ? spread_frequency<false>(frequency) : spread_frequency<true>(frequency);
    }
  }

 private:
  static constexpr hn::CappedTag<T, most_lanes> tag{};
  using Vector = hn::Vec<decltype(tag)>;
  static constexpr int most_radius = fixed_radius == any_radius ? widest_window / 2 : fixed_radius;
  static constexpr int most_functions = ring_functions(most_radius);

  /// A route's rows, which are null where it has none.
  struct Rows {
    T *real, *imaginary, *sum;
    T sign;
  };

  [[nodiscard]] int radius() const { return fixed_radius == any_radius ? radius_ : fixed_radius; }
  [[nodiscard]] bool is_real(int frequency) const { return 2 * frequency % job_.plan.orientations == 0; }
  [[nodiscard]] T* real_plane(int frequency) const {
    return job_.spectrum.row(std::max(0, 2 * frequency - 1));
  }
  [[nodiscard]] static constexpr bool is_odd_in_y(int function) { return harmonic_of(function) < 0; }
  [[nodiscard]] static constexpr bool is_odd_in_x(int function) {
    return (harmonic_of(function) % 2 != 0) != is_odd_in_y(function);
  }

  /// Whether a function can be other than zero at a cell off the centre.
  [[nodiscard]] static constexpr bool reaches(int function, int y, int x) {
    return function != 0 && (x != 0 || !is_odd_in_x(function)) && (y != 0 || !is_odd_in_y(function));
  }

  [[nodiscard]] HWY_INLINE std::array<Rows, most_functions> rows_of(int frequency) const {
    const int functions = ring_functions(radius());
    std::array<Rows, most_functions> rows;
    for (int function = 0; function < functions; ++function) {
      const Route& route = job_.plan.routes[frequency * functions + function];
      const auto row = [&](int index) { return index < 0 ? nullptr : job_.responses.row(index); };
      rows[function] = {row(route.real), row(route.imaginary), row(route.sum), static_cast<T>(route.sign)};
    }
    return rows;
  }

  /// Calls `body` with 0 ... count - 1. With a fixed radius, `count` is `fixed_count`.
  template <int fixed_count, class Body>
  static HWY_INLINE void repeat(int count, const Body& body) {
    if constexpr (fixed_radius == any_radius) {
      for (int n = 0; n < count; ++n) body(n);
    } else {
      [&]<int... n>(std::integer_sequence<int, n...>)
          EQUIPDE_INLINED { (body(n), ...); }(std::make_integer_sequence<int, fixed_count>{});
    }
  }

  /// Each function is even or odd along each axis, so one quadrant of it meets the folded window. The real
  /// and imaginary planes share each weight.
  template <int planes>
  static HWY_INLINE void respond(int radius, const T* centre, std::int64_t pitch, std::int64_t plane_stride,
                                 const int* taps, const T* basis, Vector (&sums)[2][most_functions + 1]) {
    const int window = 2 * radius + 1;
    const int functions = ring_functions(radius);
    repeat<most_functions>(functions,
                           [&](int b) EQUIPDE_INLINED { sums[0][b] = sums[1][b] = hn::Zero(tag); });
    repeat<most_radius + 1>(radius + 1, [&](int y) EQUIPDE_INLINED {
      const T* above = centre + y * pitch;
      const T* below = centre - y * pitch;
      asm("" : "+r"(above), "+r"(below));  // Or the compiler keeps an offset for every tap, on the stack.
      repeat<most_radius + 1>(radius + 1, [&](int x) EQUIPDE_INLINED {
        if (x == 0 && y == 0) return;
        Vector folded[planes][2][2];  // By whether it is odd in y, and in x.
        for (int plane = 0; plane < planes; ++plane) {
          const auto fold_row = [&](const T* row, Vector* parts) EQUIPDE_INLINED {
            const Vector right =
                hn::LoadU(tag, row + plane * plane_stride + (adjacent ? x : taps[radius + x]));
            const Vector left =
                hn::LoadU(tag, row + plane * plane_stride + (adjacent ? -x : taps[radius - x]));
            parts[0] = x == 0 ? right : hn::Add(right, left);
            parts[1] = hn::Sub(right, left);
          };
          Vector upper[2], lower[2];
          fold_row(above, upper);
          fold_row(below, lower);
          for (int part = 0; part < 2; ++part) {
            folded[plane][0][part] = y == 0 ? upper[part] : hn::Add(upper[part], lower[part]);
            folded[plane][1][part] = hn::Sub(upper[part], lower[part]);
          }
        }
        repeat<most_functions>(functions, [&](int b) EQUIPDE_INLINED {
          if (!reaches(b, y, x)) return;
          const Vector weight = hn::Set(tag, basis[(b * window + radius + y) * window + radius + x]);
          for (int plane = 0; plane < planes; ++plane) {
            sums[plane][b] =
                hn::MulAdd(weight, folded[plane][is_odd_in_y(b)][is_odd_in_x(b)], sums[plane][b]);
          }
        });
      });
    });
    for (int plane = 0; plane < planes; ++plane)
      sums[plane][0] = hn::LoadU(tag, centre + plane * plane_stride);
  }

  template <bool is_complex>
  HWY_NOINLINE void run_frequency(int frequency) const {
    const int functions = ring_functions(radius());
    const std::int64_t pitch = job_.pitch;
    const T* basis = job_.plan.basis.data();
    const int* taps = job_.taps.data();
    const T* plane = real_plane(frequency);
    const std::int64_t plane_stride = job_.spectrum.row_stride;
    const auto targets = rows_of(frequency);
    for (const PointRun run : job_.runs) {
      for (int x = 0; x < run.length; x += hn::MaxLanes(tag)) {
        const auto send = [&](int function, Vector real, Vector imaginary) EQUIPDE_INLINED {
          const auto& target = targets[function];
          const Vector signed_part = hn::Mul(hn::Set(tag, target.sign), imaginary);
          hn::StoreU(real, tag, target.real + run.position + x);
          if (target.imaginary) hn::StoreU(signed_part, tag, target.imaginary + run.position + x);
          if (target.sum) hn::StoreU(hn::Add(real, signed_part), tag, target.sum + run.position + x);
        };
        Vector sums[2][most_functions + 1];
        respond<is_complex ? 2 : 1>(radius(), plane + run.centre + x, pitch, plane_stride, taps, basis, sums);
        const Vector* re = sums[0];
        const Vector* im = sums[1];
        repeat<most_functions>(functions, [&](int b) EQUIPDE_INLINED {
          if (harmonic_of(b) == 0) send(b, re[b], im[b]);
          if (harmonic_of(b) <= 0) return;
          if constexpr (is_complex) {
            send(b, hn::Sub(re[b], im[b + 1]), hn::Add(im[b], re[b + 1]));
            send(b + 1, hn::Add(re[b], im[b + 1]), hn::Sub(im[b], re[b + 1]));
          } else {
            send(b, re[b], re[b + 1]);
          }
        });
      }
    }
  }

  /// The transpose of `respond`, for one plane.
  static HWY_INLINE void spread(int radius, T* centre, std::int64_t pitch, const int* taps, const T* basis,
                                const Vector* gradients) {
    const int window = 2 * radius + 1;
    const auto add = [](T* to, Vector value)
                         EQUIPDE_INLINED { hn::StoreU(hn::Add(hn::LoadU(tag, to), value), tag, to); };
    // Rows come first, so that a load seldom waits for a store that it overlaps.
    repeat<most_radius + 1>(radius + 1, [&](int x) EQUIPDE_INLINED {
      repeat<most_radius + 1>(radius + 1, [&](int y) EQUIPDE_INLINED {
        if (x == 0 && y == 0) return add(centre, gradients[0]);
        Vector folded[2][2] = {{hn::Zero(tag), hn::Zero(tag)}, {hn::Zero(tag), hn::Zero(tag)}};
        repeat<most_functions>(ring_functions(radius), [&](int b) EQUIPDE_INLINED {
          if (!reaches(b, y, x)) return;
          Vector& part = folded[is_odd_in_y(b)][is_odd_in_x(b)];
          part = hn::MulAdd(hn::Set(tag, basis[(b * window + radius + y) * window + radius + x]),
                            gradients[b], part);
        });
        const auto unfold_row = [&](T* row, Vector even, Vector odd) EQUIPDE_INLINED {
          if (x == 0) return add(row, even);
          add(row + taps[radius + x], hn::Add(even, odd));
          add(row + taps[radius - x], hn::Sub(even, odd));
        };
        if (y == 0) return unfold_row(centre, folded[0][0], folded[0][1]);
        unfold_row(centre + y * pitch, hn::Add(folded[0][0], folded[1][0]),
                   hn::Add(folded[0][1], folded[1][1]));
        unfold_row(centre - y * pitch, hn::Sub(folded[0][0], folded[1][0]),
                   hn::Sub(folded[0][1], folded[1][1]));
      });
    });
  }

  /// The transpose of `run_frequency`.
  template <bool is_complex>
  HWY_NOINLINE void spread_frequency(int frequency) const {
    const auto sources = rows_of(frequency);
    for (const PointRun run : job_.runs) {
      for (int x = 0; x < run.length; x += hn::MaxLanes(tag)) {
        const auto in_run = hn::FirstN(tag, std::min(run.length - x, most_lanes));
        const auto receive = [&](int function, Vector& real, Vector& imaginary) EQUIPDE_INLINED {
          const auto load = [&](const T* row) EQUIPDE_INLINED {
            return row ? hn::IfThenElseZero(in_run, hn::LoadU(tag, row + run.position + x)) : hn::Zero(tag);
          };
          const Rows& source = sources[function];
          const Vector sum = load(source.sum);
          real = hn::Add(load(source.real), sum);
          imaginary = hn::Mul(hn::Set(tag, source.sign), hn::Add(load(source.imaginary), sum));
        };
        Vector gradients[2][most_functions + 1];
        Vector* re = gradients[0];
        Vector* im = gradients[1];
        repeat<most_functions>(ring_functions(radius()), [&](int b) EQUIPDE_INLINED {
          if (harmonic_of(b) == 0) receive(b, re[b], im[b]);
          if (harmonic_of(b) <= 0) return;
          if constexpr (is_complex) {
            Vector plus_re, plus_im, minus_re, minus_im;
            receive(b, plus_re, plus_im);
            receive(b + 1, minus_re, minus_im);
            re[b] = hn::Add(plus_re, minus_re);
            im[b] = hn::Add(plus_im, minus_im);
            re[b + 1] = hn::Sub(plus_im, minus_im);
            im[b + 1] = hn::Sub(minus_re, plus_re);
          } else {
            receive(b, re[b], re[b + 1]);
          }
        });
        T* centre = real_plane(frequency) + run.centre + x;
        spread(radius(), centre, job_.pitch, job_.taps.data(), job_.plan.basis.data(), re);
        if constexpr (is_complex) {
          spread(radius(), centre + job_.spectrum.row_stride, job_.pitch, job_.taps.data(),
                 job_.plan.basis.data(), im);
        }
      }
    }
  }

  const BasisFiltering<T>& job_;
  int radius_;
};

template <class T>
void filter(const BasisFiltering<T>& job) {
  const int radius = job.plan.window / 2;
  const bool adjacent = std::ranges::equal(job.taps, std::views::iota(-radius, radius + 1));
  if (radius == 0) return Filter<T, 0>(job).run();
  if (radius == 1) return adjacent ? Filter<T, 1, true>(job).run() : Filter<T, 1>(job).run();
  if (radius == 2) return adjacent ? Filter<T, 2, true>(job).run() : Filter<T, 2>(job).run();
  Filter<T, any_radius>(job).run();
}

template <class T>
void spread(const BasisFiltering<T>& job) {
  if (job.plan.window == 3) return Filter<T, 1>(job).run_transposed();
  if (job.plan.window == 5) return Filter<T, 2>(job).run_transposed();
  Filter<T, any_radius>(job).run_transposed();
}

constexpr auto& filter_f32 = filter<float>;
constexpr auto& filter_f64 = filter<double>;
constexpr auto& spread_f32 = spread<float>;
constexpr auto& spread_f64 = spread<double>;

}  // namespace equipde::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace equipde::cpu {

HWY_EXPORT(filter_f32);
HWY_EXPORT(filter_f64);
HWY_EXPORT(spread_f32);
HWY_EXPORT(spread_f64);

void filter_by_basis(const BasisFiltering<float>& job) { HWY_DYNAMIC_DISPATCH(filter_f32)(job); }
void filter_by_basis(const BasisFiltering<double>& job) { HWY_DYNAMIC_DISPATCH(filter_f64)(job); }
void spread_by_basis(const BasisFiltering<float>& job) { HWY_DYNAMIC_DISPATCH(spread_f32)(job); }
void spread_by_basis(const BasisFiltering<double>& job) { HWY_DYNAMIC_DISPATCH(spread_f64)(job); }

}  // namespace equipde::cpu
#endif
