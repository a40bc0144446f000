#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "Rivet/Analysis.hh"
#include "Rivet/Projections/FastJets.hh"
#include "Rivet/Projections/FinalState.hh"
#include "Rivet/Projections/PromptFinalState.hh"
#include "Rivet/Projections/VetoedFinalState.hh"
#include "Rivet/Projections/VisibleFinalState.hh"

namespace Rivet {

// The cuts of a study card, as options, and the histograms that all of ampnn's analyses have.
// Histograms are absolute cross sections in pb.
class AmpnnSelection : public Analysis {
 public:
  using Analysis::Analysis;

  void finalize() override { scale(histograms_, crossSection() / picobarn / sumW()); }

 protected:
  // Keeps back-to-back pairs in the last bin.
  static constexpr double kRounding = 1e-6;

  static std::vector<double> pt_bins(double lowest) { return logspace(20, lowest, 15 * lowest); }

  void init_selection() {
    jets_required_ = getOption<size_t>("JETS", 0);
    photon_pt_ = getOption("PHOTON_PT", 30.0);
    leading_photon_pt_ = std::max(getOption("LEADING_PHOTON_PT", 40.0), photon_pt_);
    diphoton_mass_ = getOption("DIPHOTON_MASS", 0.0);
    isolation_radius_ = getOption("ISOLATION_RADIUS", 0.4);
    isolation_epsilon_ = getOption("ISOLATION_EPSILON", 0.05);
    separation_ = getOption("SEPARATION", 0.4);
    const double jet_pt = getOption("JET_PT", 20.0);
    photon_cut_ = Cuts::pT >= photon_pt_ * GeV && Cuts::abseta <= getOption("PHOTON_ETA", 2.37);
    jet_cut_ = Cuts::pT >= jet_pt * GeV && Cuts::abseta <= getOption("JET_ETA", 5.0);

    // Prompt photons and undecayed bosons enter neither the jets nor the isolation cones.
    const PromptFinalState photons(Cuts::pid == PID::PHOTON);
    const FinalState bosons(Cuts::abspid >= PID::ZBOSON && Cuts::abspid <= PID::HIGGS);
    VetoedFinalState hadronic{VisibleFinalState()};
    hadronic.addVetoOnThisFinalState(photons);
    hadronic.addVetoOnThisFinalState(bosons);
    declare(photons, "photons");
    declare(bosons, "bosons");
    declare(hadronic, "hadronic");
    declare(FastJets(hadronic, JetAlg::ANTIKT, getOption("JET_RADIUS", 0.4)), "jets");

    add("xs", {0.0, 1.0});
    add("njets", linspace(6, -0.5, 5.5));
    add("pt_j1", pt_bins(jet_pt));
    add("pt_j2", pt_bins(jet_pt));
    add("dphi_jj", linspace(20, 0, M_PI + kRounding));
    add("m_jj", logspace(25, 5, 1000));
  }

  // Finds the `count` hardest isolated photons, and the jets. If the event passes the cuts, fills
  // the common histograms and returns true.
  bool select(const Event& event, size_t count, Particles& photons, Jets& jets) {
    const Particles& hadronic = apply<FinalState>(event, "hadronic").particles();
    photons = apply<FinalState>(event, "photons").particlesByPt(photon_cut_);
    iselect(photons, [&](const Particle& photon) { return is_isolated(photon, hadronic); });
    if (photons.size() < count) return false;
    photons.resize(count);
    if (!are_accepted(photons)) return false;
    // Like a photon's neighbours, a harder jet's neighbours do not count as jets.
    for (const Jet& jet : apply<FastJets>(event, "jets").jetsByPt(jet_cut_)) {
      const auto is_near = [&](const FourMomentum& p) { return deltaR(jet, p) < separation_; };
      if (std::none_of(photons.begin(), photons.end(), is_near) &&
          std::none_of(jets.begin(), jets.end(), is_near)) {
        jets.push_back(jet);
      }
    }
    if (jets.size() < jets_required_) return false;

    fill("xs", 0.5);
    fill("njets", static_cast<double>(jets.size()));
    if (!jets.empty()) fill("pt_j1", jets[0].pT() / GeV);
    if (jets.size() >= 2) {
      fill("pt_j2", jets[1].pT() / GeV);
      fill("dphi_jj", deltaPhi(jets[0], jets[1]));
      fill("m_jj", (jets[0].mom() + jets[1].mom()).mass() / GeV);
    }
    return true;
  }

  void add(const std::string& name, const std::vector<double>& edges) {
    book(histograms_[name], name, edges);
  }
  void fill(const std::string& name, double value) { histograms_.at(name)->fill(value); }

  double leading_photon_pt_ = 0, photon_pt_ = 0;

 private:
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

  bool are_accepted(const Particles& photons) const {
    for (size_t i = 0; i < photons.size(); ++i) {
      for (size_t j = 0; j < i; ++j) {
        if (deltaR(photons[i], photons[j]) < separation_ ||
            (photons[i].mom() + photons[j].mom()).mass() < diphoton_mass_ * GeV) {
          return false;
        }
      }
    }
    return photons.empty() || photons[0].pT() >= leading_photon_pt_ * GeV;
  }

  size_t jets_required_ = 0;
  double diphoton_mass_ = 0, separation_ = 0;
  double isolation_radius_ = 0, isolation_epsilon_ = 0;
  Cut photon_cut_, jet_cut_;
  std::map<std::string, Histo1DPtr> histograms_;
};

}  // namespace Rivet
