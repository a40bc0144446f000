#include "core/scale_dependence.hpp"

#include <algorithm>

#include "core/particles.hpp"

namespace ampnn {

ScaleDependence::ScaleDependence(const Process& process, int light_flavours) {
  const double beta = 11 * kColours / 6 - light_flavours / 3.0;
  running_ = process.alpha_s_power() * beta;
  for (const std::size_t leg : process.partons()) {
    const bool is_gluon = process.codes()[leg] == kGluon;
    double_pole_ -= is_gluon ? kColours : kQuarkCasimir;
    collinear_pole_ -= is_gluon ? beta : 1.5 * kQuarkCasimir;
  }
}

Result ScaleDependence::result(const VirtualParts<double>& parts) const {
  Result result{
      .value = parts.finite, .single_pole = parts.single_pole, .double_pole = double_pole_};
  return result *= kLoopFactor;
}

double dimensional_reduction_shift(const Process& process) {
  if (std::ranges::count_if(process.codes(), is_coloured) != std::ssize(process.partons())) {
    throw Error("with a top quark among its legs, ampnn supports only CDR");
  }
  const auto gluons = static_cast<double>(process.find(kGluon).size());
  const double quarks = static_cast<double>(process.partons().size()) - gluons;
  return quarks * kQuarkCasimir / 2 + gluons * kColours / 6;
}

}  // namespace ampnn
