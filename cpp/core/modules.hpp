#pragma once

#include <filesystem>
#include <string>

namespace ampnn {

// The folder that holds the core library. Modules lie in it, and shipped models beside it.
std::filesystem::path library_folder();

// A symbol of libampnn_<module>.so. The module stays loaded, and its symbols, with those of its
// dependencies, stay private: they can neither merge with nor capture another library's.
void* module_symbol(const std::string& module, const char* symbol);

// False if it was not built, or if a library that it needs is not on this machine.
bool has_module(const std::string& module);

}  // namespace ampnn
