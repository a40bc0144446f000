#include "blha/contract.hpp"

#include <algorithm>
#include <format>
#include <sstream>
#include <utility>
#include <vector>

#include "blha/settings.hpp"
#include "core/text.hpp"

namespace ampnn::blha {
namespace {

constexpr std::size_t kMaxProcesses = 1000;

// A line without its comment.
struct Line {
  explicit Line(std::string_view whole) {
    const std::string_view text = whole.substr(0, whole.find('#'));
    const auto bar = text.find('|');
    request = trim(text.substr(0, bar));
    if (bar != std::string_view::npos) earlier_answer = trim(text.substr(bar + 1));
  }

  bool is_process() const {
    return request.find("->") != std::string_view::npos && !lower(request).starts_with("extra");
  }

  std::string_view request, earlier_answer;
};

// Counted before any is read, since each one loads a model.
void check_size(const std::vector<std::string>& lines) {
  const auto is_process = [](const std::string& line) { return Line(line).is_process(); };
  if (std::cmp_greater(std::ranges::count_if(lines, is_process), kMaxProcesses)) {
    throw Error(std::format("an order is limited to {} processes", kMaxProcesses));
  }
}

// A contract answers a process with the number of its labels, then the labels.
int signed_label(std::string_view answer) {
  const auto fields = words(answer);
  const auto label = fields.size() == 2 ? parse_number<int>(fields[1]) : std::nullopt;
  if (!label || fields[0] != "1") throw Error("expected a single label, as in '| 1 7'");
  return *label;
}

// Returns ampnn's answer to one line.
std::string accept(const Line& line, Settings& settings,
                   decltype(Contract::subprocesses)& subprocesses) {
  const auto [request, earlier_answer] = line;
  if (lower(earlier_answer).starts_with("error")) throw Error("the contract rejects this line");
  if (!line.is_process()) {
    settings.apply(request);
    return "OK";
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
  std::istringstream stream{std::string(order)};
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  check_size(lines);
  int number = 0;
  for (const std::string& line : lines) {
    ++number;
    const Line parsed(line);
    const std::string_view request = parsed.request;
    if (request.empty()) {
      signed_text += std::format("{}\n", trim(line));
      continue;
    }
    std::string answer;
    try {
      answer = accept(parsed, settings, subprocesses);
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
