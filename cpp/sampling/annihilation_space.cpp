#include "sampling/annihilation_space.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/kinematics.hpp"
#include "sampling/phase_space.hpp"

namespace ampnn {
namespace {

constexpr double kPi = std::numbers::pi;

// Draws x in (0, 1) in proportion to 1 / (x + offset), and multiplies `volume` by the Jacobian.
double draw_towards_zero(double random, double offset, double& volume) {
  const double range = std::log1p(1 / offset);
  const double x = offset * std::expm1(range * random);
  volume *= range * (x + offset);
  return x;
}

// Catani and Seymour's splitting, which returns the new parton. It takes the share `soft` of the
// emitter's momentum, and the two have the share `y` of the dipole's mass squared.
Momentum emit(Momentum& emitter, Momentum& spectator, double y, double soft, double azimuth) {
  const Momentum dipole = emitter + spectator;
  const auto axes = axes_along(boost_to_rest(emitter, dipole));
  const double size = std::sqrt(dot(dipole, dipole) * y * soft * (1 - soft));
  const Momentum transverse = boost_to_rest(
      size * (std::cos(azimuth) * axes[0] + std::sin(azimuth) * axes[1]), reflected(dipole));
  const Momentum emitted = soft * emitter + y * (1 - soft) * spectator + transverse;
  spectator = (1 - y) * spectator;
  emitter = dipole - spectator - emitted;
  return emitted;
}

}  // namespace

bool JetCuts::accept(Momenta partons) const {
  if (!(smallest_invariant(partons) > y_cut)) return false;
  const auto resolutions = durham_resolutions(partons);
  return resolutions[partons.size()] > jet_y && resolutions[partons.size() - 1] > resolved_y;
}

AnnihilationSpace::AnnihilationSpace(const Process& process, double energy, double spread,
                                     JetCuts cuts, bool is_flat)
    : process_(process),
      annihilation_(process),
      energy_(energy),
      spread_(spread),
      cuts_(cuts),
      is_flat_(is_flat) {}

double AnnihilationSpace::generate(std::span<const double> random,
                                   std::span<Momentum> momenta) const {
  const double energy = energy_ * (1 + spread_ * (2 * random[0] - 1));
  const double volume = is_flat_ ? flat_point(process_, energy, random.subspan(1), momenta)
                                 : radiate(energy, random.subspan(1), momenta);
  if (!(volume > 0) || !cuts_.accept(momenta.subspan(kIncoming))) return 0;
  return kPicobarnGeV2 * volume / (2 * energy * energy);
}

// Each parton is emitted by the one before it, against the first antiquark. Other orders of the
// partons are the same points but for their labels.
double AnnihilationSpace::radiate(double energy, std::span<const double> random,
                                  std::span<Momentum> momenta) const {
  auto next = random.begin();
  const Momentum direction = isotropic(next[0], next[1]);
  next += 2;
  momenta[0] = {energy / 2, 0, 0, energy / 2};
  momenta[1] = reflected(momenta[0]);
  Momentum* emitter = &(momenta[annihilation_.leg(0)] = energy / 2 * direction);
  Momentum& spectator = momenta[annihilation_.leg(1)] = reflected(*emitter);
  double volume = 1 / (8 * kPi);
  const double offset = std::max(cuts_.y_cut, cuts_.jet_y);
  for (std::size_t parton = 2; parton < annihilation_.partons(); ++parton) {
    const double y = draw_towards_zero(*next++, offset, volume);
    const double soft = draw_towards_zero(*next++, offset, volume);
    volume *= 2 * dot(*emitter, spectator) * (1 - y) / (16 * kPi * kPi);
    Momentum& emitted = momenta[annihilation_.leg(parton)];
    emitted = emit(*emitter, spectator, y, soft, 2 * kPi * *next++);
    emitter = &emitted;
  }
  fit_to_rest_frame(momenta.subspan(kIncoming), energy);  // removes rounding errors
  return volume;
}

}  // namespace ampnn
