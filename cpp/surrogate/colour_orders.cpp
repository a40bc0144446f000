#include "surrogate/colour_orders.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "core/kinematics.hpp"
#include "core/pair_share.hpp"
#include "core/particles.hpp"

namespace ampnn {
namespace {

constexpr std::size_t kSubsets = 1U << kMaxPartons;

constexpr unsigned bits(std::size_t i, std::size_t j) { return 1U << i | 1U << j; }

}  // namespace

// Tables are indexed by sets of partons, as bits.
template <typename Real>
struct ColourOrders::Event {
  Real s;
  Annihilation::Partons<Real> partons;  // at rest
  // The invariants come from the given frame, in which a close pair is rounded least.
  Annihilation::Partons<Real> given;
  std::array<Real, kSubsets> invariant;  // over s; for a single parton, its energy fraction
  std::array<Real, kSubsets> logarithm;
  std::array<std::array<PairShare<Real>, kMaxPartons>, kSubsets> shares;  // [pair][third parton]

  void exchange(const Mask<Real>& condition, std::size_t i, std::size_t j) {
    swap_if(condition, partons[i], partons[j]);
    swap_if(condition, given[i], given[j]);
  }

  // `sets` are the pairs, then the triples, then the single partons.
  void fill_tables(std::span<const unsigned> sets) {
    const Real scale = 2 / s;
    std::array<Real, kSubsets> sizes;
    for (std::size_t i = 0; i < sets.size(); ++i) {
      const unsigned rest = sets[i] & (sets[i] - 1);
      const int first = std::countr_zero(sets[i]);
      const unsigned last = std::bit_floor(sets[i]);
      if (rest == 0) {
        sizes[i] = 2 * partons[first].e;
      } else if (rest == last) {
        sizes[i] = scale * dot(given[first], given[std::countr_zero(last)]);
      } else {
        sizes[i] = invariant[rest] + invariant[sets[i] ^ last] + invariant[1U << first | last];
      }
      invariant[sets[i]] = sizes[i];
    }
    take_logarithms(std::span(sizes.data(), sets.size()));
    for (std::size_t i = 0; i < sets.size(); ++i) logarithm[sets[i]] = sizes[i];
  }

  void fill_shares(std::size_t count) {
    for (std::size_t i = 2; i < count; ++i) {
      for (std::size_t j = 1; j < i; ++j) {
        for (std::size_t k = 0; k < j; ++k) {
          const unsigned triple = bits(i, j) | 1U << k;
          for (const std::size_t third : {i, j, k}) {
            const unsigned pair = triple ^ 1U << third;
            shares[pair][third] = PairShare<Real>::of(invariant[pair] / invariant[triple],
                                                      logarithm[pair] - logarithm[triple]);
          }
        }
      }
    }
  }

