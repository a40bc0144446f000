// Usage: gauge GLUONS < incoming momenta > squared amplitudes, both as raw doubles.
//
// Polarisation vectors have no time component in the frame that the momenta are given in. The
// provider always goes to the rest frame first; here a boost changes the gauge of every leg.

#include <cstdio>
#include <string>
#include <vector>

#include "exact/diphoton.hpp"

int main(int /*argc*/, char** argv) {
  const std::size_t gluons = std::stoul(argv[1]);
  const ampnn::exact::LoopTable table(gluons);
  std::vector<ampnn::Momentum> momenta(gluons + 2);
  const std::vector<ampnn::exact::Quarks> quarks = {{.mass = 0, .squared_charges = 1}};
  while (std::fread(momenta.data(), sizeof momenta[0], momenta.size(), stdin) == momenta.size()) {
    const double value = ampnn::exact::diphoton_amplitude(table, momenta, quarks).value;
    std::fwrite(&value, sizeof value, 1, stdout);
  }
}
