#pragma once

#include <array>
#include <cmath>

#include "ampnn/momentum.hpp"
#include "ampnn/process.hpp"
#include "core/lanes.hpp"

namespace ampnn {

// Throws Error unless the momenta are finite, physical, on shell and conserved.
void check_momenta(const Process& process, Momenta momenta);

// The squared partonic energy.
auto partonic_s(const auto& momenta) { return 2 * dot(momenta[0], momenta[1]); }

// 2 p_i.p_j / s.
auto invariant_share(const auto& momenta, std::size_t i, std::size_t j) {
  return dot(momenta[i], momenta[j]) / dot(momenta[0], momenta[1]);
}

template <typename Real>
constexpr FourVector<Real> reflected(const FourVector<Real>& p) {
  return {p.e, -p.x, -p.y, -p.z};
}

template <typename Real>
FourVector<Real> choose(const Mask<Real>& first, const FourVector<Real>& p,
                        const FourVector<Real>& q) {
  return {first ? p.e : q.e, first ? p.x : q.x, first ? p.y : q.y, first ? p.z : q.z};
}

template <typename Real>
void swap_if(const Mask<Real>& condition, FourVector<Real>& p, FourVector<Real>& q) {
  const FourVector<Real> first = choose(condition, q, p);
  q = choose(condition, p, q);
  p = first;
}

template <typename Real>
Real spatial_norm(const FourVector<Real>& p) {
  return root(p.x * p.x + p.y * p.y + p.z * p.z);
}
inline double transverse_momentum(const Momentum& p) { return std::sqrt(p.x * p.x + p.y * p.y); }

// `p` as seen in the rest frame of the timelike `frame`.
template <typename Real>
FourVector<Real> boost_to_rest(const FourVector<Real>& p, const FourVector<Real>& frame) {
  const Real mass = root(dot(frame, frame));
  const Real energy = dot(p, frame) / mass;
  FourVector<Real> result = p - (p.e + energy) / (frame.e + mass) * frame;
  result.e = energy;
  return result;
}

// Right-handed unit vectors in space, the third of which is along `p`. If that is +z, they are the
// coordinate axes. After Duff et al., Journal of Computer Graphics Techniques 6 (2017) 1.
template <typename Real>
std::array<FourVector<Real>, 3> axes_along(const FourVector<Real>& p) {
  const auto [e, x, y, z] = 1 / spatial_norm(p) * p;
  const Real sign = z < 0 ? uniform<Real>(-1) : uniform<Real>(1);
  const Real a = -1 / (sign + z);
  return {{{Real{}, 1 + sign * x * x * a, sign * x * y * a, -sign * x},
           {Real{}, x * y * a, sign + y * y * a, -y},
           {Real{}, x, y, z}}};
}

// Writes the cosines of the three azimuths between two massless legs around two others, and returns
// their end. By Schouten's identity, these are the angles of a triangle with the sides
// sqrt|s_ij s_kl|, sqrt|s_ik s_jl| and sqrt|s_il s_jk|.
template <typename Real>
Real* azimuth_cosines(const std::array<Real, 3>& side, Real* cosines) {
  const Real half_sum = (side[0] * side[0] + side[1] * side[1] + side[2] * side[2]) / 2;
  const Real scale = 1 / larger(side[0] * side[1] * side[2], uniform<Real>(1e-300));
  for (const Real& opposite : side) {
    *cosines++ = (half_sum - opposite * opposite) * opposite * scale;
  }
  return cosines;
}

// Takes massless momenta to their common rest frame, and scales their energies to sum to `energy`.
void fit_to_rest_frame(std::span<Momentum> momenta, double energy);

}  // namespace ampnn
