// The model loader. A file that loads as it stands must be one of the intact ones. Each input is
// also tried with its checksum repaired, which reaches the code behind that check.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <set>
#include <string>
#include <vector>

#include "core/text.hpp"
#include "points.hpp"
#include "surrogate/surrogate.hpp"

namespace {

std::set<std::string> intact_models() {
  std::set<std::string> models;
  const char* folder = std::getenv("AMPNN_FUZZ_MODELS");
  for (const auto& file : std::filesystem::directory_iterator(folder == nullptr ? "." : folder)) {
    if (file.path().extension() == ".ampnn") models.insert(ampnn::read_file(file, "model", -1U));
  }
  return models;
}

// Returns whether it loaded. Any exception but an Error ends the run as a crash.
bool use(const std::string& bytes) {
  static const int kFile = memfd_create("model", 0);
  if (ftruncate(kFile, 0) != 0 || pwrite(kFile, bytes.data(), bytes.size(), 0) < 0) std::abort();
  const std::string path = std::format("/proc/self/fd/{}", kFile);
  std::shared_ptr<ampnn::Surrogate> model;
  try {
    model = ampnn::Surrogate::load(path, std::nullopt, ampnn::EngineKind::kEigen);
    const auto momenta = star(model->process());
    const std::vector<ampnn::Point> points(19, {momenta, {}});  // whole vectors, and a rest
    std::vector<ampnn::Result> results(points.size());
    model->evaluate(points, results);
    model->replica_ratios(points[0]);
    model->training_cuts();
    ampnn::export_onnx(path);
  } catch (const ampnn::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return model != nullptr;
}

std::string with_checksum_repaired(std::string bytes) {
  constexpr std::string_view kKey = R"(\"checksum\": \")";
  constexpr std::size_t kDigits = 16;
  const auto key = bytes.find(kKey);
  if (key == std::string::npos) return bytes;
  bytes.replace(key + kKey.size(), kDigits, kDigits, '0');
  return bytes.replace(key + kKey.size(), kDigits, ampnn::checksum(bytes));
}

// The header's length, after bytes were added to it or taken out. Its last entry ends in "]}}".
std::string with_length_repaired(std::string bytes) {
  const auto last = bytes.find("]}}", sizeof(std::uint64_t));
  if (last == std::string::npos) return bytes;
  const std::uint64_t size =
      std::min(bytes.find_first_not_of(' ', last + 3), bytes.size()) - sizeof size;
  return bytes.replace(0, sizeof size, reinterpret_cast<const char*>(&size), sizeof size);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const auto kIntact = intact_models();
  const std::string bytes(data, size);
  if (use(bytes) != kIntact.contains(bytes)) std::abort();
  use(with_checksum_repaired(with_length_repaired(bytes)));
  return 0;
}
