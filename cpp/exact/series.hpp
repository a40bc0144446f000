#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <span>
#include <vector>

#include "ampnn/momentum.hpp"

namespace ampnn::exact {

constexpr std::size_t kMaxVertices = 6;

// The number of monomials z0^a z1^b z2^c z3^d up to a degree. They are listed by rising degree.
constexpr std::size_t monomials(std::size_t degree) {
  return (degree + 1) * (degree + 2) * (degree + 3) * (degree + 4) / 24;
}

// The Taylor coefficients of G(z), the loop integral of exp(q^mu z_mu). G holds the tensor
// integrals of every rank: each is a derivative at z = 0.
template <std::size_t kDegree>
using Series = std::array<std::complex<double>, monomials(kDegree)>;
// Those up to some degree.
using Terms = std::span<std::complex<double>>;
using ConstTerms = std::span<const std::complex<double>>;

struct Monomial {
  std::array<int, 4> powers{};
  int degree = 0;
  double factorial = 1;                // a! b! c! d!
  std::array<std::size_t, 4> times{};  // its index once multiplied by z_mu
};
const std::vector<Monomial>& monomial_table();

// sum += (k^mu z_mu) series
void add_linear_product(const Momentum& k, ConstTerms series, Terms sum);

// sum += factor z^2 series
void add_metric_product(double factor, ConstTerms series, Terms sum);

// exp(k.z) G(z), or exp(k.z) G(-z): the integral with q + k or k - q for q. Up to the fifth degree.
void shift(Terms series, const Momentum& k, bool reflect);

// From z_mu dG/dz_mu to G, but for its constant.
void divide_by_degree(Terms series);

}  // namespace ampnn::exact
