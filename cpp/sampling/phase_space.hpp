#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ampnn/momentum.hpp"
#include "ampnn/process.hpp"
#include "sampling/collider_mapping.hpp"
#include "sampling/cuts.hpp"

namespace ampnn {

constexpr double kPicobarnGeV2 = 3.893793721e8;  // (hbar c)^2

// A massless momentum with unit energy, from two random numbers.
Momentum isotropic(double polar, double azimuthal);

// A flat point in the rest frame (RAMBO), from four random numbers for each outgoing leg. Returns
// the volume of phase space, with all factors of 2 pi.
double flat_point(const Process& process, double energy, std::span<const double> random,
                  std::span<Momentum> momenta);

// One of a fixed sequence of flat points, none of which has two invariants equal by accident.
std::vector<Momentum> generic_point(const Process& process, double energy, int index);

enum class Mapping : std::uint8_t {
  kFlat,      // x1 x2 and the rapidity, in the first two numbers, then RAMBO
  kCollider,  // see ColliderMapping
};

// Maps the unit hypercube to the hadronic phase space inside the cuts.
class PhaseSpace {
 public:
  PhaseSpace(Process process, double collider_energy, Cuts cuts, Mapping mapping);

  const Process& process() const { return process_; }
  std::size_t dimensions() const;
  // The first of them. The others are meant to stay uniform.
  std::size_t adaptable_dimensions() const;

  // Fills laboratory momenta. Returns the weight w for which the cross section in pb is the mean
  // of w x1 f(x1) x2 f(x2) |M|^2. It is zero outside the cuts.
  double generate(std::span<const double> random, std::span<Momentum> momenta) const;

 private:
  // Returns dx1/x1 dx2/x2 dPhi per unit volume of the hypercube.
  double generate_flat(std::span<const double> random, std::span<Momentum> momenta) const;

  Process process_;
  Cuts cuts_;
  Mapping mapping_;
  ColliderMapping collider_;
  ColliderMapping::Ranges ranges_{};
  double threshold_ = 0;  // a lower bound on the partonic energy
};

}  // namespace ampnn
