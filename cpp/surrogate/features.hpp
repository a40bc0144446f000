#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "ampnn/momentum.hpp"
#include "ampnn/process.hpp"

namespace ampnn {

// Functions of ratios of invariants, with identical particles in a canonical order. They depend on
// neither the frame, the order in which the process lists its legs, nor, if it has no masses, the
// overall scale.
//
// The first logarithms() features are ln(2 p_i.p_j / s) for each pair of legs, ln |s_ijk / s| for
// each triple and, with masses, ln(s / 4 mt^2). The rest are the variables that cuts act on, and
// only bound the training domain: ln(mT^2 / s) of each outgoing leg, and
// ln(2 p_i.p_j / (mT_i mT_j)), which is ln(dR^2) for a close massless pair.
//
// Each set of four legs also has three cosines: those of the azimuth between two of its legs around
// the other two. They are the phases on which helicity amplitudes depend, and the logarithms hide
// them in small differences. A massive leg enters them as the massless one with its pT and its
// light-cone momentum towards the first beam.
//
// A top loop has a square-root cusp wherever outgoing legs have the mass 2 mt together. Each such
// set adds two bounded inputs after the cosines: the root on either side of its threshold.
class Features {
 public:
  static constexpr std::size_t kMaxSize = 73;
  static constexpr std::size_t kMaxBounded = 157;

  explicit Features(const Process& process);

  std::size_t size() const;
  std::size_t logarithms() const {
    return pairs_.size() + triples_.size() + (threshold_ > 0 ? 1 : 0);
  }
  // The networks' inputs that need no scaling: the cosines, then the roots.
  std::size_t bounded() const { return 3 * quartets_.size() + 2 * clusters_.size(); }

  // `bounded` may be null.
  template <typename Real>
  void compute(MomentaOf<Real> momenta, Real* features, Real* bounded) const;

 private:
  template <typename Real>
  using Table = std::array<std::array<Real, kMaxLegs>, kMaxLegs>;

  template <typename Real>
  std::array<FourVector<Real>, kMaxLegs> canonical_legs(MomentaOf<Real> momenta) const;
  template <typename Real>
  void remove_masses(Table<Real>& ratio, const Real& s) const;
  template <typename Real>
  void compute_cosines(const Table<Real>& ratio, Real* cosines) const;
  template <typename Real>
  void compute_roots(const Table<Real>& ratio, const Real& s, Real* roots) const;

  std::vector<int> codes_;
  std::vector<std::size_t> outgoing_;
  std::vector<std::array<std::size_t, 2>> pairs_;
  std::vector<std::array<std::size_t, 3>> triples_;
  std::vector<std::array<std::size_t, 4>> quartets_;
  std::array<double, kMaxLegs> squared_masses_{};  // in the canonical order
  double threshold_;                               // 4 mt^2, or 0 for a massless process
  std::vector<std::vector<std::size_t>> clusters_;
};

}  // namespace ampnn
