// The matrix-element generator that `Loop_Generator NNProvider` loads.

#include <algorithm>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "ATOOLS/Org/Data_Reader.H"
#include "ATOOLS/Org/Message.H"
#include "ATOOLS/Org/Run_Parameter.H"
#include "MODEL/Main/Model_Base.H"
#include "PHASIC++/Process/ME_Generator_Base.H"
#include "PHASIC++/Process/ME_Generators.H"
#include "PHASIC++/Process/Tree_ME2_Base.H"
#include "loop_induced.hpp"
#include "tree_generator.hpp"
#include "virtuals.hpp"

namespace ampnn::sherpa {

// The Born, the subtraction and the real emission of an NLO calculation are Comix's or Amegic's,
// and so are the trees that a run with lepton beams merges with it.
bool is_for_tree_generator(const PHASIC::Process_Info& info) {
  return info.m_fi.NLOType() != PHASIC::nlo_type::lo || info.m_nlomode != 0 ||
         (info.m_ckkw != 0 && info.m_ii.m_ps.front().m_fl.IsLepton());
}

class Generator final : public PHASIC::ME_Generator_Base {
 public:
  Generator() : ME_Generator_Base("NNProvider") {}
  Generator(const Generator&) = delete;
  Generator& operator=(const Generator&) = delete;
  ~Generator() override {
    for (const auto& process : processes_) msg_Out() << process->summary();
    msg_Out() << virtuals_.summary();
  }

  bool Initialize(const std::string& path, const std::string& file, MODEL::Model_Base* /*model*/,
                  BEAM::Beam_Spectra_Handler* beams, PDF::ISR_Handler* isr) override {
    beams_ = beams;
    isr_ = isr;
    ATOOLS::Data_Reader reader(" ", ";", "#", "=");
    reader.AddWordSeparator("\t");
    reader.SetInputPath(path);
    reader.SetInputFile(file);
    SetPSMasses(&reader);
    ATOOLS::rpa->gen.AddCitation(
        1,
        "ampnn's surrogates follow \\cite{Aylett-Bullock:2021hmo,Maitre:2023dqz}, and its exact "
        "amplitudes use COLLIER \\cite{Denner:2016kdg}.");
    go_first();
    // While recording, the matrix element is only a guide for the integrator.
    if (settings_.record > 0) ATOOLS::rpa->gen.SetNumberOfEvents(0);
    return true;
  }

  PHASIC::Process_Base* InitializeProcess(const PHASIC::Process_Info& info, bool /*add*/) override {
    if (info.m_loopgenerator != Name() && info.m_megenerator != Name()) return nullptr;
    if (is_for_tree_generator(info)) return nullptr;
    if (info.m_ckkw != 0) stop("loop-induced multi-jet merging (CKKW) is not supported");
    if (info.m_ii.IsGroup() || info.m_fi.IsGroup()) {
      stop(
          "a container such as 93 stands for many channels, each of which needs a model: "
          "write one process block for each, with 21 for a gluon");
    }
    request_hook();
    auto process = stopping(
        [&] { return std::make_unique<LoopInduced>(info, this, beams_, isr_, settings_); });
    return processes_.emplace_back(std::move(process)).get();
  }

  ATOOLS::Cluster_Amplitude* ClusterConfiguration(PHASIC::Process_Base* process,
                                                  const ATOOLS::Vec4D_Vector& momenta,
                                                  const size_t& /*mode*/) override {
    return process->Get<LoopInduced>()->core_amplitude(momenta);
  }

  // Sherpa calls this once it has set up all processes.
  int PerformTests() override {
    virtuals_.require_complete();
    return 1;
  }
  bool NewLibraries() override { return false; }

 private:
  // Sherpa offers a process to each generator in turn. Comix and Amegic record that they found no
  // diagrams, and fail on that record in the next run, so they must not be asked. The list is
  // reached through one of them, whose address Sherpa keeps as text among the run's variables.
  void go_first() {
    for (const char* name : {"Comix", "Amegic"}) {
      void* address = nullptr;
      std::istringstream(ATOOLS::rpa->gen.Variable(name)) >> address;
      auto* list =
          address == nullptr ? nullptr : static_cast<ME_Generator_Base*>(address)->Generators();
      if (list == nullptr) continue;
      const auto self = std::ranges::find(*list, this);
      std::rotate(list->begin(), self, self + 1);
      SetGenerators(list);
      for (ME_Generator_Base*& other : *list) {
        if (other->Name() != "Comix" && other->Name() != "Amegic") continue;
        other = new TreeGenerator(other, list, virtuals_);
      }
      return;
    }
  }

  Settings settings_;
  Virtuals virtuals_{settings_};
  BEAM::Beam_Spectra_Handler* beams_ = nullptr;
  PDF::ISR_Handler* isr_ = nullptr;
  std::vector<std::unique_ptr<LoopInduced>> processes_;
};

// Amegic and Internal look here for a matrix element when a process block names one of them.
struct WrongGenerator {};

}  // namespace ampnn::sherpa

using ampnn::sherpa::Generator;
using ampnn::sherpa::WrongGenerator;
using PHASIC::ME_Generator_Base;
using PHASIC::ME_Generator_Key;
using PHASIC::Process_Info;
using PHASIC::Tree_ME2_Base;

DECLARE_GETTER(Generator, "NNProvider", ME_Generator_Base, ME_Generator_Key);

ME_Generator_Base* ATOOLS::Getter<ME_Generator_Base, ME_Generator_Key, Generator>::operator()(
    const ME_Generator_Key& /*key*/) const {
  return new Generator();
}

void ATOOLS::Getter<ME_Generator_Base, ME_Generator_Key, Generator>::PrintInfo(
    std::ostream& stream, const size_t /*width*/) const {
  stream << "Loop-induced processes and virtual corrections from ampnn";
}

DECLARE_TREEME2_GETTER(WrongGenerator, "NNProvider")

Tree_ME2_Base* ATOOLS::Getter<Tree_ME2_Base, Process_Info, WrongGenerator>::operator()(
    const Process_Info& info) const {
  if (info.m_loopgenerator != "NNProvider" || ampnn::sherpa::is_for_tree_generator(info)) {
    return nullptr;
  }
  ampnn::sherpa::stop("Loop_Generator NNProvider brings its own generator: remove 'ME_Generator " +
                      info.m_megenerator + "' from the process block");
}
