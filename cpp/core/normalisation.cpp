#include "core/normalisation.hpp"

#include <map>

#include "ampnn/momentum.hpp"

namespace ampnn {
namespace {

double divisor(const Process& process, Normalisation normalisation) {
  double result = 1;
  std::map<int, int> seen;
  for (std::size_t leg = 0; leg < process.legs(); ++leg) {
    const int code = process.codes()[leg];
    if (leg < kIncoming) {
      if (normalisation.helicity_average) result *= 2;
      if (normalisation.colour_average && code == kGluon) result *= 8;
    } else if (normalisation.symmetry_factor) {
      result *= ++seen[code];
    }
  }
  return result;
}

}  // namespace

double conversion_factor(const Process& process, Normalisation from, Normalisation to) {
  return divisor(process, from) / divisor(process, to);
}

}  // namespace ampnn
