#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "PHASIC++/Process/ME_Generator_Base.H"
#include "PHASIC++/Process/Process_Base.H"
#include "virtuals.hpp"

namespace ampnn::sherpa {

// Takes the place of Comix or Amegic in Sherpa's list, to see their processes that have ampnn's
// virtual corrections. Sherpa files an integration under the process's name, so each name gets a
// key. That happens last, since the generators' own files use the names too.
class TreeGenerator final : public PHASIC::ME_Generator_Base {
 public:
  TreeGenerator(ME_Generator_Base* inner, PHASIC::ME_Generators* list, Virtuals& virtuals)
      : ME_Generator_Base(inner->Name()), inner_(inner), virtuals_(virtuals) {
    inner_->SetGenerators(list);
  }

  bool Initialize(const std::string& path, const std::string& file, MODEL::Model_Base* model,
                  BEAM::Beam_Spectra_Handler* beams, PDF::ISR_Handler* isr) override {
    return inner_->Initialize(path, file, model, beams, isr);
  }

  PHASIC::Process_Base* InitializeProcess(const PHASIC::Process_Info& info, bool add) override {
    const bool is_ours =
        info.m_loopgenerator == "NNProvider" && (info.m_fi.NLOType() & PHASIC::nlo_type::loop) != 0;
    const std::string key = is_ours ? stopping([&] { return virtuals_.prepare(info); }) : "";
    PHASIC::Process_Base* process = inner_->InitializeProcess(info, add);
    if (is_ours && process != nullptr) keys_.emplace_back(process, key);
    return process;
  }

  int PerformTests() override {
    const int outcome = inner_->PerformTests();
    for (const auto& [process, key] : keys_) const_cast<std::string&>(process->Name()) += key;
    return outcome;
  }

  bool NewLibraries() override { return inner_->NewLibraries(); }

 private:
  std::unique_ptr<ME_Generator_Base> inner_;
  Virtuals& virtuals_;
  std::vector<std::pair<PHASIC::Process_Base*, std::string>> keys_;
};

}  // namespace ampnn::sherpa
