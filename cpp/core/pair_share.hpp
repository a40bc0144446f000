#pragma once

#include <array>
#include <numbers>

#include "core/elementary.hpp"

namespace ampnn {

constexpr double kZeta2 = std::numbers::pi * std::numbers::pi / 6;

// Li2(1 - exp(-u)) for 0 <= u <= ln 2, from its series in Bernoulli numbers.
template <typename Real>
Real dilogarithm_series(const Real& u) {
  constexpr std::array kTerms = {-691.0 / 16999766784000,
                                 1.0 / 526901760,
                                 -1.0 / 10886400,
                                 1.0 / 211680,
                                 -1.0 / 3600,
                                 1.0 / 36};
  const Real square = u * u;
  Real sum{};
  for (const double term : kTerms) sum = sum * square + term;
  return u * (1 - u / 4 + square * sum);
}

// A pair's share y of an antenna's mass squared, with the functions of it that occur at one loop.
template <typename Real>
struct PairShare {
  Real y, logarithm, dilogarithm;  // the last is Li2(1 - y)

  static PairShare of(const Real& y, const Real& logarithm) {
    const Mask<Real> is_large = y > 0.5;
    const Real u = is_large ? -logarithm : -ln(1 - y);
    const Real series = dilogarithm_series(u);
    return {y, logarithm, is_large ? series : kZeta2 + logarithm * u - series};
  }
};

// The function R, which is the finite part of a box with one massive leg.
template <typename Real>
Real box(const PairShare<Real>& a, const PairShare<Real>& b) {
  return a.logarithm * b.logarithm + a.dilogarithm + b.dilogarithm - kZeta2;
}

}  // namespace ampnn
