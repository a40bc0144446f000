#pragma once

#include <optional>
#include <span>
#include <string>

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

// How another program's values compare with ampnn's at a few points.
struct Comparison {
  // `ratios` are theirs over ours. A third of them may be off, for the sake of unstable values.
  Comparison(const Process& process, std::span<const double> ratios);

  bool agrees() const { return factor == 1.0; }

  bool is_constant;
  // What takes their values to ours, if averaging and symmetry factors explain the ratio.
  std::optional<double> factor;
  // As in "2 times the built-in amplitude, as if they lacked the symmetry factor".
  std::string text;
};

}  // namespace ampnn
