// A BLHA library with the result layout and normalisation of NJet, or with -DGOSAM of GoSam. Its
// values are ampnn's own. The variable STAND_IN makes it misbehave.

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "ampnn/provider.hpp"

namespace {

#ifdef GOSAM
constexpr int kLabel = 0, kSlot = 2, kSlots = 60;
constexpr double kFactor = 1;
constexpr const char* kAlphaS = "alphaS";
#else
constexpr int kLabel = 1, kSlot = 4, kSlots = 11;
constexpr double kFactor = 2;  // NJet's published values lack the photons' symmetry factor
constexpr const char* kAlphaS = "alphas";
#endif

std::string legs;
ampnn::Parameters parameters = ampnn::kUnitCouplings;
double top_mass = 0;

std::string mode() { return std::getenv("STAND_IN") == nullptr ? "" : std::getenv("STAND_IN"); }

}  // namespace

extern "C" {

// Like the real ones, it needs a contract that was signed beforehand.
void OLP_Start(const char* contract, int* status) {
  std::ifstream file(contract);
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with("| 1 " + std::to_string(kLabel))) legs = line.substr(0, line.find('|'));
  }
  *status = legs.empty() ? 0 : 1;
}

void OLP_SetParameter(const char* key, const double* re, const double* /*im*/, int* status) {
  const std::string name = key;
  if (name == kAlphaS) parameters.alpha_s = *re;
  if (name == "alpha") parameters.alpha = *re;
  if (name == "mass(6)") top_mass = *re;
  *status = name == kAlphaS || name == "alpha" || name.ends_with("(6)") ? 1 : 2;
}

void OLP_EvalSubProcess2(const int* label, const double* p, const double* /*mu*/, double* result,
                         double* accuracy) {
  if (*label != kLabel) std::abort();
  if (mode() == "top") top_mass = 173;
  const ampnn::Process process(top_mass > 0 ? legs + "[mt=" + std::to_string(top_mass) + "]"
                                            : legs);
  std::vector<ampnn::Momentum> momenta(process.legs());
  for (ampnn::Momentum& momentum : momenta) {
    momentum = {p[0], p[1], p[2], p[3]};
    p += 5;
  }
  // Tests mark points by scaling them far beyond any collider.
  const bool is_marked = momenta[0].e > 1e6;
  if (is_marked && mode() == "crash") {
    std::fputs("the stand-in gives up\n", stderr);
    std::abort();
  }
  if (is_marked && mode() == "hang") pause();
  std::fill_n(result, kSlots, -1.0);
  const double factor = mode().starts_with("times ") ? std::stod(mode().substr(6)) : 1;
  result[kSlot] =
      factor * kFactor * ampnn::exact_provider(process)->evaluate({momenta, parameters}).value;
  *accuracy = is_marked || (mode() == "unstable" && momenta[2].x > 0.8 * momenta[2].e) ? 0.1 : 1e-9;
}
}
