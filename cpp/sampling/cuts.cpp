#include "sampling/cuts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/kinematics.hpp"
#include "core/particles.hpp"

namespace ampnn {
namespace {

struct Particle {
  const Momentum* momentum;
  double pt, eta, phi;
  bool is_photon;
};

double distance(const Particle& a, const Particle& b) {
  return std::hypot(a.eta - b.eta, std::remainder(a.phi - b.phi, 2 * std::numbers::pi));
}

bool is_isolated(const Particle& photon, std::span<const Particle> all, const Cuts& cuts) {
  return std::ranges::all_of(all, [&](const Particle& edge) {
    const double radius = distance(photon, edge);
    if (edge.is_photon || radius >= cuts.isolation_radius) return true;
    double hadronic = 0;
    for (const Particle& p : all) {
      if (!p.is_photon && distance(photon, p) <= radius) hadronic += p.pt;
    }
    return hadronic <= cuts.isolation_epsilon * photon.pt * (1 - std::cos(radius)) /
                           (1 - std::cos(cuts.isolation_radius));
  });
}

}  // namespace

bool Cuts::accept(const Process& process, Momenta momenta) const {
  std::array<Particle, kMaxLegs> storage{};
  std::size_t count = 0;
  double hardest_photon = -1;
  for (std::size_t leg = kIncoming; leg < momenta.size(); ++leg) {
    const Momentum& p = momenta[leg];
    const bool is_photon = process.codes()[leg] == kPhoton;
    if (!is_photon && !is_parton(process.codes()[leg])) continue;
    const double pt = transverse_momentum(p);
    if (pt < (is_photon ? photon_pt : jet_pt)) return false;
    const double eta = std::asinh(p.z / pt);
    if (std::abs(eta) > (is_photon ? photon_eta : jet_eta)) return false;
    storage[count++] = {&p, pt, eta, std::atan2(p.y, p.x), is_photon};
    if (is_photon) hardest_photon = std::max(hardest_photon, pt);
  }
  if (hardest_photon >= 0 && hardest_photon < leading_photon_pt) return false;
  const std::span particles(storage.data(), count);
  for (std::size_t i = 0; i < particles.size(); ++i) {
    const Particle& a = particles[i];
    for (std::size_t j = 0; j < i; ++j) {
      const Particle& b = particles[j];
      // Any two partons within the jet radius would be clustered into one jet.
      const bool are_jets = !a.is_photon && !b.is_photon;
      if (distance(a, b) < std::max(separation, are_jets ? jet_radius : 0)) return false;
      if (a.is_photon && b.is_photon &&
          2 * dot(*a.momentum, *b.momentum) < diphoton_mass * diphoton_mass) {
        return false;
      }
    }
    if (a.is_photon && !is_isolated(a, particles, *this)) return false;
  }
  return true;
}

}  // namespace ampnn
