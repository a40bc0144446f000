#include "core/envelope.hpp"

#include <algorithm>

#include "ampnn/provider.hpp"
#include "core/kinematics.hpp"

namespace ampnn {
namespace {

class EnvelopeProvider final : public Provider {
 public:
  explicit EnvelopeProvider(const Process& process)
      : Provider(process, {.name = "envelope",
                           .identity = "envelope-" AMPNN_VERSION,
                           .light_flavours = 0,
                           .engine = "none"}),
        envelope_(process) {}

 private:
  void compute(std::span<const Point> points, std::span<Result> results) const override {
    for (std::size_t i = 0; i < points.size(); ++i) {
      results[i] = {.value = envelope_(points[i].momenta)};
    }
  }

  Envelope envelope_;
};

bool closes_quark_lines(const Process& process, const std::vector<std::size_t>& order) {
  const auto outgoing_code = [&](std::size_t position) {
    const std::size_t leg = order[position % order.size()];
    const int code = process.codes()[leg];
    return leg < kIncoming && code != kGluon ? -code : code;
  };
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (outgoing_code(i) < 0 && outgoing_code(i + 1) != -outgoing_code(i)) return false;
  }
  return true;
}

}  // namespace

Envelope::Envelope(const Process& process)
    : is_reflectable_(process.partons() == process.find(kGluon)),
      s_power_(process.mass_dimension() / 2 + static_cast<int>(process.partons().size())) {
  if (!process.is_loop_induced()) throw Error(process.legs_str() + " is not loop-induced");
  Order order = process.partons();
  for (bool more = true; more; more = std::next_permutation(order.begin() + 1, order.end())) {
    if (is_reflectable_ ? order[1] <= order.back() : closes_quark_lines(process, order)) {
      orders_.push_back(order);
    }
  }
  if (orders_.empty()) throw Error(process.legs_str() + " changes a quark's flavour");
}

std::vector<std::size_t> Envelope::draw_order(Momenta momenta, double random) const {
  const bool reverse = is_reflectable_ && random >= 0.5;
  if (is_reflectable_) random = 2 * random - (reverse ? 1 : 0);
  double rest = random * (*this)(momenta) / integer_power(partonic_s(momenta), s_power_);
  auto chosen = orders_.begin();
  for (; chosen + 1 != orders_.end(); ++chosen) {
    rest -= term(*chosen, momenta);
    if (rest < 0) break;
  }
  return reverse ? Order(chosen->rbegin(), chosen->rend()) : *chosen;
}

std::shared_ptr<Provider> envelope_provider(const Process& process) {
  return std::make_shared<EnvelopeProvider>(process);
}

}  // namespace ampnn
