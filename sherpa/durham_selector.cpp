// `DurhamJets N Y` asks for at least N jets at the resolution Y. Sherpa's own NLO selectors cut
// on transverse momenta, which would distort event shapes at a lepton collider.

#include <vector>

#include "ATOOLS/Org/Data_Reader.H"
#include "ATOOLS/Phys/NLO_Subevt.H"
#include "PHASIC++/Main/Process_Integrator.H"
#include "PHASIC++/Process/Process_Base.H"
#include "PHASIC++/Selectors/Selector.H"
#include "core/annihilation.hpp"
#include "core/text.hpp"
#include "run_card.hpp"

namespace ampnn::sherpa {

class DurhamSelector final : public PHASIC::Selector_Base {
 public:
  explicit DurhamSelector(const PHASIC::Selector_Key& key)
      : Selector_Base("DurhamJets"), flavours_(key.p_proc->Process()->Flavours()) {
    const auto fields = key.empty() ? std::vector<std::string>{} : key.front();
    jets_ = fields.size() == 2 ? parse_number<std::size_t>(fields[0]).value_or(0) : 0;
    resolution_ = fields.size() == 2 ? parse_number<double>(fields[1]).value_or(0) : 0;
    if (jets_ < 3 || jets_ > kMaxClustered || !(resolution_ > 0 && resolution_ < 1)) {
      stop("expected 'DurhamJets N Y', with 3 to 8 jets and a resolution between 0 and 1");
    }
    if (flavours_[0].Strong() || flavours_[1].Strong()) stop("DurhamJets is for lepton beams");
    m_sel_log = new PHASIC::Selector_Log(m_name);
    SetProcess(key.p_proc);
  }

  bool Trigger(const ATOOLS::Vec4D_Vector& momenta) override {
    return passes(momenta, flavours_.data(), flavours_.size());
  }
  // The last subevent is the one in question: the real emission, or one of its dipoles.
  bool JetTrigger(const ATOOLS::Vec4D_Vector& momenta, ATOOLS::NLO_subevtlist* subevents) override {
    return passes(momenta, subevents->back()->p_fl, subevents->back()->m_n);
  }
  bool NoJetTrigger(const ATOOLS::Vec4D_Vector& /*momenta*/) override { return true; }
  void BuildCuts(PHASIC::Cut_Data* /*cuts*/) override {}

 private:
  bool passes(const ATOOLS::Vec4D_Vector& momenta, const ATOOLS::Flavour* flavours,
              std::size_t legs) {
    partons_.clear();
    for (std::size_t leg = kIncoming; leg < legs; ++leg) {
      const ATOOLS::Vec4D& p = momenta[leg];
      if (flavours[leg].Strong()) partons_.push_back({p[0], p[1], p[2], p[3]});
    }
    const bool fails =
        stopping([&] { return durham_resolutions<double>(partons_)[jets_] <= resolution_; });
    return m_sel_log->Hit(fails) == 0;
  }

  ATOOLS::Flavour_Vector flavours_;
  std::size_t jets_;
  double resolution_;
  std::vector<Momentum> partons_;
};

}  // namespace ampnn::sherpa

using ampnn::sherpa::DurhamSelector;
using PHASIC::Selector_Base;
using PHASIC::Selector_Key;

DECLARE_GETTER(DurhamSelector, "DurhamJets", Selector_Base, Selector_Key);

Selector_Base* ATOOLS::Getter<Selector_Base, Selector_Key, DurhamSelector>::operator()(
    const Selector_Key& key) const {
  return new DurhamSelector(key);
}

void ATOOLS::Getter<Selector_Base, Selector_Key, DurhamSelector>::PrintInfo(
    std::ostream& stream, const size_t /*width*/) const {
  stream << "DurhamJets n y_cut";
}
