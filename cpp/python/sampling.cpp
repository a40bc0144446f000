#include "python/bindings.hpp"
#include "sampling/annihilation_space.hpp"
#include "sampling/phase_space.hpp"

namespace ampnn {
namespace {

py::array_t<bool> accept(const Cuts& cuts, const Process& process, const Array& array) {
  const MomentumArray momenta(array, process);
  py::array_t<bool> result(static_cast<py::ssize_t>(momenta.size()));
  for (std::size_t i = 0; i < momenta.size(); ++i)
    result.mutable_at(i) = cuts.accept(process, momenta[i]);
  return result;
}

template <typename Space>
py::tuple generate(const Space& space, const Array& random) {
  if (random.ndim() != 2 || static_cast<std::size_t>(random.shape(1)) != space.dimensions()) {
    throw Error("the random numbers must have the shape (points, dimensions)");
  }
  const std::size_t size = random.shape(0);
  const std::size_t legs = space.process().legs();
  Array momenta({size, legs, std::size_t{4}});
  Array weights(random.shape(0));
  for (std::size_t i = 0; i < size; ++i) {
    weights.mutable_at(i) =
        space.generate({random.data(i), space.dimensions()},
                       {reinterpret_cast<Momentum*>(momenta.mutable_data(i)), legs});
  }
  return py::make_tuple(momenta, weights);
}

}  // namespace

void bind_sampling(py::module_& module) {
  py::class_<Cuts>(module, "Cuts")
      .def(py::init<double, double, double, double, double, double, double, double, double,
                    double>(),
           py::kw_only(), py::arg("leading_photon_pt"), py::arg("photon_pt"), py::arg("photon_eta"),
           py::arg("diphoton_mass"), py::arg("isolation_radius"), py::arg("isolation_epsilon"),
           py::arg("jet_pt"), py::arg("jet_eta"), py::arg("jet_radius"), py::arg("separation"))
      .def("accept", &accept);
  py::enum_<Mapping>(module, "Mapping")
      .value("FLAT", Mapping::kFlat)
      .value("COLLIDER", Mapping::kCollider);
  py::class_<PhaseSpace>(module, "PhaseSpace")
      .def(py::init<Process, double, Cuts, Mapping>())
      .def_property_readonly("dimensions", &PhaseSpace::dimensions)
      .def_property_readonly("adaptable_dimensions", &PhaseSpace::adaptable_dimensions)
      .def("generate", &generate<PhaseSpace>);
  py::class_<JetCuts>(module, "JetCuts")
      .def(py::init<double, double, double>(), py::kw_only(), py::arg("y_cut"),
           py::arg("resolved_y"), py::arg("jet_y"));
  py::class_<AnnihilationSpace>(module, "AnnihilationSpace")
      .def(py::init<Process, double, double, JetCuts, bool>())
      .def_property_readonly("dimensions", &AnnihilationSpace::dimensions)
      .def("generate", &generate<AnnihilationSpace>);
}

}  // namespace ampnn
