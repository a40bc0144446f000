#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "ampnn/momentum.hpp"

namespace ampnn::exact {

// A vector for each polarisation state of some legs. `state` is those legs' part of the state
// number of the whole amplitude, in which leg i counts in units of 2^i.
struct Polarised {
  std::size_t state;
  Momentum vector;
};
using Current = std::vector<Polarised>;

// Two linear polarisations, which keep every current real.
Current polarisations(std::size_t leg, const Momentum& momentum);

// The colour-ordered Berends-Giele current of `word`, for incoming momenta and unit coupling.
Current gluon_current(std::span<const std::size_t> word, Momenta incoming);

}  // namespace ampnn::exact
