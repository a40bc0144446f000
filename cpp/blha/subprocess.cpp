#include "blha/subprocess.hpp"

#include <format>
#include <limits>
#include <utility>

#include "core/scale_dependence.hpp"
#include "core/text.hpp"

namespace ampnn::blha {
namespace {

// An event asks for the exact value of its point for several purposes, one after the other.
class Remembering final : public Provider {
 public:
  Remembering(std::shared_ptr<Provider> inner, std::atomic<unsigned long long>& calls)
      : Provider(inner->process(), inner->description()), inner_(std::move(inner)), calls_(calls) {}

 private:
  void compute(std::span<const Point> points, std::span<Result> results) const override {
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Momenta momenta = points[i].momenta;
      const double mu = process().is_loop_induced() ? kUnitCouplings.mu : points[i].parameters.mu;
      if (mu != mu_ || !std::ranges::equal(momenta, momenta_)) {
        ++calls_;
        result_ = inner_->evaluate({momenta, {.mu = mu, .alpha_s = 1, .alpha = 1}});
        mu_ = mu;
        momenta_.assign(momenta.begin(), momenta.end());
      }
      results[i] = result_;
    }
  }

  std::shared_ptr<Provider> inner_;
  std::atomic<unsigned long long>& calls_;
  mutable std::mutex mutex_;
  mutable std::vector<Momentum> momenta_;
  mutable double mu_ = 0;
  mutable Result result_;
};

bool is_external(const std::string& choice) {
  return !choice.empty() && lower(choice) != "builtin" && lower(choice) != "none";
}

std::shared_ptr<Provider> chosen_exact(const Process& process, const std::string& choice) {
  if (lower(choice) == "none" || (choice.empty() && !is_diphoton(process))) {
    throw Error(std::format(
        "no exact provider is at hand for {}: name one with NN_EXACT, or Extra AmpnnExact",
        process.legs_str()));
  }
  return is_external(choice) ? external_provider(process, choice) : exact_provider(process);
}

std::shared_ptr<Provider> named_provider(const Process& legs, const Options& options) {
  const Process process = legs.is_loop_induced() ? legs : with_constants(legs, options.constants);
  if (lower(options.model) == "exact") return chosen_exact(process, options.exact);
  if (lower(options.model) == "envelope") return envelope_provider(process);
  process.require_learnable();
  return load_surrogate(options.model.empty() ? shipped_model(process) : options.model, process,
                        options.engine);
}

std::string described(const Description& source) {
  return std::format("{} ({}, engine {}{})", source.name, source.identity, source.engine,
                     source.note.empty() ? "" : "; " + source.note);
}

}  // namespace

Subprocess::Subprocess(const Process& process, const Options& options)
    : provider_(named_provider(process, options)), options_(options) {
  check_constants(options.constants, *provider_);
  const Description& served = provider_->description();
  summary_ = std::format("{} from {}; loop content: {}", provider_->process().str(),
                         described(served), provider_->loop_content());
  identity_ = served.identity;
  const bool fits = has_exact_provider(process) && served.light_flavours == kExactLightFlavours;
  has_exact_ = is_surrogate() && (options.exact.empty() ? fits : lower(options.exact) != "none");
  if (has_exact_ && !options.exact.empty()) {
    summary_ += "; exact values from " + described(exact()->description());
    if (is_external(options.exact)) identity_ += exact()->description().identity;
  }
  if (process.is_loop_induced()) {
    envelope_.emplace(process);
    factor_ = conversion_factor(process, {}, options.normalisation);
    return;
  }
  if (options.is_dimensionally_reduced) {
    scheme_shift_ = kLoopFactor * dimensional_reduction_shift(process);
  }
  if (is_surrogate() && options.policy.kind != reweighting::Policy::Kind::kOff) {
    corrector_ = std::make_unique<reweighting::VirtualCorrector>(options.policy, *provider_,
                                                                 exact(), options.audit);
  }
}

const Envelope& Subprocess::envelope() const {
  if (!envelope_) throw Error(provider_->process().legs_str() + " is not loop-induced");
  return *envelope_;
}

const std::shared_ptr<const Provider>& Subprocess::exact() const {
  std::call_once(exact_once_, [&] {
    const bool is_own = lower(options_.model) == "exact";
    const auto inner = is_own ? provider_ : chosen_exact(provider_->process(), options_.exact);
    require_same_amplitude(*provider_, *inner);
    exact_ = std::make_shared<Remembering>(inner, exact_calls_);
  });
  return exact_;
}

Result Subprocess::evaluate(Point point) const {
  if (options_.strips_couplings) point.parameters.alpha_s = 1;
  Result result = provider_->evaluate(point);
  if (!result.in_domain) {
    ++outside_domain_;
    result = fallback(point, result).value_or(result);
    if (!result.in_domain) ++unanswered_;
  } else if (corrector_) {
    corrector_->correct(point, result);
  }
  result.value += point.parameters.alpha_s * scheme_shift_;
  return result *= factor_;
}

std::optional<Result> Subprocess::fallback(const Point& point, const Result& own) const {
  if (own.in_domain || !has_exact_) return std::nullopt;
  const Result result = exact()->evaluate(point);
  return result.in_domain ? std::optional(result) : std::nullopt;
}

double Subprocess::exact_ratio(const Point& point) const {
  const Result reference = exact()->evaluate(point);
  if (!reference.in_domain) return std::numeric_limits<double>::quiet_NaN();
  const Result own = provider_->evaluate(point);
  return !own.in_domain && has_exact_ ? 1 : reference.value / own.value;
}

std::vector<double> Subprocess::replica_ratios(const Point& point) const {
  const bool is_exact = !is_surrogate() || fallback(point, provider_->evaluate(point)).has_value();
  return is_exact ? std::vector(replicas(), 1.0) : provider_->replica_ratios(point);
}

reweighting::Record Subprocess::record(Momenta momenta) const {
  reweighting::Record record;
  if (!is_surrogate()) return record;
  const Point point{momenta, kUnitCouplings};
  const Result own = provider_->evaluate(point);
  if (fallback(point, own)) return record;
  record.model = std::stoull(provider_->description().identity, nullptr, 16);
  record.value = own.value;
  // Outside the domain, the stated error means nothing.
  record.error = std::max(std::abs(own.error / own.value), own.in_domain ? 0.0 : 1.0);
  record.codes = provider_->process().codes();
  record.momenta.assign(momenta.begin(), momenta.end());
  return record;
}

}  // namespace ampnn::blha
