// Adds weights to each finished event: the exact amplitude's, and one for each replica.

#include <algorithm>
#include <optional>
#include <vector>

#include "ATOOLS/Org/Message.H"
#include "ATOOLS/Phys/Blob.H"
#include "SHERPA/Initialization/Initialization_Handler.H"
#include "SHERPA/Main/Sherpa.H"
#include "SHERPA/PerturbativePhysics/Matrix_Element_Handler.H"
#include "SHERPA/Tools/Userhook_Base.H"
#include "loop_induced.hpp"
#include "replica_weights.hpp"

namespace ampnn::sherpa {

class Hook final : public SHERPA::Userhook_Base {
 public:
  explicit Hook(SHERPA::Sherpa* sherpa)
      : Userhook_Base("NNProvider"), handler_(sherpa->GetInitHandler()->GetMatrixElementHandler()) {
    std::size_t replicas = 1;
    for (PHASIC::Process_Base* process : handler_->AllProcesses()) {
      if (const auto* ours = process->Get<LoopInduced>()) {
        replicas = std::max(replicas, ours->replicas());
      }
    }
    if (settings_.replica_weights && replicas > 1) {
      replica_weights_.emplace(*sherpa->GetInitHandler()->GetVariations(), replicas);
    }
  }

  ATOOLS::Return_Value::code Run(ATOOLS::Blob_List* blobs, double& /*weight*/) override {
    if (!settings_.exact_weight && !replica_weights_) return ATOOLS::Return_Value::Nothing;
    ATOOLS::Blob& signal = *blobs->FindFirst(ATOOLS::btp::Signal_Process);
    auto* process = handler_->Process()->Get<LoopInduced>();
    if (settings_.exact_weight) {
      const double ratio = process == nullptr ? 1 : process->exact_ratio();
      // Sherpa writes this datum out as the named weight "UserHook".
      signal.AddData("UserHook",
                     new ATOOLS::Blob_Data<double>(signal["Weight"]->Get<double>() * ratio));
    }
    if (replica_weights_) {
      replica_weights_->attach(signal,
                               process == nullptr ? std::vector{1.0} : process->replica_ratios());
    }
    return ATOOLS::Return_Value::Success;
  }

  void Finish() override {
    if (replica_weights_) msg_Out() << replica_weights_->summary();
  }

 private:
  Settings settings_;
  SHERPA::Matrix_Element_Handler* handler_;
  std::optional<ReplicaWeights> replica_weights_;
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
  stream << "Exact and replica weights for ampnn's events";
}
