// The tables that factor a convolution on R² ⋊ C_N into small real matrix products.
//
// After a DFT over the N orientations, a basis function of harmonic m takes input frequency p + m to output
// frequency p alone. Real data need only p = 0 ... N/2, and a complex product needs only three real ones
// (re · re, im · im and sum · sum), so there are M products: 11 for N = 8, where a dense layer has 64.
//
//   spectrum[c, plane]  = analysis · input[c, orientation]
//   responses[m, b, c]  = the basis functions correlated with the spectrum, placed by `routes`
//   products[m, o]      = Σ spectral weights[m, o, b, c] · responses[m, b, c]    over b and c
//   output[o, s]        = synthesis · products[m, o]
#pragma once

#include <vector>

namespace equipde {

/// The rows m · functions + b that receive one response z. A row of -1 is absent.
struct Route {
  int real = -1;       ///< Takes Re z.
  int imaginary = -1;  ///< Takes sign · Im z.
  int sum = -1;        ///< Takes the sum of those two.
  int sign = 1;
};

/// Matrices are row-major. N is at least 2.
template <class T>
struct SpectralPlan {
  SpectralPlan(int orientations, int window);

  /// The plan for these arguments, made once.
  [[nodiscard]] static const SpectralPlan& shared(int orientations, int window);

  int orientations;
  int window;
  int functions;
  int frequencies;
  int products;

  std::vector<T> basis;  ///< [function, y, x] at orientation 0.
  /// [plane, orientation]. Plane 0 is frequency 0, and planes 2q - 1 and 2q are the parts of frequency q.
  std::vector<T> analysis;
  std::vector<T> synthesis;  ///< [orientation, product]

  /// [frequency, function]. The responses to cos and sin of one harmonic are combined: the route of cos
  /// takes that to cos + i sin, and the route of sin that to cos - i sin.
  std::vector<Route> routes;

  /// [function, product, 2, orientation]: a spectral weight from the weights of its harmonic's cos and sin.
  /// For harmonic 0 the second half is unused.
  std::vector<T> weight_map;
  /// The same for the transposed convolution, whose input and output channels are swapped as well.
  std::vector<T> transposed_weight_map;
};

}  // namespace equipde
