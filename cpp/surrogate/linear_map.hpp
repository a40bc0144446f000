#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>
#include <vector>

namespace ampnn {

// (features - mean) @ matrix, in double precision: it takes differences of correlated features.
class LinearMap {
 public:
  // The matrix is square, and its zeros cost little.
  LinearMap(std::vector<double> mean, const std::vector<double>& matrix)
      : mean_(std::move(mean)), strips_((size() + kStrip - 1) / kStrip) {
    for (std::size_t row = 0; row < size(); ++row) {
      for (std::size_t column = 0; column < size(); ++column) {
        const double entry = matrix[row * size() + column];
        if (entry == 0) continue;
        std::vector<Term>& terms = strips_[column / kStrip];
        if (terms.empty() || terms.back().row != row) terms.push_back({row, {}});
        terms.back().entries[column % kStrip] = entry;
      }
    }
  }

  std::size_t size() const { return mean_.size(); }

  template <typename Real>
  void operator()(const Real* features, Real* image) const {
    for (std::size_t strip = 0; strip < strips_.size(); ++strip) {
      std::array<Real, kStrip> sums{};
      for (const auto& [row, entries] : strips_[strip]) {
        const Real centred = features[row] - mean_[row];
#pragma GCC unroll 8
        for (std::size_t i = 0; i < kStrip; ++i) sums[i] += entries[i] * centred;
      }
      std::copy_n(sums.begin(), std::min(kStrip, size() - strip * kStrip), image + strip * kStrip);
    }
  }

 private:
  static constexpr std::size_t kStrip = 8;  // columns whose sums stay in registers

  struct Term {
    std::size_t row;
    std::array<double, kStrip> entries;
  };

  std::vector<double> mean_;
  std::vector<std::vector<Term>> strips_;
};

}  // namespace ampnn
