#pragma once

#include <array>
#include <vector>

#include "surrogate/features.hpp"
#include "surrogate/linear_map.hpp"
#include "surrogate/method.hpp"

namespace ampnn {

// How far a point is from the bulk of the training points. Where those were few, the networks can
// match them all, so that neither the residuals nor the replicas show the true error.
class Remoteness {
 public:
  static constexpr double kSpreadGrowth = 10;
  static constexpr int kDistancePower = 5;

  template <typename Real>
  struct Measures {
    Real excess{};       // of the furthest single feature
    Real least_error{};  // from the distance in all features together
  };

  // The distance is in the first features, whose mean this is.
  Remoteness(const ModelFile& file, std::size_t features, const std::vector<double>& mean)
      : bulk_(file, "bulk", features),
        axes_(mean, file.tensor("bulk.axes", {mean.size(), mean.size()})),
        error_(file.number("bulk.error")) {}

  template <typename Real>
  Measures<Real> operator()(const Real* features) const {
    std::array<Real, Features::kMaxSize> components;
    axes_(features, components.data());
    Real square{};
    for (std::size_t i = 0; i < axes_.size(); ++i) square += components[i] * components[i];
    return {bulk_.excess(features), error_ * integer_power(root(square), kDistancePower)};
  }

 private:
  Bounds bulk_;
  LinearMap axes_;
  double error_;
};

}  // namespace ampnn
