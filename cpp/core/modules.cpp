#include "core/modules.hpp"

#include <dlfcn.h>

#include <format>

#include "ampnn/error.hpp"

namespace ampnn {
namespace {

// Resolved at load time, before the program can change its working directory.
const std::filesystem::path kFolder = []() noexcept {  // NOLINT(bugprone-exception-escape)
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&library_folder), &info);
  std::error_code ignored;
  return std::filesystem::canonical(info.dli_fname, ignored).parent_path();
}();

void* open_module(const std::string& module) {
  return dlopen((kFolder / std::format("libampnn_{}.so", module)).c_str(), RTLD_NOW | RTLD_LOCAL);
}

}  // namespace

std::filesystem::path library_folder() { return kFolder; }

void* module_symbol(const std::string& module, const char* symbol) {
  void* handle = open_module(module);
  void* address = handle == nullptr ? nullptr : dlsym(handle, symbol);
  if (address == nullptr) {
    throw Error(std::format("cannot load ampnn's {} module: {}", module, dlerror()));
  }
  return address;
}

bool has_module(const std::string& module) { return open_module(module) != nullptr; }

}  // namespace ampnn
