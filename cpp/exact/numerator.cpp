#include "exact/numerator.hpp"

#include <complex>

namespace ampnn::exact {
namespace {

using Complex = std::complex<double>;
using Eigen::Matrix2cd;

// The two Weyl blocks of a slashed vector: v0 + v.sigma and v0 - v.sigma.
Matrix2cd slash(const Momentum& v) {
  return Matrix2cd{{v.e + v.z, Complex(v.x, -v.y)}, {Complex(v.x, v.y), v.e - v.z}};
}
Matrix2cd slash_bar(const Momentum& v) { return slash({v.e, -v.x, -v.y, -v.z}); }

// The sum over mu of x[index[mu]] times the matrix that multiplies q^mu in slash_bar(q).
Matrix2cd times_loop_momentum(const Matrix2cd* x, const std::array<std::size_t, 4>& index) {
  const Matrix2cd& t = x[index[0]];
  const Matrix2cd& u = x[index[1]];
  const Matrix2cd iv = Complex(0, 1) * x[index[2]];
  const Matrix2cd& w = x[index[3]];
  Matrix2cd result;
  result.col(0) = t.col(0) - u.col(1) - iv.col(1) - w.col(0);
  result.col(1) = t.col(1) - u.col(0) + iv.col(0) + w.col(1);
  return result;
}

// What the numerator's components beyond four dimensions leave behind. With two photons on the
// loop, the six cyclic orders of a box share one colour factor, so each takes a sixth of their sum.
void add_rational_term(std::span<const Current* const> currents, Eigen::VectorXcd& amplitudes) {
  constexpr double kShare = -4.0 / 3 / 6;
  for (const auto& [i, a] : *currents[0]) {
    for (const auto& [j, b] : *currents[1]) {
      for (const auto& [k, c] : *currents[2]) {
        const Momentum open = dot(a, b) * c + dot(a, c) * b + dot(b, c) * a;
        for (const auto& [l, d] : *currents[3]) {
          amplitudes[static_cast<Eigen::Index>(i + j + k + l)] += kShare * dot(open, d);
        }
      }
    }
  }
}

}  // namespace

// Starts from the tensor and absorbs one propagator and one vertex at a time. The rank falls as
// the polarisation states multiply, which costs a fraction of expanding the numerator first.
// For real vectors the Dirac trace is twice the real part of one Weyl block's, so the tensor's
// real and imaginary parts go through as two separate states.
void Numerator::contract(std::span<const LegSet> vertices, std::span<const Current* const> currents,
                         const Integrals& integrals, const Series& integral,
                         Eigen::VectorXcd& amplitudes) {
  const auto& table = monomial_table();
  std::size_t size = monomials(vertices.size());
  product_.resize(2 * size);  // [state][real or imaginary][monomial]
  for (std::size_t p = 0; p < size; ++p) {
    const Complex component = table[p].factorial * integral[p];
    product_[p] = component.real() * Matrix2cd::Identity();
    product_[size + p] = component.imag() * Matrix2cd::Identity();
  }
  states_.assign(1, 0);
  LegSet entered = 0;
  for (std::size_t v = 0; v < vertices.size(); ++v) {
    const Current& current = *currents[v];
    const std::size_t next_size = monomials(vertices.size() - v - 1);
    const std::size_t rows = 2 * states_.size();
    const Matrix2cd offset = slash_bar(integrals.momentum(entered));
    // In place: an entry is read only by itself and by those before it.
    for (std::size_t row = 0; row < rows; ++row) {
      const Matrix2cd* x = &product_[row * size];
      for (std::size_t p = 0; p < next_size; ++p) {
        const Matrix2cd absorbed = times_loop_momentum(x, table[p].times) + x[p] * offset;
        product_[row * next_size + p] = absorbed;
      }
    }
    next_product_.resize(current.size() * rows * next_size);
    next_states_.clear();
    auto out = next_product_.begin();
    for (const auto& [state, vector] : current) {
      const Matrix2cd vertex = slash(vector);
      for (std::size_t i = 0; i < rows * next_size; ++i) (out++)->noalias() = product_[i] * vertex;
      for (const std::size_t earlier : states_) next_states_.push_back(earlier + state);
    }
    product_.swap(next_product_);
    states_.swap(next_states_);
    size = next_size;
    entered |= vertices[v];
  }
  for (std::size_t i = 0; i < states_.size(); ++i) {
    amplitudes[static_cast<Eigen::Index>(states_[i])] = {2 * product_[2 * i].trace().real(),
                                                         2 * product_[2 * i + 1].trace().real()};
  }
  if (vertices.size() == 4) add_rational_term(currents, amplitudes);
}

}  // namespace ampnn::exact
