#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ATOOLS/Phys/Blob.H"
#include "SHERPA/Tools/Variations.H"

namespace ampnn::sherpa {

// Gives events one more named weight for each replica: NNReplica1, NNReplica2 and so on.
//
// Sherpa writes out just one weight of a hook's, but any number of variations. So an event's
// variations are replaced by a longer list, after Sherpa has finished computing its own.
class ReplicaWeights {
 public:
  ReplicaWeights(const SHERPA::Variations& sherpas, std::size_t replicas);
  ReplicaWeights(const ReplicaWeights&) = delete;
  ReplicaWeights& operator=(const ReplicaWeights&) = delete;
  ~ReplicaWeights();

  // `ratios` are each replica's value over the served one. A shorter list is repeated.
  void attach(ATOOLS::Blob& signal, const std::vector<double>& ratios);
  std::string summary() const;

 private:
  using Table = std::vector<SHERPA::Subevent_Weights_Vector>;  // [variation][subevent]

  SHERPA::Variations::Parameters_Vector& parameters();
  Table sherpas_weights(const SHERPA::Variation_Weights& weights,
                        SHERPA::Variations_Type::code type, std::size_t subevents) const;
  SHERPA::Subevent_Weights_Vector look_up(SHERPA::Variation_Parameters* parameters,
                                          SHERPA::Variation_Weights* weights, Table& table);

  SHERPA::Variations variations_;
  std::size_t borrowed_;  // how many of them are Sherpa's
  double total_ = 0;
  std::vector<double> shifts_;  // of the total, for each replica
};

}  // namespace ampnn::sherpa
