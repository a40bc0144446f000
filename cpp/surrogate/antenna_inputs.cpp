#include "surrogate/antenna_inputs.hpp"

#include <algorithm>
#include <cmath>

#include "core/kinematics.hpp"
#include "core/particles.hpp"

namespace ampnn {
namespace {

constexpr double kLeastRho = 1e-8;  // the paper's epsilon

}  // namespace

// The triples are those of the paper's Table 2, in its order.
AntennaInputs::AntennaInputs(const Process& process, bool has_antennae) : annihilation_(process) {
  const std::size_t n = annihilation_.partons();
  if (annihilation_.quarks() != 2 || n < 3) {
    throw Error("the methods antenna and naive need one quark pair and gluons, unlike " +
                process.names_str());
  }
  if (!has_antennae) return;
  for (std::size_t j = 2; j < n; ++j) triples_.push_back({AntennaKind::kA, 0, j, 1});
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = std::max<std::size_t>(i + 1, 2); j < n; ++j) {
      for (std::size_t k = j + 1; k < n; ++k) {
        triples_.push_back({i < 2 ? AntennaKind::kD : AntennaKind::kF, i, j, k});
      }
    }
  }
}

std::size_t AntennaInputs::size() const {
  const std::size_t n = annihilation_.partons();
  return 4 * n + 1 + (triples_.empty() ? 0 : 2 * triples_.size() + n * (n - 1) / 2);
}

void AntennaInputs::compute(const Point& point, double* inputs, double* ratios,
                            double* domain) const {
  const std::size_t n = annihilation_.partons();
  const auto partons = annihilation_.rest_frame(point.momenta);
  const double mu_squared = integer_power(point.parameters.mu, 2) / partonic_s(point.momenta);
  annihilation_.domain_features(point.momenta, domain);
  for (const Momentum& p : std::span(partons).first(n)) {
    inputs = std::ranges::copy(std::array{p.e, p.x, p.y, p.z}, inputs).out;
  }
  *inputs++ = domain[Annihilation::kDomainFeatures] = std::log(mu_squared);
  if (triples_.empty()) return;

  const auto s = [&](std::size_t i, std::size_t j) {
    return invariant_share(point.momenta, annihilation_.leg(i), annihilation_.leg(j));
  };
  for (const auto [kind, i, j, k] : triples_) {
    const double s_ij = s(i, j), s_jk = s(j, k), s_ik = s(i, k);
    const double r = s_jk / (s_ij + s_jk);
    const double rho = std::sqrt(1 + 4 * r * (1 - r) * s_ij * s_jk / ((s_ij + s_jk + s_ik) * s_ik));
    *inputs++ = std::log(r);
    *inputs++ = std::log(rho - 1 + kLeastRho);
    *ratios++ = kColours * antenna(kind, s_ij, s_jk, s_ik, mu_squared).ratio;
  }
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = i + 1; j < n; ++j) *inputs++ = std::log(s(i, j));
  }
}

}  // namespace ampnn
