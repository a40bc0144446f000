#pragma once

#include <cstddef>
#include <span>

#include "core/annihilation.hpp"

namespace ampnn {

// Cuts on the partons from an annihilation. A value of 0 cuts nothing.
struct JetCuts {
  double y_cut = 0;       // the least s_ij / s
  double resolved_y = 0;  // a Durham resolution at which at most one parton is unresolved
  double jet_y = 0;       // one at which none is

  bool accept(Momenta partons) const;
};

// Maps the unit hypercube to the phase space of an annihilation inside the cuts. The energy is
// uniform within (1 +- spread) times its central value.
class AnnihilationSpace {
 public:
  // Points are flat (RAMBO), or else follow the soft and collinear poles.
  AnnihilationSpace(const Process& process, double energy, double spread, JetCuts cuts,
                    bool is_flat);

  const Process& process() const { return process_; }
  std::size_t dimensions() const { return 1 + 4 * annihilation_.partons(); }

  // Fills momenta, with the first beam along +z. Returns the weight w for which the cross section
  // in pb is the mean of w |M|^2. It is zero outside the cuts.
  double generate(std::span<const double> random, std::span<Momentum> momenta) const;

 private:
  // Returns the volume of phase space.
  double radiate(double energy, std::span<const double> random, std::span<Momentum> momenta) const;

  Process process_;
  Annihilation annihilation_;
  double energy_, spread_;
  JetCuts cuts_;
  bool is_flat_;
};

}  // namespace ampnn
