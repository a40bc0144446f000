#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <span>

// COLLIER keeps global state, so callers serialise their use of these functions.
namespace ampnn::exact::collier {

// Starts a phase-space point. Every point with the same arguments must ask for the same integrals
// in the same order, and the first kWarmUpPoints must have no two invariants equal by accident:
// from those, COLLIER's cache learns which integrals coincide.
void begin_point(std::size_t legs, bool is_massive);
constexpr int kWarmUpPoints = 3;

// The coefficient with n0 metric tensors and n_i copies of offset i in an N-point integral is at
// n0 + kMetricOrders (n1 + (N + 1) (n2 + ...)).
constexpr std::size_t kMetricOrders = 3;
using Coefficients = std::array<std::complex<double>, kMetricOrders * 6 * 6 * 6 * 6>;

// Up to rank 4 for a box (six invariants), or 5 for a pentagon (ten). The measure is
// d^Dq / (i pi^2). Poles cancel in the amplitude and are left out.
void integrate(std::span<const double> invariants, double mass2, Coefficients& coefficients);

}  // namespace ampnn::exact::collier
