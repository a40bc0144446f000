#include "virtuals.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "ATOOLS/Org/Message.H"
#include "ATOOLS/Org/Run_Parameter.H"
#include "MODEL/Main/Running_AlphaS.H"
#include "PHASIC++/Process/Virtual_ME2_Base.H"
#include "core/text.hpp"

namespace ampnn::sherpa {
namespace {

Virtuals* current = nullptr;

// The first points of an integration are not yet drawn like the cross section.
constexpr double kFreeUnanswered = 20;

bool is_exact_run(const Settings& settings) {
  return settings.models.size() == 1 && lower(settings.models[0]) == "exact";
}

bool has_exact(const Settings& settings) {
  return !settings.exact.empty() && lower(settings.exact) != "none";
}

// Sherpa's own alpha_s has six flavours above the top mass, and a PDF set's may have five. Only
// its slope tells: that of 2 pi / alpha_s in ln(mu^2) is 11/2 - n_f / 3.
bool top_runs_in_alpha_s(double top_mass) {
  const auto inverse = [&](double logarithm) {
    return 1 / (kLoopFactor * (*MODEL::as)(top_mass * top_mass * std::exp(logarithm)));
  };
  return (inverse(-0.5) - inverse(-1.5)) - (inverse(1.5) - inverse(0.5)) > 1.0 / 6;
}

// Sherpa multiplies its three numbers by the Born and by alpha_s / 2 pi. The base class's defaults
// are BLHA's conventions: CDR, with the factor (4 pi)^eps / Gamma(1 - eps).
class Virtual final : public PHASIC::Virtual_ME2_Base {
 public:
  Virtual(const PHASIC::Process_Info& info, OlpProcess* olp)
      : Virtual_ME2_Base(info, info.ExtractFlavours()), olp_(olp) {
    if (olp == nullptr) return;
    const Process& process = olp->subprocess().provider().process();
    top_mass_ = process.top_mass();
    if (top_runs_in_alpha_s(top_mass_)) top_running_ = process.alpha_s_power() / 3.0;
  }

  void Calc(const ATOOLS::Vec4D_Vector& momenta) override {
    if (olp_ == nullptr) return current->require_complete();
    const auto slots = olp_->evaluate(momenta, std::sqrt(m_mur2), 1, 1).slots;
    m_res.IR2() = slots[0] / kLoopFactor;
    m_res.IR() = slots[1] / kLoopFactor;
    m_res.Finite() = slots[2] / kLoopFactor;
    // The k-factor is for a Born with the five-flavour coupling.
    if (const double ratio = m_mur2 / (top_mass_ * top_mass_); ratio > 1) {
      m_res.Finite() -= top_running_ * std::log(ratio);
    }
    // Sherpa does not tell a point's weight, but its integrator draws points like their weights.
    const auto unanswered = static_cast<double>(olp_->subprocess().unanswered());
    const auto calls = static_cast<double>(olp_->calls());
    if (unanswered <= kFreeUnanswered + kMaxUnansweredShare * calls) return;
    stop(std::format(
        "neither the model nor an exact provider covers {} of {} points of {}; tighten the cuts, "
        "keep the energy fixed, train a model for them, or name a provider with NN_EXACT",
        unanswered, calls, olp_->name()));
  }

