#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <vector>

#include "sampling/collider_mapping.hpp"

namespace ampnn {

class Mixture;

// Hadronic phase space for an event generator, whose cuts may be any function of the momenta.
//
// It finds the ranges of pT and rapidity that pass by trying points, and then adapts a density
// inside them. A share of its points always goes to the rest of phase space, so an integral is
// unbiased even if it missed a region.
class AdaptiveChannel {
 public:
  // Calls generate(), and returns the integrand times weight(), or zero outside the cuts. The rough
  // one may leave out whatever is slow.
  struct Trials {
    std::function<double()> rough, full;
  };

  // `random` gives uniform numbers between 0 and 1, with neither end.
  AdaptiveChannel(const Process& process, double collider_energy, std::function<double()> random);
  AdaptiveChannel(const AdaptiveChannel&) = delete;
  AdaptiveChannel& operator=(const AdaptiveChannel&) = delete;
  ~AdaptiveChannel();

  // In steps of up to this many points inside the cuts. Throws Error if next to none pass.
  void adapt(const Trials& trials, std::size_t steps, std::size_t points);

  // False if the trial has no point, and so a weight of zero.
  bool generate();
  // In the rest frame of the beams.
  Momenta momenta() const { return {momenta_.data(), legs_}; }
  // dx1 dx2 dPhi, with all factors of 2 pi.
  double weight() const;

  void write(std::ostream& stream) const;
  void read(std::istream& stream);

 private:
  using Ranges = ColliderMapping::Ranges;
  enum class Source : std::uint8_t { kScout, kMixture, kRest };

  Ranges widest_ranges() const;
  Ranges random_ranges() const;
  bool is_inside(Momenta momenta) const;
  void fit_ranges(const std::vector<Ranges>& points);

  ColliderMapping mapping_;
  std::size_t legs_;
  std::function<double()> random_;
  Ranges ranges_{};
  std::unique_ptr<Mixture> mixture_;  // null until the ranges are known
  // Of the latest trial.
  Source source_ = Source::kScout;
  std::array<Momentum, kMaxLegs> momenta_;
  double measure_ = 0;
};

// The least maximum for unweighting above which about `share` of an integral lies. If this many
// points that are not zero cannot tell, it is at least `fallback`.
double unweighting_maximum(const std::function<double()>& trial, double share, std::size_t points,
                           double fallback);

}  // namespace ampnn
