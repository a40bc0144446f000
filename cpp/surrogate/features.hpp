#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "ampnn/momentum.hpp"
#include "ampnn/process.hpp"

namespace ampnn {

// Functions of ratios of invariants, with identical particles in a canonical order. They depend on
// neither the frame, the overall scale, nor the order in which the process lists its legs.
//
// The first logarithms() features are ln |s_I / s| for each set I of two or three legs. The rest
// are the variables that cuts act on, and only bound the training domain: ln(pT^2 / s) of each
// outgoing leg, and ln(s_ij / (pT_i pT_j)), which is ln(dR^2) for a close pair.
//
// Each set of four legs also has three cosines: those of the azimuth between two of its legs around
// the other two. They are the phases on which helicity amplitudes depend, and the logarithms hide
// them in small differences.
class Features {
 public:
  static constexpr std::size_t kMaxSize = 72;
  static constexpr std::size_t kMaxInputs = 160;

  explicit Features(const Process& process);

  std::size_t size() const;
  std::size_t logarithms() const { return pairs_.size() + triples_.size(); }
  std::size_t cosines() const { return 3 * quartets_.size(); }

  // `cosines` may be null.
  void compute(Momenta momenta, double* features, float* cosines) const;

 private:
  using Order = std::array<std::size_t, kMaxLegs>;
  using Table = std::array<std::array<double, kMaxLegs>, kMaxLegs>;

  Order canonical_order(Momenta momenta) const;
  void compute_cosines(const Table& ratio, float* cosines) const;

  std::vector<int> codes_;
  std::vector<std::size_t> outgoing_;
  std::vector<std::array<std::size_t, 2>> pairs_;
  std::vector<std::array<std::size_t, 3>> triples_;
  std::vector<std::array<std::size_t, 4>> quartets_;
};

}  // namespace ampnn
