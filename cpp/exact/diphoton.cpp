#include "exact/diphoton.hpp"

#include <cmath>
#include <vector>

#include "exact/currents.hpp"
#include "exact/integrals.hpp"
#include "exact/numerator.hpp"

namespace ampnn::exact {

SquaredAmplitude diphoton_amplitude(const LoopTable& table, Momenta incoming,
                                    std::span<const Quarks> quarks) {
  const std::size_t last = incoming.size() - 1;
  const Eigen::Index physical = Eigen::Index{1} << incoming.size();
  const Eigen::Index longitudinal = physical / 2;

  std::vector<Current> currents;
  for (const Word& word : table.words) {
    Current& current = currents.emplace_back(gluon_current(word, incoming));
    if (word[0] == last) {
      current.push_back({std::size_t{2} << last, 1 / incoming[last].e * incoming[last]});
    }
  }

  Numerator numerator;
  Eigen::VectorXcd diagram(physical + longitudinal);
  Eigen::MatrixXcd amplitudes = Eigen::MatrixXcd::Zero(diagram.size(), table.colour_matrix.rows());
  std::vector<const Current*> attached;
  for (const auto [mass, squared_charges] : quarks) {
    Integrals integrals(incoming, mass);
    for (const Loop& loop : table.loops) {
      const ConstTerms integral = integrals(loop.vertices);
      for (const Term& term : loop.terms) {
        attached.clear();
        for (const std::size_t index : term.currents) attached.push_back(&currents[index]);
        numerator.contract(loop.vertices, attached, integrals, integral, diagram);
        amplitudes.noalias() += squared_charges * diagram * term.colour.transpose();
      }
    }
  }

  const Eigen::VectorXd squares = amplitudes.lazyProduct(table.colour_matrix)
                                      .cwiseProduct(amplitudes.conjugate())
                                      .real()
                                      .rowwise()
                                      .sum();
  const double value = squares.head(physical).sum();
  return {value, std::sqrt(std::abs(squares.tail(longitudinal).sum() / value))};
}

}  // namespace ampnn::exact
