// Coefficients of a fourth-order Runge-Kutta method for waves, in Williamson's form with two registers.
//
// They solve the eight order conditions, and two more that leave |R(iy)|² = 1 - y^10 (15 - y²) / 1152², where
// the classical method has 1 - y^6 / 72. The one freedom left keeps the fifth-order error small.
#pragma once

#include <array>

namespace equipde {

/// q = carry · q + F(y), then y += dt · advance · q.
struct WaveStage {
  double carry;
  double advance;
  double time;   ///< Of its F, as a share of the step.
  double error;  ///< The weight of its F in the error estimate, which is (dt · λ)^4 / 160 for y' = λ y.
};

inline constexpr std::array<WaveStage, 6> wave_stages{{
    {0.0, 0.08217413442019915, 0.0, -0.33734625222400094},
    {-0.40324805812743186, 0.2397997053412473, 0.08217413442019915, 0.1650071188666774},
    {-0.9919719638548182, 0.6226212232759216, 0.22527507424305815, 0.42940890677574123},
    {-1.4231663304680127, 0.42588717801988474, 0.47932869371195824, -0.15985925894849912},
    {-1.6981408245610614, 0.7906228927735822, 0.6579001688589596, -0.11271451991267245},
    {-1.5816583116774423, 0.21012410022246011, 0.8855850052809008, -0.21834188386716424},
}};

/// The weight in the error estimate of F at the step's end, with which the next step starts.
inline constexpr double wave_final_error = 0.23384588930991818;

/// The method is stable on the left half of the disc of this radius.
inline constexpr double wave_limit = 3.45;

}  // namespace equipde
