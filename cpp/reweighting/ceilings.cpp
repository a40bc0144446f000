#include "reweighting/ceilings.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reweighting/policy.hpp"

namespace ampnn::reweighting {
namespace {

constexpr double kBinsPerOctave = 4;
constexpr double kLowestOctave = -28;
// Of the cross section, expected above a ceiling.
constexpr double kOverweightShare = 3e-4;
constexpr double kHighestCeiling = 4;
// A round ceiling reads back from an event file unchanged.
constexpr double kResolution = 1.0 / 512;

// The share of points at which the exact value is this many sigma higher: Student's t with about
// four degrees of freedom, which is a little wider than the shipped models' pulls.
double upper_tail(double pull) { return 0.5 * std::pow(1 + pull * pull / 2, -2); }

template <typename Probability>
double ceiling(const ErrorProfile& profile, const Probability& probability) {
  const double total = std::accumulate(profile.weights.begin(), profile.weights.end(), 0.0);
  const auto overweight = [&](double excess) {
    double sum = 0;
    for (std::size_t bin = 0; bin < ErrorProfile::kBins; ++bin) {
      const double error =
          std::exp2(kLowestOctave + (static_cast<double>(bin) + 0.5) / kBinsPerOctave);
      const double p = probability(error);
      sum += profile.weights[bin] * p * upper_tail(excess * p / error);
    }
    return sum;
  };
  double result = 1 + kResolution;
  while (result < kHighestCeiling && overweight(result - 1) > kOverweightShare * total) {
    result += kResolution;
  }
  return result;
}

}  // namespace

void ErrorProfile::add(double error, double weight) {
  const double bin = kBinsPerOctave * (std::log2(error) - kLowestOctave);
  weights[static_cast<std::size_t>(std::fmin(std::fmax(bin, 0), kBins - 1))] += std::abs(weight);
}

Ceilings ErrorProfile::ceilings() const {
  return {.sampled = ceiling(*this, sampling_probability),
          .direct = ceiling(*this, [](double /*error*/) { return 1.0; })};
}

}  // namespace ampnn::reweighting
