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

// The sum over mu of x[index[mu]] times the matrix that multiplies q^mu in slash_bar(q), or with a
// sign of -1 in slash(q).
template <int kSign>
Matrix2cd times_loop_momentum(const Matrix2cd* x, const std::array<std::size_t, 4>& index) {
  const Matrix2cd& t = x[index[0]];
  const Matrix2cd& u = x[index[1]];
  const Matrix2cd iv = Complex(0, 1) * x[index[2]];
  const Matrix2cd& w = x[index[3]];
  Matrix2cd result;
  result.col(0) = t.col(0) - kSign * (u.col(1) + iv.col(1) + w.col(0));
  result.col(1) = t.col(1) - kSign * (u.col(0) - iv.col(0) - w.col(1));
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
// For real vectors the Dirac trace is twice the real part of the upper left Weyl block's, so the
// tensor's real and imaginary parts go through as two separate states. Only a mass mixes that block
// with the one to its right.
template <std::size_t kBlocks>
void Numerator::contract_blocks(std::span<const LegSet> vertices,
                                std::span<const Current* const> currents,
                                const Integrals& integrals, const Series& integral,
                                Eigen::VectorXcd& amplitudes) {
  const auto& table = monomial_table();
  std::size_t size = monomials(vertices.size());
  // [state][real or imaginary][block][monomial]
  product_.assign(2 * kBlocks * size, Matrix2cd::Zero());
  for (std::size_t p = 0; p < size; ++p) {
    const Complex component = table[p].factorial * integral[p];
    product_[p].diagonal().fill(component.real());
    product_[kBlocks * size + p].diagonal().fill(component.imag());
  }
  states_.assign(1, 0);
  LegSet entered = 0;
  for (std::size_t v = 0; v < vertices.size(); ++v) {
    const Current& current = *currents[v];
    const std::size_t next_size = monomials(vertices.size() - v - 1);
    const std::size_t rows = 2 * states_.size();
    const Momentum& k = integrals.momentum(entered);
    const std::array offset = {slash_bar(k), slash(k)};
    absorbed_.resize(rows * kBlocks * next_size);
    for (std::size_t row = 0; row < rows; ++row) {
      const Matrix2cd* left = &product_[row * kBlocks * size];
      Matrix2cd* out = &absorbed_[row * kBlocks * next_size];
      for (std::size_t p = 0; p < next_size; ++p) {
        out[p] = times_loop_momentum<1>(left, table[p].times) + left[p] * offset[0];
        if constexpr (kBlocks == 2) {
          const Matrix2cd* right = left + size;
          out[p] += integrals.mass() * right[p];
          out[next_size + p] = times_loop_momentum<-1>(right, table[p].times) +
                               right[p] * offset[1] + integrals.mass() * left[p];
        }
      }
    }
    product_.resize(current.size() * absorbed_.size());
    next_states_.clear();
    auto out = product_.begin();
    for (const auto& [state, vector] : current) {
      const std::array vertex = {slash(vector), slash_bar(vector)};
      for (std::size_t block = 0, i = 0; block < rows * kBlocks; ++block) {
        for (std::size_t p = 0; p < next_size; ++p) {
          (out++)->noalias() = absorbed_[i++] * vertex[block % kBlocks];
        }
      }
      for (const std::size_t earlier : states_) next_states_.push_back(earlier + state);
    }
    states_.swap(next_states_);
    size = next_size;
    entered |= vertices[v];
  }
  const auto trace = [&](std::size_t row) { return 2 * product_[row * kBlocks].trace().real(); };
  for (std::size_t i = 0; i < states_.size(); ++i) {
    amplitudes[static_cast<Eigen::Index>(states_[i])] = {trace(2 * i), trace(2 * i + 1)};
  }
}

void Numerator::contract(std::span<const LegSet> vertices, std::span<const Current* const> currents,
                         const Integrals& integrals, const Series& integral,
                         Eigen::VectorXcd& amplitudes) {
  if (integrals.mass() == 0) {
    contract_blocks<1>(vertices, currents, integrals, integral, amplitudes);
  } else {
    contract_blocks<2>(vertices, currents, integrals, integral, amplitudes);
  }
  if (vertices.size() == 4) add_rational_term(currents, amplitudes);
}

}  // namespace ampnn::exact
