#include <algorithm>
#include <cmath>
#include <string>

#include "selection.hh"

namespace Rivet {

// Two isolated photons and jets.
class AMPNN_DIPHOTON : public AmpnnSelection {
 public:
  AMPNN_DIPHOTON() : AmpnnSelection("AMPNN_DIPHOTON") {}

  void init() override {
    init_selection();
    add("pt_a1", pt_bins(leading_photon_pt_));
    add("pt_a2", pt_bins(photon_pt_));
    add("m_aa", logspace(25, 10, 1000));
    add("deta_aa", linspace(20, 0, 5));
    add("eta_aa", linspace(20, 0, 6));
    add("y_aa", linspace(20, 0, 2.5));
    add("dphi_aa", linspace(20, 0, M_PI + kRounding));
    add("pt_aa", logspace(25, 1, 500));
    add("at_aa", logspace(25, 0.5, 500));
    add("phistar_aa", logspace(25, 0.005, 50));
    add("costhetastar_aa", linspace(20, 0, 1));
    for (const char* name : {"dr_j1_a1", "dr_j1_a2", "dr_j2_a1", "dr_j2_a2"}) {
      add(name, linspace(20, 0, 8));
    }
  }

  void analyze(const Event& event) override {
    Particles photons;
    Jets jets;
    if (!select(event, 2, photons, jets)) return;
    fill_photons(photons[0].mom(), photons[1].mom());
    for (size_t i = 0; i < std::min<size_t>(jets.size(), 2); ++i) {
      const std::string jet = "j" + std::to_string(i + 1);
      fill("dr_" + jet + "_a1", deltaR(jets[i], photons[0]));
      fill("dr_" + jet + "_a2", deltaR(jets[i], photons[1]));
    }
  }

 private:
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
};

RIVET_DECLARE_PLUGIN(AMPNN_DIPHOTON);

}  // namespace Rivet
