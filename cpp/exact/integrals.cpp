#include "exact/integrals.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <bit>
#include <utility>

namespace ampnn::exact {
namespace {

// For each propagator, the legs that enter the loop before it.
std::array<LegSet, kMaxVertices> legs_before(const std::vector<LegSet>& vertices) {
  std::array<LegSet, kMaxVertices> before{};
  for (std::size_t i = 1; i < vertices.size(); ++i) before[i] = before[i - 1] | vertices[i - 1];
  return before;
}

// G = sum of T[n0, n1, ...] (z^2/2)^n0 / n0! times each (k_i.z)^n_i / n_i!, by Horner's rule in one
// offset after another. `stride` steps through the coefficients of the last offset.
void assemble(const std::complex<double>* coefficients, std::span<const Momentum> offsets,
              std::size_t stride, std::size_t rank, std::size_t degree, Series* levels) {
  Series& result = levels[0];
  Series& inner = levels[1];
  if (offsets.empty()) {
    for (std::size_t n = degree / 2 + 1; n-- > 0;) {
      std::fill_n(inner.begin(), monomials(degree - 2 * n), 0);
      inner[0] = coefficients[n];
      if (n < degree / 2) {
        add_metric_product(0.5 / static_cast<double>(n + 1), result, degree - 2 * n - 2, inner);
      }
      std::copy_n(inner.begin(), monomials(degree - 2 * n), result.begin());
    }
    return;
  }
  for (std::size_t n = degree + 1; n-- > 0;) {
    assemble(coefficients + n * stride, offsets.first(offsets.size() - 1), stride / (rank + 1),
             rank, degree - n, levels + 1);
    if (n < degree) {
      add_linear_product(1.0 / static_cast<double>(n + 1) * offsets.back(), result, degree - n - 1,
                         inner);
    }
    std::copy_n(inner.begin(), monomials(degree - n), result.begin());
  }
}

}  // namespace

// A set and its complement share one invariant, bit for bit, and an on-shell leg has an exact
// zero: COLLIER recognises singular and repeated integrals by equality.
Integrals::Integrals(Momenta incoming, double mass) : mass_(mass) {
  const LegSet all = (1U << incoming.size()) - 1;
  decltype(invariants_) pair_sums{};
  for (LegSet legs = 1; legs <= all; ++legs) {
    const LegSet rest = legs & (legs - 1);
    const Momentum& added = incoming[std::countr_zero(legs)];
    momenta_[legs] = momenta_[rest] + added;
    pair_sums[legs] = pair_sums[rest] + 2 * dot(momenta_[rest], added);
  }
  const auto size = [](LegSet legs) { return std::pair(std::popcount(legs), legs); };
  for (LegSet legs = 1; legs < all; ++legs) {
    invariants_[legs] = pair_sums[size(legs) < size(all ^ legs) ? legs : all ^ legs];
  }
  collier::begin_point(incoming.size(), mass > 0);
}

Series Integrals::operator()(const std::vector<LegSet>& vertices) {
  if (vertices.size() == 4) return from_collier(vertices);
  return vertices.size() == 5 ? pentagon(vertices, 0) : hexagon(vertices);
}

Series Integrals::from_collier(const std::vector<LegSet>& vertices) {
  const std::size_t n = vertices.size();
  const auto before = legs_before(vertices);
  // COLLIER lists the invariants between neighbouring propagators, then between next neighbours.
  std::vector<double> invariants(n * (n - 1) / 2);
  for (std::size_t k = 0; k < invariants.size(); ++k) {
    invariants[k] = invariants_[before[k % n] ^ before[(k + k / n + 1) % n]];
  }
  collier::integrate(invariants, mass_ * mass_, coefficients_);

  std::vector<Momentum> offsets;
  std::size_t size = collier::kMetricOrders;
  for (std::size_t i = 1; i < n; ++i, size *= n + 1) offsets.push_back(momenta_[before[i]]);
  std::array<Series, kMaxVertices> levels;
  assemble(coefficients_.data(), offsets, size / (n + 1), n, n, levels.data());
  return levels[0];
}

// The first propagator is q plus the momentum of `origin`, and the last vertex holds the last leg.
// A pentagon and its mirror image are computed once.
Series Integrals::pentagon(std::vector<LegSet> vertices, LegSet origin) {
  Momentum offset = momenta_[origin];
  const bool mirrored = vertices[0] > vertices[3];
  if (mirrored) {
    std::reverse(vertices.begin(), vertices.end() - 1);
    offset = offset - momenta_[vertices.back()];
  }
  const auto [entry, is_new] = pentagons_.try_emplace(vertices);
  if (is_new) entry->second = from_collier(vertices);
  if (!mirrored && origin == 0) return entry->second;
  return shift(entry->second, vertices.size(), -1.0 * offset, mirrored);
}

// Six propagators D_i = q^2 - m^2 + 2 q.k_i + k_i^2 span q^2 - m^2, q^mu and 1. So q^mu and 1 are
// sums of them, each of which cancels a propagator and leaves a pentagon. No Gram determinant
// appears.
Series Integrals::hexagon(const std::vector<LegSet>& vertices) {
  const auto before = legs_before(vertices);
  Eigen::Matrix<double, 6, 6> propagators;
  for (int i = 0; i < 6; ++i) {
    const Momentum k = 2 * momenta_[before[i]];
    propagators.row(i) << k.e, -k.x, -k.y, -k.z, invariants_[before[i]], 1;
  }
  const Eigen::Matrix<double, 6, 6> weights = propagators.fullPivLu().inverse();

  // Euler's identity: the part of G of degree d is (z_mu dG/dz_mu) / d.
  Series result{};
  for (int i = 0; i < 6; ++i) {
    std::vector<LegSet> pinched = vertices;
    pinched[(i + 5) % 6] |= pinched[i];
    pinched.erase(pinched.begin() + i);
    const Series term = pentagon(pinched, i == 0 ? vertices[0] : 0);
    add_linear_product({weights(0, i), weights(1, i), weights(2, i), weights(3, i)}, term, 5,
                       result);
    result[0] += weights(4, i) * term[0];
  }
  const auto& table = monomial_table();
  for (std::size_t p = 1; p < result.size(); ++p) result[p] /= table[p].degree;
  return result;
}

}  // namespace ampnn::exact