 private:
  OlpProcess* olp_;
  double top_mass_ = 0, top_running_ = 0;
};

}  // namespace

Virtuals::Virtuals(const Settings& settings) : settings_(settings) { current = this; }

Virtuals::~Virtuals() { current = nullptr; }

std::string Virtuals::prepare(const PHASIC::Process_Info& info) {
  is_prepared_ = true;
  if (info.m_fi.m_nloewtype != PHASIC::nlo_type::lo) stop("only QCD corrections are supported");
  if (!info.m_ii.IsGroup() && !info.m_fi.IsGroup() &&
      Process(legs_text(info.ExtractFlavours())).is_loop_induced()) {
    stop("a loop-induced process is supported only at leading order, not at NLO");
  }
  if (settings_.record > 0 || settings_.exact_weight || settings_.states_replica_weights) {
    stop("NN_RECORD, NN_EXACT_WEIGHT and NN_REPLICA_WEIGHTS are for loop-induced processes only");
  }
  std::string key = AMPNN_VERSION + settings_.exact + settings_.policy.name;
  if (!is_exact_run(settings_)) {
    for (const auto& name : settings_.models.empty() ? shipped_models() : settings_.models) {
      key += load_surrogate(name)->description().identity;
    }
  }
  return "__NN" + checksum(key + physics_settings(info.m_selectorfile));
}

std::string Virtuals::model_for(const Process& process) const {
  if (is_exact_run(settings_)) return "exact";
  if (!process.is_annihilation()) throw Error("ampnn has models only for e+ e- -> partons");
  const auto names = settings_.models.empty() ? std::vector{shipped_model(process)}
                                              : models_for(process.legs_str(), settings_);
  if (names.empty()) throw Error("no model in NN_MODEL has these legs");
  if (names.size() > 1)
    stop(std::format("{} in NN_MODEL are all for {}", join(names), process.str()));
  const auto [lowest, highest] = load_surrogate(names[0])->description().energies;
  const double energy = ATOOLS::rpa->gen.Ecms();
  if (energy < lowest || energy > highest) {
    throw Error(std::format("{} holds from {:.6g} to {:.6g} GeV, not at {:g}", names[0], lowest,
                            highest, energy));
  }
  return names[0];
}

OlpProcess* Virtuals::open(const PHASIC::Process_Info& info) {
  if (!is_prepared_) stop("in ME_SIGNAL_GENERATOR, name NNProvider after Comix or Amegic");
  const std::string legs = legs_text(info.ExtractFlavours());
  const Process process = Process(with_constants(legs, settings_)).with_lightest_flavours();
  if (info.m_maxcpl.size() < 2 || info.m_maxcpl[1] != process.alpha_power()) {
    stop(std::format("the virtual correction of {} is to the Born with Order (*,{}): state that",
                     legs, process.alpha_power()));
  }
  const std::string name = process.str();
  if (processes_.contains(name)) return processes_[name].get();
  std::string model = "exact";
  try {
    model = model_for(process);
  } catch (const Error& reason) {
    if (!has_exact(settings_)) {
      const auto is_same = [&](const auto& other) { return other.first.is_equivalent(process); };
      if (std::ranges::none_of(missing_, is_same)) missing_.emplace_back(process, reason.what());
      return nullptr;
    }
    msg_Info() << "\nNNProvider: " << legs << " goes to the exact provider: " << reason.what();
  }
  std::string order = std::format("AmplitudeType Loop\nExtra AmpnnModel {}\nExtra AmpnnAudit {}\n",
                                  model, settings_.audit);
  if (has_exact(settings_) || settings_.states_policy) {
    order += "Extra AmpnnReweight " + settings_.policy.name + "\n";
  }
  const auto& opened = processes_[name] = std::make_unique<OlpProcess>(name, order, settings_);
  msg_Info() << "\nNNProvider: " << opened->subprocess().summary() << '\n';
  return opened.get();
}

void Virtuals::require_complete() const {
  std::string list;
  for (const auto& [process, reason] : missing_) {
    list += std::format(" {} ({}).", process.names_str(), reason);
  }
  if (list.empty()) return;
  stop("these subprocesses need a model in NN_MODEL, or an exact provider in NN_EXACT:" + list);
}

std::string Virtuals::summary() const {
  std::string text;
  for (const auto& [name, olp] : processes_) {
    if (olp == nullptr) continue;  // the run stopped while opening it
    text += olp->summary();
    if (const auto* corrector = olp->subprocess().corrector()) {
      text += corrector->summary("NNProvider: ");
    } else if (olp->subprocess().is_surrogate()) {
      text += "NNProvider: it was not reweighted, and carries the model's bias\n";
    }
  }
  return text;
}

}  // namespace ampnn::sherpa

using ampnn::sherpa::Virtual;
using PHASIC::Process_Info;
using PHASIC::Virtual_ME2_Base;

DECLARE_VIRTUALME2_GETTER(Virtual, "NNProvider")

Virtual_ME2_Base* ATOOLS::Getter<Virtual_ME2_Base, Process_Info, Virtual>::operator()(
    const Process_Info& info) const {
  using ampnn::sherpa::current;
  if (info.m_loopgenerator != "NNProvider" || current == nullptr) return nullptr;
  return new Virtual(info, ampnn::sherpa::stopping([&] { return current->open(info); }));
}
