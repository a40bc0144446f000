#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "ampnn/provider.hpp"
#include "core/normalisation.hpp"
#include "core/text.hpp"
#include "python/bindings.hpp"
#include "surrogate/surrogate.hpp"

namespace ampnn {
namespace {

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

py::tuple evaluate(const Provider& provider, const Array& array, const Parameter::Argument& mu,
                   const Parameter::Argument& alpha_s, const Parameter::Argument& alpha) {
  const MomentumArray momenta(array, provider.process());
  const std::array parameter = {Parameter(mu, momenta.size()), Parameter(alpha_s, momenta.size()),
                                Parameter(alpha, momenta.size())};
  const std::vector shape(array.shape(), array.shape() + array.ndim() - 2);
  Array value(shape);
  Array error(shape);
  const bool is_virtual = !provider.process().is_loop_induced();
  // A virtual correction has two poles, and its exact provider the Born too.
  constexpr std::array kParts = {&Result::single_pole, &Result::double_pole, &Result::born};
  const std::size_t extra = !is_virtual ? 0 : provider.description().replicas > 0 ? 2 : 3;
  std::array<std::optional<Array>, kParts.size()> parts;
  std::array<double*, kParts.size()> part_data{};
  for (std::size_t k = 0; k < extra; ++k) part_data[k] = parts[k].emplace(shape).mutable_data();
  py::array_t<bool> in_domain(shape);
  double* values = value.mutable_data();
  double* errors = error.mutable_data();
  bool* flags = in_domain.mutable_data();

  // Other threads run meanwhile. Ctrl-C is seen between slices, which keeps long jobs stoppable.
  const std::size_t chunk =
      std::min(std::max<std::size_t>(provider.description().batch, 48), momenta.size());
  constexpr std::chrono::milliseconds kSlice(100);
  const Buffer<Point> points(chunk);
  const Buffer<Result> results(chunk);
  for (std::size_t first = 0; first < momenta.size();) {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    const py::gil_scoped_release unlocked;
    const auto deadline = std::chrono::steady_clock::now() + kSlice;
    for (; first < momenta.size() && std::chrono::steady_clock::now() < deadline; first += chunk) {
      const std::size_t count = std::min(chunk, momenta.size() - first);
      for (std::size_t i = 0, at = first; i < count; ++i, ++at) {
        points[i] = {momenta[at], {parameter[0][at], parameter[1][at], parameter[2][at]}};
        if (at + chunk >= momenta.size()) continue;
        for (const Momentum& p : momenta[at + chunk]) __builtin_prefetch(&p, 0, 2);
      }
      try {
        provider.evaluate({points.data(), count}, {results.data(), count});
      } catch (const InvalidPoint& invalid) {
        fail_at(first + invalid.index(), invalid);
      }
      for (std::size_t i = 0; i < count; ++i) {
        values[first + i] = results[i].value;
        errors[first + i] = results[i].error;
        flags[first + i] = results[i].in_domain;
        for (std::size_t k = 0; k < extra; ++k) part_data[k][first + i] = results[i].*kParts[k];
      }
    }
  }
  return py::make_tuple(value, error, in_domain, parts[0], parts[1], parts[2]);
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

void bind_providers(py::module_& module) {
  py::class_<Process>(module, "Process")
      .def(py::init<std::string_view>())
      .def_property_readonly("codes", &Process::codes)
      .def_property_readonly("legs", &Process::legs)
      .def_property_readonly("masses", &Process::masses)
      .def_property_readonly("partons", &Process::partons)
      .def_property_readonly("is_loop_induced", &Process::is_loop_induced)
      .def_property_readonly("constants", &Process::constants)
      .def_property_readonly("blha_constants", &Process::blha_constants)
      .def_property_readonly("legs_str", &Process::legs_str)
      .def_property_readonly("names_str", &Process::names_str)
      .def_property_readonly("is_annihilation", &Process::is_annihilation)
      .def("require_learnable", &Process::require_learnable)
      .def("with_constants", &Process::with_constants)
      .def_property_readonly("alpha_s_power", &Process::alpha_s_power)
      .def_property_readonly("alpha_power", &Process::alpha_power)
      .def("is_equivalent", &Process::is_equivalent)
      .def("__str__", &Process::str);
  py::class_<Description>(module, "Description")
      .def_readonly("name", &Description::name)
      .def_readonly("identity", &Description::identity)
      .def_readonly("light_flavours", &Description::light_flavours)
      .def_readonly("engine", &Description::engine)
      .def_readonly("replicas", &Description::replicas)
      .def_property_readonly("energies",
                             [](const Description& description) {
                               return std::pair(description.energies.lowest,
                                                description.energies.highest);
                             })
      .def_readonly("note", &Description::note);
  py::class_<Comparison>(module, "Comparison")
      .def(py::init<Process, std::vector<double>>())
      .def_property_readonly("agrees", &Comparison::agrees)
      .def_readonly("is_constant", &Comparison::is_constant)
      .def_readonly("factor", &Comparison::factor)
      .def_readonly("text", &Comparison::text);
  py::classh<Provider>(module, "Provider")
      .def_property_readonly("process", &Provider::process)
      .def_property_readonly("description", &Provider::description)
      .def_property_readonly("loop_content", &Provider::loop_content)
      .def("evaluate", &evaluate)
      .def("replica_ratios", &replica_ratios);
  py::classh<Surrogate, Provider>(module, "Surrogate")
      .def(py::init([](const std::string& name, const std::optional<Process>& process,
                       std::string_view engine) {
        return Surrogate::load(name, process, parse_engine(engine));
      }))
      .def_property_readonly("metadata", &Surrogate::metadata);
  module.def("exact", &exact_provider);
  module.def("external", &external_provider, py::call_guard<py::gil_scoped_release>());
  module.def("is_diphoton", &is_diphoton);
  module.def("coupling_factor", [](const Process& process, double alpha_s, double alpha) {
    return coupling_factor(process, {.alpha_s = alpha_s, .alpha = alpha});
  });
  module.def("export_onnx", [](const std::string& name) { return py::bytes(export_onnx(name)); });
  module.def("serves_legs", &serves_legs);
  module.def("envelope", &envelope_provider);
  module.def("has_exact", &has_exact_provider);
  module.def("shipped_model", &shipped_model);
  module.def("shipped_models", &shipped_models);
  module.def("instruction_sets", &instruction_sets);
  module.def("check_momenta", &check_points);

  constexpr Parameters kDefaults;
  module.attr("DEFAULT_MU") = kDefaults.mu;
  module.attr("DEFAULT_ALPHA_S") = kDefaults.alpha_s;
  module.attr("DEFAULT_ALPHA") = kDefaults.alpha;
  module.attr("EXACT_LIGHT_FLAVOURS") = kExactLightFlavours;
}

}  // namespace
}  // namespace ampnn

PYBIND11_MODULE(_core, module) {
  py::register_exception<ampnn::Error>(module, "AmpnnError", PyExc_ValueError);
  ampnn::bind_providers(module);
  ampnn::bind_features(module);
  ampnn::bind_sampling(module);
  ampnn::bind_reweighting(module);
  module.def("checksum", &ampnn::checksum);
  module.attr("MODEL_FORMAT_VERSION") = ampnn::kModelFormatVersion;
  module.attr("VERSION") = AMPNN_VERSION;
}
