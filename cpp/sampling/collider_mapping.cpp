#include "sampling/collider_mapping.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/kinematics.hpp"

namespace ampnn {
namespace {

constexpr double kPi = std::numbers::pi;

// The next digit of a random number in a base, which is taken from it.
std::size_t take_digit(double& random, std::size_t base) {
  random *= static_cast<double>(base);
  const std::size_t digit = std::min(static_cast<std::size_t>(random), base - 1);
  random -= static_cast<double>(digit);
  return digit;
}

}  // namespace

ColliderMapping::ColliderMapping(const Process& process, double collider_energy)
    : energy_(collider_energy), legs_(process.sorted_outgoing()) {
  std::ranges::reverse(legs_);
  std::ranges::stable_sort(legs_, {}, [&](std::size_t leg) { return process.masses()[leg]; });
  for (std::size_t i = 0; i < legs_.size(); ++i) {
    masses_.push_back(process.masses()[legs_[i]]);
    // Two legs alone have the same pT.
    const bool repeats =
        i > 0 && legs_.size() > 2 && process.codes()[legs_[i]] == process.codes()[legs_[i - 1]];
    softer_.push_back(repeats ? softer_.back() + 1 : 0);
  }
}

// Between the last leg but one and those before it. It leaves the recoil hard enough.
double ColliderMapping::max_azimuth(const Ranges& ranges, double pt, double pt_before) const {
  const double mt = ranges[legs_.size() - 1].min_mt;
  const double least =
      std::max((mt - masses_.back()) * (mt + masses_.back()), softer_.back() > 0 ? pt * pt : 0);
  const double cosine = (least - pt * pt - pt_before * pt_before) / (2 * pt * pt_before);
  return std::acos(std::clamp(cosine, -1.0, 1.0));
}

// Returns the number of orders.
double ColliderMapping::shuffle(double random, std::span<Momentum> momenta) const {
  double orders = 1;
  for (std::size_t i = 1; i < legs_.size(); ++i) {
    std::swap(momenta[legs_[i]], momenta[legs_[i - take_digit(random, softer_[i] + 1)]]);
    orders *= static_cast<double>(softer_[i] + 1);
  }
  return orders;
}

double ColliderMapping::generate(const Ranges& ranges, std::span<const double> random,
                                 std::span<Momentum> momenta) const {
  double image = random.back();
  const double mirror = take_digit(image, 2) == 0 ? 1 : -1;
  // With the delta function spent on x1, x2 and the last pT, (2 pi)^4 2 / s is left, times
  // d^2pT dy / (16 pi^3) for each leg but the last, which has dy / (16 pi^3).
  double measure = 2 * integer_power(2 * kPi, 4);
  auto next = random.begin();
  Momentum total;
  double mt = 0;
  for (std::size_t i = 0; i < legs_.size(); ++i) {
    Momentum& p = momenta[legs_[i]];
    const double mass = masses_[i];
    if (i + 1 == legs_.size()) {
      p = -1.0 * total;
      mt = std::sqrt(mass * mass + p.x * p.x + p.y * p.y);
      if (i == 1 && mt < ranges[i].min_mt) return 0;
    } else {
      const double least = std::max({ranges[i].min_mt, mass, softer_[i] > 0 ? mt : 0});
      const double log_range = std::log(energy_ / (2 * least));
      if (log_range <= 0) return 0;
      mt = least * std::exp(log_range * *next++);
      const double pt = std::sqrt((mt - mass) * (mt + mass));
      // Azimuths are from the legs before. The mirror image supplies one sign of the first.
      const double before = i == 0 ? 1 : transverse_momentum(total);
      const double limit = i > 0 && i + 2 == legs_.size() ? max_azimuth(ranges, pt, before) : kPi;
      const double share = i == 0   ? 2 * random[random.size() - 2]
                           : i == 1 ? *next++
                                    : 2 * *next++ - 1;
      const double along = pt * std::cos(limit * share) / before;
      const double across = mirror * pt * std::sin(limit * share) / before;
      const Momentum axis = i == 0 ? Momentum{0, 1, 0, 0} : total;
      p = {0, along * axis.x - across * axis.y, along * axis.y + across * axis.x, 0};
      measure *= 2 * limit * mt * mt * log_range;
    }
    const double boost = std::exp(ranges[i].max_rapidity * (2 * *next++ - 1));
    p.e = mt * (boost + 1 / boost) / 2;
    p.z = mt * (boost - 1 / boost) / 2;
    measure *= ranges[i].max_rapidity / integer_power(2 * kPi, 3);
    total += p;
  }
  const double forward = (total.e + total.z) / 2;
  const double backward = (total.e - total.z) / 2;
  if (!(measure > 0 && std::max(forward, backward) < energy_ / 2)) return 0;
  momenta[0] = {forward, 0, 0, forward};
  momenta[1] = {backward, 0, 0, -backward};
  return measure * shuffle(image, momenta) / partonic_s(momenta);
}

ColliderMapping::Ranges ColliderMapping::ranges_of(Momenta momenta) const {
  Ranges ranges{};
  for (std::size_t i = 0; i < legs_.size(); ++i) {
    const Momentum& p = momenta[legs_[i]];
    const double mt = std::hypot(masses_[i], transverse_momentum(p));
    ranges[i] = {mt, std::asinh(std::abs(p.z) / mt)};
    std::ranges::sort(std::span(ranges).subspan(i - softer_[i], softer_[i] + 1), {},
                      &Range::min_mt);
  }
  return ranges;
}

}  // namespace ampnn
