// With NN_EXACT_WEIGHT, gives each accepted event the weight that the exact amplitude would give.

#include "ATOOLS/Phys/Blob.H"
#include "SHERPA/Initialization/Initialization_Handler.H"
#include "SHERPA/Main/Sherpa.H"
#include "SHERPA/PerturbativePhysics/Matrix_Element_Handler.H"
#include "SHERPA/Tools/Userhook_Base.H"
#include "loop_induced.hpp"

namespace ampnn::sherpa {

class Hook final : public SHERPA::Userhook_Base {
 public:
  explicit Hook(SHERPA::Sherpa* sherpa)
      : Userhook_Base("NNProvider"),
        handler_(sherpa->GetInitHandler()->GetMatrixElementHandler()) {}

  ATOOLS::Return_Value::code Run(ATOOLS::Blob_List* blobs, double& /*weight*/) override {
    if (!settings_.exact_weight) return ATOOLS::Return_Value::Nothing;
    ATOOLS::Blob& signal = *blobs->FindFirst(ATOOLS::btp::Signal_Process);
    auto* process = handler_->Process()->Get<LoopInduced>();
    const double ratio = process == nullptr ? 1 : process->exact_ratio();
    // Sherpa writes this datum out as the named weight "UserHook".
    signal.AddData("UserHook",
                   new ATOOLS::Blob_Data<double>(signal["Weight"]->Get<double>() * ratio));
    return ATOOLS::Return_Value::Success;
  }

 private:
  Settings settings_;
  SHERPA::Matrix_Element_Handler* handler_;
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
  stream << "Exact weights for ampnn's events";
}
