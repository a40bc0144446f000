#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ampnn/momentum.hpp"
#include "reweighting/ceilings.hpp"

namespace ampnn::reweighting {

// All that an event's correction follows from. An event file holds it as a list of numbers, none
// of which needs more than ten digits but for its precision.
struct Record {
  // The first is the flag that an event was corrected. Such an event needs no other.
  static std::vector<std::string> names(std::size_t legs);
  static Record from_numbers(std::span<const double> numbers);
  // Padded with zeros up to `legs`.
  std::vector<double> numbers(std::size_t legs) const;

  std::uint32_t seed = 0;
  std::uint64_t number = 0;  // counts vetoed events too
  Ceilings ceilings;
  // The rest is zero or empty unless a model gave the event its value.
  std::uint64_t model = 0;  // its checksum
  double value = 0;         // at unit couplings
  double error = 0;         // relative
  std::vector<int> codes;
  std::vector<Momentum> momenta;
};

}  // namespace ampnn::reweighting
