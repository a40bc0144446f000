#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace ampnn {

constexpr int kGluon = 21;
constexpr int kPhoton = 22;

// A loop-induced scattering of massless particles. Everything else follows from its legs.
class Process {
 public:
  // From PDG codes or names, in any letter case: "21 21 -> 22 22 21" or "g g -> a a g".
  explicit Process(std::string_view text);

  const std::vector<int>& codes() const { return codes_; }
  std::size_t legs() const { return codes_.size(); }
  // Positions of the legs with this PDG code.
  std::vector<std::size_t> find(int code) const;
  // Positions of the outgoing legs by falling PDG code: the same for any spelling of the process.
  std::vector<std::size_t> sorted_outgoing() const;

  // Powers in |M|^2.
  int alpha_s_power() const { return alpha_s_power_; }
  int alpha_power() const { return alpha_power_; }
  int mass_dimension() const { return 2 * (4 - static_cast<int>(legs())); }

  // Whether the two differ at most in the order of their outgoing legs.
  bool is_equivalent(const Process& other) const;
  // In PDG codes.
  std::string str() const;

 private:
  std::vector<int> codes_;
  int alpha_s_power_;
  int alpha_power_;
};

}  // namespace ampnn
