#include "named_weights.hpp"

#include <algorithm>

#include "ATOOLS/Phys/NLO_Subevt.H"
#include "PDF/Main/PDF_Base.H"

namespace ampnn::sherpa {
namespace {

using SHERPA::Subevent_Weights_Vector;
using SHERPA::Variation_Parameters;
using SHERPA::Variation_Weights;
using SHERPA::Variations_Type;

// Sherpa names a variation after its PDF, and throws if it has none. This one is never evaluated.
struct NoPdf final : PDF::PDF_Base {
  void CalculateSpec(const double& /*x*/, const double& /*q2*/) override {}
  double GetXPDF(const ATOOLS::Flavour& /*flavour*/) override { return 0; }
  double GetXPDF(const kf_code& /*code*/, bool /*anti*/) override { return 0; }
  PDF_Base* GetCopy() override { return new NoPdf(); }
};

Variation_Parameters* named_variation(const std::string& name) {
  auto* variation = new Variation_Parameters(1, 1, 1, 1, PHASIC::asscontrib::none, 0, new NoPdf(),
                                             nullptr, nullptr, true);
  const_cast<std::string&>(variation->m_name) = name;  // Sherpa has no other way to set it
  return variation;
}

// Only the NLO events of another generator's process have several.
Subevent_Weights_Vector nominal_weights(ATOOLS::Blob& signal) {
  Subevent_Weights_Vector weights;
  if (auto* subevents = signal["NLO_subeventlist"]) {
    for (const auto* sub : *subevents->Get<ATOOLS::NLO_subevtlist*>()) {
      weights.push_back(sub->m_result);
    }
  } else {
    weights.push_back(signal["Weight"]->Get<double>());
  }
  return weights;
}

}  // namespace

NamedWeights::NamedWeights(const SHERPA::Variations& sherpas, const std::vector<std::string>& names)
    : variations_(sherpas), borrowed_(parameters().size()) {
  for (const std::string& name : names) parameters().push_back(named_variation(name));
}

// A list of variations deletes its entries, and Sherpa deletes its own.
NamedWeights::~NamedWeights() {
  parameters().erase(parameters().begin(), parameters().begin() + static_cast<long>(borrowed_));
}

SHERPA::Variations::Parameters_Vector& NamedWeights::parameters() {
  return const_cast<SHERPA::Variations::Parameters_Vector&>(*variations_.GetParametersVector());
}

NamedWeights::Table NamedWeights::sherpas_weights(const Variation_Weights& weights,
                                                  Variations_Type::code type,
                                                  std::size_t subevents) {
  Table table(parameters().size(), Subevent_Weights_Vector(subevents));
  for (std::size_t i = 0; i < weights.GetNumberOfVariations(); ++i) {
    for (std::size_t sub = 0; sub < subevents; ++sub) {
      table[i][sub] = weights.GetVariationWeightAt(i, type, static_cast<int>(sub));
    }
  }
  return table;
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): Sherpa asks for a member.
Subevent_Weights_Vector NamedWeights::look_up(Variation_Parameters* /*parameters*/,
                                              Variation_Weights* weights, Table& table) {
  return table[weights->CurrentParametersIndex()];
}

void NamedWeights::attach(ATOOLS::Blob& signal, std::span<const double> ratios,
                          std::span<const double> numbers) {
  const auto& sherpas = signal["Variation_Weights"]->Get<Variation_Weights>();
  const Subevent_Weights_Vector nominal = nominal_weights(signal);
  Table main = sherpas_weights(sherpas, Variations_Type::main, nominal.size());
  Table shower = sherpas_weights(sherpas, Variations_Type::sudakov, nominal.size());
  auto next = main.begin() + static_cast<long>(borrowed_);
  for (const double ratio : ratios) (*next++ = nominal) *= ratio;
  for (const double number : numbers) std::ranges::fill(*next++, number);
  Variation_Weights extended(&variations_);
  extended.InitialiseWeights(&NamedWeights::look_up, *this, main, Variations_Type::main);
  extended.InitialiseWeights(&NamedWeights::look_up, *this, shower, Variations_Type::sudakov);
  signal.AddData("Variation_Weights", new ATOOLS::Blob_Data<Variation_Weights>(extended));
}

}  // namespace ampnn::sherpa
