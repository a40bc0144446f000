#include "sampling/phase_space.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/kinematics.hpp"

namespace ampnn {
namespace {

constexpr double kTwoPi = 2 * std::numbers::pi;

// Shrinks the three-momenta of a massless point until its legs have their masses at the same total
// energy. Returns the factor on the volume of phase space.
double give_masses(std::span<const double> masses, double energy, std::span<Momentum> outgoing) {
  constexpr int kNewtonSteps = 40;
  double scale = 1;
  for (int step = 0; step < kNewtonSteps; ++step) {
    double excess = -energy;
    double slope = 0;
    for (std::size_t i = 0; i < outgoing.size(); ++i) {
      const double e = std::hypot(masses[i], scale * outgoing[i].e);
      excess += e;
      slope += scale * outgoing[i].e * outgoing[i].e / e;
    }
    scale -= excess / slope;
    if (excess < 1e-14 * energy) break;
  }
  double product = 1;
  double sum = 0;
  for (std::size_t i = 0; i < outgoing.size(); ++i) {
    Momentum& p = outgoing[i] = scale * outgoing[i];
    const double size = std::exchange(p.e, std::hypot(masses[i], p.e));
    product *= size / p.e;
    sum += size * size / p.e;
  }
  return integer_power(scale, 2 * static_cast<int>(outgoing.size()) - 3) * product * energy / sum;
}

}  // namespace

Momentum isotropic(double polar, double azimuthal) {
  const double cosine = 2 * polar - 1;
  const double sine = std::sqrt(1 - cosine * cosine);
  return {1, sine * std::cos(kTwoPi * azimuthal), sine * std::sin(kTwoPi * azimuthal), cosine};
}

double flat_point(const Process& process, double energy, std::span<const double> random,
                  std::span<Momentum> momenta) {
  momenta[0] = {energy / 2, 0, 0, energy / 2};
  momenta[1] = {energy / 2, 0, 0, -energy / 2};
  const auto outgoing = momenta.subspan(kIncoming);
  for (std::size_t i = 0; i < outgoing.size(); ++i) {
    const auto r = random.subspan(4 * i, 4);
    outgoing[i] = -std::log((1 - r[2]) * (1 - r[3])) * isotropic(r[0], r[1]);
  }
  fit_to_rest_frame(outgoing, energy);

  double volume = 1 / (4 * kTwoPi);
  for (std::size_t n = 3; n <= outgoing.size(); ++n) {
    volume *= energy * energy / (4 * kTwoPi * kTwoPi * static_cast<double>((n - 1) * (n - 2)));
  }
  const auto masses = std::span(process.masses()).subspan(kIncoming);
  return std::ranges::max(masses) == 0 ? volume : volume * give_masses(masses, energy, outgoing);
}

std::vector<Momentum> generic_point(const Process& process, double energy, int index) {
  std::vector<double> random(4 * (process.legs() - kIncoming));
  double seed = index * static_cast<double>(random.size());
  for (double& r : random) r = std::fmod(std::sqrt(1e4 * ++seed + 7), 1.0);
  std::vector<Momentum> point(process.legs());
  flat_point(process, energy, random, point);
  return point;
}

PhaseSpace::PhaseSpace(Process process, double collider_energy, Cuts cuts, Mapping mapping)
    : process_(std::move(process)),
      cuts_(cuts),
      mapping_(mapping),
      collider_(process_, collider_energy) {
  const auto& legs = collider_.legs();
  for (std::size_t i = 0; i < legs.size(); ++i) {
    const double mass = process_.masses()[legs[i]];
    const bool is_photon = process_.codes()[legs[i]] == kPhoton;
    auto& [min_mt, max_rapidity] = ranges_[i];
    min_mt = mass > 0 ? mass : is_photon ? cuts.photon_pt : cuts.jet_pt;
    max_rapidity = mass > 0    ? std::log(collider_energy / mass)
                   : is_photon ? cuts.photon_eta
                               : cuts.jet_eta;
    threshold_ += min_mt;
    if (is_photon && (i + 1 == legs.size() || process_.codes()[legs[i + 1]] != kPhoton)) {
      min_mt = std::max(min_mt, cuts.leading_photon_pt);
    }
  }
}

std::size_t PhaseSpace::dimensions() const {
  return mapping_ == Mapping::kFlat ? 2 + 4 * collider_.legs().size() : collider_.dimensions();
}

std::size_t PhaseSpace::adaptable_dimensions() const {
  return mapping_ == Mapping::kFlat ? 2 : dimensions() - ColliderMapping::kSymmetries;
}

double PhaseSpace::generate(std::span<const double> random, std::span<Momentum> momenta) const {
  const double measure = mapping_ == Mapping::kFlat ? generate_flat(random, momenta)
                                                    : collider_.generate(ranges_, random, momenta);
  if (!(measure > 0) || !cuts_.accept(process_, momenta)) return 0;
  return kPicobarnGeV2 * measure / (2 * partonic_s(momenta));
}

double PhaseSpace::generate_flat(std::span<const double> random,
                                 std::span<Momentum> momenta) const {
  const double log_tau_range = 2 * std::log(collider_.energy() / threshold_);
  if (log_tau_range <= 0) return 0;
  const double rapidity_range = log_tau_range * (1 - random[0]);  // -ln(x1 x2)
  const double rapidity = rapidity_range * (random[1] - 0.5);
  const double volume = flat_point(process_, collider_.energy() * std::exp(-rapidity_range / 2),
                                   random.subspan(2), momenta);
  // In light-cone components the beams stay exactly massless.
  const double boost = std::exp(rapidity);
  for (Momentum& p : momenta) {
    const double plus = (p.e + p.z) * boost / 2;
    const double minus = (p.e - p.z) / boost / 2;
    p = {plus + minus, p.x, p.y, plus - minus};
  }
  return log_tau_range * rapidity_range * volume;
}

}  // namespace ampnn
