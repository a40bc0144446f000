#pragma once

#include <cstddef>
#include <vector>

#include "ampnn/momentum.hpp"
#include "ampnn/process.hpp"
#include "core/kinematics.hpp"

namespace ampnn {

// The soft and collinear poles of a process: a sum over the cyclic orders of its partons of
// 1 / (s_12 s_23 ... s_n1), times the power of s that gives it the dimension of |M|^2.
class Envelope {
 public:
  explicit Envelope(const Process& process);

  template <typename Real>
  Real operator()(MomentaOf<Real> momenta) const {
    Real sum{};
    for (const Order& order : orders_) sum += term(order, momenta);
    return sum * integer_power(partonic_s(momenta), s_power_);
  }

  // A leading-colour order of the parton legs, drawn in proportion to its term from a uniform
  // random number. With all legs outgoing, colour flows from each to the next, except from an
  // antiquark, which the quark of its line follows.
  std::vector<std::size_t> draw_order(Momenta momenta, double random) const;

 private:
  using Order = std::vector<std::size_t>;

  template <typename Real>
  static Real term(const Order& order, MomentaOf<Real> momenta) {
    Real product = uniform<Real>(1);
    std::size_t previous = order.back();
    for (const std::size_t leg : order) {
      product *= 2 * dot(momenta[previous], momenta[leg]);
      previous = leg;
    }
    return 1 / product;
  }

  std::vector<Order> orders_;  // up to rotation, and up to reflection if that is allowed
  bool is_reflectable_;
  int s_power_;
};

}  // namespace ampnn
