#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <numbers>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ampnn/error.hpp"
#include "ampnn/momentum.hpp"
#include "ampnn/process.hpp"

namespace ampnn {

struct Parameters {
  double mu = 91.188;  // renormalisation scale in GeV
  double alpha_s = 0.118;
  double alpha = 1 / 137.035999084;
};
constexpr Parameters kUnitCouplings{.alpha_s = 1, .alpha = 1};

// A virtual correction comes with alpha_s times this.
constexpr double kLoopFactor = 1 / (2 * std::numbers::pi);

// The overall couplings in |M|^2 of the lowest order.
double lowest_order_factor(const Process& process, const Parameters& parameters);
// Those in a value.
double coupling_factor(const Process& process, const Parameters& parameters);

struct Point {
  Momenta momenta;
  Parameters parameters;
};

struct Result {
  // |M|^2 averaged over initial spins and colours, with the symmetry factor and all couplings. For
  // a virtual correction: the finite part over the Born, with alpha_s / 2 pi, as are the poles.
  double value = 0;
  double error = 0;  // one absolute sigma
  double single_pole = 0;
  double double_pole = 0;
  // Only exact providers of virtual corrections give it. It is normalised like any |M|^2.
  double born = 0;
  // False outside a surrogate's training domain, and where an exact value is unstable.
  bool in_domain = true;

  // Leaves the Born as it is.
  Result& operator*=(double factor) {
    for (double* part : {&value, &error, &single_pole, &double_pole}) *part *= factor;
    return *this;
  }
};

struct EnergyRange {
  double lowest = 0, highest = std::numeric_limits<double>::infinity();  // sqrt(s) in GeV
};

// What a provider's values hold for, and where they come from.
struct Description {
  std::string name;
  std::string identity;    // changes whenever the values do
  int light_flavours = 0;  // massless quarks in the loop
  std::string engine;
  std::size_t replicas = 0;    // of a surrogate
  bool is_calibrated = false;  // whether its errors were made to be one sigma
  std::size_t batch = 1;       // the number of points that a call needs for full speed
  // NOLINTBEGIN(readability-redundant-member-init): they let initialisers leave these out.
  EnergyRange energies = {};
  std::string note = {};  // what its user should know, such as how it was normalised
  // NOLINTEND(readability-redundant-member-init)
};

// A source of matrix elements for one process. Evaluation is safe from several threads.
class Provider {
 public:
  virtual ~Provider() = default;
  Provider(const Provider&) = delete;
  Provider& operator=(const Provider&) = delete;

  const Process& process() const { return process_; }
  const Description& description() const { return description_; }
  std::string loop_content() const;

  // Fills one result per point. Throws InvalidPoint before computing anything.
  void evaluate(std::span<const Point> points, std::span<Result> results) const;
  Result evaluate(const Point& point) const;
  // Each replica's value over the provider's own. Sums over many points, weighted by each of
  // them, scatter by the error of such a sum.
  std::vector<double> replica_ratios(const Point& point) const;

 protected:
  Provider(Process process, Description description)
      : process_(std::move(process)), description_(std::move(description)) {}

 private:
  // The points are valid, and the results are for alpha = alpha_s = 1.
  virtual void compute(std::span<const Point> points, std::span<Result> results) const = 0;
  virtual void compute_replicas(const Point& /*point*/, std::span<double> /*ratios*/) const {}

  Process process_;
  Description description_;
};

// Throws Error unless the two have the same constants and quarks in their loops.
void require_same_amplitude(const Provider& model, const Provider& exact);

class InvalidPoint : public Error {
 public:
  InvalidPoint(std::size_t index, const std::string& cause) : Error(cause), index_(index) {}
  std::size_t index() const { return index_; }

 private:
  std::size_t index_;
};

// What runs a surrogate's networks: Eigen, or ONNX Runtime on the processor or on a GPU.
enum class EngineKind : std::uint8_t { kEigen, kOnnx, kCuda };
// From "eigen", "onnx" or "cuda", in any letter case.
EngineKind parse_engine(std::string_view name);

// A surrogate, by shipped name or path. Its legs follow `process`, if one is given. Constants that
// `process` states must be the model's.
std::shared_ptr<Provider> load_surrogate(const std::string& name_or_path,
                                         const std::optional<Process>& process = std::nullopt,
                                         EngineKind engine = EngineKind::kEigen);
// Whether a model for the one has the legs to serve the other. Their constants may differ.
bool serves_legs(const Process& trained, const Process& wanted);

// The name of the shipped model for a process with its constants.
std::string shipped_model(const Process& process);
std::vector<std::string> shipped_models();

// Whether it is g g -> a a + 0, 1 or 2 gluons.
bool is_diphoton(const Process& process);
// The built-in amplitude for those processes, with or without the top loop.
std::shared_ptr<Provider> exact_provider(const Process& process);
bool has_exact_provider(const Process& process);
constexpr int kExactLightFlavours = 5;

// MadLoop or a BLHA library, in a process of its own. `choice` is KIND, KIND:PATH or a YAML file,
// as in docs/providers.md. A point at which it crashes or hangs counts as unstable.
std::shared_ptr<Provider> external_provider(const Process& process, const std::string& choice);

// The soft and collinear poles alone, in an arbitrary normalisation. It guides sampling.
std::shared_ptr<Provider> envelope_provider(const Process& process);

}  // namespace ampnn
