#include "surrogate/features.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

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
Features::Order Features::canonical_order(Momenta momenta) const {
  std::array<std::pair<int, double>, kMaxLegs> rank{};
  Order order{0, 1};
  for (std::size_t i = 0; i < outgoing_.size(); ++i) {
    const std::size_t leg = outgoing_[i];
    rank[leg] = {codes_[leg], dot(momenta[0], momenta[leg]) * dot(momenta[1], momenta[leg])};
    std::size_t slot = kIncoming + i;
    for (; slot > kIncoming && rank[order[slot - 1]] < rank[leg]; --slot) {
      order[slot] = order[slot - 1];
    }
    order[slot] = leg;
  }
  const Momentum& first = momenta[order[kIncoming]];
  if (codes_[0] == codes_[1] ? dot(momenta[1], first) < dot(momenta[0], first)
                             : codes_[0] < codes_[1]) {
    std::swap(order[0], order[1]);
  }
  return order;
}

// For the legs p - c p_0, with c chosen to make each of them massless.
Features::Table Features::massless_ratios(const Table& ratio, double s) const {
  const auto c = [&](std::size_t leg) {
    return leg < kIncoming ? 0 : squared_masses_[leg] / (s * std::abs(ratio[0][leg]));
  };
  Table massless = ratio;
  for (const auto [i, j] : pairs_) {
    if (i == 0) continue;
    massless[i][j] =
        std::abs(ratio[i][j]) - c(i) * std::abs(ratio[0][j]) - c(j) * std::abs(ratio[0][i]);
  }
  return massless;
}

void Features::compute_cosines(const Table& ratio, float* cosines) const {
  if (quartets_.empty()) return;
  Table root;
  root[0][1] = 1;
  for (const auto [i, j] : pairs_) root[i][j] = std::sqrt(std::abs(ratio[i][j]));
  for (const auto [i, j, k, l] : quartets_) {
    cosines = azimuth_cosines(
        {root[i][j] * root[k][l], root[i][k] * root[j][l], root[i][l] * root[j][k]}, cosines);
  }
}

void Features::compute_roots(const Table& ratio, double s, float* roots) const {
  for (const auto& cluster : clusters_) {
    double invariant = 0;
    for (const std::size_t j : cluster) {
      invariant += squared_masses_[j];
      for (auto i = cluster.begin(); *i < j; ++i) invariant += s * ratio[*i][j];
    }
    if (cluster.size() == outgoing_.size()) invariant = s;
    *roots++ = static_cast<float>(std::sqrt(std::max(1 - threshold_ / invariant, 0.0)));
    *roots++ = static_cast<float>(std::sqrt(std::max(1 - invariant / threshold_, 0.0)));
  }
}

void Features::compute(Momenta momenta, double* features, float* bounded) const {
  const Order order = canonical_order(momenta);
  const double s = partonic_s(momenta);
  const double scale = 2 / s;
  Table ratio{};  // 2 p_i.p_j / s, negative for t-channels
  Table logarithm;
  ratio[0][1] = 1;
  for (const auto [i, j] : pairs_) {
    const double size = scale * dot(momenta[order[i]], momenta[order[j]]);
    ratio[i][j] = i < kIncoming ? -size : size;
    *features++ = logarithm[i][j] = std::log(size);
  }
  // With massless beams, no three-particle invariant changes sign inside the physical region.
  for (const auto [i, j, k] : triples_) {
    const double masses = (squared_masses_[j] + squared_masses_[k] + squared_masses_[i]) / s;
    *features++ = std::log(std::abs(ratio[i][j] + ratio[i][k] + ratio[j][k] + masses));
  }
  if (threshold_ > 0) *features++ = std::log(s / threshold_);
  if (bounded != nullptr && threshold_ == 0) {
    compute_cosines(ratio, bounded);
  } else if (bounded != nullptr) {
    compute_cosines(massless_ratios(ratio, s), bounded);
    compute_roots(ratio, s, bounded + 3 * quartets_.size());
  }
  if (outgoing_.size() == 2) return;  // the scattering angle says it all
  const auto log_pt2 = [&](std::size_t i) { return logarithm[0][i] + logarithm[1][i]; };
  for (std::size_t i = kIncoming; i < momenta.size(); ++i) *features++ = log_pt2(i);
  for (const auto [i, j] : pairs_) {
    if (i >= kIncoming) *features++ = logarithm[i][j] - (log_pt2(i) + log_pt2(j)) / 2;
  }
}

}  // namespace ampnn
