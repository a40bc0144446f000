#include "exact/series.hpp"

#include <algorithm>
#include <cmath>

namespace ampnn::exact {
namespace {

std::vector<Monomial> make_table() {
  std::vector<Monomial> table(1);
  for (std::size_t p = 0; p < monomials(kMaxVertices - 1); ++p) {
    for (std::size_t mu = 0; mu < 4; ++mu) {
      Monomial product = table[p];
      product.factorial *= ++product.powers[mu];
      ++product.degree;
      table[p].times[mu] =
          std::ranges::find(table, product.powers, &Monomial::powers) - table.begin();
      if (table[p].times[mu] == table.size()) table.push_back(product);
    }
  }
  return table;
}

}  // namespace

const std::vector<Monomial>& monomial_table() {
  static const auto table = make_table();
  return table;
}

void add_linear_product(const Momentum& k, const Series& series, std::size_t degree, Series& sum) {
  const auto& table = monomial_table();
  for (std::size_t p = 0; p < monomials(degree); ++p) {
    const auto& times = table[p].times;
    const std::complex<double> term = series[p];
    sum[times[0]] += k.e * term;
    sum[times[1]] += k.x * term;
    sum[times[2]] += k.y * term;
    sum[times[3]] += k.z * term;
  }
}

void add_metric_product(double factor, const Series& series, std::size_t degree, Series& sum) {
  const auto& table = monomial_table();
  for (std::size_t p = 0; p < monomials(degree); ++p) {
    for (std::size_t mu = 0; mu < 4; ++mu) {
      sum[table[table[p].times[mu]].times[mu]] += (mu == 0 ? factor : -factor) * series[p];
    }
  }
}

// Horner's rule for the exponential.
Series shift(const Series& series, std::size_t degree, const Momentum& k, bool reflect) {
  const auto& table = monomial_table();
  Series base = series;
  for (std::size_t p = 0; reflect && p < monomials(degree); ++p) {
    if (table[p].degree % 2 == 1) base[p] = -base[p];
  }
  Series result = base;
  for (std::size_t n = degree; n > 0; --n) {
    Series next = base;
    add_linear_product(1.0 / static_cast<double>(n) * k, result, degree - n, next);
    result = next;
  }
  return result;
}

}  // namespace ampnn::exact
