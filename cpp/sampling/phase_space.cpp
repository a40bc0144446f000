#include "sampling/phase_space.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/kinematics.hpp"

namespace ampnn {
namespace {

constexpr double kTwoPi = 2 * std::numbers::pi;
constexpr double kPicobarnGeV2 = 3.893793721e8;  // (hbar c)^2

}  // namespace

double flat_point(double energy, std::span<const double> random, std::span<Momentum> momenta) {
  momenta[0] = {energy / 2, 0, 0, energy / 2};
  momenta[1] = {energy / 2, 0, 0, -energy / 2};
  const auto outgoing = momenta.subspan(kIncoming);
  for (std::size_t i = 0; i < outgoing.size(); ++i) {
    const auto r = random.subspan(4 * i, 4);
    const double cosine = 2 * r[0] - 1;
    const double sine = std::sqrt(1 - cosine * cosine);
    const double phi = kTwoPi * r[1];
    outgoing[i] = -std::log((1 - r[2]) * (1 - r[3])) *
                  Momentum{1, sine * std::cos(phi), sine * std::sin(phi), cosine};
  }
  fit_to_rest_frame(outgoing, energy);

  double volume = 1 / (4 * kTwoPi);
  for (std::size_t n = 3; n <= outgoing.size(); ++n) {
    volume *= energy * energy / (4 * kTwoPi * kTwoPi * static_cast<double>((n - 1) * (n - 2)));
  }
  return volume;
}

PhaseSpace::PhaseSpace(Process process, double collider_energy, Cuts cuts, Mapping mapping)
    : process_(std::move(process)),
      energy_(collider_energy),
      cuts_(cuts),
      mapping_(mapping),
      outgoing_(process_.sorted_outgoing()) {
  std::ranges::reverse(outgoing_);
}

std::size_t PhaseSpace::dimensions() const {
  return mapping_ == Mapping::kFlat ? 2 + 4 * outgoing_.size() : 3 * outgoing_.size() - 2;
}

double PhaseSpace::min_pt(std::size_t leg) const {
  return process_.codes()[leg] == kPhoton ? cuts_.photon_pt : cuts_.jet_pt;
}

double PhaseSpace::generate(std::span<const double> random, std::span<Momentum> momenta) const {
  const double measure = mapping_ == Mapping::kFlat ? generate_flat(random, momenta)
                                                    : generate_collider(random, momenta);
  if (measure <= 0 || !cuts_.accept(process_, momenta)) return 0;
  return kPicobarnGeV2 * measure / (2 * partonic_s(momenta));
}

double PhaseSpace::generate_flat(std::span<const double> random,
                                 std::span<Momentum> momenta) const {
  double threshold = 0;
  for (const std::size_t leg : outgoing_) threshold += min_pt(leg);
  const double log_tau_range = 2 * std::log(energy_ / threshold);
  const double rapidity_range = log_tau_range * (1 - random[0]);  // -ln(x1 x2)
  const double rapidity = rapidity_range * (random[1] - 0.5);
  const double volume =
      flat_point(energy_ * std::exp(-rapidity_range / 2), random.subspan(2), momenta);
  // In light-cone components the beams stay exactly massless.
  const double boost = std::exp(rapidity);
  for (Momentum& p : momenta) {
    const double plus = (p.e + p.z) * boost / 2;
    const double minus = (p.e - p.z) / boost / 2;
    p = {plus + minus, p.x, p.y, plus - minus};
  }
  return log_tau_range > 0 ? log_tau_range * rapidity_range * volume : 0;
}

double PhaseSpace::generate_collider(std::span<const double> random,
                                     std::span<Momentum> momenta) const {
  // With the delta function spent on x1, x2 and the last pT, (2 pi)^4 2 / s is left, times
  // d^2pT dy / (16 pi^3) for each leg but the last, which has dy / (16 pi^3).
  double measure = 2 * integer_power(kTwoPi, 4);
  auto next = random.begin();
  Momentum total;
  double first_phi = 0;
  for (const std::size_t leg : outgoing_) {
    Momentum& p = momenta[leg];
    if (leg == outgoing_.back()) {
      p = -1.0 * total;
    } else {
      const double log_pt_range = std::log(energy_ / (2 * min_pt(leg)));
      if (log_pt_range <= 0) return 0;
      const double pt = min_pt(leg) * std::exp(log_pt_range * *next++);
      // Relative to the first leg, so that a grid can adapt to the angles between legs.
      const double phi = first_phi + kTwoPi * *next++;
      if (leg == outgoing_.front()) first_phi = phi;
      p = {0, pt * std::cos(phi), pt * std::sin(phi), 0};
      measure *= kTwoPi * pt * pt * log_pt_range;
    }
    const double max_eta = process_.codes()[leg] == kPhoton ? cuts_.photon_eta : cuts_.jet_eta;
    const double eta = max_eta * (2 * *next++ - 1);
    p.e = transverse_momentum(p) * std::cosh(eta);
    p.z = transverse_momentum(p) * std::sinh(eta);
    measure *= max_eta / integer_power(kTwoPi, 3);
    total += p;
  }
  const double forward = (total.e + total.z) / 2;
  const double backward = (total.e - total.z) / 2;
  momenta[0] = {forward, 0, 0, forward};
  momenta[1] = {backward, 0, 0, -backward};
  return std::max(forward, backward) < energy_ / 2 ? measure / partonic_s(momenta) : 0;
}

}  // namespace ampnn
