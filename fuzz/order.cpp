// The BLHA parser, which reads orders and contracts. What it signs must read back the same.

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "blha/contract.hpp"
#include "points.hpp"

// An order can name a library to load, which a random one must not do.
std::shared_ptr<ampnn::Provider> ampnn::external_provider(const Process& /*process*/,
                                                          const std::string& /*choice*/) {
  throw Error("external providers are not fuzzed");
}

namespace {

void use(std::string_view text) {
  const ampnn::blha::Contract contract(text, {});
  if (!contract.first_error.empty()) return;
  const ampnn::blha::Contract again(contract.signed_text, {});
  if (!again.first_error.empty() || !std::ranges::equal(contract.subprocesses | std::views::keys,
                                                        again.subprocesses | std::views::keys)) {
    std::abort();
  }
  for (const auto& subprocess : contract.subprocesses | std::views::values) {
    subprocess->evaluate({star(subprocess->provider().process()), {}});
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    use({data, size});
  } catch (const ampnn::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return 0;
}
