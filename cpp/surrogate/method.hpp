#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ampnn/provider.hpp"
#include "core/annihilation.hpp"
#include "core/buffer.hpp"
#include "core/lanes.hpp"
#include "surrogate/engine.hpp"
#include "surrogate/model_file.hpp"

namespace ampnn {

// How a model turns momenta into its networks' inputs, and their outputs into a value and an error.
class Method {
 public:
  Method() = default;
  Method(const Method&) = delete;
  Method& operator=(const Method&) = delete;
  virtual ~Method() = default;

  // The one that runs the replicas.
  virtual const Engine& engine() const = 0;
  virtual EnergyRange energies() const { return {}; }
  // At unit couplings. deviations[point][replica] gets each replica's relative distance from the
  // value, scaled so that their root mean square is a relative error.
  virtual void compute(std::span<const Point> points, std::span<Result> results,
                       double* deviations) const = 0;
};

// `process` is the model's, with its outgoing legs in the caller's order. The caller owns the
// result.
using MakeMethod = Method*(const ModelFile& file, const Process& process, EngineKind engine);
// The other methods are part of each kernel.
MakeMethod antenna_method;

// A range for each feature.
class Bounds {
 public:
  Bounds(const ModelFile& file, const std::string& name, std::size_t size)
      : lower_(file.tensor(name + ".lower", {size})),
        upper_(file.tensor(name + ".upper", {size})) {}

  double lower(std::size_t feature) const { return lower_[feature]; }
  double upper(std::size_t feature) const { return upper_[feature]; }

  template <typename Real>
  Mask<Real> contain(const Real* features) const {
    Mask<Real> inside = Real{} == 0;
    for (std::size_t i = 0; i < lower_.size(); ++i) {
      inside &= features[i] >= lower_[i] && features[i] <= upper_[i];
    }
    return inside;
  }

  // How far the furthest feature lies outside its range, or 0.
  template <typename Real>
  Real excess(const Real* features) const {
    Real furthest{};
    for (std::size_t i = 0; i < lower_.size(); ++i) {
      furthest = larger(furthest, larger(lower_[i] - features[i], features[i] - upper_[i]));
    }
    return furthest;
  }

 private:
  std::vector<double> lower_, upper_;
};

// From the domain of an annihilation.
inline EnergyRange energies_of(const Bounds& domain) {
  constexpr std::size_t kLogS = Annihilation::kDomainFeatures - 1;
  return {std::exp(domain.lower(kLogS) / 2), std::exp(domain.upper(kLogS) / 2)};
}

// Subtracts the mean from the values, and returns it.
template <typename Real>
Real centre(std::span<Real> values) {
  Real mean{};
  for (const Real& value : values) mean += value;
  mean /= static_cast<double>(values.size());
  for (Real& value : values) value -= mean;
  return mean;
}

template <typename Real>
Real root_mean_square(std::span<Real> values) {
  Real sum{};
  for (const Real& value : values) sum += value * value;
  return root(sum / static_cast<double>(values.size()));
}

}  // namespace ampnn
