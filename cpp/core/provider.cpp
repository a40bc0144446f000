#include "ampnn/provider.hpp"

#include <cmath>
#include <format>

#include "core/kinematics.hpp"

namespace ampnn {
namespace {

void check_positive(const char* name, double value) {
  if (!std::isfinite(value) || value <= 0) {
    throw Error(std::format("{} must be a positive number, not {}", name, value));
  }
}

void check_point(const Process& process, const Point& point) {
  if (point.momenta.size() != process.legs()) {
    throw Error(std::format("the process {} has {} legs, but {} momenta were given", process.str(),
                            process.legs(), point.momenta.size()));
  }
  check_momenta(process, point.momenta);
  check_positive("mu", point.parameters.mu);
  check_positive("alpha_s", point.parameters.alpha_s);
  check_positive("alpha", point.parameters.alpha);
}

}  // namespace

double lowest_order_factor(const Process& process, const Parameters& parameters) {
  return integer_power(parameters.alpha_s, process.alpha_s_power()) *
         integer_power(parameters.alpha, process.alpha_power());
}

double coupling_factor(const Process& process, const Parameters& parameters) {
  return process.is_loop_induced() ? lowest_order_factor(process, parameters) : parameters.alpha_s;
}

std::string Provider::loop_content() const {
  if (description_.light_flavours == 0) return "none";
  const double mass = process_.top_mass();
  return std::format(
      "{} massless quark flavours{}", description_.light_flavours,
      mass == 0 ? ", no top quark" : std::format(" and a top quark of {} GeV", mass));
}

void require_same_amplitude(const Provider& model, const Provider& exact) {
  if (model.process().str() == exact.process().str() &&
      model.description().light_flavours == exact.description().light_flavours) {
    return;
  }
  throw Error(std::format("the model '{}' is for {} with {}, but the exact provider for {} with {}",
                          model.description().name, model.process().str(), model.loop_content(),
                          exact.process().str(), exact.loop_content()));
}

void Provider::evaluate(std::span<const Point> points, std::span<Result> results) const {
  if (points.size() != results.size()) throw Error("there must be one result for each point");
  for (std::size_t i = 0; i < points.size(); ++i) {
    try {
      check_point(process_, points[i]);
    } catch (const Error& error) {
      throw InvalidPoint(i, error.what());
    }
  }
  compute(points, results);
  for (std::size_t i = 0; i < points.size(); ++i) {
    results[i] *= coupling_factor(process_, points[i].parameters);
    if (results[i].born != 0)
      results[i].born *= lowest_order_factor(process_, points[i].parameters);
  }
}

Result Provider::evaluate(const Point& point) const {
  Result result;
  evaluate({&point, 1}, {&result, 1});
  return result;
}

std::vector<double> Provider::replica_ratios(const Point& point) const {
  check_point(process_, point);
  std::vector<double> ratios(description_.replicas);
  compute_replicas(point, ratios);
  return ratios;
}

}  // namespace ampnn
