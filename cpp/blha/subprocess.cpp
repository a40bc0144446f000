#include "blha/subprocess.hpp"

#include <format>
#include <limits>

#include "core/text.hpp"

namespace ampnn::blha {
namespace {

std::shared_ptr<Provider> named_provider(const Process& process, const std::string& model) {
  if (lower(model) == "exact") return exact_provider(process);
  if (lower(model) == "envelope") return envelope_provider(process);
  return load_surrogate(model.empty() ? shipped_model(process) : model, process);
}

}  // namespace

Subprocess::Subprocess(const Process& process, const Options& options)
    : provider_(named_provider(process, options.model)),
      envelope_(process),
      factor_(conversion_factor(process, {}, options.normalisation)),
      options_(options) {
  const Description& served = provider_->description();
  summary_ = std::format("{} from {} ({}, engine {}); loop content: {}", process.str(), served.name,
                         served.identity, served.engine, served.loop_content());
  has_fallback_ = served.name != "exact" && has_exact_provider(process) &&
                  served.light_flavours == kExactLightFlavours;
}

const Provider& Subprocess::exact() const {
  std::call_once(exact_once_, [&] { exact_ = exact_provider(provider_->process()); });
  return *exact_;
}

Result Subprocess::evaluate(const Point& point) const {
  Result result = provider_->evaluate(point);
  if (!result.in_domain) {
    ++outside_domain_;
    if (has_fallback_) {
      if (const Result fallback = exact().evaluate(point); fallback.in_domain) result = fallback;
    }
    if (!result.in_domain) ++unanswered_;
  }
  result.value *= factor_;
  result.error *= factor_;
  return result;
}

double Subprocess::exact_ratio(const Point& point) const {
  const Description& served = provider_->description();
  if (served.light_flavours != kExactLightFlavours) {
    throw Error(std::format("the model '{}' has {}, but the exact amplitude has {}", served.name,
                            served.loop_content(), exact().description().loop_content()));
  }
  const Result reference = exact().evaluate(point);
  if (!reference.in_domain) return std::numeric_limits<double>::quiet_NaN();
  const Result result = provider_->evaluate(point);
  return result.in_domain ? reference.value / result.value : 1;
}

std::vector<double> Subprocess::replica_ratios(const Point& point) const {
  const bool is_exact =
      provider_->description().replicas == 0 ||
      (has_fallback_ && !provider_->evaluate(point).in_domain && exact().evaluate(point).in_domain);
  return is_exact ? std::vector(replicas(), 1.0) : provider_->replica_ratios(point);
}

}  // namespace ampnn::blha
