#include <pybind11/functional.h>
#include <pybind11/stl.h>

#include <format>
#include <functional>
#include <map>
#include <utility>

#include "python/bindings.hpp"
#include "reweighting/audit.hpp"
#include "surrogate/partition.hpp"

namespace ampnn {
namespace {

using reweighting::Audit;
using reweighting::Correction;
using reweighting::Corrector;
using reweighting::Policy;
using reweighting::Record;

// An event's correction, with what a report sorts events by.
struct Outcome {
  Correction correction;
  double error, smallest_y;
};
using Outcomes = py::array_t<Outcome, py::array::c_style>;

// Corrects the records of an event file, whichever models and processes they name.
class FileCorrector {
 public:
  // From a model's checksum and the PDG codes of the legs, to the model and the exact provider.
  using Providers = std::pair<std::shared_ptr<Provider>, std::shared_ptr<Provider>>;
  using Open = std::function<Providers(const std::string&, const std::vector<int>&)>;

  FileCorrector(const Policy& policy, Open open) : policy_(policy), open_(std::move(open)) {
    correctors_.emplace(Key{}, policy);
  }

  Outcomes operator()(const Array& records) {
    Outcomes outcomes(records.shape(0));
    for (py::ssize_t i = 0; i < records.shape(0); ++i) {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      const auto record =
          Record::from_numbers({records.data(i), static_cast<std::size_t>(records.shape(1))});
      const Corrector& correct = corrector(record);
      Outcome& outcome = outcomes.mutable_at(i);
      const py::gil_scoped_release unlocked;  // a cluster's worker must keep answering meanwhile
      outcome = {correct(record), record.error,
                 record.momenta.empty() ? 1 : smallest_y(record.momenta)};
    }
    return outcomes;
  }

 private:
  using Key = std::pair<std::uint64_t, std::vector<int>>;

  const Corrector& corrector(const Record& record) {
    const Key key{record.model, record.codes};
    if (!correctors_.contains(key)) {
      const auto [model, exact] = open_(std::format("{:016x}", record.model), record.codes);
      correctors_.try_emplace(key, policy_, *model, exact);
    }
    return correctors_.at(key);
  }

  Policy policy_;
  Open open_;
  std::map<Key, Corrector> correctors_;
};

void add_all(Audit& audit, const Outcomes& outcomes, const Array& weights) {
  for (py::ssize_t i = 0; i < outcomes.size(); ++i) {
    audit.add(outcomes.at(i).correction, weights.at(i));
  }
}

}  // namespace

void bind_reweighting(py::module_& module) {
  PYBIND11_NUMPY_DTYPE(Correction, factor, thinning, ceiling, probability, ratio, pull,
                       is_overweight);
  PYBIND11_NUMPY_DTYPE(Outcome, correction, error, smallest_y);
  py::class_<Policy>(module, "Policy")
      .def(py::init<std::string_view>())
      .def_readonly("name", &Policy::name)
      .def_property_readonly("is_unbiased", &Policy::is_unbiased);
  py::class_<FileCorrector>(module, "Corrector")
      .def(py::init<Policy, FileCorrector::Open>())
      .def("__call__", &FileCorrector::operator());
  py::class_<Audit>(module, "Audit")
      .def(py::init<Policy, bool>())
      .def("add", &add_all)
      .def("summary", &Audit::summary);
  module.def("record_names", &Record::names);
}

}  // namespace ampnn
