#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "ATOOLS/Math/Vector.H"
#include "ATOOLS/Phys/Flavour.H"
#include "blha/subprocess.hpp"
#include "run_card.hpp"

namespace ampnn::sherpa {

// Of a run, from points that neither the model nor an exact amplitude covers.
constexpr double kMaxUnansweredShare = 1e-3;

// In PDG codes.
std::string legs_text(const ATOOLS::Flavour_Vector& flavours);
// With Sherpa's masses and widths. Unless NN_TOP_LOOP is set, the model decides whether a process
// with no massive legs has a top loop.
std::string with_constants(const std::string& legs, const Settings& settings);
// Those in NN_MODEL that were trained for these legs.
std::vector<std::string> models_for(const std::string& legs, const Settings& settings);

// One process of the BLHA library, in Sherpa's types. Any failure stops the run.
class OlpProcess {
 public:
  struct Value {
    std::array<double, 4> slots;
    double accuracy;
  };

  // `order` holds the lines that come before the process. The settings add theirs.
  OlpProcess(const std::string& process, std::string order, const Settings& settings);

  std::string name() const { return subprocess_->provider().process().legs_str(); }
  // For what BLHA cannot carry.
  const blha::Subprocess& subprocess() const { return *subprocess_; }

  Value evaluate(const ATOOLS::Vec4D_Vector& momenta, double mu, double alpha_s, double alpha);
  // Lines for the end of a run.
  std::string summary() const;

  unsigned long long calls() const { return calls_; }

 private:
  int label_ = 0;
  const blha::Subprocess* subprocess_;
  std::vector<double> buffer_;
  unsigned long long calls_ = 0;
};

std::vector<Momentum> to_momenta(const ATOOLS::Vec4D_Vector& momenta);

}  // namespace ampnn::sherpa
