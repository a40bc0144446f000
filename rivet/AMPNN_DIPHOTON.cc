#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include "Rivet/Analysis.hh"
#include "Rivet/Projections/FastJets.hh"
#include "Rivet/Projections/FinalState.hh"
#include "Rivet/Projections/PromptFinalState.hh"
#include "Rivet/Projections/VetoedFinalState.hh"
#include "Rivet/Projections/VisibleFinalState.hh"

namespace Rivet {

// Two isolated photons and jets. Histograms are absolute cross sections in pb.
class AMPNN_DIPHOTON : public Analysis {
 public:
  RIVET_DEFAULT_ANALYSIS_CTOR(AMPNN_DIPHOTON);

  void init() override {
    jets_required_ = getOption<size_t>("JETS", 0);
    leading_photon_pt_ = getOption("LEADING_PHOTON_PT", 40.0);
    diphoton_mass_ = getOption("DIPHOTON_MASS", 0.0);
    isolation_radius_ = getOption("ISOLATION_RADIUS", 0.4);
    isolation_epsilon_ = getOption("ISOLATION_EPSILON", 0.05);
    separation_ = getOption("SEPARATION", 0.4);
    const double photon_pt = getOption("PHOTON_PT", 30.0);
    const double jet_pt = getOption("JET_PT", 20.0);
    photon_cut_ = Cuts::pT >= photon_pt * GeV && Cuts::abseta <= getOption("PHOTON_ETA", 2.37);
    jet_cut_ = Cuts::pT >= jet_pt * GeV && Cuts::abseta <= getOption("JET_ETA", 5.0);

    // Prompt photons enter neither the jets nor the isolation cones.
    const PromptFinalState photons(Cuts::pid == PID::PHOTON);
    VetoedFinalState hadronic{VisibleFinalState()};
    hadronic.addVetoOnThisFinalState(photons);
    declare(photons, "photons");
    declare(hadronic, "hadronic");
    declare(FastJets(hadronic, JetAlg::ANTIKT, getOption("JET_RADIUS", 0.4)), "jets");

    const auto pt_bins = [](double lowest) { return logspace(20, lowest, 15 * lowest); };
    add("xs", {0.0, 1.0});
    add("njets", linspace(6, -0.5, 5.5));
    add("pt_a1", pt_bins(std::max(leading_photon_pt_, photon_pt)));
    add("pt_a2", pt_bins(photon_pt));
    add("m_aa", logspace(25, 10, 1000));
    add("deta_aa", linspace(20, 0, 5));
    add("eta_aa", linspace(20, 0, 6));
    add("y_aa", linspace(20, 0, 2.5));
    add("dphi_aa", linspace(20, 0, M_PI + kRounding));
    add("pt_aa", logspace(25, 1, 500));
    add("at_aa", logspace(25, 0.5, 500));
    add("phistar_aa", logspace(25, 0.005, 50));
    add("costhetastar_aa", linspace(20, 0, 1));
    add("pt_j1", pt_bins(jet_pt));
    add("pt_j2", pt_bins(jet_pt));
    add("dphi_jj", linspace(20, 0, M_PI + kRounding));
    add("m_jj", logspace(25, 5, 1000));
    for (const char* name : {"dr_j1_a1", "dr_j1_a2", "dr_j2_a1", "dr_j2_a2"}) {
      add(name, linspace(20, 0, 8));
    }
  }

