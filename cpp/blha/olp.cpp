#include "ampnn/olp.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <format>
#include <fstream>
#include <limits>

#include "blha/contract.hpp"
#include "core/text.hpp"
#include "kernels/dense.hpp"

namespace {

using ampnn::Error;
using ampnn::blha::Contract;
using ampnn::blha::find;
using ampnn::blha::Subprocess;

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr std::uintmax_t kMaxOrderBytes = 1U << 20U;
// A generator that ignores a failure repeats it at every point.
constexpr int kMaxPrintedErrors = 20;

decltype(Contract::subprocesses) subprocesses;
ampnn::Parameters parameters;
bool alpha_is_set = false;
ampnn::blha::Constants constants;  // as the caller has set them
std::string conflict;              // between those and a process
std::atomic<long long> errors_to_print = kMaxPrintedErrors;
thread_local std::array<char, 1024> last_error{};

// The C boundary: returns what `action` returns, or 0 if it throws.
template <typename Action>
int guarded(const Action& action) noexcept {
  try {
    return action();
  } catch (const std::exception& error) {
    std::snprintf(last_error.data(), last_error.size(), "%s", error.what());
  }
  if (errors_to_print-- > 0) std::fprintf(stderr, "ampnn: %s\n", last_error.data());
  return 0;
}

template <typename Value>
Value* non_null(Value* pointer) {
  if (pointer == nullptr) throw Error("an argument is a null pointer");
  return pointer;
}

void set_status(int* status, int value) {
  if (status != nullptr) *status = value;
}

// BLHA's five numbers a leg, without the masses.
class Legs {
 public:
  Legs(const Subprocess& subprocess, const double* p)
      : size_(subprocess.provider().process().legs()) {
    non_null(p);
    for (std::size_t i = 0; i < size_; ++i, p += 5) momenta_[i] = {p[0], p[1], p[2], p[3]};
  }
  ampnn::Momenta momenta() const { return {momenta_.data(), size_}; }

 private:
  std::size_t size_;
  std::array<ampnn::Momentum, ampnn::kMaxLegs> momenta_;
};

void write_file(const std::string& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush)) {
    throw Error(std::format("cannot write '{}'", path));
  }
}

// Reads an order, writes the answer to `answer_file` or where the order asks, and throws if any
// line was refused.
Contract sign(const char* path, const char* answer_file) {
  Contract contract(ampnn::read_file(non_null(path), "order file", kMaxOrderBytes), constants);
  if (answer_file != nullptr) contract.answer_file = answer_file;
  if (!contract.answer_file.empty()) write_file(contract.answer_file, contract.signed_text);
  if (!contract.first_error.empty()) {
    throw Error(std::format("order file '{}': {}", path, contract.first_error));
  }
  return contract;
}

// A refused value also fails later evaluations, in case the caller ignores the status.
int set_parameter(const std::string& key, double value, double imaginary) {
  const bool is_alpha = key == "alpha" || key == "alpha_qed";
  if (is_alpha || key == "alphas" || key == "alpha_s" || key == "alpha_qcd") {
    const bool is_valid = std::isfinite(value) && value > 0 && imaginary == 0;
    (is_alpha ? parameters.alpha : parameters.alpha_s) = is_valid ? value : kNaN;
    alpha_is_set |= is_alpha;
    if (!is_valid)
      throw Error(std::format("{} must be a positive real number, not {}", key, value));
    return 1;
  }
  const auto name = ampnn::blha::constant_name(key);
  if (!name) return 2;
  constants[*name] = value;
  conflict.clear();
  try {
    for (const auto& entry : subprocesses) {
      ampnn::blha::check_constants(constants, entry.second->provider());
    }
  } catch (const Error& error) {
    conflict = error.what();
    throw;
  }
  const auto depends_on_it = [&](const auto& entry) {
    return entry.second->provider().process().blha_constants().contains(*name);
  };
  return std::ranges::any_of(subprocesses, depends_on_it) ? 1 : 2;
}

// Returns the relative accuracy.
double evaluate(const int* label, const double* momenta, const double* mu, const double* alpha_s,
                double* result) {
  double accuracy = 1;
  guarded([&] {
    *non_null(result) = kNaN;
    const Subprocess& subprocess = find(*non_null(label));
    const bool is_virtual = !subprocess.provider().process().is_loop_induced();
    const auto [slot, size] = subprocess.options().layout;
    std::fill_n(result, size, is_virtual ? kNaN : 0);
    result[slot] = kNaN;
    if (!conflict.empty()) throw Error(conflict);
    if (!is_virtual && subprocess.options().needs_alpha && !alpha_is_set) {
      throw Error("with this EWScheme or ModelFile, alpha must be given by OLP_SetParameter");
    }
    const Legs legs(subprocess, momenta);
    const ampnn::Result answer = subprocess.evaluate(
        {legs.momenta(), {*non_null(mu), *non_null(alpha_s), parameters.alpha}});
    if (!std::isfinite(answer.value)) throw Error("the amplitude has no finite value at a point");
    if (is_virtual) {  // everything is over the Born, the Born too
      std::ranges::copy(std::array{answer.double_pole, answer.single_pole, answer.value, 1.0},
                        result);
    } else {
      result[slot] = answer.value;
    }
    if (answer.in_domain) accuracy = answer.error / std::abs(answer.value);
    return 1;
  });
  return accuracy;
}

}  // namespace

