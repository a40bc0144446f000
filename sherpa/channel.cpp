#include "channel.hpp"

#include <cmath>

#include "ATOOLS/Org/Data_Reader.H"
#include "ATOOLS/Org/Run_Parameter.H"
#include "BEAM/Main/Beam_Spectra_Handler.H"
#include "PDF/Main/ISR_Handler.H"
#include "PHASIC++/Channels/Multi_Channel.H"
#include "PHASIC++/Channels/Single_Channel.H"
#include "PHASIC++/Main/Process_Integrator.H"
#include "PHASIC++/Process/Process_Info.H"
#include "core/kinematics.hpp"

namespace ampnn::sherpa {
namespace {

// Hands over the point's s and rapidity. The final state carries all of the weight.
class InitialState final : public PHASIC::Single_Channel {
 public:
  explicit InitialState(const AdaptiveChannel& channel) : channel_(channel) {
    name = "NNProvider";
    alpha = 1;
  }

  using Single_Channel::GeneratePoint;
  using Single_Channel::GenerateWeight;

  // Entries 0 and 1 of `s` are its limits. Sherpa complains of a value beyond them, but quietly
  // drops a point whose x is above 1.
  void GeneratePoint(ATOOLS::Info_Key& s, ATOOLS::Info_Key& rapidity, const double* /*random*/,
                     const int /*mode*/) override {
    constexpr double kImpossibleRapidity = 100;
    const Momenta momenta = channel_.momenta();
    const double own = partonic_s(momenta);
    const bool is_allowed = own >= s[0] && own <= s[1];
    s[3] = is_allowed ? own : s[1];
    rapidity[2] = is_allowed ? std::log(momenta[0].e / momenta[1].e) / 2 : kImpossibleRapidity;
  }
  void GenerateWeight(const int /*mode*/) override { weight = 1; }
  void MPISync() override {}

 private:
  const AdaptiveChannel& channel_;
};

// It holds no single channel, which spares each point two boosts to the partons' rest frame.
class FinalState final : public PHASIC::Multi_Channel {
 public:
  explicit FinalState(const AdaptiveChannel& channel)
      : Multi_Channel("NNProvider"), channel_(channel) {
    s1xmin = 0;
  }

  // Sherpa's incoming momenta are in the laboratory, where the beams' energies may differ.
  void GeneratePoint(ATOOLS::Vec4D* lab, PHASIC::Cut_Data* /*cuts*/) override {
    const Momenta momenta = channel_.momenta();
    const double boost = lab[0][0] / momenta[0].e;
    for (const Momentum& p : momenta) {
      const double plus = (p.e + p.z) * boost / 2;
      const double minus = (p.e - p.z) / boost / 2;
      *lab++ = ATOOLS::Vec4D(plus + minus, p.x, p.y, plus - minus);
    }
  }
  void GenerateWeight(ATOOLS::Vec4D* /*lab*/, PHASIC::Cut_Data* /*cuts*/) override {
    m_weight = channel_.weight();
  }

 private:
  const AdaptiveChannel& channel_;
};

}  // namespace

bool fits_channel(PHASIC::Process_Integrator& integrator) {
  constexpr int kBothBeams = 3;
  return integrator.NOut() > 1 && integrator.ISR()->On() == kBothBeams &&
         integrator.Beam()->On() == 0;
}

void install_channel(const AdaptiveChannel& channel, PHASIC::Phase_Space_Handler& handler) {
  handler.ISRIntegrator()->DropAllChannels();
  handler.ISRIntegrator()->Add(new InitialState(channel));
  delete handler.FSRIntegrator();
  handler.SetFSRIntegrator(new FinalState(channel));
}

Effort::Effort(const PHASIC::Process_Info& info) {
  constexpr int kSherpasSteps = 25;
  ATOOLS::Data_Reader reader(" ", ";", "!", "=");
  reader.AddComment("#");
  reader.AddWordSeparator("\t");
  reader.SetInputPath(ATOOLS::rpa->GetPath());
  reader.SetInputFile(ATOOLS::rpa->gen.Variable("INTEGRATION_DATA_FILE"));
  reader.SetAllowUnits(true);
  steps = std::max(reader.GetValue<int>("PSI_NOPT", kSherpasSteps), 0);
  points = std::max(reader.GetValue<int>("PSI_ITMIN", static_cast<int>(info.m_itmin)), 0);
}

}  // namespace ampnn::sherpa
