#pragma once

#include <array>
#include <cstddef>

namespace ampnn::reweighting {

// The largest correction that an unweighted event absorbs by being vetoed less often. Any value is
// unbiased: a higher one vetoes more events, and a lower one leaves more with a larger weight.
// Zero stands for a weighted event.
struct Ceilings {
  double sampled = 0;  // of 1 + (r - 1) / p
  double direct = 0;   // of r
};

// How a cross section is spread over the model's relative error.
struct ErrorProfile {
  static constexpr std::size_t kBins = 128;

  void add(double error, double weight);
  Ceilings ceilings() const;

  std::array<double, kBins> weights{};
};

}  // namespace ampnn::reweighting
