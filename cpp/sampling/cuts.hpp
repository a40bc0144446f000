#pragma once

#include "ampnn/momentum.hpp"
#include "ampnn/process.hpp"

namespace ampnn {

// Parton-level cuts in the laboratory frame, with one jet for each outgoing parton. Other legs
// than partons and photons are not cut on. The study card gives every value.
struct Cuts {
  double leading_photon_pt = 0;  // GeV
  double photon_pt = 0;
  double photon_eta = 0;
  double diphoton_mass = 0;
  double isolation_radius = 0;  // smooth cone, with exponent 1
  double isolation_epsilon = 0;
  double jet_pt = 0;
  double jet_eta = 0;
  double jet_radius = 0;
  double separation = 0;  // the least dR between any two photons or jets

  bool accept(const Process& process, Momenta momenta) const;
};

}  // namespace ampnn
