#pragma once

#include <cstddef>
#include <span>

namespace ampnn {

constexpr std::size_t kIncoming = 2;
constexpr std::size_t kMaxLegs = 7;

// In GeV, with the metric (+, -, -, -). Laid out as four consecutive doubles.
struct Momentum {
  double e = 0, x = 0, y = 0, z = 0;

  constexpr bool operator==(const Momentum&) const = default;
  constexpr Momentum& operator+=(const Momentum& p) {
    e += p.e;
    x += p.x;
    y += p.y;
    z += p.z;
    return *this;
  }
};

constexpr Momentum operator+(Momentum p, const Momentum& q) { return p += q; }
constexpr Momentum operator*(double c, const Momentum& p) {
  return {c * p.e, c * p.x, c * p.y, c * p.z};
}
constexpr Momentum operator-(const Momentum& p, const Momentum& q) { return p + -1.0 * q; }
constexpr double dot(const Momentum& p, const Momentum& q) {
  return p.e * q.e - p.x * q.x - p.y * q.y - p.z * q.z;
}

// The physical momenta of one point: the two incoming legs first, in the order of the process.
using Momenta = std::span<const Momentum>;

}  // namespace ampnn
