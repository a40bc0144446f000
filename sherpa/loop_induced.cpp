#include "loop_induced.hpp"

#include <cmath>
#include <format>
#include <fstream>
#include <vector>

#include "ATOOLS/Math/Random.H"
#include "ATOOLS/Org/Message.H"
#include "ATOOLS/Org/My_File.H"
#include "ATOOLS/Org/Run_Parameter.H"
#include "MODEL/Main/Model_Base.H"
#include "PDF/Main/Cluster_Definitions_Base.H"
#include "PDF/Main/ISR_Handler.H"
#include "PHASIC++/Channels/Multi_Channel.H"
#include "PHASIC++/Channels/Rambo.H"
#include "PHASIC++/Main/Phase_Space_Handler.H"
#include "PHASIC++/Main/Process_Integrator.H"
#include "PHASIC++/Process/ME_Generator_Base.H"
#include "PHASIC++/Selectors/Combined_Selector.H"
#include "channel.hpp"
#include "core/text.hpp"

namespace ampnn::sherpa {
namespace {

// Of what WriteOut stores.
constexpr const char* kStoredFormat = "3";

// Of the cross section, in events above the maximum of unweighting. With the error of its estimate,
// it stays below 0.1%.
constexpr double kOverweightShare = 5e-4;

double running(const MODEL::Coupling_Map& couplings, const char* name) {
  const MODEL::Coupling_Data* coupling = couplings.Get(name);
  return coupling->Default() * coupling->Factor();
}

std::string order_for(const std::string& legs, const Settings& settings) {
  std::string order = "AmplitudeType LoopInduced\n";
  if (settings.models.empty()) return order;
  const auto matches = settings.models.size() == 1 ? settings.models : models_for(legs, settings);
  if (matches.size() != 1) {
    stop(std::format("{} of the models in NN_MODEL were trained for {}, and exactly one must be",
                     matches.size(), legs));
  }
  return order + "Extra AmpnnModel " + matches[0] + "\n";
}

}  // namespace

LoopInduced::LoopInduced(const PHASIC::Process_Info& info, PHASIC::ME_Generator_Base* generator,
                         BEAM::Beam_Spectra_Handler* beams, PDF::ISR_Handler* isr,
                         const Settings& settings)
    : settings_(settings) {
  if (settings_.record > 0) settings_.models = {"envelope"};
  p_gen = generator;
  Process_Base::Init(info, beams, isr);
  const std::string legs = legs_text(m_flavs);
  olp_ = std::make_unique<OlpProcess>(with_constants(legs, settings_), order_for(legs, settings_),
                                      settings_);
  const blha::Subprocess& served = subprocess();
  const Process& process = served.provider().process();
  m_mincpl = m_maxcpl = {static_cast<double>(process.alpha_s_power()),
                         static_cast<double>(process.alpha_power())};
  if (served.is_surrogate() && settings_.policy.kind != reweighting::Policy::Kind::kOff &&
      (served.has_exact() || settings_.states_policy)) {
    corrector_.emplace(settings_.policy, served.provider(), served.exact());
  }
  if (served.is_surrogate() && settings_.exact_weight) served.exact();  // fails now, if at all
  check_orders(info);
  MODEL::s_model->GetCouplings(m_cpls);
  p_int->SetHelicityScheme(info.m_hls);
  // Sherpa files an integration under the process's name, and reuses whatever it finds there.
  const std::string physics = physics_settings(info.m_selectorfile);
  m_name += "__NN" + checksum(kStoredFormat + served.identity() + process.str() + physics);
  states_max_epsilon_ = physics.find("Max_Epsilon") != std::string::npos;
  msg_Info() << "\nNNProvider: " << served.summary() << '\n';
}

void LoopInduced::check_orders(const PHASIC::Process_Info& info) const {
  for (std::size_t i = 0; i < m_maxcpl.size(); ++i) {
    if ((i < info.m_mincpl.size() && m_maxcpl[i] < info.m_mincpl[i]) ||
        (i < info.m_maxcpl.size() && m_maxcpl[i] > info.m_maxcpl[i])) {
      stop(std::format("{} has Order ({},{}), which the process block excludes", olp_->name(),
                       m_maxcpl[0], m_maxcpl[1]));
    }
  }
}

double LoopInduced::Partonic(const ATOOLS::Vec4D_Vector& momenta, int mode) {
  if (mode == 1) return m_mewgtinfo.m_B = m_lastxs;
  if (Selector()->Result() == 0) return m_mewgtinfo.m_B = m_lastxs = 0;
  p_scale->CalculateScale(momenta);
  if (is_rough_) return m_lastxs = subprocess().envelope()(Momenta(to_momenta(momenta)));
  const auto [slots, accuracy] =
      olp_->evaluate(momenta, std::sqrt(p_scale->Scale(ATOOLS::stp::ren)),
                     running(m_cpls, "Alpha_QCD"), running(m_cpls, "Alpha_QED"));
  latest_error_ = accuracy;
  return m_mewgtinfo.m_B = m_lastxs = slots[0] * KFactor();
}

// Sherpa asks for this unless the card names an INTEGRATOR. It then derives channels for the
// initial state from Rambo, so ours can take the place of both only afterwards.
bool LoopInduced::FillIntegrator(PHASIC::Phase_Space_Handler* handler) {
  if (fits_channel(*p_int)) {
    channel_.emplace(subprocess().provider().process(), ATOOLS::rpa->gen.Ecms(),
                     [] { return ATOOLS::ran->Get(); });
  }
  handler->FSRIntegrator()->DropAllChannels();
  handler->FSRIntegrator()->Add(
      new PHASIC::Rambo(static_cast<int>(m_nin), static_cast<int>(m_nout), m_flavs.data(), p_gen));
  return false;
}

void LoopInduced::AddPoint(const double& weight) {
  if (weight == 0) return;
  total_weight_ += weight;
  error_profile_.add(
      reweighting::assumed_error(subprocess().provider().description(), latest_error_), weight);
  if (const auto unanswered = subprocess().unanswered(); unanswered != unanswered_seen_) {
    unanswered_seen_ = unanswered;
    unanswered_weight_ += weight;
  }
}

// The share is stored with the integration, so that a rerun is refused too.
void LoopInduced::WriteOut(const std::string& folder) {
  My_Out_File file(folder + "/ampnn");
  file.Open();
  *file << total_weight_ << ' ' << unanswered_weight_ << '\n';
  for (const double weight : error_profile_.weights) *file << std::format("{}\n", weight);
  if (channel_) channel_->write(*file);
}

bool LoopInduced::ReadIn(const std::string& folder) {
  My_In_File file(folder + "/ampnn");
  if (!file.Open()) return false;
  *file >> total_weight_ >> unanswered_weight_;
  for (double& weight : error_profile_.weights) *file >> weight;
  if (channel_) channel_->read(*file);
  return !file->fail();
}

void LoopInduced::prepare_integration(const std::string& result_path) {
  PHASIC::Phase_Space_Handler& handler = *p_int->PSHandler();
  p_int->Reset();
  p_int->ISR()->SetPartonMasses(m_flavs);
  handler.InitCuts();
  p_int->ISR()->SetSprimeMin(handler.Cuts()->Smin());
  handler.CreateIntegrators();
  if (channel_) install_channel(*channel_, handler);
  p_int->SetResultPath(result_path);
  p_int->ReadResults();
  handler.InitIncoming();
}

// An exact amplitude is too slow to adapt to.
void LoopInduced::adapt_channel() {
  const auto trial = [this](bool is_rough) {
    return [this, is_rough] {
      is_rough_ = is_rough;
      return p_int->PSHandler()->Differential();
    };
  };
  const Effort effort(m_pinfo);
  msg_Info() << "NNProvider: adapting the phase space of " << olp_->name() << '\n';
  stopping([&] {
    channel_->adapt({trial(true), trial(!subprocess().is_surrogate())}, effort.steps,
                    2 * effort.points);
  });
  is_rough_ = false;
  unanswered_seen_ = subprocess().unanswered();
}

void LoopInduced::integrate() {
  PHASIC::Phase_Space_Handler& handler = *p_int->PSHandler();
  const long stored_points = p_int->Points();
  if (channel_ && stored_points == 0) adapt_channel();
  handler.Integrate();  // it stores its results after each step
  if (channel_ && subprocess().is_surrogate() && p_int->Points() > stored_points) {
    const Effort effort(m_pinfo);
    p_int->SetMax(unweighting_maximum([&] { return handler.Differential(); }, kOverweightShare,
                                      4 * effort.steps * effort.points, p_int->Max()));
    p_int->StoreResults(1);
  }
  p_int->SetTotal();
  // By default Sherpa would now lower the maximum, until the excess above it alone is 0.1%.
  if (channel_ && !states_max_epsilon_) p_int->SetMaxEpsilon(0);
}

bool LoopInduced::CalculateTotalXSec(const std::string& result_path, bool /*create*/) {
  prepare_integration(result_path);
  integrate();
  if (unanswered_weight_ > kMaxUnansweredShare * total_weight_) {
    stop(std::format(
        "{:.3g}% of the cross section of {} comes from points that neither the model nor an exact "
        "amplitude covers; tighten the cuts, or train a model for them",
        100 * unanswered_weight_ / total_weight_, olp_->name()));
  }
  if (settings_.record > 0)
    record_points(result_path + "." + subprocess().provider().process().str() + ".points");
  return p_int->Points() > 0;
}

// A record is the momenta, then the weight in pb over the envelope at unit couplings, as doubles.
// One last double gives the number of trials.
void LoopInduced::record_points(const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  const auto write = [&](double value) {
    file.write(reinterpret_cast<const char*>(&value), sizeof value);
  };
  PHASIC::Phase_Space_Handler& handler = *p_int->PSHandler();
  double trials = 0;
  for (std::size_t recorded = 0; recorded < settings_.record; ++trials) {
    const double weight = handler.Differential();
    if (weight == 0) continue;
    for (const ATOOLS::Vec4D& momentum : p_int->Momenta()) {
      for (int mu = 0; mu < 4; ++mu) write(momentum[mu]);
    }
    write(weight / handler.Enhance() * ATOOLS::rpa->Picobarn() /
          olp_->evaluate(p_int->Momenta(), 1, 1, 1).slots[0]);
    ++recorded;
  }
  write(trials);
  if (!file.flush()) stop("cannot write '" + path + "'");
}

ATOOLS::Cluster_Amplitude* LoopInduced::core_amplitude(const ATOOLS::Vec4D_Vector& momenta) {
  // Sherpa's amplitudes have all legs outgoing. Each parton's colour is the next one's anticolour,
  // but an antiquark has no colour, and the quark after it no anticolour.
  constexpr int kFirstColour = 500;
  const auto order = subprocess().envelope().draw_order(to_momenta(momenta), ATOOLS::ran->Get());
  std::vector<ATOOLS::ColorID> colours(momenta.size(), ATOOLS::ColorID(0, 0));
  for (std::size_t i = 0; i < order.size(); ++i) {
    const std::size_t leg = order[i];
    const std::size_t next = (i + 1) % order.size();
    if (m_flavs[leg].IsQuark() && m_flavs[leg].IsAnti() == (leg >= m_nin)) continue;
    colours[leg].m_i = colours[order[next]].m_j = kFirstColour + static_cast<int>(next);
  }

  ATOOLS::Cluster_Amplitude* amplitude = ATOOLS::Cluster_Amplitude::New();
  for (std::size_t leg = 0; leg < momenta.size(); ++leg) {
    const bool incoming = leg < m_nin;
    amplitude->CreateLeg(incoming ? -momenta[leg] : momenta[leg],
                         incoming ? m_flavs[leg].Bar() : m_flavs[leg], colours[leg], 1U << leg);
    amplitude->Legs().back()->SetStat(0);
    amplitude->Legs().back()->SetNMax(m_pinfo.m_fi.NMaxExternal());
  }
  amplitude->SetNIn(m_nin);
  amplitude->SetProc(this);
  amplitude->SetMS(p_gen);
  amplitude->SetJF(Selector()->GetSelector("Jetfinder"));
  amplitude->SetOrderQCD(static_cast<std::size_t>(m_maxcpl[0]));
  amplitude->SetOrderEW(static_cast<std::size_t>(m_maxcpl[1]));
  const PDF::CParam core = p_scale->CoreScale(amplitude);
  amplitude->SetKT2(core.m_kt2);
  amplitude->SetMu2(core.m_mu2);
  amplitude->SetMuR2(p_scale->Scale(ATOOLS::stp::ren));
  amplitude->SetMuF2(p_scale->Scale(ATOOLS::stp::fac));
  amplitude->SetMuQ2(p_scale->Scale(ATOOLS::stp::res));
  return amplitude;
}

reweighting::Record LoopInduced::record() {
  return subprocess().record(to_momenta(p_int->Momenta()));
}

double LoopInduced::exact_ratio() {
  if (!subprocess().is_surrogate()) return 1;
  const double ratio = subprocess().exact_ratio({to_momenta(p_int->Momenta()), {}});
  if (!std::isnan(ratio)) return ratio;
  ++unstable_events_;
  return 1;
}

std::vector<double> LoopInduced::replica_ratios() {
  return subprocess().replica_ratios({to_momenta(p_int->Momenta()), {}});
}

std::string LoopInduced::summary() const {
  std::string text = olp_->summary();
  if (settings_.exact_weight) {
    text += std::format("NNProvider: {} events kept the surrogate's weight as their exact one\n",
                        unstable_events_);
  }
  return text;
}

}  // namespace ampnn::sherpa
