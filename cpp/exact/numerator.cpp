#include "exact/numerator.hpp"

#include <algorithm>
#include <complex>

#include "core/kinematics.hpp"

namespace ampnn::exact {
namespace {

WeylBlock operator+(const WeylBlock& x, const WeylBlock& y) {
  return {x.a_re + y.a_re, x.a_im + y.a_im, x.b_re + y.b_re, x.b_im + y.b_im};
}

WeylBlock operator*(double c, const WeylBlock& x) {
  return {c * x.a_re, c * x.a_im, c * x.b_re, c * x.b_im};
}

// The Weyl block v0 + v.sigma of a slashed vector. The other one is that of the reflected vector.
struct Slash {
  explicit Slash(const Momentum& v) : plus(v.e + v.z), minus(v.e - v.z), x(v.x), y(v.y) {}

  double plus, minus, x, y;
};

WeylBlock operator*(const WeylBlock& s, const Slash& v) {
  return {v.plus * s.a_re + v.x * s.b_re - v.y * s.b_im,
          v.plus * s.a_im + v.x * s.b_im + v.y * s.b_re,
          v.minus * s.b_re + v.x * s.a_re + v.y * s.a_im,
          v.minus * s.b_im + v.x * s.a_im - v.y * s.a_re};
}

// The sum over mu of blocks[index[mu]] times the matrix that multiplies q^mu in q0 + kSign q.sigma.
template <int kSign>
WeylBlock times_loop_momentum(const WeylBlock* blocks, const std::array<std::size_t, 4>& index) {
  const WeylBlock &x = blocks[index[1]], &y = blocks[index[2]], &z = blocks[index[3]];
  return blocks[index[0]] + kSign * WeylBlock{x.b_re - y.b_im + z.a_re, x.b_im + y.b_re + z.a_im,
                                              x.a_re + y.a_im - z.b_re, x.a_im - y.a_re - z.b_im};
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
// tensor's real and imaginary parts go through side by side. Only a mass mixes that block with the
// one to its right.
template <std::size_t kBlocks>
void Numerator::contract_blocks(std::span<const LegSet> vertices,
                                std::span<const Current* const> currents,
                                const Integrals& integrals, ConstTerms integral,
                                Eigen::VectorXcd& amplitudes) {
  const auto& table = monomial_table();
  const auto room = [](std::vector<WeylBlock>& buffer, std::size_t size) {
    if (buffer.size() < size) buffer.resize(size);
    return buffer.data();
  };
  std::size_t size = integral.size();
  // [state][block][monomial]
  std::fill_n(room(product_, kBlocks * size), kBlocks * size, WeylBlock{});
  for (std::size_t p = 0; p < size; ++p) {
    const std::complex<double> component = table[p].factorial * integral[p];
    product_[p].a_re = WeylBlock::Lanes{component.real(), component.imag(), 0, 0};
    product_[p].b_re = WeylBlock::Lanes{0, 0, component.real(), component.imag()};
  }
  states_.assign(1, 0);
  LegSet entered = 0;
  for (std::size_t v = 0; v < vertices.size(); ++v) {
    const Current& current = *currents[v];
    const std::size_t next_size = monomials(vertices.size() - v - 1);
    const std::size_t rows = states_.size();
    const Momentum& k = integrals.momentum(entered);
    const std::array offset = {Slash(reflected(k)), Slash(k)};
    WeylBlock* absorbed = room(absorbed_, rows * kBlocks * next_size);
    for (std::size_t row = 0; row < rows; ++row) {
      const WeylBlock* left = &product_[row * kBlocks * size];
      WeylBlock* out = absorbed + row * kBlocks * next_size;
      for (std::size_t p = 0; p < next_size; ++p) {
        out[p] = times_loop_momentum<-1>(left, table[p].times) + left[p] * offset[0];
        if constexpr (kBlocks == 2) {
          const WeylBlock* right = left + size;
          out[p] = out[p] + integrals.mass() * right[p];
          out[next_size + p] = times_loop_momentum<1>(right, table[p].times) +
                               right[p] * offset[1] + integrals.mass() * left[p];
        }
      }
    }
    WeylBlock* out = room(product_, current.size() * rows * kBlocks * next_size);
    next_states_.clear();
    for (const auto& [state, vector] : current) {
      for (std::size_t block = 0, i = 0; block < rows * kBlocks; ++block) {
        const Slash vertex(block % kBlocks == 0 ? vector : reflected(vector));
        for (std::size_t p = 0; p < next_size; ++p) *out++ = absorbed[i++] * vertex;
      }
      for (const std::size_t earlier : states_) next_states_.push_back(earlier + state);
    }
    states_.swap(next_states_);
    size = next_size;
    entered |= vertices[v];
  }
  for (std::size_t i = 0; i < states_.size(); ++i) {
    const WeylBlock& block = product_[i * kBlocks];
    amplitudes[static_cast<Eigen::Index>(states_[i])] = {2 * (block.a_re[0] + block.b_re[2]),
                                                         2 * (block.a_re[1] + block.b_re[3])};
  }
}

// Wider vectors, but no fused products: every processor gives the same bits.
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default"), flatten))
#endif
void Numerator::contract(std::span<const LegSet> vertices, std::span<const Current* const> currents,
                         const Integrals& integrals, ConstTerms integral,
                         Eigen::VectorXcd& amplitudes) {
  if (integrals.mass() == 0) {
    contract_blocks<1>(vertices, currents, integrals, integral, amplitudes);
  } else {
    contract_blocks<2>(vertices, currents, integrals, integral, amplitudes);
  }
  if (vertices.size() == 4) add_rational_term(currents, amplitudes);
}

}  // namespace ampnn::exact
