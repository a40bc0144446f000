#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "ATOOLS/Phys/Blob.H"
#include "SHERPA/Tools/Variations.H"

namespace ampnn::sherpa {

// Gives events more named weights.
//
// Sherpa writes out just one weight of a hook's, but any number of variations. So an event's
// variations are replaced by a longer list, after Sherpa has finished computing its own.
class NamedWeights {
 public:
  NamedWeights(const SHERPA::Variations& sherpas, const std::vector<std::string>& names);
  NamedWeights(const NamedWeights&) = delete;
  NamedWeights& operator=(const NamedWeights&) = delete;
  ~NamedWeights();

  // The first names get the event's weight times `ratios`, and the rest get `numbers` as they are.
  void attach(ATOOLS::Blob& signal, std::span<const double> ratios,
              std::span<const double> numbers);

 private:
  using Table = std::vector<SHERPA::Subevent_Weights_Vector>;  // [variation][subevent]

  SHERPA::Variations::Parameters_Vector& parameters();
  Table sherpas_weights(const SHERPA::Variation_Weights& weights,
                        SHERPA::Variations_Type::code type, std::size_t subevents);
  SHERPA::Subevent_Weights_Vector look_up(SHERPA::Variation_Parameters* parameters,
                                          SHERPA::Variation_Weights* weights, Table& table);

  SHERPA::Variations variations_;
  std::size_t borrowed_;  // how many of them are Sherpa's
};

}  // namespace ampnn::sherpa
