#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ampnn {

constexpr int kTop = 6;
constexpr int kGluon = 21;
constexpr int kPhoton = 22;

// A scattering process in the Standard Model with five massless quarks. Its kind, symmetries and
// powers of the couplings follow from its legs.
class Process {
 public:
  // In GeV, by name: the masses mt, mz, mw and mh, and the widths wz, ww and wh.
  using Constants = std::map<std::string, double>;

  // From PDG codes or names, in any letter case, then perhaps constants in brackets:
  // "21 21 -> 22 22 21", "g g -> a a g [top]" or "g g -> H g g [mt=172.5]".
  explicit Process(std::string_view text);

  const std::vector<int>& codes() const { return codes_; }
  std::size_t legs() const { return codes_.size(); }
  const std::vector<double>& masses() const { return masses_; }
  // Positions of the legs with this PDG code.
  std::vector<std::size_t> find(int code) const;
  // Positions of the gluons and massless quarks.
  std::vector<std::size_t> partons() const;
  // Positions of the outgoing legs by falling PDG code: the same for any spelling of the process.
  std::vector<std::size_t> sorted_outgoing() const;

  // A process with a tree amplitude stands for its virtual QCD correction, as a k-factor.
  bool is_loop_induced() const { return is_loop_induced_; }
  // Whether a pair of charged leptons turns into massless partons, with no change of flavour.
  bool is_annihilation() const { return is_annihilation_; }
  // Throws Error unless it is one of those two, which are what models can be trained for.
  void require_learnable() const;

  // Powers in |M|^2 of the lowest order.
  int alpha_s_power() const { return alpha_s_power_; }
  int alpha_power() const { return alpha_power_; }
  int mass_dimension() const { return 2 * (4 - static_cast<int>(legs())); }

  // All that the amplitude depends on. The top quark is in the loop only if `mt` is among them.
  const Constants& constants() const { return constants_; }
  bool states_constants() const { return states_constants_; }
  // The same, by the names that BLHA gives them, such as "mass(6)".
  Constants blha_constants() const;
  double top_mass() const;  // 0 if there is no top quark
  Process with_constants(const Constants& constants) const;

  // An annihilation has the same amplitude in every generation. Other processes stay as they are.
  Process with_lightest_flavours() const;

  // Whether the two have the same legs, in any order. Their constants may differ.
  bool is_equivalent(const Process& other) const;
  // In PDG codes, without and with the constants.
  std::string legs_str() const;
  std::string str() const;
  // As in "g g -> H g g".
  std::string names_str() const;

 private:
  std::vector<int> codes_;
  std::vector<double> masses_;
  bool is_loop_induced_, is_annihilation_;
  int alpha_s_power_, alpha_power_;
  Constants constants_;
  bool states_constants_;
};

}  // namespace ampnn
