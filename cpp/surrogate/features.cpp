#include "surrogate/features.hpp"

#include <bit>
#include <utility>

#include "core/elementary.hpp"
#include "core/kinematics.hpp"

namespace ampnn {

// A set of legs and its complement have the same invariant, so only one of the two is listed.
Features::Features(const Process& process)
    : codes_(process.codes()),
      outgoing_(process.sorted_outgoing()),
      threshold_(integer_power(2 * process.top_mass(), 2)) {
  const std::size_t legs = process.legs();
  const auto is_listed = [&](std::size_t size, std::size_t first) {
    return 2 * size < legs || (2 * size == legs && first == 0);
  };
  for (std::size_t i = 0; i < legs; ++i) {
    for (std::size_t j = i + 1; j < legs; ++j) {
      if (j >= kIncoming && is_listed(2, i)) pairs_.push_back({i, j});
      for (std::size_t k = j + 1; k < legs; ++k) {
        if (is_listed(3, i)) triples_.push_back({i, j, k});
        // Four legs in all lie in one plane.
        for (std::size_t l = k + 1; l < legs && legs > 4; ++l) quartets_.push_back({i, j, k, l});
      }
    }
  }
  for (std::size_t i = 0; i < outgoing_.size(); ++i) {
    squared_masses_[kIncoming + i] = integer_power(process.masses()[outgoing_[i]], 2);
  }
  for (unsigned set = 1; threshold_ > 0 && set < 1U << outgoing_.size(); ++set) {
    if (std::has_single_bit(set)) continue;
    auto& cluster = clusters_.emplace_back();
    for (unsigned rest = set; rest != 0; rest &= rest - 1) {
      cluster.push_back(kIncoming + std::countr_zero(rest));
    }
  }
}

std::size_t Features::size() const {
  const std::size_t n = outgoing_.size();
  return logarithms() + (n == 2 ? 0 : n * (n + 1) / 2);
}

// Identical outgoing legs by falling pT; then the beams by falling code, or else the one nearer
// the first of those first.
template <typename Real>
std::array<FourVector<Real>, kMaxLegs> Features::canonical_legs(MomentaOf<Real> momenta) const {
  std::array<FourVector<Real>, kMaxLegs> legs{momenta[0], momenta[1]};
  FourVector<Real>* outgoing = &legs[kIncoming];
  const auto hardness = [&](const FourVector<Real>& p) {
    return dot(legs[0], p) * dot(legs[1], p);
  };
  for (std::size_t i = 0; i < outgoing_.size(); ++i) {
    outgoing[i] = momenta[outgoing_[i]];
    for (std::size_t k = i; k > 0 && codes_[outgoing_[k - 1]] == codes_[outgoing_[i]]; --k) {
      swap_if(hardness(outgoing[k - 1]) < hardness(outgoing[k]), outgoing[k - 1], outgoing[k]);
    }
  }
  if (codes_[0] == codes_[1]) {
    swap_if(dot(legs[1], outgoing[0]) < dot(legs[0], outgoing[0]), legs[0], legs[1]);
  } else if (codes_[0] < codes_[1]) {
    std::swap(legs[0], legs[1]);
  }
  return legs;
}

// Takes each leg p to p - c p_0, with c chosen to make it massless.
template <typename Real>
void Features::remove_masses(Table<Real>& ratio, const Real& s) const {
  const auto shift = [&](std::size_t leg, std::size_t other) {
    if (leg < kIncoming) return Real{};
    return squared_masses_[leg] / (s * magnitude(ratio[0][leg])) * magnitude(ratio[0][other]);
  };
  for (const auto [i, j] : pairs_) {
    if (i > 0) ratio[i][j] = magnitude(ratio[i][j]) - shift(i, j) - shift(j, i);
  }
}

template <typename Real>
void Features::compute_cosines(const Table<Real>& ratio, Real* cosines) const {
  if (quartets_.empty()) return;
  Table<Real> side;
  side[0][1] = ratio[0][1];
  for (const auto [i, j] : pairs_) side[i][j] = root(magnitude(ratio[i][j]));
  for (const auto [i, j, k, l] : quartets_) {
    cosines = azimuth_cosines<Real>(
        {side[i][j] * side[k][l], side[i][k] * side[j][l], side[i][l] * side[j][k]}, cosines);
  }
}

template <typename Real>
void Features::compute_roots(const Table<Real>& ratio, const Real& s, Real* roots) const {
  for (const auto& cluster : clusters_) {
    Real invariant = s;
    if (cluster.size() < outgoing_.size()) {
      invariant = Real{};
      for (const std::size_t j : cluster) {
        invariant += squared_masses_[j];
        for (auto i = cluster.begin(); *i < j; ++i) invariant += s * ratio[*i][j];
      }
    }
    *roots++ = root(larger(1 - threshold_ / invariant, Real{}));
    *roots++ = root(larger(1 - invariant / threshold_, Real{}));
  }
}

template <typename Real>
void Features::compute(MomentaOf<Real> momenta, Real* features, Real* bounded) const {
  const auto legs = canonical_legs(momenta);
  const Real s = partonic_s(momenta);
  const Real inverse_s = 1 / s;
  Table<Real> ratio;  // 2 p_i.p_j / s, negative for t-channels
  const std::span arguments(features, logarithms());
  ratio[0][1] = uniform<Real>(1);
  for (const auto [i, j] : pairs_) {
    const Real size = 2 * inverse_s * dot(legs[i], legs[j]);
    ratio[i][j] = i < kIncoming ? -size : size;
    *features++ = size;
  }
  // With massless beams, no three-particle invariant changes sign inside the physical region.
  for (const auto [i, j, k] : triples_) {
    const Real masses = (squared_masses_[j] + squared_masses_[k] + squared_masses_[i]) * inverse_s;
    *features++ = magnitude(ratio[i][j] + ratio[i][k] + ratio[j][k] + masses);
  }
  if (threshold_ > 0) *features++ = s / threshold_;
  take_logarithms(arguments);
  if (bounded != nullptr && threshold_ > 0) {
    compute_roots(ratio, s, bounded + 3 * quartets_.size());
    remove_masses(ratio, s);
  }
  if (bounded != nullptr) compute_cosines(ratio, bounded);
  if (outgoing_.size() == 2) return;  // the scattering angle says it all
  Table<Real> logarithm;
  for (std::size_t k = 0; k < pairs_.size(); ++k)
    logarithm[pairs_[k][0]][pairs_[k][1]] = arguments[k];
  const auto log_pt2 = [&](std::size_t i) { return logarithm[0][i] + logarithm[1][i]; };
  for (std::size_t i = kIncoming; i < momenta.size(); ++i) *features++ = log_pt2(i);
  for (const auto [i, j] : pairs_) {
    if (i >= kIncoming) *features++ = logarithm[i][j] - (log_pt2(i) + log_pt2(j)) / 2;
  }
}

template void Features::compute(Momenta, double*, double*) const;
template void Features::compute(MomentaOf<Pack>, Pack*, Pack*) const;

}  // namespace ampnn
