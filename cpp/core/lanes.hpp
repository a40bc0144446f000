#pragma once

#include <cmath>
#include <cstddef>
#include <type_traits>
#include <utility>

// Kinematics are written once for a type Real. That is a double for one point, or a Pack that holds
// several, one in each lane of a vector register. Both give the same bits for a point. Such code
// cannot branch on a value: it chooses with `condition ? a : b`, which works lane by lane.
namespace ampnn {

#if defined(__AVX512F__)
constexpr std::size_t kVectorBytes = 64;
#elif defined(__AVX__)
constexpr std::size_t kVectorBytes = 32;
#else
constexpr std::size_t kVectorBytes = 16;
#endif

using Pack = double __attribute__((vector_size(kVectorBytes)));

template <typename Real>
constexpr std::size_t kLanes = std::is_arithmetic_v<Real> ? 1 : kVectorBytes / sizeof(double);

// A truth value for each lane.
template <typename Real>
using Mask = decltype(Real{} < Real{});

// `value` in every lane.
template <typename Real>
constexpr Real uniform(double value) {
  return value - Real{};
}

template <typename Value>
auto lane(const Value& value, std::size_t index) {
  if constexpr (std::is_arithmetic_v<Value>) {
    return value;
  } else {
    return value[index];
  }
}

// From the function that gives each lane's value.
template <typename Real, typename Get>
Real gather(const Get& get) {
  if constexpr (std::is_arithmetic_v<Real>) {
    return get(0);
  } else {
    return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      return Real{get(kIndex)...};
    }(std::make_index_sequence<kLanes<Real>>{});
  }
}

// If either is NaN, these two return `a`.
template <typename Real>
Real smaller(const Real& a, const Real& b) {
  return b < a ? b : a;
}
template <typename Real>
Real larger(const Real& a, const Real& b) {
  return a < b ? b : a;
}

template <typename Real>
Real magnitude(const Real& x) {
  return larger(x, -x);
}

template <typename Real>
Real root(const Real& x) {
  return gather<Real>([&](std::size_t index) { return std::sqrt(lane(x, index)); });
}

// base^exponent by multiplication, several times faster than std::pow for small exponents.
template <typename Real>
Real integer_power(const Real& base, int exponent) {
  Real result = uniform<Real>(1);
  for (int i = 0; i < std::abs(exponent); ++i) result *= base;
  return exponent < 0 ? 1 / result : result;
}

}  // namespace ampnn