  // Of the pair ij, in its antenna with k.
  const PairShare<Real>& share(std::size_t i, std::size_t j, std::size_t k) const {
    return shares[bits(i, j)][k];
  }
};

ColourOrders::ColourOrders(const Process& process, int light_flavours)
    : annihilation_(process),
      partons_(annihilation_.partons()),
      collinear_pole_(ScaleDependence(process, light_flavours).collinear_pole()) {
  for (const int size : {2, 3, 1}) {
    for (unsigned set = 1; set < (1U << partons_) - (size == 3 ? 1 : 0); ++set) {
      if (std::popcount(set) == size) subsets_.push_back(set);
    }
  }
  Order order;
  std::iota(order.begin(), order.end(), 0);
  const auto gluons = std::span(order).first(partons_).subspan(annihilation_.quarks());
  for (bool more = true; more; more = std::ranges::next_permutation(gluons).found) {
    orders_.push_back(order);
    for (unsigned& image : images_.emplace_back(subsets_)) {
      const unsigned set = std::exchange(image, 0);
      for (std::size_t i = 0; i < partons_; ++i) image |= (set >> i & 1U) << order[i];
    }
  }
  for (unsigned set = 0; set < 1U << partons_; ++set) {
    if (std::popcount(set) != 4) continue;
    unsigned rest = set;
    for (std::size_t& parton : quartets_.emplace_back()) {
      parton = std::countr_zero(rest);
      rest &= rest - 1;
    }
  }
}

std::size_t ColourOrders::features() const {
  return logarithms() + 1 + partons_ * (partons_ + 1) / 2 + 3 * quartets_.size() +
         3 * (partons_ - 2);
}

std::size_t ColourOrders::along(const Order& order, std::size_t place) const {
  if (place == 0) return order[0];
  return order[place + 1 == partons_ ? 1 : place + 1];
}

std::array<std::size_t, 3> ColourOrders::antenna_at(const Order& order, std::size_t place) const {
  return {along(order, place), along(order, place + 1), along(order, place + 2)};
}

template <typename Real>
void ColourOrders::sort_partons(MomentaOf<Real> momenta, Event<Real>& event) const {
  auto& partons = event.partons = annihilation_.rest_frame(momenta);
  for (std::size_t i = 0; i < partons_; ++i) {
    event.given[i] = momenta[annihilation_.leg(i)];
    for (std::size_t k = i; k > 0 && annihilation_.code(k - 1) == annihilation_.code(i); --k) {
      event.exchange(partons[k - 1].e < partons[k].e, k - 1, k);
    }
  }
  // CP exchanges each quark with an antiquark and reflects it. The beams are left as they were.
  const std::size_t copies = annihilation_.code(0) == annihilation_.code(1) ? 2 : 1;
  const Mask<Real> conjugates = partons[0].e < partons[copies].e;
  for (std::size_t i = 0; i < partons_; ++i) {
    const bool is_quark = i < annihilation_.quarks() && annihilation_.code(i) > 0;
    if (is_quark) event.exchange(conjugates, i, i + copies);
    partons[i] = choose(conjugates, reflected(partons[i]), partons[i]);
  }
}

// A dipole with the colour charge C adds C ln(s_ij / s) to the pole, and -C ln^2(s_ij / s) / 2 to
// the finite part. C is N between neighbours, and -1 / N between the ends of the quark line. Each
// antenna of three neighbours adds its box.
template <typename Real>
ColourOrders::Weights<Real> ColourOrders::weigh(const Event<Real>& event) const {
  Weights<Real> weights{{uniform<Real>(1)}, {Real{}, uniform<Real>(collinear_pole_)}};
  if (annihilation_.quarks() != 2) return weights;
  const auto add_dipole = [&](VirtualParts<Real>& parts, double charge, unsigned pair) {
    parts.single_pole += charge * event.logarithm[pair];
    parts.finite -= charge * event.logarithm[pair] * event.logarithm[pair] / 2;
  };
  std::array<VirtualParts<Real>, kMaxOrders> chains;
  Real total{};
  for (std::size_t index = 0; index < orders_.size(); ++index) {
    const Order& order = orders_[index];
    Real product = uniform<Real>(1);
    for (std::size_t place = 1; place < partons_; ++place) {
      const unsigned pair = bits(along(order, place - 1), along(order, place));
      product *= event.invariant[pair];
      add_dipole(chains[index], kColours, pair);
    }
    for (std::size_t place = 0; place + 2 < partons_; ++place) {
      const auto [i, j, k] = antenna_at(order, place);
      chains[index].finite -= kColours * box(event.share(i, j, k), event.share(j, k, i));
    }
    total += weights.shares[index] = 1 / product;
  }
  add_dipole(weights.estimate, -1 / kColours, bits(0, 1));
  for (std::size_t index = 0; index < orders_.size(); ++index) {
    const Real share = weights.shares[index] /= total;
    weights.estimate.finite += share * chains[index].finite;
    weights.estimate.single_pole += share * chains[index].single_pole;
  }
  return weights;
}

template <typename Real>
void ColourOrders::fill(const Event<Real>& event, const Weights<Real>& weights,
                        Real* features) const {
  Annihilation::Partons<Real> directions;
  std::array<Real, kSubsets> roots;
  for (std::size_t i = 0; i < partons_; ++i) {
    directions[i] = 1 / event.partons[i].e * event.partons[i];
    for (std::size_t j = 0; j < i; ++j) roots[bits(i, j)] = root(event.invariant[bits(i, j)]);
  }
  const Real log_s = ln(event.s);
  for (std::size_t index = 0; index < orders_.size(); ++index) {
    const Order& order = orders_[index];
    for (const unsigned set : images_[index]) *features++ = event.logarithm[set];
    *features++ = log_s;
    *features++ = 2 * weights.shares[index];
    for (std::size_t i = 0; i < partons_; ++i) {
      const FourVector<Real>& a = directions[order[i]];
      *features++ = a.z;
      for (std::size_t j = 0; j < i; ++j) {
        *features++ = a.x * directions[order[j]].y - a.y * directions[order[j]].x;
      }
    }
    const auto side = [&](std::size_t i, std::size_t j) { return roots[bits(order[i], order[j])]; };
    for (const auto [i, j, k, l] : quartets_) {
      features = azimuth_cosines<Real>(
          {side(i, j) * side(k, l), side(i, k) * side(j, l), side(i, l) * side(j, k)}, features);
    }
    for (std::size_t place = 0; place + 2 < partons_; ++place) {
      const auto [i, j, k] = antenna_at(order, place);
      *features++ = event.share(i, j, k).dilogarithm - 1;
      *features++ = event.share(j, k, i).dilogarithm - 1;
      *features++ = event.share(i, k, j).dilogarithm - 1;
    }
  }
}

template <typename Real>
ColourOrders::Weights<Real> ColourOrders::compute(MomentaOf<Real> momenta, Real* features) const {
  Event<Real> event;
  event.s = partonic_s(momenta);
  sort_partons(momenta, event);
  // Three partons together have all of s.
  event.invariant[(1U << partons_) - 1] = uniform<Real>(1);
  event.logarithm[(1U << partons_) - 1] = Real{};
  event.fill_tables(subsets_);
  event.fill_shares(partons_);
  const Weights<Real> weights = weigh(event);
  if (features != nullptr) fill(event, weights, features);
  return weights;
}

template ColourOrders::Weights<double> ColourOrders::compute(Momenta, double*) const;
template ColourOrders::Weights<Pack> ColourOrders::compute(MomentaOf<Pack>, Pack*) const;

}  // namespace ampnn
