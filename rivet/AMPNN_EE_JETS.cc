#include <algorithm>
#include <cmath>
#include <map>

#include "Rivet/Analysis.hh"
#include "Rivet/Projections/FastJets.hh"
#include "Rivet/Projections/FinalState.hh"
#include "Rivet/Projections/Thrust.hh"

namespace Rivet {

// Durham jet rates and thrust in e+ e- -> at least JETS jets. Each histogram starts where a
// generation cut of JET_Y on that many jets has no effect.
class AMPNN_EE_JETS : public Analysis {
 public:
  RIVET_DEFAULT_ANALYSIS_CTOR(AMPNN_EE_JETS);

  void init() override {
    jets_ = getOption<int>("JETS", 3);
    jet_y_ = getOption<double>("JET_Y", 1e-3);
    hadronic_ = getOption<double>("HADRONIC_PB", 0);
    const FinalState particles;
    declare(FastJets(particles, JetAlg::DURHAM, 0.7, JetMuons::ALL, JetInvisibles::ALL), "jets");
    declare(Thrust(particles), "thrust");

    // The bins are those of one fixed grid, so that runs with different cuts can be compared.
    const int first = static_cast<int>(std::ceil(kBinsPerDecade * std::log10(jet_y_) - 1e-9));
    for (int bin = std::min(first, -3); bin <= -2; ++bin) {
      edges_.push_back(static_cast<double>(bin) / kBinsPerDecade);
    }
    book(histograms_["xs"], "xs", 1, 0, 1);
    for (const char* name : {"rate", "next_rate", "resolution"}) {
      book(histograms_[name], name, edges_);
    }
    if (jets_ != 3) return;
    // Three partons have y23 above (1 - T)^2, and four have it above half of that.
    const int least = static_cast<int>(std::ceil(std::sqrt(2 * jet_y_) / kThrustStep));
    constexpr int kLast = 21;
    if (least >= kLast) return;
    book(histograms_["thrust"], "thrust", kLast - least, least * kThrustStep, kLast * kThrustStep);
  }

  void analyze(const Event& event) override {
    const auto sequence = apply<FastJets>(event, "jets").clusterSeq();
    // The largest y_cut that leaves at least this many jets.
    const auto resolution = [&](int jets) {
      const bool has_enough = static_cast<int>(sequence->n_particles()) >= jets;
      return has_enough ? sequence->exclusive_ymerge_max(jets - 1) : 0.0;
    };
    if (resolution(jets_) <= jet_y_) return;
    histograms_["xs"]->fill(0.5);
    histograms_["resolution"]->fill(std::log10(resolution(jets_)));
    fill_rate("rate", resolution(jets_ + 1), resolution(jets_));
    fill_rate("next_rate", resolution(jets_ + 2), resolution(jets_ + 1));
    if (histograms_.count("thrust") > 0) {
      histograms_["thrust"]->fill(1 - apply<Thrust>(event, "thrust").thrust());
    }
  }

  void finalize() override {
    for (auto& [name, histogram] : histograms_) {
      const double unit = name == "xs" || hadronic_ == 0 ? 1 : hadronic_;
      scale(histogram, crossSection() / picobarn / sumW() / unit);
    }
  }

 private:
  static constexpr int kBinsPerDecade = 5;
  static constexpr double kThrustStep = 0.02;

  // A bin shows the rate at its centre.
  void fill_rate(const string& name, double lowest_y, double highest_y) {
    for (size_t bin = 0; bin + 1 < edges_.size(); ++bin) {
      const double centre = (edges_[bin] + edges_[bin + 1]) / 2;
      const double y = std::pow(10, centre);
      const bool counts = lowest_y <= y && y < highest_y;
      // Rivet pairs the fills of an event and its counterevents by their order.
      histograms_[name]->fill(centre, counts ? 1.0 / kBinsPerDecade : 0);
    }
  }

  int jets_ = 3;
  double jet_y_ = 0, hadronic_ = 0;
  vector<double> edges_;  // in log10(y)
  std::map<string, Histo1DPtr> histograms_;
};

RIVET_DECLARE_PLUGIN(AMPNN_EE_JETS);

}  // namespace Rivet
