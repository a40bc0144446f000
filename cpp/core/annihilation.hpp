#pragma once

#include <array>
#include <cstddef>

#include "ampnn/momentum.hpp"
#include "ampnn/process.hpp"

namespace ampnn {

constexpr std::size_t kMaxPartons = kMaxLegs - kIncoming;

// The kinematics of a lepton pair that annihilates into massless partons.
class Annihilation {
 public:
  template <typename Real>
  using Partons = std::array<FourVector<Real>, kMaxPartons>;
  static constexpr std::size_t kDomainFeatures = 4;

  explicit Annihilation(const Process& process);

  std::size_t partons() const { return partons_; }
  // The quarks of each flavour come before its antiquarks, and the gluons last.
  std::size_t quarks() const { return quarks_; }
  std::size_t leg(std::size_t parton) const { return legs_[parton]; }
  int code(std::size_t parton) const { return codes_[parton]; }
  std::size_t electron() const { return electron_; }

  // In their rest frame, with the negative lepton along +z, and in units of sqrt(s).
  template <typename Real>
  Partons<Real> rest_frame(MomentaOf<Real> momenta) const;

  // The logarithms of what cuts act on: the smallest s_ij / s, Durham's resolutions of all partons
  // and of all but one, and s in GeV^2.
  template <typename Real>
  void domain_features(MomentaOf<Real> momenta, Real* features) const;

 private:
  std::size_t partons_, quarks_, electron_;
  std::array<std::size_t, kMaxPartons> legs_{};
  std::array<int, kMaxPartons> codes_{};
};

// The smallest s_ij among the partons, over their total mass squared.
template <typename Real>
Real smallest_invariant(MomentaOf<Real> partons);

// Durham's algorithm in the partons' rest frame. Entry m is the largest y_cut that leaves at least
// m jets: 1 below three jets, and 0 above the number of partons.
constexpr std::size_t kMaxClustered = 8;
template <typename Real>
std::array<Real, kMaxClustered + 1> durham_resolutions(MomentaOf<Real> partons);

}  // namespace ampnn
