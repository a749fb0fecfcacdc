#include "kernels/cpu/basis_responses.hpp"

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

/// With a fixed radius every loop unrolls, and the responses stay in registers.
template <class T, int fixed_radius>
class Filter {
 public:
  explicit Filter(const BasisFiltering<T>& job) : job_(job), radius_(job.plan.window / 2) {}

  void run() const {
    for (int frequency = 0; frequency < job_.plan.frequencies; ++frequency) {
      if (2 * frequency % job_.plan.orientations == 0) {
        run_frequency<false>(frequency);
      } else {
        run_frequency<true>(frequency);
      }
    }
  }

 private:
  static constexpr hn::CappedTag<T, most_lanes> tag{};
  using Vector = hn::Vec<decltype(tag)>;
  static constexpr int most_radius = fixed_radius == any_radius ? widest_window / 2 : fixed_radius;
  static constexpr int most_functions = ring_functions(most_radius);

  [[nodiscard]] int radius() const { return fixed_radius == any_radius ? radius_ : fixed_radius; }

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
                                 const T* basis, Vector (&sums)[2][most_functions + 1]) {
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
            const Vector right = hn::LoadU(tag, row + plane * plane_stride + x);
            const Vector left = hn::LoadU(tag, row + plane * plane_stride - x);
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
          const bool odd_in_y = harmonic_of(b) < 0;
          const bool odd_in_x = (harmonic_of(b) % 2 != 0) != odd_in_y;
          if (b == 0 || (odd_in_x && x == 0) || (odd_in_y && y == 0)) return;
          const Vector weight = hn::Set(tag, basis[(b * window + radius + y) * window + radius + x]);
          for (int plane = 0; plane < planes; ++plane) {
            sums[plane][b] = hn::MulAdd(weight, folded[plane][odd_in_y][odd_in_x], sums[plane][b]);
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
    const T* real_plane = job_.spectrum.row(frequency == 0 ? 0 : 2 * frequency - 1);
    const std::int64_t plane_stride = job_.spectrum.row_stride;
    struct {
      T *real, *imaginary, *sum;
      T sign;
    } targets[most_functions];
    for (int function = 0; function < functions; ++function) {
      const Route& route = job_.plan.routes[frequency * functions + function];
      const auto row = [&](int index) { return index < 0 ? nullptr : job_.responses.row(index); };
      targets[function] = {row(route.real), row(route.imaginary), row(route.sum), static_cast<T>(route.sign)};
    }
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
        respond<is_complex ? 2 : 1>(radius(), real_plane + run.centre + x, pitch, plane_stride, basis, sums);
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

  const BasisFiltering<T>& job_;
  int radius_;
};

template <class T>
void filter(const BasisFiltering<T>& job) {
  if (job.plan.window == 1) return Filter<T, 0>(job).run();
  if (job.plan.window == 3) return Filter<T, 1>(job).run();
  if (job.plan.window == 5) return Filter<T, 2>(job).run();
  Filter<T, any_radius>(job).run();
}

constexpr auto& filter_f32 = filter<float>;
constexpr auto& filter_f64 = filter<double>;

}  // namespace equipde::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace equipde::cpu {

HWY_EXPORT(filter_f32);
HWY_EXPORT(filter_f64);

void filter_by_basis(const BasisFiltering<float>& job) { HWY_DYNAMIC_DISPATCH(filter_f32)(job); }
void filter_by_basis(const BasisFiltering<double>& job) { HWY_DYNAMIC_DISPATCH(filter_f64)(job); }

}  // namespace equipde::cpu
#endif
