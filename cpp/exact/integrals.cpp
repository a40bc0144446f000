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

// A loop without one of its propagators, in the form that is stored: the last vertex holds the last
// leg, and of two mirror images it is the lesser.
struct Pinched {
  Pinched(const Integrals& integrals, std::vector<LegSet> loop, std::size_t propagator)
      : vertices(std::move(loop)) {
    if (propagator == 0) offset = -1.0 * integrals.momentum(vertices[0]);
    vertices[(propagator + vertices.size() - 1) % vertices.size()] |= vertices[propagator];
    vertices.erase(vertices.begin() + static_cast<std::ptrdiff_t>(propagator));
    is_mirrored = vertices[0] > vertices[vertices.size() - 2];
    is_moved = is_mirrored || propagator == 0;
    if (!is_mirrored) return;
    std::reverse(vertices.begin(), vertices.end() - 1);
    offset += integrals.momentum(vertices.back());
  }

  // To the loop momentum of the whole loop.
  void restore(Terms series) const {
    if (is_moved) shift(series, offset, is_mirrored);
  }

  std::vector<LegSet> vertices;
  Momentum offset;
  bool is_mirrored, is_moved;
};

// G = sum of T[n0, n1, ...] (z^2/2)^n0 / n0! times each (k_i.z)^n_i / n_i!, by Horner's rule in one
// offset after another. `stride` steps through the coefficients of the last offset. The result is
// in the first of `levels`, and the others are scratch space.
void assemble(const std::complex<double>* coefficients, std::span<const Momentum> offsets,
              std::size_t stride, std::size_t degree, Series<4>* levels) {
  const Terms result = levels[0];
  const Terms inner = levels[1];
  if (offsets.empty()) {
    for (std::size_t n = degree / 2 + 1; n-- > 0;) {
      std::fill_n(inner.begin(), monomials(degree - 2 * n), 0);
      inner[0] = coefficients[n];
      if (n < degree / 2) {
        add_metric_product(0.5 / static_cast<double>(n + 1),
                           result.first(monomials(degree - 2 * n - 2)), inner);
      }
      std::copy_n(inner.begin(), monomials(degree - 2 * n), result.begin());
    }
    return;
  }
  result[0] = coefficients[degree * stride];
  for (std::size_t n = degree; n-- > 0;) {
    assemble(coefficients + n * stride, offsets.first(offsets.size() - 1), stride / collier::kRanks,
             degree - n, levels + 1);
    add_linear_product(1.0 / static_cast<double>(n + 1) * offsets.back(),
                       result.first(monomials(degree - n - 1)), inner);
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

ConstTerms Integrals::operator()(const Vertices& vertices) {
  if (vertices.size() == 4) return box(vertices).value;
  if (vertices.size() == 5) return pentagon(vertices);
  return hexagon_ = hexagon(vertices);
}

const Integrals::Box& Integrals::box(const Vertices& vertices) {
  const auto [entry, is_new] = boxes_.try_emplace(vertices);
  Box& result = entry->second;
  if (!is_new) return result;
  const auto before = legs_before(vertices);
  // COLLIER lists the invariants between neighbouring propagators, then between next neighbours.
  std::array<double, 6> invariants;
  for (std::size_t k = 0; k < invariants.size(); ++k) {
    invariants[k] = invariants_[before[k % 4] ^ before[(k + k / 4 + 1) % 4]];
  }
  collier::box(invariants, mass_ * mass_, coefficients_);

  const std::array offsets = {momenta_[before[1]], momenta_[before[2]], momenta_[before[3]]};
  const std::size_t stride = coefficients_.size() / collier::kRanks;
  std::array<Series<4>, offsets.size() + 2> levels;
  assemble(coefficients_.data(), offsets, stride, 4, levels.data());
  result.value = levels[0];
  // Two more dimensions are -2 times one more metric tensor.
  assemble(coefficients_.data() + 1, offsets, stride, 3, levels.data());
  for (std::size_t p = 0; p < result.raised.size(); ++p) result.raised[p] = -2.0 * levels[0][p];
  return result;
}

// The reduction of Denner and Dittmaier (hep-ph/0509141, section 6), for all ranks at once. With
// S_ij = (k_i - k_j)^2 - 2 m^2, w_i = k_i.z, u = S^-1 w and b = S^-1 1, and with the boxes G_i and
// their raised forms H_i, G(0) is b.G_i(0), and
//   z_mu dG/dz_mu = -sum of u_i [G_i + w_i b.H - b.w H_i] - z^2/2 [b.H + b.w z^2 / 192].
// The last term is left by the ultraviolet pole of the pentagon in ten dimensions.
const Series<5>& Integrals::pentagon(const Vertices& vertices) {
  const auto [entry, is_new] = pentagons_.try_emplace(vertices);
  Series<5>& result = entry->second;
  if (!is_new) return result;
  const auto before = legs_before(vertices);
  Eigen::Matrix<double, 5, 5> cayley;
  Eigen::Matrix<double, 5, 5> sources;  // the components of w, then 1
  for (int i = 0; i < 5; ++i) {
    const Momentum& k = momenta_[before[i]];
    sources.row(i) << k.e, k.x, k.y, k.z, 1;
    for (int j = 0; j < 5; ++j)
      cayley(i, j) = invariants_[before[i] ^ before[j]] - 2 * mass_ * mass_;
  }
  const Eigen::Matrix<double, 5, 5> solved = cayley.partialPivLu().solve(sources);

  std::array<Box, 5> boxes;
  Series<3> raised_sum{};
  Momentum offset_sum;
  for (int i = 0; i < 5; ++i) {
    const Pinched pinched(*this, vertices, i);
    auto& [value, raised] = boxes[i] = box(pinched.vertices);
    pinched.restore(value);
    pinched.restore(raised);
    const double b = solved(i, 4);
    result[0] += b * value[0];
    offset_sum += b * momenta_[before[i]];
    for (std::size_t p = 0; p < raised.size(); ++p) raised_sum[p] += b * raised[p];
  }
  for (int i = 0; i < 5; ++i) {
    auto& [value, raised] = boxes[i];
    if (i > 0) add_linear_product(momenta_[before[i]], raised_sum, value);
    add_linear_product(-1.0 * offset_sum, raised, value);
    add_linear_product({-solved(i, 0), -solved(i, 1), -solved(i, 2), -solved(i, 3)}, value, result);
  }
  Series<2> square{};
  add_metric_product(1.0 / 192, Series<0>{1}, square);
  add_linear_product(offset_sum, square, raised_sum);
  add_metric_product(-0.5, raised_sum, result);
  divide_by_degree(result);
  return result;
}

// Six propagators D_i = q^2 - m^2 + 2 q.k_i + k_i^2 span q^2 - m^2, q^mu and 1. So q^mu and 1 are
// sums of them, each of which cancels a propagator and leaves a pentagon.
Series<6> Integrals::hexagon(const Vertices& vertices) {
  const auto before = legs_before(vertices);
  Eigen::Matrix<double, 6, 6> propagators;
  for (int i = 0; i < 6; ++i) {
    const Momentum k = 2 * momenta_[before[i]];
    propagators.row(i) << k.e, -k.x, -k.y, -k.z, invariants_[before[i]], 1;
  }
  const Eigen::Matrix<double, 6, 6> weights = propagators.fullPivLu().inverse();

  Series<6> result{};
  for (int i = 0; i < 6; ++i) {
    const Pinched pinched(*this, vertices, i);
    Series<5> term = pentagon(pinched.vertices);
    pinched.restore(term);
    add_linear_product({weights(0, i), weights(1, i), weights(2, i), weights(3, i)}, term, result);
    result[0] += weights(4, i) * term[0];
  }
  divide_by_degree(result);
  return result;
}

}  // namespace ampnn::exact
