#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "ampnn/momentum.hpp"
#include "ampnn/process.hpp"

namespace ampnn {

// Logarithms of ratios of invariants, with identical particles in a canonical order. They depend
// on neither the frame, the overall scale, nor the order in which the process lists its legs.
//
// The first inputs() features feed the networks: ln |s_I / s| for each set I of two or three legs.
// The rest are the variables that cuts act on, and only bound the training domain: ln(pT^2 / s) of
// each outgoing leg, and ln(s_ij / (pT_i pT_j)), which is ln(dR^2) for a close pair.
class Features {
 public:
  static constexpr std::size_t kMaxSize = 72;

  explicit Features(const Process& process);

  std::size_t inputs() const { return pairs_.size() + triples_.size(); }
  std::size_t size() const;

  void compute(Momenta momenta, double* features) const;

 private:
  using Order = std::array<std::size_t, kMaxLegs>;

  Order canonical_order(Momenta momenta) const;

  std::vector<int> codes_;
  std::vector<std::size_t> outgoing_;
  std::vector<std::array<std::size_t, 2>> pairs_;
  std::vector<std::array<std::size_t, 3>> triples_;
};

}  // namespace ampnn
