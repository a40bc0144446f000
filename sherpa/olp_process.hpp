#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ATOOLS/Math/Vector.H"
#include "ATOOLS/Phys/Flavour.H"
#include "ampnn/olp.h"

namespace ampnn::sherpa {

// Ends the run with this one message, and with neither a stack trace nor a crash folder.
[[noreturn]] void stop(const std::string& cause);

// One process of the BLHA library, in Sherpa's types. Any failure stops the run.
class OlpProcess {
 public:
  // Uses the one of `models` that was trained for these legs, or the shipped one if none is given.
  OlpProcess(const ATOOLS::Flavour_Vector& flavours, const std::vector<std::string>& models);

  const std::string& name() const { return name_; }  // in PDG codes
  ampnn_process_info info() const;

  double evaluate(const ATOOLS::Vec4D_Vector& momenta, double mu, double alpha_s, double alpha);
  double exact_ratio(const ATOOLS::Vec4D_Vector& momenta);
  std::size_t replicas() const;
  std::vector<double> replica_ratios(const ATOOLS::Vec4D_Vector& momenta);
  std::vector<int> colour_order(const ATOOLS::Vec4D_Vector& momenta, double random);

 private:
  const double* to_blha(const ATOOLS::Vec4D_Vector& momenta);

  std::string name_;
  int label_ = 0;
  std::vector<double> buffer_;
};

}  // namespace ampnn::sherpa
