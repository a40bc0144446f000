#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <vector>

namespace ampnn::exact {

// Legs are numbered with the gluons first and the two photons last.
using Word = std::vector<std::size_t>;  // legs in colour order
using LegSet = unsigned;                // one bit a leg

// One numerator of a loop.
struct Term {
  std::vector<std::size_t> currents;  // for each vertex, an index into LoopTable::words
  Eigen::VectorXd colour;             // coefficients of the traces, the reflected loop included
};

// A quark loop, up to reflection. The last photon is at the last vertex.
struct Loop {
  std::vector<LegSet> vertices;
  std::vector<Term> terms;
};

// The diagrams of gluons + two photons -> 0, and their colour algebra.
struct LoopTable {
  explicit LoopTable(std::size_t gluons);

  std::vector<Word> words;  // the colour-ordered currents that enter any loop
  std::vector<Loop> loops;
  Eigen::MatrixXd colour_matrix;  // SU(3) sums of trace_i conj(trace_j), with tr(Ta Tb) = 1/2
};

}  // namespace ampnn::exact
