#pragma once

#include "ampnn/momentum.hpp"
#include "exact/loops.hpp"

namespace ampnn::exact {

struct SquaredAmplitude {
  // Summed over colours and polarisations, for unit couplings and charge, without 1/(16 pi^2)^2.
  double value;
  // The size of the amplitude with the last photon's polarisation replaced by its direction,
  // relative to the physical one. Gauge invariance makes it vanish, so it measures rounding.
  double ward_residual;
};

// gluons + two photons -> 0 through a massless quark loop. All momenta are incoming, exactly
// massless and conserved. Not thread-safe: see collier.hpp.
SquaredAmplitude diphoton_amplitude(const LoopTable& table, Momenta incoming);

}  // namespace ampnn::exact
