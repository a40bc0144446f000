#include <optional>
#include <utility>
#include <vector>

#include "ampnn/provider.hpp"
#include "core/normalisation.hpp"
#include "core/text.hpp"
#include "python/bindings.hpp"
#include "surrogate/surrogate.hpp"

namespace ampnn {
namespace {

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
  py::classh<Provider> provider(module, "Provider");
  provider.def_property_readonly("process", &Provider::process)
      .def_property_readonly("description", &Provider::description)
      .def_property_readonly("loop_content", &Provider::loop_content);
  bind_evaluation(provider);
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
