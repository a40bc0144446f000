// Lets the libraries load beside the libstdc++ of GCC 11, as on AlmaLinux 9, or of GCC 12. Outside
// conda, NumPy or a generator has loaded the system's before ampnn can ask for a newer one. Code
// from newer compilers needs these few functions, so each library holds a hidden copy of them.

#include <cxxabi.h>

#include <charconv>
#include <exception>
#include <string>

#if defined(__x86_64__) && !defined(__clang__) && _GLIBCXX_RELEASE >= 13

template void std::string::_M_replace_cold(char*, std::size_t, const char*, std::size_t,
                                           std::size_t);

extern "C" [[noreturn]] void __cxa_call_terminate(void* exception) noexcept {
  if (exception != nullptr) abi::__cxa_begin_catch(exception);
  std::terminate();
}

// std::format refers to these for a type that ampnn never gives it.
namespace ampnn::portability {

using Chars = std::to_chars_result;
Chars shortest(char*, char*, __float128) asm("_ZSt8to_charsPcS_DF128_");
Chars in_format(char*, char*, __float128,
                std::chars_format) asm("_ZSt8to_charsPcS_DF128_St12chars_format");
Chars rounded(char*, char*, __float128, std::chars_format,
              int) asm("_ZSt8to_charsPcS_DF128_St12chars_formati");

Chars shortest(char* first, char* last, __float128 value) {
  return std::to_chars(first, last, static_cast<long double>(value));
}

Chars in_format(char* first, char* last, __float128 value, std::chars_format format) {
  return std::to_chars(first, last, static_cast<long double>(value), format);
}

Chars rounded(char* first, char* last, __float128 value, std::chars_format format, int precision) {
  return std::to_chars(first, last, static_cast<long double>(value), format, precision);
}

}  // namespace ampnn::portability

#endif
