#pragma once

#include <cmath>

#include "ampnn/momentum.hpp"
#include "ampnn/process.hpp"

namespace ampnn {

// Throws Error unless the momenta are finite, physical, on shell and conserved.
void check_momenta(const Process& process, Momenta momenta);

// The squared partonic energy.
inline double partonic_s(Momenta momenta) { return 2 * dot(momenta[0], momenta[1]); }

inline double spatial_norm(const Momentum& p) {
  return std::sqrt(p.x * p.x + p.y * p.y + p.z * p.z);
}
inline double transverse_momentum(const Momentum& p) { return std::sqrt(p.x * p.x + p.y * p.y); }

// `p` as seen in the rest frame of the timelike `frame`.
Momentum boost_to_rest(const Momentum& p, const Momentum& frame);

// Takes massless momenta to their common rest frame, and scales their energies to sum to `energy`.
void fit_to_rest_frame(std::span<Momentum> momenta, double energy);

// base^exponent by multiplication, several times faster than std::pow for small exponents.
inline double integer_power(double base, int exponent) {
  double result = 1;
  for (int i = 0; i < std::abs(exponent); ++i) result *= base;
  return exponent < 0 ? 1 / result : result;
}

}  // namespace ampnn
