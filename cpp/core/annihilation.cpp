#include "core/annihilation.hpp"

#include <algorithm>
#include <format>
#include <limits>
#include <numeric>
#include <utility>

#include "ampnn/error.hpp"
#include "core/elementary.hpp"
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

template <typename Real>
Annihilation::Partons<Real> Annihilation::rest_frame(MomentaOf<Real> momenta) const {
  const FourVector<Real> total = momenta[0] + momenta[1];
  const auto [x, y, z] = axes_along(boost_to_rest(momenta[electron_], total));
  const Real scale = 1 / root(partonic_s(momenta));
  Partons<Real> partons;
  for (std::size_t i = 0; i < partons_; ++i) {
    const FourVector<Real> p = scale * boost_to_rest(momenta[legs_[i]], total);
    partons[i] = {p.e, -dot(p, x), -dot(p, y), -dot(p, z)};
  }
  return partons;
}

template <typename Real>
void Annihilation::domain_features(MomentaOf<Real> momenta, Real* features) const {
  const MomentaOf<Real> partons = momenta.subspan(kIncoming);
  const auto resolutions = durham_resolutions(partons);
  const std::array<Real, kDomainFeatures> values = {smallest_invariant(partons),
                                                    resolutions[partons_],
                                                    resolutions[partons_ - 1], partonic_s(momenta)};
  std::ranges::transform(values, features, ln<Real>);
}

template <typename Real>
Real smallest_invariant(MomentaOf<Real> partons) {
  Real smallest = uniform<Real>(std::numeric_limits<double>::infinity());
  Real sum{};
  for (std::size_t i = 0; i < partons.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      smallest = smaller(smallest, dot(partons[i], partons[j]));
      sum += dot(partons[i], partons[j]);
    }
  }
  return smallest / sum;
}

// Energies and angles come from invariants, which saves the boosts.
template <typename Real>
std::array<Real, kMaxClustered + 1> durham_resolutions(MomentaOf<Real> partons) {
  if (partons.size() > kMaxClustered) {
    throw Error(std::format("Durham's algorithm is limited to {} partons", kMaxClustered));
  }
  const auto total = std::accumulate(partons.begin(), partons.end(), FourVector<Real>{});
  const Real s = dot(total, total);
  const FourVector<Real> time = 1 / root(s) * total;
  std::array<FourVector<Real>, kMaxClustered> jets;
  std::ranges::copy(partons, jets.begin());

  const Real one = uniform<Real>(1);
  std::array<Real, kMaxClustered + 1> resolutions{one, one, one};
  Real largest = uniform<Real>(std::numeric_limits<double>::min());
  for (std::size_t count = partons.size(); count > 2; --count) {
    std::array<Real, kMaxClustered> energy, inverse_size;
    Real least = uniform<Real>(std::numeric_limits<double>::infinity());
    Real first{}, second{};  // the places of the closest pair
    for (std::size_t j = 0; j < count; ++j) {
      energy[j] = dot(jets[j], time);
      inverse_size[j] = 1 / root(energy[j] * energy[j] - dot(jets[j], jets[j]));
      for (std::size_t i = 0; i < j; ++i) {
        const Real cosine =
            (energy[i] * energy[j] - dot(jets[i], jets[j])) * inverse_size[i] * inverse_size[j];
        const Real distance = integer_power(smaller(energy[i], energy[j]), 2) * (1 - cosine);
        first = distance < least ? uniform<Real>(static_cast<double>(i)) : first;
        second = distance < least ? uniform<Real>(static_cast<double>(j)) : second;
        least = smaller(least, distance);
      }
    }
    resolutions[count] = largest = larger(largest, 2 * least / s);
    FourVector<Real>& last = jets[count - 1];
    for (std::size_t i = count - 1; i-- > 0;) {
      swap_if(second == static_cast<double>(i), jets[i], last);
      jets[i] = choose(first == static_cast<double>(i), jets[i] + last, jets[i]);
    }
  }
  return resolutions;
}

template Annihilation::Partons<double> Annihilation::rest_frame(Momenta) const;
template Annihilation::Partons<Pack> Annihilation::rest_frame(MomentaOf<Pack>) const;
template void Annihilation::domain_features(Momenta, double*) const;
template void Annihilation::domain_features(MomentaOf<Pack>, Pack*) const;
template double smallest_invariant(Momenta);
template std::array<double, kMaxClustered + 1> durham_resolutions(Momenta);

}  // namespace ampnn