  void analyze(const Event& event) override {
    const Particles& hadronic = apply<FinalState>(event, "hadronic").particles();
    Particles photons = apply<FinalState>(event, "photons").particlesByPt(photon_cut_);
    iselect(photons, [&](const Particle& photon) { return is_isolated(photon, hadronic); });
    if (photons.size() < 2) return;
    const FourMomentum& a1 = photons[0].mom();
    const FourMomentum& a2 = photons[1].mom();
    if (a1.pT() < leading_photon_pt_ * GeV || deltaR(a1, a2) < separation_ ||
        (a1 + a2).mass() < diphoton_mass_ * GeV) {
      return;
    }
    // Like a photon's neighbours, a harder jet's neighbours do not count as jets.
    Jets jets;
    for (const Jet& jet : apply<FastJets>(event, "jets").jetsByPt(jet_cut_)) {
      const auto is_near = [&](const FourMomentum& p) { return deltaR(jet, p) < separation_; };
      if (!is_near(a1) && !is_near(a2) && std::none_of(jets.begin(), jets.end(), is_near)) {
        jets.push_back(jet);
      }
    }
    if (jets.size() < jets_required_) return;

    fill("xs", 0.5);
    fill_photons(a1, a2);
    fill("njets", static_cast<double>(jets.size()));
    for (size_t i = 0; i < std::min<size_t>(jets.size(), 2); ++i) {
      const std::string jet = "j" + std::to_string(i + 1);
      fill("pt_" + jet, jets[i].pT() / GeV);
      fill("dr_" + jet + "_a1", deltaR(jets[i], a1));
      fill("dr_" + jet + "_a2", deltaR(jets[i], a2));
    }
    if (jets.size() >= 2) {
      fill("dphi_jj", deltaPhi(jets[0], jets[1]));
      fill("m_jj", (jets[0].mom() + jets[1].mom()).mass() / GeV);
    }
  }

  void finalize() override { scale(histograms_, crossSection() / picobarn / sumW()); }

 private:
  // Keeps back-to-back pairs in the last bin.
  static constexpr double kRounding = 1e-6;

  void add(const std::string& name, const std::vector<double>& edges) {
    book(histograms_[name], name, edges);
  }
  void fill(const std::string& name, double value) { histograms_.at(name)->fill(value); }

  // Frixione's smooth cone, with exponent 1.
  bool is_isolated(const Particle& photon, const Particles& hadronic) const {
    std::multimap<double, double> pt_by_distance;
    for (const Particle& particle : hadronic) {
      const double distance = deltaR(photon, particle);
      if (distance < isolation_radius_) pt_by_distance.emplace(distance, particle.pT());
    }
    double inside = 0;
    for (const auto& [distance, pt] : pt_by_distance) {
      inside += pt;
      const double profile = (1 - std::cos(distance)) / (1 - std::cos(isolation_radius_));
      if (inside > isolation_epsilon_ * photon.pT() * profile) return false;
    }
    return true;
  }

  void fill_photons(const FourMomentum& a1, const FourMomentum& a2) {
    const FourMomentum pair = a1 + a2;
    const double delta_eta = deltaEta(a1, a2);
    const double delta_phi = deltaPhi(a1, a2);
    fill("pt_a1", a1.pT() / GeV);
    fill("pt_a2", a2.pT() / GeV);
    fill("m_aa", pair.mass() / GeV);
    fill("deta_aa", delta_eta);
    fill("y_aa", pair.absrap());
    fill("dphi_aa", delta_phi);
    fill("pt_aa", pair.pT() / GeV);
    // A pair at rest in the transverse plane has no pseudorapidity.
    if (pair.pT() > kRounding * pair.mass()) fill("eta_aa", pair.abseta());
    // The pair's pT across the thrust axis pT1 - pT2.
    fill("at_aa", 2 * std::abs(a1.px() * a2.py() - a1.py() * a2.px()) / (a1 - a2).pT() / GeV);
    fill("phistar_aa", std::tan((M_PI - delta_phi) / 2) / std::cosh(delta_eta / 2));
    // In the Collins-Soper frame.
    fill("costhetastar_aa", 2 * a1.pT() * a2.pT() * std::sinh(delta_eta) /
                                (pair.mass() * std::hypot(pair.mass(), pair.pT())));
  }

  size_t jets_required_ = 0;
  double leading_photon_pt_ = 0, diphoton_mass_ = 0, separation_ = 0;
  double isolation_radius_ = 0, isolation_epsilon_ = 0;
  Cut photon_cut_, jet_cut_;
  std::map<std::string, Histo1DPtr> histograms_;
};

RIVET_DECLARE_PLUGIN(AMPNN_DIPHOTON);

}  // namespace Rivet
