#pragma once

#include "ampnn/process.hpp"
#include "ampnn/provider.hpp"

namespace ampnn {

// The parts of a virtual correction that depend on the point. Both are over the Born, and in units
// of alpha_s / 2 pi.
template <typename Real>
struct VirtualParts {
  Real finite{}, single_pole{};
};

// What the colour algebra and the running coupling fix of a virtual correction with massless
// partons.
class ScaleDependence {
 public:
  ScaleDependence(const Process& process, int light_flavours);

  double double_pole() const { return double_pole_; }
  // The single pole, but for its logarithms of invariants.
  double collinear_pole() const { return collinear_pole_; }

  // From the scale mu to mu', given ln(mu'^2 / mu^2).
  template <typename Real>
  VirtualParts<Real> shifted(const VirtualParts<Real>& parts, const Real& logarithm) const {
    const Real slope = parts.single_pole + running_ + double_pole_ * logarithm / 2;
    return {parts.finite + slope * logarithm, parts.single_pole + double_pole_ * logarithm};
  }
  // At alpha_s = 1.
  Result result(const VirtualParts<double>& parts) const;

 private:
  double double_pole_ = 0, collinear_pole_ = 0, running_;
};

// The finite part in dimensional reduction less that in CDR, in units of alpha_s / 2 pi, with the
// MS-bar coupling in both. Throws Error if a coloured leg has a mass.
double dimensional_reduction_shift(const Process& process);

}  // namespace ampnn
