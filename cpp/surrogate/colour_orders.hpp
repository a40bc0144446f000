#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "core/annihilation.hpp"
#include "core/scale_dependence.hpp"

namespace ampnn {

// An annihilation into partons, as a sum over the orders of its gluons along the quark line.
//
// At leading colour a k-factor is the mean of one function over those orders, weighted by their
// shares of the Born. That function is singular only where neighbours are, so it is far easier to
// learn than the sum, and each point teaches it once for every order. The shares are taken to be
// those of soft gluons. With two quark lines there is a single order.
//
// Identical partons are sorted by energy, and CP makes the first quark harder than its antiquark.
// An order's features start with logarithms: of s_ij / s, s_ijk / s, each energy fraction, and s.
// The rest are bounded: the order's share, each parton's cos(theta), the triple product of each
// pair's directions with the beam, the three azimuths of each four partons, and the three
// dilogarithms in the one-loop antenna of each three neighbours.
class ColourOrders {
 public:
  static constexpr std::size_t kMaxOrders = 6;
  static constexpr std::size_t kMaxFeatures = 66;

  template <typename Real>
  struct Weights {
    std::array<Real, kMaxOrders> shares;
    // At mu = sqrt(s): the antennae's logarithms and boxes. Up to three partons, the pole is exact.
    VirtualParts<Real> estimate;
  };

  ColourOrders(const Process& process, int light_flavours);

  const Annihilation& annihilation() const { return annihilation_; }
  std::size_t orders() const { return orders_.size(); }
  std::size_t logarithms() const { return subsets_.size() + 1; }
  std::size_t features() const;

  // Fills features[order][feature], unless that is null.
  template <typename Real>
  Weights<Real> compute(MomentaOf<Real> momenta, Real* features) const;

 private:
  using Order = std::array<std::size_t, kMaxPartons>;
  template <typename Real>
  struct Event;

  // The parton at a place on the line from the first quark to the first antiquark.
  std::size_t along(const Order& order, std::size_t place) const;
  // The partons i, j and k that are neighbours from that place on.
  std::array<std::size_t, 3> antenna_at(const Order& order, std::size_t place) const;
  template <typename Real>
  void sort_partons(MomentaOf<Real> momenta, Event<Real>& event) const;
  template <typename Real>
  Weights<Real> weigh(const Event<Real>& event) const;
  template <typename Real>
  void fill(const Event<Real>& event, const Weights<Real>& weights, Real* features) const;

  Annihilation annihilation_;
  std::size_t partons_;
  double collinear_pole_;
  std::vector<Order> orders_;
  std::vector<unsigned> subsets_;              // the pairs, triples and single partons, as bits
  std::vector<std::vector<unsigned>> images_;  // of those, under each order
  std::vector<std::array<std::size_t, 4>> quartets_;
};

}  // namespace ampnn
