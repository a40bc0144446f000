#pragma once

#include <Eigen/Core>
#include <array>
#include <cstddef>
#include <deque>
#include <functional>
#include <iosfwd>
#include <span>
#include <vector>

namespace ampnn {

// An adaptive density on the unit hypercube: a mixture of Student's distributions in the normal
// quantiles of the coordinates. Unlike a VEGAS grid it learns correlations, and its tails are
// heavier than those of any bounded integrand.
class Mixture {
 public:
  static constexpr int kMaxDimensions = 12;
  using Vector = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, kMaxDimensions>;

  // What a step of adaptation aims for.
  enum class Goal : std::uint8_t {
    kShape,        // the integrand's, from a density that may still be far from it
    kUnweighting,  // few large weights, from a density that is close
  };

  // It starts nearly uniform.
  explicit Mixture(std::size_t dimensions);

  // `random` gives uniform numbers between 0 and 1, with neither end.
  void draw(const std::function<double()>& random, std::span<double> point);
  // The inverse of the density at the latest point.
  double weight() const;

  // Remembers the latest point, with its integrand times weight(), which must not be zero.
  void add(double value);
  void adapt(Goal goal);
  void forget() { samples_.clear(); }

  // The density, with every digit.
  void write(std::ostream& stream) const;
  void read(std::istream& stream);

 private:
  static constexpr int kComponents = 32;
  using Matrix =
      Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMaxDimensions, kMaxDimensions>;
  using PerComponent = Eigen::Array<float, kComponents, 1>;
  using Table = Eigen::Array<float, kComponents, Eigen::Dynamic>;

  struct Component {
    double share;
    Vector mean;
    Matrix root;  // of the scale matrix, lower triangular
  };

  struct Sample {
    Vector point;
    double value, density;  // as it was drawn
  };

  struct Densities {
    PerComponent terms;
    PerComponent pulls;  // by which Student's distribution discounts a far point in a fit
  };

  void tabulate();
  Densities densities(const Vector& point) const;
  std::vector<double> fit_weights(Goal goal, Table& shares, Table& pulls) const;
  void fit(Goal goal);

  Eigen::Index dimensions_;
  std::array<Component, kComponents> components_;
  // Those, side by side: the rows of each inverse root, and the logarithm of each peak.
  std::vector<PerComponent> means_, whitening_;
  PerComponent log_peaks_;
  Vector latest_;
  std::deque<Sample> samples_;
};

}  // namespace ampnn
