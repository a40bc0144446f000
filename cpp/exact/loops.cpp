#include "exact/loops.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <numeric>
#include <utility>

namespace ampnn::exact {
namespace {

using Partition = std::vector<LegSet>;
using WordSum = std::vector<std::pair<double, Word>>;  // a sum of products of generators

std::vector<Partition> partitions(std::size_t gluons) {
  std::vector<Partition> result{{}};
  for (std::size_t leg = 0; leg < gluons; ++leg) {
    std::vector<Partition> extended;
    for (const Partition& partition : result) {
      for (std::size_t block = 0; block <= partition.size(); ++block) {
        Partition& next = extended.emplace_back(partition);
        next.resize(std::max(next.size(), block + 1));
        next[block] |= 1U << leg;
      }
    }
    result = std::move(extended);
  }
  return result;
}

// All orders of a set of legs that begin with its lowest one.
std::vector<Word> anchored_orders(LegSet legs) {
  Word word;
  for (; legs != 0; legs &= legs - 1) word.push_back(std::countr_zero(legs));
  std::vector<Word> result{word};
  while (std::next_permutation(word.begin() + 1, word.end())) result.push_back(word);
  return result;
}

WordSum multiply(const WordSum& left, const WordSum& right) {
  WordSum product;
  for (const auto& [a, first] : left) {
    for (const auto& [b, second] : right) {
      Word& word = product.emplace_back(a * b, first).second;
      word.insert(word.end(), second.begin(), second.end());
    }
  }
  return product;
}

// [[T1, T2], T3]...: the colour of the current J(1 2 3...) when only anchored orders are summed.
WordSum nested_commutator(const Word& word) {
  WordSum result{{1, {word[0]}}};
  for (std::size_t i = 1; i < word.size(); ++i) {
    const WordSum reversed = multiply({{-1, {word[i]}}}, result);
    result = multiply(result, {{1, {word[i]}}});
    result.insert(result.end(), reversed.begin(), reversed.end());
  }
  return result;
}

std::size_t index_of(const std::vector<Word>& words, const Word& word) {
  return std::ranges::find(words, word) - words.begin();
}

// Reflecting a loop reverses its trace and, by charge conjugation, gives (-1)^legs.
Eigen::VectorXd trace_coefficients(const WordSum& colour, const std::vector<Word>& traces) {
  Eigen::VectorXd result = Eigen::VectorXd::Zero(std::ssize(traces));
  const auto add = [&](Word word, double coefficient) {
    std::ranges::rotate(word, std::ranges::min_element(word));
    result[static_cast<Eigen::Index>(index_of(traces, word))] += coefficient;
  };
  for (const auto& [coefficient, word] : colour) {
    add(word, coefficient);
    add({word.rbegin(), word.rend()}, word.size() % 2 == 0 ? coefficient : -coefficient);
  }
  return result;
}

std::array<Eigen::Matrix3cd, 8> su3_generators() {
  std::array<Eigen::Matrix3cd, 8> t;
  t.fill(Eigen::Matrix3cd::Zero());
  std::size_t a = 0;
  for (int i = 1; i < 3; ++i) {
    for (int j = 0; j < i; ++j, a += 2) {
      t[a](i, j) = t[a](j, i) = 0.5;
      t[a + 1](i, j) = {0, 0.5};
      t[a + 1](j, i) = {0, -0.5};
    }
  }
  t[6].diagonal() << 0.5, -0.5, 0;
  t[7].diagonal() << 1, 1, -2;
  t[7] /= std::sqrt(12.0);
  return t;
}

Eigen::MatrixXd sum_over_colours(const std::vector<Word>& traces) {
  const auto generators = su3_generators();
  // A row for each choice of the gluons' colours, three bits a gluon.
  Eigen::MatrixXcd values(1U << (3 * traces[0].size()), std::ssize(traces));
  for (unsigned colours = 0; colours < values.rows(); ++colours) {
    for (Eigen::Index i = 0; i < values.cols(); ++i) {
      Eigen::Matrix3cd product = Eigen::Matrix3cd::Identity();
      for (const std::size_t leg : traces[i]) product *= generators[(colours >> (3 * leg)) & 7U];
      values(colours, i) = product.trace();
    }
  }
  return values.adjoint().lazyProduct(values).real();
}

// One term for each choice of an anchored order at every vertex.
std::vector<Term> expand_terms(const std::vector<LegSet>& vertices, const std::vector<Word>& traces,
                               std::vector<Word>& words) {
  const std::size_t gluons = traces[0].size();
  std::vector<std::pair<std::vector<std::size_t>, WordSum>> partial{{{}, {{1, {}}}}};
  for (const LegSet vertex : vertices) {
    decltype(partial) extended;
    for (const Word& word : anchored_orders(vertex)) {
      const std::size_t current = index_of(words, word);
      if (current == words.size()) words.push_back(word);
      for (auto [currents, colour] : partial) {
        currents.push_back(current);
        if (word[0] < gluons) colour = multiply(colour, nested_commutator(word));
        extended.emplace_back(currents, colour);
      }
    }
    partial = std::move(extended);
  }
  std::vector<Term> terms;
  terms.reserve(partial.size());
  for (const auto& [currents, colour] : partial) {
    terms.push_back({currents, trace_coefficients(colour, traces)});
  }
  return terms;
}

}  // namespace

LoopTable::LoopTable(std::size_t gluons) {
  const std::vector<Word> traces = anchored_orders((1U << gluons) - 1);
  colour_matrix = sum_over_colours(traces);
  for (Partition order : partitions(gluons)) {
    if (order.size() < 2) continue;  // a single gluon tree has no colour trace
    order.push_back(1U << gluons);
    std::ranges::sort(order);
    for (bool more = true; more; more = std::ranges::next_permutation(order).found) {
      if (order.front() > order.back()) continue;  // the reflection of another order
      Loop& loop = loops.emplace_back(order);
      loop.vertices.push_back(1U << (gluons + 1));
      loop.terms = expand_terms(loop.vertices, traces, words);
    }
  }
}

}  // namespace ampnn::exact
