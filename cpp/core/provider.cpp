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
  check_momenta(point.momenta);
  check_positive("mu", point.parameters.mu);
  check_positive("alpha_s", point.parameters.alpha_s);
  check_positive("alpha", point.parameters.alpha);
}

}  // namespace

std::string Description::loop_content() const {
  if (light_flavours == 0) return "none";
  return std::format("{} massless quark flavours, no top quark", light_flavours);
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
    const Parameters& parameters = points[i].parameters;
    const double couplings = integer_power(parameters.alpha_s, process_.alpha_s_power()) *
                             integer_power(parameters.alpha, process_.alpha_power());
    results[i].value *= couplings;
    results[i].error *= couplings;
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
