#include "exact/currents.hpp"

#include <Eigen/Geometry>

namespace ampnn::exact {
namespace {

using Legs = std::span<const std::size_t>;

Momentum total(Legs word, Momenta incoming) {
  Momentum sum;
  for (const std::size_t leg : word) sum += incoming[leg];
  return sum;
}

// States are listed with the word's last leg changing fastest, however the word is split.
void add_cubic_vertex(Legs first, Legs second, Momenta incoming, Current& result) {
  const Momentum p = total(first, incoming);
  const Momentum q = total(second, incoming);
  const Current right = gluon_current(second, incoming);
  auto out = result.begin();
  for (const auto& [i, a] : gluon_current(first, incoming)) {
    for (const auto& [j, b] : right) {
      out->state = i + j;
      (out++)->vector += 2 * dot(a, q) * b - 2 * dot(b, p) * a + dot(a, b) * (p - q);
    }
  }
}

void add_quartic_vertex(Legs first, Legs second, Legs third, Momenta incoming, Current& result) {
  const Current middle = gluon_current(second, incoming);
  const Current right = gluon_current(third, incoming);
  auto out = result.begin();
  for (const auto& [i, a] : gluon_current(first, incoming)) {
    for (const auto& [j, b] : middle) {
      for (const auto& [k, c] : right) {
        (out++)->vector += dot(a, b) * c - 2 * dot(a, c) * b + dot(b, c) * a;
      }
    }
  }
}

}  // namespace

Current polarisations(std::size_t leg, const Momentum& momentum) {
  const Eigen::Vector3d axis = Eigen::Vector3d(momentum.x, momentum.y, momentum.z).normalized();
  const Eigen::Vector3d u = axis.unitOrthogonal();
  const Eigen::Vector3d v = axis.cross(u);
  return {{0, {0, u.x(), u.y(), u.z()}}, {std::size_t{1} << leg, {0, v.x(), v.y(), v.z()}}};
}

// Solves the Yang-Mills equation in Lorenz gauge, with D = d - iA and waves exp(-ikx):
// box A^m = i [A_n, 2 d^n A^m - d^m A^n] + [A_n, [A^n, A^m]].
Current gluon_current(Legs word, Momenta incoming) {
  if (word.size() == 1) return polarisations(word[0], incoming[word[0]]);
  Current result(std::size_t{1} << word.size());
  for (std::size_t i = 1; i < word.size(); ++i) {
    add_cubic_vertex(word.first(i), word.subspan(i), incoming, result);
    for (std::size_t j = i + 1; j < word.size(); ++j) {
      add_quartic_vertex(word.first(i), word.subspan(i, j - i), word.subspan(j), incoming, result);
    }
  }
  const Momentum momentum = total(word, incoming);
  for (Polarised& entry : result) entry.vector = -1 / dot(momentum, momentum) * entry.vector;
  return result;
}

}  // namespace ampnn::exact
