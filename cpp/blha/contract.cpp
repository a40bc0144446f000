#include "blha/contract.hpp"

#include <format>
#include <sstream>

#include "blha/settings.hpp"
#include "core/text.hpp"

namespace ampnn::blha {
namespace {

constexpr std::size_t kMaxProcesses = 1000;

// A contract answers a process with the number of its labels, then the labels.
int signed_label(std::string_view answer) {
  const auto fields = words(answer);
  const auto label = fields.size() == 2 ? parse_number<int>(fields[1]) : std::nullopt;
  if (!label || fields[0] != "1") throw Error("expected a single label, as in '| 1 7'");
  return *label;
}

// Returns ampnn's answer to one line.
std::string accept(std::string_view request, std::string_view earlier_answer, Settings& settings,
                   decltype(Contract::subprocesses)& subprocesses) {
  if (lower(earlier_answer).starts_with("error")) throw Error("the contract rejects this line");
  if (request.find("->") == std::string_view::npos || lower(request).starts_with("extra")) {
    settings.apply(request);
    return "OK";
  }
  if (subprocesses.size() == kMaxProcesses) {
    throw Error(std::format("the limit is {} processes", kMaxProcesses));
  }
  const int label = earlier_answer.empty() ? static_cast<int>(subprocesses.size()) + 1
                                           : signed_label(earlier_answer);
  if (!subprocesses.emplace(label, settings.make_subprocess(Process(request))).second) {
    throw Error(std::format("the label {} is used twice", label));
  }
  return std::format("1 {}", label);
}

}  // namespace

Contract::Contract(std::string_view order, const Constants& constants) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (order.starts_with(kByteOrderMark)) order.remove_prefix(kByteOrderMark.size());
  Settings settings(constants);
  std::istringstream lines{std::string(order)};
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    const std::string_view text = std::string_view(line).substr(0, line.find('#'));
    const auto bar = text.find('|');
    const auto request = trim(text.substr(0, bar));
    if (request.empty()) {
      signed_text += std::format("{}\n", trim(line));
      continue;
    }
    std::string answer;
    try {
      answer = accept(request, bar == std::string_view::npos ? "" : trim(text.substr(bar + 1)),
                      settings, subprocesses);
    } catch (const Error& error) {
      answer = std::format("Error: {}", error.what());
      if (first_error.empty()) {
        first_error = std::format("line {}, '{}': {}", number, request, error.what());
        first_cause = error.what();
      }
    }
    signed_text += std::format("{} | {}\n", request, answer);
  }
  if (first_error.empty() && subprocesses.empty())
    first_error = first_cause = "it names no process";
  answer_file = settings.answer_file();
}

}  // namespace ampnn::blha
