#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ATOOLS/Math/Vector.H"
#include "ATOOLS/Phys/Flavour.H"
#include "blha/subprocess.hpp"
#include "run_card.hpp"

namespace ampnn::sherpa {

// One process of the BLHA library, in Sherpa's types. Any failure stops the run.
class OlpProcess {
 public:
  struct Value {
    double value, accuracy;
  };

  // Uses the one of the models that was trained for these legs, or the shipped one if none is
  // given.
  OlpProcess(const ATOOLS::Flavour_Vector& flavours, const Settings& settings);

  const std::string& name() const { return name_; }  // in PDG codes
  // For what BLHA cannot carry.
  const blha::Subprocess& subprocess() const { return *subprocess_; }

  Value evaluate(const ATOOLS::Vec4D_Vector& momenta, double mu, double alpha_s, double alpha);

 private:
  std::string name_;
  int label_ = 0;
  const blha::Subprocess* subprocess_;
  std::vector<double> buffer_;
};

std::vector<Momentum> to_momenta(const ATOOLS::Vec4D_Vector& momenta);

}  // namespace ampnn::sherpa
