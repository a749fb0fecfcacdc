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

  /// Each function is even or odd along each axis, so one quadrant of it meets the folded window.
  HWY_INLINE void respond(const T* centre, const T* basis, std::int64_t pitch, Vector* sums) const {
    const int window = 2 * radius() + 1;
    const int functions = ring_functions(radius());
    repeat<most_functions>(functions, [&](int function) EQUIPDE_INLINED { sums[function] = hn::Zero(tag); });
    sums[0] = hn::LoadU(tag, centre);
    repeat<(most_radius + 1) * (most_radius + 1)>(
        (radius() + 1) * (radius() + 1), [&](int tap) EQUIPDE_INLINED {
          if (tap == 0) return;
          const int x = tap % (radius() + 1);
          const int y = tap / (radius() + 1);
          const auto fold_along_y = [&](int column, Vector& even, Vector& odd) EQUIPDE_INLINED {
            even = odd = hn::LoadU(tag, centre + y * pitch + column);
            if (y == 0) return;
            const Vector below = hn::LoadU(tag, centre - y * pitch + column);
            even = hn::Add(even, below);
            odd = hn::Sub(odd, below);
          };
          Vector even, odd, left_even, left_odd;
          fold_along_y(x, even, odd);
          fold_along_y(-x, left_even, left_odd);
          repeat<most_functions>(functions, [&](int function) EQUIPDE_INLINED {
            const bool odd_in_y = harmonic_of(function) < 0;
            const bool odd_in_x = (harmonic_of(function) % 2 != 0) != odd_in_y;
            if (function == 0 || (odd_in_x && x == 0) || (odd_in_y && y == 0)) return;
            const Vector right = odd_in_y ? odd : even;
            const Vector left = odd_in_y ? left_odd : left_even;
            const Vector folded = x == 0 ? right : odd_in_x ? hn::Sub(right, left) : hn::Add(right, left);
            const T weight = basis[(function * window + radius() + y) * window + radius() + x];
            sums[function] = hn::MulAdd(hn::Set(tag, weight), folded, sums[function]);
          });
        });
  }

  template <bool is_complex>
  HWY_NOINLINE void run_frequency(int frequency) const {
    const int functions = ring_functions(radius());
    const std::int64_t pitch = job_.pitch;
    const T* basis = job_.plan.basis.data();
    const T* real_plane = job_.spectrum.row(frequency == 0 ? 0 : 2 * frequency - 1);
    const T* imaginary_plane = real_plane + (is_complex ? job_.spectrum.row_stride : 0);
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
        Vector re[most_functions + 1];
        Vector im[most_functions + 1];
        respond(real_plane + run.centre + x, basis, pitch, re);
        if constexpr (is_complex) respond(imaginary_plane + run.centre + x, basis, pitch, im);
        repeat<most_functions>(functions, [&](int b) EQUIPDE_INLINED {
          if (harmonic_of(b) == 0) send(b, re[b], is_complex ? im[b] : hn::Zero(tag));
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
