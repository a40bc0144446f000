// Corrects each finished event with the exact amplitude, and gives it its extra weights.

#include <algorithm>
#include <cmath>
#include <format>
#include <memory>
#include <optional>
#include <vector>

#include "ATOOLS/Org/Message.H"
#include "ATOOLS/Org/Run_Parameter.H"
#include "ATOOLS/Phys/Blob.H"
#include "ATOOLS/Phys/Weight_Info.H"
#include "SHERPA/Initialization/Initialization_Handler.H"
#include "SHERPA/Main/Sherpa.H"
#include "SHERPA/PerturbativePhysics/Matrix_Element_Handler.H"
#include "SHERPA/Tools/Userhook_Base.H"
#include "core/text.hpp"
#include "lhe_output.hpp"
#include "loop_induced.hpp"
#include "named_weights.hpp"
#include "reweighting/audit.hpp"

namespace ampnn::sherpa {
namespace {

using reweighting::Correction;
using reweighting::Record;

void multiply(ATOOLS::Blob& signal, const char* datum, double factor) {
  signal[datum]->Set(signal[datum]->Get<double>() * factor);
}

}  // namespace

class Hook final : public SHERPA::Userhook_Base {
 public:
  explicit Hook(SHERPA::Sherpa* sherpa)
      : Userhook_Base("NNProvider"),
        handler_(sherpa->GetInitHandler()->GetMatrixElementHandler()),
        seed_(std::stoull(checksum(ATOOLS::rpa->gen.Variable("RNG_SEED")), nullptr, 16)) {
    std::size_t replicas = 1;
    for (PHASIC::Process_Base* process : handler_->AllProcesses()) {
      const auto* ours = process->Get<LoopInduced>();
      if (ours == nullptr || !ours->subprocess().is_surrogate()) continue;
      surrogates_.push_back(ours);
      replicas = std::max(replicas, ours->subprocess().replicas());
      legs_ = std::max(legs_, ours->Flavours().size());
      if (ours->corrector() != nullptr && !audit_)
        audit_.emplace(settings_.policy, settings_.audit);
      if (handler_->EventGenerationMode() == 0) continue;
      const reweighting::Ceilings own = ours->error_profile().ceilings();
      ceilings_ = {std::max(ceilings_.sampled, own.sampled),
                   std::max(ceilings_.direct, own.direct)};
    }
    calls_before_ = exact_calls();
    if (surrogates_.empty()) return;
    has_lhe_ = write_records_to_lhe(*sherpa->GetInitHandler()->GetOutputs());
    if (settings_.replica_weights && replicas > 1) replica_shifts_.resize(replicas);
    if (settings_.named_weights) {
      named_weights_ = std::make_unique<NamedWeights>(*sherpa->GetInitHandler()->GetVariations(),
                                                      weight_names());
    }
  }

  ATOOLS::Return_Value::code Run(ATOOLS::Blob_List* blobs, double& /*weight*/) override {
    if (surrogates_.empty() && !settings_.exact_weight) return ATOOLS::Return_Value::Nothing;
    return stopping([&] { return treat(*blobs->FindFirst(ATOOLS::btp::Signal_Process)); });
  }

  void Finish() override {
    if (events_ == 0) return;
    if (audit_) {
      msg_Out() << audit_->summary("NNProvider: ");
    } else if (!surrogates_.empty()) {
      msg_Out() << "NNProvider: the events were not reweighted, and carry the model's bias\n";
    }
    const auto calls = static_cast<double>(exact_calls() - calls_before_);
    msg_Out() << std::format(
        "NNProvider: {} exact calls during generation, or {:.3g} for each event that was kept\n",
        calls, calls / static_cast<double>(ATOOLS::rpa->gen.NumberOfGeneratedEvents()));
    if (replica_shifts_.empty()) return;
    double sum = 0;
    for (const double shift : replica_shifts_) sum += shift * shift;
    msg_Out() << std::format(
        "NNProvider: {} replicas give the events' cross section a relative band of {:.2e}\n",
        replica_shifts_.size(),
        std::sqrt(sum / static_cast<double>(replica_shifts_.size())) / std::abs(total_weight_));
  }

 private:
  bool has_surrogate_weight() const { return audit_ && settings_.exact_weight; }

  std::vector<std::string> weight_names() const {
    std::vector<std::string> names;
    for (std::size_t replica = 1; replica <= replica_shifts_.size(); ++replica) {
      names.push_back(std::format("NNReplica{}", replica));
    }
    if (has_surrogate_weight()) names.emplace_back("NNSurrogate");
    const auto record = Record::names(legs_);
    names.insert(names.end(), record.begin(), audit_ ? record.begin() + 1 : record.end());
    return names;
  }

