#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <span>
#include <type_traits>

#include "core/lanes.hpp"

// Eigen's vectorised logarithm and exponential. A double goes through them too, since the C
// library's would round differently.
namespace ampnn {

template <typename Real, typename Function>
Real through_eigen(const Real& x, const Function& function) {
  if constexpr (std::is_arithmetic_v<Real>) {
    return Eigen::Array2d(function(Eigen::Array2d(x, x)))[0];
  } else {
    using Array = Eigen::Array<double, kLanes<Real>, 1>;
    Real result;
    Array::Map(reinterpret_cast<double*>(&result)) =
        function(Array::Map(reinterpret_cast<const double*>(&x)));
    return result;
  }
}

template <typename Real>
[[gnu::flatten]] Real ln(const Real& x) {
  return through_eigen(x, [](const auto& array) { return array.log(); });
}

// In place. Many doubles go through in packs.
template <typename Real>
void take_logarithms(std::span<Real> values) {
  if constexpr (std::is_arithmetic_v<Real>) {
    for (; !values.empty(); values = values.subspan(std::min(kLanes<Pack>, values.size()))) {
      const Pack logarithms =
          ln(gather<Pack>([&](std::size_t i) { return values[std::min(i, values.size() - 1)]; }));
      for (std::size_t i = 0; i < kLanes<Pack> && i < values.size(); ++i) values[i] = logarithms[i];
    }
  } else {
    for (Real& value : values) value = ln(value);
  }
}

// Far outside their domain, networks may return anything. A flagged value stays finite.
template <typename Real>
[[gnu::flatten]] Real bounded_exp(const Real& exponent) {
  const Real bounded = smaller(larger(exponent, uniform<Real>(-100)), uniform<Real>(100));
  return through_eigen(bounded, [](const auto& array) { return array.exp(); });
}

}  // namespace ampnn
