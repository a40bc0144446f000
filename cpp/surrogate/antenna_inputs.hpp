#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "ampnn/provider.hpp"
#include "core/annihilation.hpp"
#include "core/antennae.hpp"

namespace ampnn {

// What the methods of arXiv:2302.04005 need of a point with one quark pair and some gluons.
//
// The inputs are the partons' momenta in their rest frame and ln(mu^2 / s). With antennae, there
// follow ln r and ln(rho - 1) of each triple, and ln(s_ij / s) of each pair.
class AntennaInputs {
 public:
  static constexpr std::size_t kMaxSize = 51;
  static constexpr std::size_t kMaxAntennae = 10;
  // Those of the annihilation, then ln(mu^2 / s).
  static constexpr std::size_t kDomainFeatures = Annihilation::kDomainFeatures + 1;

  AntennaInputs(const Process& process, bool has_antennae);

  std::size_t size() const;
  std::size_t antennae() const { return triples_.size(); }

  // The ratios are N X1 / X0, in units of alpha_s / 2 pi.
  void compute(const Point& point, double* inputs, double* ratios, double* domain) const;

 private:
  struct Triple {
    AntennaKind kind;
    std::size_t i, j, k;
  };

  Annihilation annihilation_;
  std::vector<Triple> triples_;
};

}  // namespace ampnn
