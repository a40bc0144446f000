#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "exact/currents.hpp"
#include "exact/integrals.hpp"

namespace ampnn::exact {

// A product of Weyl blocks, as its two complex columns a and b. The lanes are the first row for the
// real and the imaginary part of the tensor integral, and then the second row.
struct alignas(32) WeylBlock {
  using Lanes = double __attribute__((vector_size(32)));

  Lanes a_re, a_im, b_re, b_im;
};

// Contracts the numerator tr[(q + m) J1 (q + K1 + m) J2 ... JN] of a loop with its tensor integral.
class Numerator {
 public:
  // Sets `amplitudes[state]` for every polarisation state. A box includes its rational term.
  void contract(std::span<const LegSet> vertices, std::span<const Current* const> currents,
                const Integrals& integrals, ConstTerms integral, Eigen::VectorXcd& amplitudes);

 private:
  template <std::size_t kBlocks>
  void contract_blocks(std::span<const LegSet> vertices, std::span<const Current* const> currents,
                       const Integrals& integrals, ConstTerms integral,
                       Eigen::VectorXcd& amplitudes);

  std::vector<WeylBlock> product_, absorbed_;
  std::vector<std::size_t> states_, next_states_;
};

}  // namespace ampnn::exact
