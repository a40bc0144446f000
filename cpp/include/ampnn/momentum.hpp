#pragma once

#include <cstddef>
#include <span>

namespace ampnn {

constexpr std::size_t kIncoming = 2;
constexpr std::size_t kMaxLegs = 7;

// In GeV, with the metric (+, -, -, -). Laid out as four consecutive numbers.
template <typename Real>
struct FourVector {
  Real e{}, x{}, y{}, z{};

  constexpr bool operator==(const FourVector&) const = default;
  constexpr FourVector& operator+=(const FourVector& p) { return *this = *this + p; }

  friend constexpr FourVector operator+(const FourVector& p, const FourVector& q) {
    return {p.e + q.e, p.x + q.x, p.y + q.y, p.z + q.z};
  }
  friend constexpr FourVector operator-(const FourVector& p, const FourVector& q) {
    return {p.e - q.e, p.x - q.x, p.y - q.y, p.z - q.z};
  }
  friend constexpr FourVector operator*(const Real& c, const FourVector& p) {
    return {c * p.e, c * p.x, c * p.y, c * p.z};
  }
};
using Momentum = FourVector<double>;

template <typename Real = double>
constexpr Real dot(const FourVector<Real>& p, const FourVector<Real>& q) {
  return p.e * q.e - p.x * q.x - p.y * q.y - p.z * q.z;
}

// The physical momenta of one point: the two incoming legs first, in the order of the process.
template <typename Real>
using MomentaOf = std::span<const FourVector<Real>>;
using Momenta = MomentaOf<double>;

}  // namespace ampnn
