#include "surrogate/colour_orders.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/kinematics.hpp"
#include "core/particles.hpp"

namespace ampnn {
namespace {

constexpr std::size_t kSubsets = 1U << kMaxPartons;

constexpr unsigned bits(std::size_t i, std::size_t j) { return 1U << i | 1U << j; }

}  // namespace

// Tables are indexed by sets of partons, as bits.
struct ColourOrders::Event {
  Annihilation::Partons partons;
  std::array<double, kSubsets> invariant;  // of a pair, over s
  std::array<double, kSubsets> logarithm;  // for a single parton, of its energy fraction
  std::array<std::array<PairShare, kMaxPartons>, kSubsets> shares;  // [pair][third parton]

  void add_triple(std::size_t i, std::size_t j, std::size_t k) {
    const double mass = invariant[bits(i, j)] + invariant[bits(i, k)] + invariant[bits(j, k)];
    const unsigned triple = bits(i, j) | 1U << k;
    logarithm[triple] = std::log(mass);
    for (const std::size_t third : {i, j, k}) {
      const unsigned pair = triple ^ 1U << third;
      shares[pair][third] =
          PairShare::of(invariant[pair] / mass, logarithm[pair] - logarithm[triple]);
    }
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

std::array<const PairShare*, 3> ColourOrders::antenna_at(const Event& event, const Order& order,
                                                         std::size_t place) const {
  const std::size_t i = along(order, place);
  const std::size_t j = along(order, place + 1);
  const std::size_t k = along(order, place + 2);
  return {&event.shares[bits(i, j)][k], &event.shares[bits(j, k)][i], &event.shares[bits(i, k)][j]};
}

ColourOrders::Event ColourOrders::canonical_event(Momenta momenta) const {
  Event event;
  const auto unsorted = annihilation_.rest_frame(momenta);
  Order source{};
  for (std::size_t i = 0; i < partons_; ++i) {
    std::size_t slot = i;
    for (; slot > 0 && annihilation_.code(slot - 1) == annihilation_.code(i) &&
           unsorted[source[slot - 1]].e < unsorted[i].e;
         --slot) {
      source[slot] = source[slot - 1];
    }
    source[slot] = i;
  }
  // CP exchanges each quark with an antiquark and reflects it. The beams are left as they were.
  const std::size_t copies = annihilation_.code(0) == annihilation_.code(1) ? 2 : 1;
  const bool conjugates = unsorted[source[0]].e < unsorted[source[copies]].e;
  for (std::size_t i = 0; conjugates && i < annihilation_.quarks(); ++i) {
    if (annihilation_.code(i) > 0) std::swap(source[i], source[i + copies]);
  }
  for (std::size_t i = 0; i < partons_; ++i) {
    const Momentum& p = unsorted[source[i]];
    event.partons[i] = conjugates ? reflected(p) : p;
    event.logarithm[1U << i] = std::log(2 * p.e);
    for (std::size_t j = 0; j < i; ++j) {
      const double y =
          invariant_share(momenta, annihilation_.leg(source[i]), annihilation_.leg(source[j]));
      event.invariant[bits(i, j)] = y;
      event.logarithm[bits(i, j)] = std::log(y);
      for (std::size_t k = 0; k < j; ++k) event.add_triple(i, j, k);
    }
  }
  return event;
}

// A dipole with the colour charge C adds C ln(s_ij / s) to the pole, and -C ln^2(s_ij / s) / 2 to
// the finite part. C is N between neighbours, and -1 / N between the ends of the quark line. Each
// antenna of three neighbours adds its box.
ColourOrders::Weights ColourOrders::weigh(const Event& event) const {
  Weights weights{.shares = {1}, .estimate = {0, collinear_pole_}};
  if (annihilation_.quarks() != 2) return weights;
  const auto add_dipole = [&](VirtualParts& parts, double charge, unsigned pair) {
    parts.single_pole += charge * event.logarithm[pair];
    parts.finite -= charge * event.logarithm[pair] * event.logarithm[pair] / 2;
  };
  std::array<VirtualParts, kMaxOrders> chains;
  double total = 0;
  for (std::size_t k = 0; k < orders_.size(); ++k) {
    double product = 1;
    for (std::size_t place = 1; place < partons_; ++place) {
      const unsigned pair = bits(along(orders_[k], place - 1), along(orders_[k], place));
      product *= event.invariant[pair];
      add_dipole(chains[k], kColours, pair);
    }
    for (std::size_t place = 0; place + 2 < partons_; ++place) {
      const auto shares = antenna_at(event, orders_[k], place);
      chains[k].finite -= kColours * box(*shares[0], *shares[1]);
    }
    total += weights.shares[k] = 1 / product;
  }
  add_dipole(weights.estimate, -1 / kColours, bits(0, 1));
  for (std::size_t k = 0; k < orders_.size(); ++k) {
    weights.shares[k] /= total;
    weights.estimate.finite += weights.shares[k] * chains[k].finite;
    weights.estimate.single_pole += weights.shares[k] * chains[k].single_pole;
  }
  return weights;
}

void ColourOrders::fill(const Event& event, const Weights& weights, double s,
                        float* features) const {
  std::array<Momentum, kMaxPartons> directions;
  std::array<double, kSubsets> roots;
  for (std::size_t i = 0; i < partons_; ++i) {
    directions[i] = 1 / event.partons[i].e * event.partons[i];
    for (std::size_t j = 0; j < i; ++j) {
      roots[bits(i, j)] = std::sqrt(event.invariant[bits(i, j)]);
    }
  }
  const double log_s = std::log(s);
  const auto put = [&](double feature) { *features++ = static_cast<float>(feature); };
  for (std::size_t index = 0; index < orders_.size(); ++index) {
    const Order& order = orders_[index];
    for (const unsigned set : images_[index]) put(event.logarithm[set]);
    put(log_s);
    put(2 * weights.shares[index]);
    for (std::size_t i = 0; i < partons_; ++i) {
      const Momentum& a = directions[order[i]];
      put(a.z);
      for (std::size_t j = 0; j < i; ++j) {
        put(a.x * directions[order[j]].y - a.y * directions[order[j]].x);
      }
    }
    const auto root = [&](std::size_t i, std::size_t j) { return roots[bits(order[i], order[j])]; };
    for (const auto [i, j, k, l] : quartets_) {
      features = azimuth_cosines(
          {root(i, j) * root(k, l), root(i, k) * root(j, l), root(i, l) * root(j, k)}, features);
    }
    for (std::size_t place = 0; place + 2 < partons_; ++place) {
      for (const PairShare* share : antenna_at(event, order, place)) put(share->dilogarithm - 1);
    }
  }
}

ColourOrders::Weights ColourOrders::compute(Momenta momenta, float* features) const {
  const Event event = canonical_event(momenta);
  const Weights weights = weigh(event);
  if (features != nullptr) fill(event, weights, partonic_s(momenta), features);
  return weights;
}

}  // namespace ampnn
