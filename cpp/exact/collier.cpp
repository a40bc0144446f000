#include "exact/collier.hpp"

#include "core/modules.hpp"

namespace ampnn::exact::collier {
namespace {

template <typename Symbol>
Symbol* find(const char* name) {
  return reinterpret_cast<Symbol*>(module_symbol("collier", name));
}

// The routines of collier.f90.
struct Library {
  Library() {
    // COLLIER has no setter for its output unit, so the variable is found by gfortran's name.
    find<void(int, int, int*)>("ampnn_collier_initialise")(
        /*max_points=*/4, /*caches=*/6, find<int>("__collier_global_MOD_stdout_cll"));
  }

  using Integral = void(const double*, double, std::complex<double>*);
  void (*begin_point)(int) = find<void(int)>("ampnn_collier_begin_point");
  Integral* box = find<Integral>("ampnn_collier_box");
};

const Library& library() {
  static const Library instance;
  return instance;
}

}  // namespace

void begin_point(std::size_t legs, bool is_massive) {
  library().begin_point(static_cast<int>(legs) - (is_massive ? 0 : 3));
}

void box(const std::array<double, 6>& invariants, double mass2, Coefficients& coefficients) {
  library().box(invariants.data(), mass2, coefficients.data());
}

}  // namespace ampnn::exact::collier
