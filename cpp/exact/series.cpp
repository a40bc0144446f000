#include "exact/series.hpp"

#include <Eigen/Core>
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

void add_linear_product(const Momentum& k, ConstTerms series, Terms sum) {
  const auto& table = monomial_table();
  const std::array components = {k.e, k.x, k.y, k.z};
  // The compiler would not put a complex number into one register.
  using Parts = Eigen::Array2d;
  // With mu outside, no addition waits for the one before it.
  for (std::size_t mu = 0; mu < 4; ++mu) {
    const Monomial* monomial = table.data();
    for (const std::complex<double>& term : series) {
      Parts::Map(reinterpret_cast<double*>(&sum[monomial++->times[mu]])) +=
          components[mu] * Parts::Map(reinterpret_cast<const double*>(&term));
    }
  }
}

void add_metric_product(double factor, ConstTerms series, Terms sum) {
  const auto& table = monomial_table();
  for (std::size_t p = 0; p < series.size(); ++p) {
    for (std::size_t mu = 0; mu < 4; ++mu) {
      sum[table[table[p].times[mu]].times[mu]] += (mu == 0 ? factor : -factor) * series[p];
    }
  }
}

// Horner's rule for the exponential.
void shift(Terms series, const Momentum& k, bool reflect) {
  const auto& table = monomial_table();
  for (std::size_t p = 0; reflect && p < series.size(); ++p) {
    if (table[p].degree % 2 == 1) series[p] = -series[p];
  }
  const std::size_t degree = table[series.size() - 1].degree;
  std::array<Series<4>, 2> partial;
  partial[1][0] = series[0];
  for (std::size_t done = 1; done <= degree; ++done) {
    const Terms next = done == degree ? series : Terms(partial[(done + 1) % 2]);
    if (done < degree) std::copy_n(series.begin(), monomials(done), next.begin());
    add_linear_product(1.0 / static_cast<double>(degree + 1 - done) * k,
                       Terms(partial[done % 2]).first(monomials(done - 1)), next);
  }
}

void divide_by_degree(Terms series) {
  const auto& table = monomial_table();
  for (std::size_t p = 1; p < series.size(); ++p) series[p] *= 1.0 / table[p].degree;
}

}  // namespace ampnn::exact