const Subprocess& ampnn::blha::find(int label) {
  const auto found = subprocesses.find(label);
  if (found == subprocesses.end()) {
    throw Error(subprocesses.empty() ? "OLP_Start has not succeeded"
                                     : std::format("no process has the label {}", label));
  }
  return *found->second;
}

void OLP_Start(const char* contract, int* status) {
  subprocesses.clear();
  conflict.clear();
  set_status(status, guarded([&] {
               subprocesses = sign(contract, nullptr).subprocesses;
               return 1;
             }));
}

void OLP_Order(const char* order, const char* contract, int* status) {
  set_status(status, guarded([&] {
               sign(order, non_null(contract));
               return 1;
             }));
}

void OLP_Info(char name[15], char version[15], char message[255]) {
  guarded([&] {
    std::snprintf(non_null(name), 15, "ampnn");
    std::snprintf(non_null(version), 15, AMPNN_VERSION);
    std::snprintf(non_null(message), 255,
                  "Neural surrogates for one-loop amplitudes, after arXiv:2106.09474 and "
                  "arXiv:2302.04005. Exact values use COLLIER, arXiv:1604.06792.");
    return 1;
  });
}

void OLP_SetParameter(const char* key, const double* re, const double* im, int* status) {
  set_status(status, guarded([&] {
               return set_parameter(ampnn::lower(ampnn::trim(non_null(key))), *non_null(re),
                                    im == nullptr ? 0 : *im);
             }));
}

void OLP_Option(const char* assignment, int* status) {
  set_status(status, guarded([&] {
               std::string text = ampnn::lower(non_null(assignment));
               std::ranges::replace(text, '=', ' ');
               const auto fields = ampnn::words(text);
               const auto value =
                   fields.size() == 2 ? ampnn::parse_number<double>(fields[1]) : std::nullopt;
               if (!value) throw Error(std::format("expected NAME=NUMBER, not '{}'", assignment));
               return set_parameter(fields[0], *value, 0);
             }));
}

void OLP_PrintParameter(const char* file) {
  guarded([&] {
    std::string text = std::format("alphas {}\nalpha {}\n", parameters.alpha_s, parameters.alpha);
    for (const auto& [label, subprocess] : subprocesses) {
      text += std::format("# {}: {}\n", label, subprocess->summary());
    }
    write_file(non_null(file), text);
    return 1;
  });
}

void OLP_EvalSubProcess2(const int* label, const double* momenta, const double* mu, double* result,
                         double* accuracy) {
  const double relative = evaluate(label, momenta, mu, &parameters.alpha_s, result);
  if (accuracy != nullptr) *accuracy = relative;
}

void OLP_EvalSubProcess(int label, const double* momenta, double mu, const double* alpha_s,
                        double* result) {
  evaluate(&label, momenta, &mu, alpha_s, result);
}

const char* ampnn_last_error() { return last_error.data(); }

void ampnn_silence_errors() { errors_to_print = 0; }

int ampnn_add_process(const char* order) {
  return guarded([&] {
    const Contract contract(non_null(order), constants);
    if (!contract.first_cause.empty()) throw Error(contract.first_cause);
    const auto& subprocess = contract.subprocesses.begin()->second;
    const int last = subprocesses.empty() ? 0 : std::max(subprocesses.rbegin()->first, 0);
    if (last == std::numeric_limits<int>::max())
      throw Error("no label is left after the contract's");
    const int label = last + 1;
    subprocesses.emplace(label, subprocess);
    return label;
  });
}

int ampnn_model_serves(const char* model, const char* process) {
  return guarded([&] {
    const ampnn::Process wanted(non_null(process));
    return ampnn::serves_legs(ampnn::load_surrogate(non_null(model))->process(), wanted) ? 1 : -1;
  });
}

int ampnn_describe(int label, ampnn_process_info* info) {
  return guarded([&] {
    const Subprocess& subprocess = find(label);
    const ampnn::Provider& provider = subprocess.provider();
    *non_null(info) = {.summary = subprocess.summary().c_str(),
                       .identity = subprocess.identity().c_str(),
                       .alpha_s_power = provider.process().alpha_s_power(),
                       .alpha_power = provider.process().alpha_power(),
                       .outside_domain = subprocess.outside_domain(),
                       .unanswered = subprocess.unanswered()};
    return 1;
  });
}

int ampnn_exact_ratio(int label, const double* momenta, double* ratio) {
  return guarded([&] {
    const Subprocess& subprocess = find(label);
    *non_null(ratio) = subprocess.exact_ratio({Legs(subprocess, momenta).momenta(), parameters});
    return 1;
  });
}

int ampnn_replica_ratios(int label, const double* momenta, double* ratios) {
  static_assert(AMPNN_MAX_REPLICAS == ampnn::kernel::kMaxReplicas);
  return guarded([&] {
    const Subprocess& subprocess = find(label);
    if (momenta != nullptr) {
      std::ranges::copy(subprocess.replica_ratios({Legs(subprocess, momenta).momenta(), {}}),
                        non_null(ratios));
    }
    return static_cast<int>(subprocess.replicas());
  });
}

int ampnn_colour_order(int label, const double* momenta, double random, int* legs) {
  return guarded([&] {
    const Subprocess& subprocess = find(label);
    const auto order =
        subprocess.envelope().draw_order(Legs(subprocess, momenta).momenta(), random);
    std::ranges::transform(order, non_null(legs),
                           [](std::size_t leg) { return static_cast<int>(leg); });
    return static_cast<int>(order.size());
  });
}
