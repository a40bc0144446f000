#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ampnn/provider.hpp"

namespace ampnn::reweighting {

// Which events get an exact evaluation. docs/reweighting.md describes each kind.
struct Policy {
  enum class Kind : std::uint8_t {
    kOff,
    kSampled,
    kAll,
    kRandom,
    kDivergent,
    kOutside,
    kUncertain
  };

  // As in "sampled", "random 0.1" or "divergent:0.02:0.5", in any letter case.
  explicit Policy(std::string_view text);

  // The paper's criteria correct only the events that they choose.
  bool is_unbiased() const { return kind == Kind::kSampled || kind == Kind::kAll; }

  Kind kind;
  double threshold = 0;  // y_p of the divergent region, or a relative error
  double fraction = 1;   // of the events that meet the criterion
  std::string name;      // the text, tidied
};

// A model's relative error at a point, raised to a cautious guess if it was never calibrated.
double assumed_error(const Description& model, double stated);

// Of an exact evaluation under the sampled policy.
double sampling_probability(double error);

}  // namespace ampnn::reweighting
