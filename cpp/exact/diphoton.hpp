#pragma once

#include <span>

#include "ampnn/momentum.hpp"
#include "exact/loops.hpp"

namespace ampnn::exact {

struct SquaredAmplitude {
  // Summed over colours and polarisations, for unit couplings, without 1/(16 pi^2)^2.
  double value;
  // The size of the amplitude with the last photon's polarisation replaced by its direction,
  // relative to the physical one. Gauge invariance makes it vanish, so it measures rounding.
  double ward_residual;
};

// The quarks of one mass in the loop.
struct Quarks {
  double mass;
  double squared_charges;
};

// gluons + two photons -> 0 through quark loops. All momenta are incoming, exactly massless and
// conserved. Not thread-safe: see collier.hpp.
SquaredAmplitude diphoton_amplitude(const LoopTable& table, Momenta incoming,
                                    std::span<const Quarks> quarks);

}  // namespace ampnn::exact
