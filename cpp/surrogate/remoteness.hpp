#pragma once

#include <Eigen/Core>
#include <utility>
#include <vector>

#include "core/kinematics.hpp"
#include "surrogate/features.hpp"
#include "surrogate/method.hpp"

namespace ampnn {

using FeatureVector = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, Features::kMaxSize>;

// (features - mean) @ matrix, in double precision: it takes differences of correlated features.
inline FeatureVector transformed(const double* features, const std::vector<double>& mean,
                                 const std::vector<double>& matrix) {
  const auto n = static_cast<Eigen::Index>(mean.size());
  const FeatureVector centred =
      FeatureVector::Map(features, n) - FeatureVector::Map(mean.data(), n);
  FeatureVector result(n);
  result.noalias() = Eigen::MatrixXd::Map(matrix.data(), n, n) * centred;
  return result;
}

// How far a point is from the bulk of the training points. Where those were few, the networks can
// match them all, so that neither the residuals nor the replicas show the true error.
class Remoteness {
 public:
  static constexpr double kSpreadGrowth = 10;
  static constexpr int kDistancePower = 5;

  struct Measures {
    double excess = 0;       // of the furthest single feature
    double least_error = 0;  // from the distance in all features together
  };

  // The distance is in the first features, whose mean this is.
  Remoteness(const ModelFile& file, std::size_t features, std::vector<double> mean)
      : bulk_(file, "bulk", features),
        mean_(std::move(mean)),
        axes_(file.tensor("bulk.axes", {mean_.size(), mean_.size()})),
        error_(file.number("bulk.error")) {}

  Measures operator()(const double* features) const {
    const double distance = transformed(features, mean_, axes_).norm();
    return {bulk_.excess(features), error_ * integer_power(distance, kDistancePower)};
  }

 private:
  Bounds bulk_;
  std::vector<double> mean_, axes_;
  double error_;
};

}  // namespace ampnn
