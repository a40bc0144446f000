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

std::filesystem::path module_path(const std::string& module) {
  return kFolder / std::format("libampnn_{}.so", module);
}

}  // namespace

std::filesystem::path library_folder() { return kFolder; }

void* module_symbol(const std::string& module, const char* symbol) {
  void* handle = dlopen(module_path(module).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = handle == nullptr ? nullptr : dlsym(handle, symbol);
  if (address == nullptr) {
    throw Error(std::format("cannot load ampnn's {} module: {}", module, dlerror()));
  }
  return address;
}

bool has_module(const std::string& module) { return std::filesystem::exists(module_path(module)); }

}  // namespace ampnn
