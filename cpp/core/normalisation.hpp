#pragma once

#include "ampnn/process.hpp"

namespace ampnn {

// Which factors a squared amplitude includes. The default is ampnn's own convention.
struct Normalisation {
  bool helicity_average = true;
  bool colour_average = true;
  bool symmetry_factor = true;
};

constexpr Normalisation kSummed{false, false, false};

// The factor that takes a value in one normalisation to another.
double conversion_factor(const Process& process, Normalisation from, Normalisation to);

}  // namespace ampnn
