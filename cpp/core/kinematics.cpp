#include "core/kinematics.hpp"

#include <algorithm>
#include <format>

#include "ampnn/error.hpp"

namespace ampnn {
namespace {

// Relative to the partonic energy. Admits momenta printed with eight or more digits.
constexpr double kTolerance = 1e-6;

}  // namespace

void check_momenta(const Process& process, Momenta momenta) {
  Momentum imbalance;
  for (std::size_t leg = 0; leg < momenta.size(); ++leg) {
    const Momentum& p = momenta[leg];
    if (!std::isfinite(dot(p, p))) {
      throw Error(std::format("the momentum of leg {} is NaN or infinite", leg + 1));
    }
    if (p.e <= 0) {
      throw Error(
          std::format("leg {} has energy {:.6g} GeV; momenta must be physical, as (E, px, py, pz)",
                      leg + 1, p.e));
    }
    imbalance += leg < kIncoming ? p : -1.0 * p;
  }
  const double s = partonic_s(momenta);
  for (std::size_t leg = 0; leg < momenta.size(); ++leg) {
    const double mass2 = dot(momenta[leg], momenta[leg]);
    const double mass = process.masses()[leg];
    if (std::abs(mass2 - mass * mass) > kTolerance * std::abs(s)) {
      throw Error(std::format("leg {} is off shell: p^2 = {:.6g} GeV^2, but its mass is {} GeV",
                              leg + 1, mass2, mass));
    }
  }
  if (s <= 0) throw Error("the incoming momenta are parallel");
  const double worst = std::max(
      {std::abs(imbalance.e), std::abs(imbalance.x), std::abs(imbalance.y), std::abs(imbalance.z)});
  if (worst * worst > kTolerance * kTolerance * s) {
    throw Error(std::format(
        "momentum is not conserved: incoming - outgoing = ({:.6g}, {:.6g}, {:.6g}, {:.6g}) GeV",
        imbalance.e, imbalance.x, imbalance.y, imbalance.z));
  }
  // Unrolled, since the ends of these short loops are hard to predict.
#pragma GCC unroll 7
  for (std::size_t i = 1; i < kMaxLegs; ++i) {
    if (i == momenta.size()) break;
#pragma GCC unroll 7
    for (std::size_t j = 0; j < i; ++j) {
      if (dot(momenta[i], momenta[j]) <= 0) {
        throw Error(std::format("legs {} and {} are exactly collinear", j + 1, i + 1));
      }
    }
  }
}

void fit_to_rest_frame(std::span<Momentum> momenta, double energy) {
  Momentum total;
  for (Momentum& p : momenta) {
    p.e = spatial_norm(p);
    total += p;
  }
  const double scale = energy / std::sqrt(dot(total, total));
  for (Momentum& p : momenta) p = scale * boost_to_rest(p, total);
}

}  // namespace ampnn
