#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "ampnn/momentum.hpp"
#include "ampnn/process.hpp"

namespace ampnn {

// Throws Error unless the momenta are finite, physical, on shell and conserved.
void check_momenta(const Process& process, Momenta momenta);

// The squared partonic energy.
inline double partonic_s(Momenta momenta) { return 2 * dot(momenta[0], momenta[1]); }

// 2 p_i.p_j / s.
inline double invariant_share(Momenta momenta, std::size_t i, std::size_t j) {
  return dot(momenta[i], momenta[j]) / dot(momenta[0], momenta[1]);
}

constexpr Momentum reflected(const Momentum& p) { return {p.e, -p.x, -p.y, -p.z}; }

inline double spatial_norm(const Momentum& p) {
  return std::sqrt(p.x * p.x + p.y * p.y + p.z * p.z);
}
inline double transverse_momentum(const Momentum& p) { return std::sqrt(p.x * p.x + p.y * p.y); }

// `p` as seen in the rest frame of the timelike `frame`.
Momentum boost_to_rest(const Momentum& p, const Momentum& frame);

// Right-handed unit vectors in space, the third of which is along `p`. If that is +z, they are the
// coordinate axes.
std::array<Momentum, 3> axes_along(const Momentum& p);

// Writes the cosines of the three azimuths between two massless legs around two others, and returns
// their end. By Schouten's identity, these are the angles of a triangle with the sides
// sqrt|s_ij s_kl|, sqrt|s_ik s_jl| and sqrt|s_il s_jk|.
inline float* azimuth_cosines(const std::array<double, 3>& side, float* cosines) {
  const double half_sum = (side[0] * side[0] + side[1] * side[1] + side[2] * side[2]) / 2;
  const double scale = 1 / std::max(side[0] * side[1] * side[2], 1e-300);
  for (const double opposite : side) {
    *cosines++ = static_cast<float>((half_sum - opposite * opposite) * opposite * scale);
  }
  return cosines;
}

// Takes massless momenta to their common rest frame, and scales their energies to sum to `energy`.
void fit_to_rest_frame(std::span<Momentum> momenta, double energy);

// base^exponent by multiplication, several times faster than std::pow for small exponents.
inline double integer_power(double base, int exponent) {
  double result = 1;
  for (int i = 0; i < std::abs(exponent); ++i) result *= base;
  return exponent < 0 ? 1 / result : result;
}

}  // namespace ampnn
