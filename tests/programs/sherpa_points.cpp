// Usage: sherpa_points [Sherpa's arguments] INIT_ONLY=2
//
// Puts the momenta in points.bin through the first process of the run card. Writes its matrix
// elements to values.bin, with zero for a point that fails the selectors.

#include <fstream>

#include "PHASIC++/Main/Process_Integrator.H"
#include "PHASIC++/Process/Single_Process.H"
#include "SHERPA/Initialization/Initialization_Handler.H"
#include "SHERPA/Main/Sherpa.H"
#include "SHERPA/PerturbativePhysics/Matrix_Element_Handler.H"

int main(int argc, char** argv) {
  SHERPA::Sherpa sherpa;
  sherpa.InitializeTheRun(argc, argv);
  const auto processes = sherpa.GetInitHandler()->GetMatrixElementHandler()->AllProcesses();
  auto& process = *processes[0]->Get<PHASIC::Single_Process>();

  ATOOLS::Vec4D_Vector momenta(process.Flavours().size());
  const auto bytes = static_cast<std::streamsize>(momenta.size() * sizeof momenta[0]);
  std::ifstream points("points.bin", std::ios::binary);
  std::ofstream values("values.bin", std::ios::binary);
  while (points.read(reinterpret_cast<char*>(momenta.data()), bytes)) {
    process.Integrator()->SetMomenta(momenta);
    const double value = process.Trigger(momenta) ? process.Partonic(momenta, 0) : 0;
    values.write(reinterpret_cast<const char*>(&value), sizeof value);
  }
}
