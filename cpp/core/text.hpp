#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ampnn {

std::string lower(std::string_view text);
std::string_view trim(std::string_view text);
std::vector<std::string> words(std::string_view text);

template <typename Strings>
std::string join(const Strings& items) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ", ").append(item);
  return text;
}

// The whole of `text` as a number, or nothing.
template <typename Number>
std::optional<Number> parse_number(const std::string& text) {
  Number number{};
  const char* last = text.data() + text.size();
  const auto [end, fault] = std::from_chars(text.data(), last, number);
  if (fault != std::errc{} || end != last) return std::nullopt;
  return number;
}

// `kind` names the file in messages, as in "model file".
std::string read_file(const std::filesystem::path& path, std::string_view kind,
                      std::uintmax_t max_bytes);

// 64-bit FNV-1a in hexadecimal. It guards against accidents, not against forgery.
std::string checksum(std::string_view bytes);

}  // namespace ampnn
