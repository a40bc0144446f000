#include <algorithm>

#include "selection.hh"

namespace Rivet {

// Undecayed W, Z and Higgs bosons, isolated photons, and jets.
class AMPNN_BOSONS : public AmpnnSelection {
 public:
  AMPNN_BOSONS() : AmpnnSelection("AMPNN_BOSONS") {}

  void init() override {
    init_selection();
    photons_required_ = getOption<size_t>("PHOTONS", 0);
    add("pt_b1", logspace(25, 2, 1000));
    add("y_b1", linspace(20, 0, 5));
    add("pt_system", logspace(25, 2, 1000));
    add("m_system", logspace(30, 50, 2000));
    add("y_j1", linspace(20, 0, 5));
    add("dr_j1_b1", linspace(20, 0, 8));
    add("dy_jj", linspace(20, 0, 8));
  }

  void analyze(const Event& event) override {
    Particles bosons = apply<FinalState>(event, "bosons").particles();
    Particles photons;
    Jets jets;
    if ((bosons.empty() && photons_required_ == 0) ||
        !select(event, photons_required_, photons, jets)) {
      return;
    }
    bosons += photons;
    isortByPt(bosons);
    fill("pt_b1", bosons[0].pT() / GeV);
    fill("y_b1", bosons[0].absrap());
    if (bosons.size() > 1) {
      FourMomentum system;
      for (const Particle& boson : bosons) system += boson.mom();
      fill("pt_system", system.pT() / GeV);
      fill("m_system", system.mass() / GeV);
    }
    if (jets.empty()) return;
    fill("y_j1", jets[0].absrap());
    fill("dr_j1_b1", deltaR(jets[0], bosons[0], RAPIDITY));
    if (jets.size() >= 2) fill("dy_jj", deltaRap(jets[0], jets[1]));
  }

 private:
  size_t photons_required_ = 0;
};

RIVET_DECLARE_PLUGIN(AMPNN_BOSONS);

}  // namespace Rivet
