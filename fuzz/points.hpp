#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "ampnn/momentum.hpp"
#include "ampnn/process.hpp"

// A physical point at 1 TeV if the legs are massless: the outgoing ones form a tilted star.
inline std::vector<ampnn::Momentum> star(const ampnn::Process& process) {
  std::vector<ampnn::Momentum> momenta = {{500, 0, 0, 500}, {500, 0, 0, -500}};
  const auto outgoing = static_cast<double>(process.legs() - 2);
  for (std::size_t leg = 2; leg < process.legs(); ++leg) {
    const double energy = 1000 / outgoing;
    const double angle = 2 * std::numbers::pi * static_cast<double>(leg) / outgoing + 0.3;
    const double across = energy * std::sin(angle);
    momenta.push_back({energy, energy * std::cos(angle), 0.8 * across, 0.6 * across});
  }
  return momenta;
}
