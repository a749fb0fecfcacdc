// Calls into a shared library that is loaded when first used, so that other runs start without it.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace equipde {

/// The library is never closed. Throws std::runtime_error.
template <class Function>
[[nodiscard]] Function* function_in(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  void* function = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (function == nullptr) throw std::runtime_error(std::string("a library is missing: ") + dlerror());
  return reinterpret_cast<Function*>(function);
}

}  // namespace equipde

/// The function `name`, with the type that the library's header declares.
#define EQUIPDE_ON_DEMAND(library, name)                                                  \
  ([] {                                                                                   \
    static auto* const function = ::equipde::function_in<decltype(name)>(library, #name); \
    return function;                                                                      \
  }())
