#include "surrogate/partition.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/kinematics.hpp"

namespace ampnn {
namespace {

template <typename Visit>
void for_each_pair(Momenta momenta, const Visit& visit) {
  for (std::size_t i = 0; i < momenta.size(); ++i) {
    for (std::size_t j = std::max(i + 1, kIncoming); j < momenta.size(); ++j) {
      visit(2 * dot(momenta[i], momenta[j]));
    }
  }
}

}  // namespace

double smallest_y(Momenta momenta) {
  const double s = partonic_s(momenta);
  double smallest = s;
  for_each_pair(momenta, [&](double s_ij) { smallest = std::min(smallest, s_ij); });
  return smallest / s;
}

void fks_weights(Momenta momenta, double* weights) {
  double sum = 0;
  for_each_pair(momenta, [&](double s_ij) { sum += 1 / s_ij; });
  for_each_pair(momenta, [&](double s_ij) { *weights++ = 1 / (sum * s_ij); });
}

void lab_features(Momenta momenta, double* features) {
  for (const Momentum& p : momenta.first(kIncoming)) {
    *features++ = std::log(p.e);
    *features++ = p.z / p.e;
  }
  for (const Momentum& p : momenta.subspan(kIncoming)) {
    const double pt = transverse_momentum(p);
    *features++ = std::log(pt);
    *features++ = std::copysign(std::log((p.e + std::abs(p.z)) / pt), p.z);
  }
}

}  // namespace ampnn
