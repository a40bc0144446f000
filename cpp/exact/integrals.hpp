#pragma once

#include <array>
#include <map>
#include <vector>

#include "ampnn/momentum.hpp"
#include "exact/collier.hpp"
#include "exact/loops.hpp"
#include "exact/series.hpp"

namespace ampnn::exact {

// The loop integrals of one phase-space point, for a quark of one mass.
//
// COLLIER supplies the coefficient functions of boxes and pentagons. Tensors are assembled, and
// hexagons reduced, here: COLLIER's general routines for that take most of an amplitude's time.
class Integrals {
 public:
  Integrals(Momenta incoming, double mass);

  // Up to the rank N of an N-point loop with propagators q, q + K1, q + K1 + K2 and so on.
  Series operator()(const std::vector<LegSet>& vertices);

  double mass() const { return mass_; }
  const Momentum& momentum(LegSet legs) const { return momenta_[legs]; }

 private:
  Series from_collier(const std::vector<LegSet>& vertices);
  Series pentagon(std::vector<LegSet> vertices, LegSet origin);
  Series hexagon(const std::vector<LegSet>& vertices);

  double mass_;
  std::array<Momentum, 1U << kMaxVertices> momenta_;
  std::array<double, 1U << kMaxVertices> invariants_{};
  std::map<std::vector<LegSet>, Series> pentagons_;
  collier::Coefficients coefficients_;
};

}  // namespace ampnn::exact
