#include "sampling/mixture.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <format>
#include <istream>
#include <numbers>
#include <ostream>

namespace ampnn {
namespace {

using Eigen::Index;

constexpr int kDegrees = 16;  // of freedom; an even number
constexpr double kTwoPi = 2 * std::numbers::pi;

constexpr std::size_t kMemory = 100'000;  // samples
// A fit for unweighting counts each sample by this further power of its weight, which minimises a
// Renyi divergence. It moves only part of the way, since a step above 2 / (1 + power) oscillates.
constexpr int kEmphasis = 3;
constexpr double kUnweightingStep = 0.4;
constexpr double kPriorSamples = 30;  // what a component's present shape counts for
constexpr double kLeastShare = 1e-3;
constexpr double kLeastVariance = 1e-4;
// These keep floats clear of the denormal numbers, which are slow.
constexpr float kLeastExponent = -80;
constexpr float kLeastFactor = 1e-8F;

}  // namespace

Mixture::Mixture(std::size_t dimensions) : dimensions_(static_cast<Index>(dimensions)) {
  double seed = 1;
  for (auto& [share, mean, root] : components_) {
    share = 1.0 / kComponents;
    mean.resize(dimensions_);
    for (double& x : mean) x = std::sin(1e4 * std::sqrt(++seed)) / 2;
    root = 0.9 * Matrix::Identity(dimensions_, dimensions_);
  }
  tabulate();
}

void Mixture::tabulate() {
  const Index d = dimensions_;
  const double half = static_cast<double>(d) / 2;
  const double norm = std::tgamma(kDegrees / 2.0 + half) / std::tgamma(kDegrees / 2.0) /
                      std::pow(kDegrees * std::numbers::pi, half);
  means_.resize(d);
  whitening_.resize(d * (d + 1) / 2);
  for (int k = 0; k < kComponents; ++k) {
    const auto& [share, mean, root] = components_[k];
    const Matrix inverse = root.triangularView<Eigen::Lower>().solve(Matrix::Identity(d, d));
    log_peaks_[k] = static_cast<float>(std::log(share * norm * inverse.diagonal().prod()));
    auto entry = whitening_.begin();
    for (Index i = 0; i < d; ++i) {
      means_[i][k] = static_cast<float>(mean[i]);
      for (Index j = 0; j <= i; ++j) (*entry++)[k] = static_cast<float>(inverse(i, j));
    }
  }
}

[[gnu::flatten]] Mixture::Densities Mixture::densities(const Vector& point) const {
  std::array<PerComponent, kMaxDimensions> offsets;
  PerComponent square = PerComponent::Zero();
  auto entry = whitening_.begin();
  for (Index i = 0; i < dimensions_; ++i) {
    offsets[i] = static_cast<float>(point[i]) - means_[i];
    PerComponent whitened = PerComponent::Zero();
    for (Index j = 0; j <= i; ++j) whitened += *entry++ * offsets[j];
    square += whitened.square();
  }
  const auto power = static_cast<float>(kDegrees + dimensions_);
  const PerComponent base = 1 + square / kDegrees;
  return {(log_peaks_ - power / 2 * base.log()).max(kLeastExponent).exp(), power / kDegrees / base};
}

void Mixture::draw(const std::function<double()>& random, std::span<double> point) {
  auto* component = components_.begin();
  for (double rest = random(); component + 1 != components_.end(); ++component) {
    rest -= component->share;
    if (rest < 0) break;
  }
  std::array<double, kMaxDimensions + 1> normal;
  for (Index i = 0; i < dimensions_; i += 2) {
    const double radius = std::sqrt(-2 * std::log(random()));
    const double angle = kTwoPi * random();
    normal[i] = radius * std::cos(angle);
    normal[i + 1] = radius * std::sin(angle);
  }
  double product = 1;  // -2 ln of it is chi-squared
  for (int i = 0; i < kDegrees; i += 2) product *= random();
  const double scale = std::sqrt(kDegrees / (-2 * std::log(product)));
  latest_ = component->mean +
            scale * component->root.lazyProduct(Vector::Map(normal.data(), dimensions_));
  for (Index i = 0; i < dimensions_; ++i)
    point[i] = std::erfc(-latest_[i] / std::numbers::sqrt2) / 2;
}

double Mixture::weight() const {
  const double exponent =
      latest_.squaredNorm() + static_cast<double>(dimensions_) * std::log(kTwoPi);
  return std::exp(-exponent / 2) / densities(latest_).terms.sum();
}

void Mixture::add(double value) {
  samples_.push_back({latest_, std::abs(value), densities(latest_).terms.sum()});
  if (samples_.size() > kMemory) samples_.pop_front();
}

// At most 1. The largest are clipped, so that a few samples cannot take over a component.
std::vector<double> Mixture::fit_weights(Goal goal, Table& shares, Table& pulls) const {
  std::vector<double> weights;
  for (Index i = 0; const auto& [point, value, density] : samples_) {
    const Densities now = densities(point);
    const float total = now.terms.sum();
    shares.col(i) = (now.terms / total).max(kLeastFactor);
    pulls.col(i++) = now.pulls;
    const double weight = value / samples_.back().value;
    weights.push_back(weight *
                      (goal == Goal::kShape ? 1 : std::pow(weight * density / total, kEmphasis)));
  }
  const auto size = static_cast<double>(weights.size());
  const double clipped =
      goal == Goal::kShape ? std::min(3 * std::sqrt(size), size / 2) : size / 1000;
  std::vector<double> sorted = weights;
  const auto limit = sorted.begin() + static_cast<std::ptrdiff_t>(clipped);
  std::ranges::nth_element(sorted, limit, std::greater{});
  for (double& weight : weights) weight = std::clamp<double>(weight / *limit, kLeastFactor, 1);
  return weights;
}

// One step of weighted expectation and maximisation (Cappe et al., arXiv:0710.4242).
void Mixture::fit(Goal goal) {
  const Index d = dimensions_;
  Table shares(kComponents, samples_.size()), pulls(kComponents, samples_.size());
  const std::vector<double> weights = fit_weights(goal, shares, pulls);
  PerComponent sum = PerComponent::Zero(), sum_of_squares = sum;
  // Of 1 and the offsets from the present mean, as a lower triangle.
  std::vector<PerComponent> moments((d + 1) * (d + 2) / 2, sum);
  for (Index n = 0; n < shares.cols(); ++n) {
    const PerComponent weight = static_cast<float>(weights[n]) * shares.col(n);
    sum += weight;
    sum_of_squares += weight.square();
    std::array<PerComponent, kMaxDimensions + 1> offsets;
    auto moment = moments.begin();
    for (Index i = 0; i <= d; ++i) {
      offsets[i].setOnes();
      if (i > 0) offsets[i] = static_cast<float>(samples_[n].point[i - 1]) - means_[i - 1];
      const PerComponent factor = weight * pulls.col(n) * offsets[i];
      for (Index j = 0; j <= i; ++j) *moment++ += factor * offsets[j];
    }
  }

  const double step = goal == Goal::kShape ? 1 : kUnweightingStep;
  double total = 0;
  for (int k = 0; k < kComponents; ++k) {
    auto& [share, mean, root] = components_[k];
    const double samples = sum[k] / sum_of_squares[k] * sum[k];
    const double trust = step * samples / (samples + kPriorSamples);
    const Matrix present = root.lazyProduct(root.transpose());
    Eigen::MatrixXd blend = Eigen::MatrixXd::Zero(d + 1, d + 1);
    blend(0, 0) = 1 - trust;
    blend.bottomRightCorner(d, d) = (1 - trust) * present;
    auto moment = moments.begin();
    for (Index i = 0; i <= d; ++i) {
      for (Index j = 0; j <= i; ++j) blend(i, j) += trust * (*moment++)[k] / sum[k];
    }
    blend /= double{blend(0, 0)};
    const Vector shift = blend.col(0).tail(d);
    const Eigen::LLT<Matrix> scale(blend.bottomRightCorner(d, d) - shift * shift.transpose() +
                                   kLeastVariance * Matrix::Identity(d, d));
    mean += shift;
    if (scale.info() == Eigen::Success) root = scale.matrixL();
    total += share = std::max((1 - step) * share + step * sum[k] / sum.sum(), kLeastShare);
  }
  for (Component& component : components_) component.share /= total;
  tabulate();
}

void Mixture::adapt(Goal goal) {
  if (samples_.empty()) return;
  for (int round = 0; round < (goal == Goal::kShape ? 6 : 3); ++round) fit(goal);
}

void Mixture::write(std::ostream& stream) const {
  for (const auto& [share, mean, root] : components_) {
    stream << std::format("{}", share);
    for (const double x : mean) stream << std::format(" {}", x);
    for (const double x : root.reshaped()) stream << std::format(" {}", x);
    stream << '\n';
  }
}

void Mixture::read(std::istream& stream) {
  for (auto& [share, mean, root] : components_) {
    stream >> share;
    for (double& x : mean) stream >> x;
    for (double& x : root.reshaped()) stream >> x;
  }
  tabulate();
}

}  // namespace ampnn
