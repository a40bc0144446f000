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
// COLLIER supplies the coefficient functions of boxes. Tensors are assembled, and pentagons and
// hexagons reduced, here: COLLIER's general routines for that would take most of the time. No Gram
// determinant appears in either reduction.
class Integrals {
 public:
  Integrals(Momenta incoming, double mass);

  // Up to the rank N of an N-point loop with propagators q, q + K1, q + K1 + K2 and so on. It holds
  // until the next call.
  ConstTerms operator()(const std::vector<LegSet>& vertices);

  double mass() const { return mass_; }
  const Momentum& momentum(LegSet legs) const { return momenta_[legs]; }

 private:
  using Vertices = std::vector<LegSet>;

  struct Box {
    Series<4> value;
    Series<3> raised;  // in two more dimensions
  };

  // These two compute a loop only once.
  const Box& box(const Vertices& vertices);
  const Series<5>& pentagon(const Vertices& vertices);
  Series<6> hexagon(const Vertices& vertices);

  double mass_;
  std::array<Momentum, 1U << kMaxVertices> momenta_;
  std::array<double, 1U << kMaxVertices> invariants_{};
  std::map<Vertices, Box> boxes_;
  std::map<Vertices, Series<5>> pentagons_;
  Series<6> hexagon_;
  collier::Coefficients coefficients_;
};

}  // namespace ampnn::exact