  unsigned long long exact_calls() const {
    unsigned long long calls = 0;
    for (const LoopInduced* process : surrogates_) calls += process->subprocess().exact_calls();
    return calls;
  }

  ATOOLS::Return_Value::code treat(ATOOLS::Blob& signal) {
    auto* process = handler_->Process()->Get<LoopInduced>();
    const bool needs_record = process != nullptr && (audit_ || has_lhe_ || named_weights_);
    Record record = needs_record ? process->record() : Record{};
    record.seed = seed_;
    record.number = events_++;
    // The subevents of another generator's NLO process stay as they are.
    if (signal["NLO_subeventlist"] == nullptr) record.ceilings = ceilings_;

    const double weight = signal["Weight"]->Get<double>();
    Correction correction;
    if (audit_) {
      const reweighting::Corrector* own = process == nullptr ? nullptr : process->corrector();
      correction = (own == nullptr ? thinner_ : *own)(record);
      audit_->add(correction, weight);
      if (correction.thinning == 0) return ATOOLS::Return_Value::New_Event;
      apply(correction, signal);
    }
    if (settings_.exact_weight) {
      const double ratio = process == nullptr ? 1 : process->exact_ratio();
      // Sherpa writes this datum out as the named weight "UserHook".
      signal.AddData("UserHook",
                     new ATOOLS::Blob_Data<double>(weight * correction.thinning * ratio));
    }
    const auto numbers = audit_ ? std::vector{1.0} : record.numbers(legs_);
    if (has_lhe_) set_lhe_record(signal, numbers);
    if (named_weights_ != nullptr) {
      auto ratios = replica_ratios(process, signal["Weight"]->Get<double>());
      if (has_surrogate_weight()) ratios.push_back(1 / correction.factor);
      named_weights_->attach(signal, ratios, numbers);
    }
    return ATOOLS::Return_Value::Success;
  }

  // python/ampnn/reweighting/weights.py does the same to the weights in a file.
  void apply(const Correction& correction, ATOOLS::Blob& signal) {
    const double factor = correction.factor * correction.thinning;
    multiply(signal, "Weight", factor);
    multiply(signal, "MEWeight", correction.factor);
    multiply(signal, "Weight_Norm", correction.ceiling);
    signal["Variation_Weights"]->Get<SHERPA::Variation_Weights>() *= factor;
    // The original belongs to the process, and serves again if Sherpa repeats the event.
    if (auto* info = signal["MEWeightInfo"]; info != nullptr && factor != 1) {
      weight_info_ = *info->Get<ATOOLS::ME_Weight_Info*>();
      info->Set(&(weight_info_ *= factor));
    }
  }

  // A model with fewer replicas than another repeats them.
  std::vector<double> replica_ratios(LoopInduced* process, double weight) {
    if (replica_shifts_.empty()) return {};
    const auto own = process == nullptr ? std::vector{1.0} : process->replica_ratios();
    std::vector<double> ratios(replica_shifts_.size());
    total_weight_ += weight;
    for (std::size_t replica = 0; replica < ratios.size(); ++replica) {
      ratios[replica] = own[replica % own.size()];
      replica_shifts_[replica] += weight * (ratios[replica] - 1);
    }
    return ratios;
  }

  Settings settings_;
  SHERPA::Matrix_Element_Handler* handler_;
  std::vector<const LoopInduced*> surrogates_;
  std::uint32_t seed_;
  std::uint64_t events_ = 0;
  std::size_t legs_ = 0;
  // One for all processes, so that their unweighted events keep one weight.
  reweighting::Ceilings ceilings_;
  reweighting::Corrector thinner_{settings_.policy};
  std::optional<reweighting::Audit> audit_;  // if events are corrected
  unsigned long long calls_before_ = 0;
  ATOOLS::ME_Weight_Info weight_info_;
  bool has_lhe_ = false;
  std::unique_ptr<NamedWeights> named_weights_;
  double total_weight_ = 0;
  std::vector<double> replica_shifts_;  // of that total
};

}  // namespace ampnn::sherpa

using ampnn::sherpa::Hook;
using SHERPA::Userhook_Arguments;
using SHERPA::Userhook_Base;

DECLARE_GETTER(Hook, "NNProvider", Userhook_Base, Userhook_Arguments);

Userhook_Base* ATOOLS::Getter<Userhook_Base, Userhook_Arguments, Hook>::operator()(
    const Userhook_Arguments& arguments) const {
  return new Hook(arguments.p_sherpa);
}

void ATOOLS::Getter<Userhook_Base, Userhook_Arguments, Hook>::PrintInfo(
    std::ostream& stream, const size_t /*width*/) const {
  stream << "Exact reweighting of ampnn's events";
}
