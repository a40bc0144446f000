#pragma once

#include <cstddef>
#include <vector>

#include "ampnn/momentum.hpp"
#include "ampnn/process.hpp"

namespace ampnn {

// The soft and collinear poles of a process: a sum over the cyclic orders of its partons of
// 1 / (s_12 s_23 ... s_n1), times the power of s that gives it the dimension of |M|^2.
class Envelope {
 public:
  explicit Envelope(const Process& process);

  double operator()(Momenta momenta) const;

  // A leading-colour order of the parton legs, drawn in proportion to its term from a uniform
  // random number. With all legs outgoing, colour flows from each to the next, except from an
  // antiquark, which the quark of its line follows.
  std::vector<std::size_t> draw_order(Momenta momenta, double random) const;

 private:
  using Order = std::vector<std::size_t>;

  static double term(const Order& order, Momenta momenta);

  std::vector<Order> orders_;  // up to rotation, and up to reflection if that is allowed
  bool is_reflectable_;
  int s_power_;
};

}  // namespace ampnn
