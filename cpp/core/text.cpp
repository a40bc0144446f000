#include "core/text.hpp"

#include <algorithm>
#include <cctype>
#include <format>
#include <fstream>
#include <iterator>
#include <sstream>

#include "ampnn/error.hpp"

namespace ampnn {

std::string lower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), [](unsigned char c) { return std::tolower(c); });
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const auto first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string> words(std::string_view text) {
  std::istringstream stream{std::string(text)};
  return {std::istream_iterator<std::string>(stream), {}};
}

std::string read_file(const std::filesystem::path& path, std::string_view kind,
                      std::uintmax_t max_bytes) {
  const auto fail = [&](const std::string& cause) {
    return Error(std::format("cannot read the {} '{}': {}", kind, path.string(), cause));
  };
  std::error_code fault;
  const auto size = std::filesystem::file_size(path, fault);
  if (fault) throw fail(fault.message());
  if (size > max_bytes) throw fail(std::format("it is over the limit of {} MiB", max_bytes >> 20U));
  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes.data(), static_cast<std::streamsize>(size))) {
    throw fail(std::generic_category().message(errno));
  }
  return bytes;
}

std::string checksum(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return std::format("{:016x}", hash);
}

}  // namespace ampnn
