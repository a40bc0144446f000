#pragma once

#include <array>
#include <complex>
#include <cstddef>

// COLLIER keeps global state, so callers serialise their use of these functions.
namespace ampnn::exact::collier {

// Starts a phase-space point. Every point with the same arguments must ask for the same integrals
// in the same order, and the first kWarmUpPoints must have no two invariants equal by accident:
// from those, COLLIER's cache learns which integrals coincide.
void begin_point(std::size_t legs, bool is_massive);
constexpr int kWarmUpPoints = 3;

// The coefficient with n0 metric tensors and n_i copies of offset i is at
// n0 + kMetricOrders (n1 + kRanks (n2 + kRanks n3)).
constexpr std::size_t kMetricOrders = 3;
constexpr std::size_t kRanks = 5;
using Coefficients = std::array<std::complex<double>, kMetricOrders * kRanks * kRanks * kRanks>;

// Up to rank 4, and at rank 5 those with a metric tensor, which COLLIER computes along with them
// for its own pentagons. The measure is d^Dq / (i pi^2). Poles cancel in the amplitude and are left
// out.
void box(const std::array<double, 6>& invariants, double mass2, Coefficients& coefficients);

}  // namespace ampnn::exact::collier
