#include "core/annihilation.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <numeric>
#include <utility>

#include "ampnn/error.hpp"
#include "core/kinematics.hpp"

namespace ampnn {

Annihilation::Annihilation(const Process& process)
    : partons_(process.legs() - kIncoming),
      quarks_(partons_ - process.find(kGluon).size()),
      electron_(process.codes()[0] > 0 ? 0 : 1) {
  if (!process.is_annihilation()) {
    throw Error(process.names_str() + " is not the annihilation of leptons into partons");
  }
  const auto codes = process.with_lightest_flavours().codes();
  const auto legs = std::span(legs_).first(partons_);
  std::iota(legs.begin(), legs.end(), kIncoming);
  std::ranges::stable_sort(
      legs, {}, [&](std::size_t leg) { return std::pair(std::abs(codes[leg]), -codes[leg]); });
  std::ranges::transform(legs, codes_.begin(), [&](std::size_t leg) { return codes[leg]; });
}

Annihilation::Partons Annihilation::rest_frame(Momenta momenta) const {
  const Momentum total = momenta[0] + momenta[1];
  const bool is_at_rest = total.x == 0 && total.y == 0 && total.z == 0;
  const auto at_rest = [&](const Momentum& p) { return is_at_rest ? p : boost_to_rest(p, total); };
  const auto [x, y, z] = axes_along(at_rest(momenta[electron_]));
  const double scale = 1 / std::sqrt(partonic_s(momenta));
  Partons partons;
  for (std::size_t i = 0; i < partons_; ++i) {
    const Momentum p = scale * at_rest(momenta[legs_[i]]);
    partons[i] = {p.e, -dot(p, x), -dot(p, y), -dot(p, z)};
  }
  return partons;
}

void Annihilation::domain_features(Momenta momenta, double* features) const {
  const Momenta partons = momenta.subspan(kIncoming);
  const auto resolutions = durham_resolutions(partons);
  const std::array<double, kDomainFeatures> values = {
      smallest_invariant(partons), resolutions[partons_], resolutions[partons_ - 1],
      partonic_s(momenta)};
  std::ranges::transform(values, features, [](double value) { return std::log(value); });
}

double smallest_invariant(Momenta partons) {
  double smallest = std::numeric_limits<double>::infinity();
  double sum = 0;
  for (std::size_t i = 0; i < partons.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      smallest = std::min(smallest, dot(partons[i], partons[j]));
      sum += dot(partons[i], partons[j]);
    }
  }
  return smallest / sum;
}

// Energies and angles come from invariants, which saves the boosts.
std::array<double, kMaxClustered + 1> durham_resolutions(Momenta partons) {
  if (partons.size() > kMaxClustered) {
    throw Error(std::format("Durham's algorithm is limited to {} partons", kMaxClustered));
  }
  struct Jet {
    Momentum p;
    double energy, inverse_size;
  };
  const Momentum total = std::accumulate(partons.begin(), partons.end(), Momentum{});
  const double s = dot(total, total);
  const Momentum time = 1 / std::sqrt(s) * total;
  const auto jet_of = [&](const Momentum& p) {
    const double energy = dot(p, time);
    return Jet{p, energy, 1 / std::sqrt(energy * energy - dot(p, p))};
  };
  std::array<Jet, kMaxClustered> jets;
  std::ranges::transform(partons, jets.begin(), jet_of);

  std::array<double, kMaxClustered + 1> resolutions{1, 1, 1};
  double largest = std::numeric_limits<double>::min();
  for (std::size_t count = partons.size(); count > 2; --count) {
    double least = std::numeric_limits<double>::infinity();
    std::pair<std::size_t, std::size_t> closest;
    for (std::size_t j = 1; j < count; ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        const Jet &a = jets[i], &b = jets[j];
        const double cosine =
            (a.energy * b.energy - dot(a.p, b.p)) * a.inverse_size * b.inverse_size;
        const double distance = integer_power(std::min(a.energy, b.energy), 2) * (1 - cosine);
        if (distance >= least) continue;
        least = distance;
        closest = {i, j};
      }
    }
    resolutions[count] = largest = std::max(largest, 2 * least / s);
    jets[closest.first] = jet_of(jets[closest.first].p + jets[closest.second].p);
    jets[closest.second] = jets[count - 1];
  }
  return resolutions;
}

}  // namespace ampnn
