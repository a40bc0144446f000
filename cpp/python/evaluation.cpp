// A provider's answers for an array of points.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <future>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "ampnn/provider.hpp"
#include "core/buffer.hpp"
#include "python/bindings.hpp"

namespace ampnn {
namespace {

using Clock = std::chrono::steady_clock;

// One value for all points, or one for each.
class Parameter {
 public:
  using Argument = std::variant<double, Array>;

  Parameter(const Argument& argument, std::size_t points) : data_(std::get_if<double>(&argument)) {
    if (const auto* values = std::get_if<Array>(&argument)) {
      if (std::cmp_not_equal(values->size(), points)) throw Error("a parameter has the wrong size");
      data_ = values->data();
      step_ = 1;
    }
  }

  double operator[](std::size_t point) const { return data_[point * step_]; }

 private:
  const double* data_;
  std::size_t step_ = 0;
};

// The arrays of a Python Result. A virtual correction has two poles, and its exact provider the
// Born too.
class Columns {
 public:
  Columns(const Provider& provider, const std::vector<py::ssize_t>& shape)
      : count_(provider.process().is_loop_induced()  ? 2
               : provider.description().replicas > 0 ? 4
                                                     : 5),
        in_domain_(shape),
        flags_(in_domain_.mutable_data()) {
    for (std::size_t k = 0; k < count_; ++k) data_[k] = arrays_[k].emplace(shape).mutable_data();
  }

  // Needs no interpreter lock.
  void store(std::size_t point, const Result& result) const {
    for (std::size_t k = 0; k < count_; ++k) data_[k][point] = result.*kParts[k];
    flags_[point] = result.in_domain;
  }

  py::tuple arrays() const {
    return py::make_tuple(arrays_[0], arrays_[1], in_domain_, arrays_[2], arrays_[3], arrays_[4]);
  }

 private:
  static constexpr std::array kParts = {&Result::value, &Result::error, &Result::single_pole,
                                        &Result::double_pole, &Result::born};

  std::size_t count_;
  std::array<std::optional<Array>, kParts.size()> arrays_;
  std::array<double*, kParts.size()> data_{};
  py::array_t<bool> in_domain_;
  bool* flags_;
};

// Threads take its chunks of points in order.
struct Job {
  using Failure = std::optional<InvalidPoint>;

  // Until the deadline, the end, or an invalid point in any thread.
  Failure work(Clock::time_point deadline) {
    const Buffer<Point> points(chunk);
    const Buffer<Result> results(chunk);
    for (std::size_t first = 0; (first = next.fetch_add(chunk)) < momenta.size();) {
      const std::size_t count = std::min(chunk, momenta.size() - first);
      for (std::size_t i = 0, at = first; i < count; ++i, ++at) {
        points[i] = {momenta[at], {mu[at], alpha_s[at], alpha[at]}};
        if (at + chunk >= momenta.size()) continue;
        for (const Momentum& p : momenta[at + chunk]) __builtin_prefetch(&p, 0, 2);
      }
      try {
        provider.evaluate({points.data(), count}, {results.data(), count});
      } catch (const InvalidPoint& invalid) {
        next = momenta.size();
        return InvalidPoint(first + invalid.index(), invalid.what());
      }
      for (std::size_t i = 0; i < count; ++i) columns.store(first + i, results[i]);
      if (next >= momenta.size() || Clock::now() > deadline) break;
    }
    return std::nullopt;
  }

  const Provider& provider;
  const MomentumArray& momenta;
  Parameter mu, alpha_s, alpha;
  Columns columns;
  std::size_t chunk;
  std::atomic<std::size_t> next = 0;
};

py::tuple evaluate(const Provider& provider, const Array& array, const Parameter::Argument& mu,
                   const Parameter::Argument& alpha_s, const Parameter::Argument& alpha,
                   std::size_t threads) {
  const MomentumArray momenta(array, provider.process());
  const std::size_t size = momenta.size();
  Job job{provider,
          momenta,
          {mu, size},
          {alpha_s, size},
          {alpha, size},
          {provider, {array.shape(), array.shape() + array.ndim() - 2}},
          std::min(std::max<std::size_t>(provider.description().batch, 48), size)};
  // Python's other threads run meanwhile. Ctrl-C is seen between slices of time.
  while (job.next < size) {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    const py::gil_scoped_release unlocked;
    const auto deadline = Clock::now() + std::chrono::milliseconds(250);
    std::vector<std::future<Job::Failure>> helpers;
    for (std::size_t i = 1; i < std::min(threads, size / job.chunk); ++i) {
      helpers.push_back(std::async(std::launch::async, &Job::work, &job, deadline));
    }
    Job::Failure first = job.work(deadline);
    for (auto& helper : helpers) {
      const Job::Failure failure = helper.get();
      if (failure && (!first || failure->index() < first->index())) first = failure;
    }
    if (first) fail_at(first->index(), *first);
  }
  return job.columns.arrays();
}

Array replica_ratios(const Provider& provider, const Array& array, const Parameter::Argument& mu) {
  const Parameter scales(mu, MomentumArray(array, provider.process()).size());
  std::size_t point = 0;
  return tabulate(provider.process(), array, provider.description().replicas,
                  [&](Momenta momenta, double* row) {
                    std::ranges::copy(provider.replica_ratios({momenta, {.mu = scales[point++]}}),
                                      row);
                  });
}

}  // namespace

void bind_evaluation(py::classh<Provider>& provider) {
  provider.def("evaluate", &evaluate).def("replica_ratios", &replica_ratios);
}

}  // namespace ampnn
