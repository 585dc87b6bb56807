// The C interface of the module that holds glslang and SPIRV-Tools. Linking those costs a process about 4 ms, so the
// library loads the module on first use. The two sides may have different C++ runtimes: only plain data crosses.
//
// Each function returns whether it succeeded, and may be called from any thread.
#pragma once

#include <cstddef>
#include <cstdint>

#include "frontend/dialect.hpp"

#ifdef _WIN32
#define TEPUI_MODULE_EXPORT __declspec(dllexport)
#else
#define TEPUI_MODULE_EXPORT [[gnu::visibility("default")]]
#endif

extern "C" {

struct TepuiText {
  const char* name;
  const char* text;
  size_t size;
};

/// How the module calls back. What it passes lives for the call only.
struct TepuiHost {
  void* context;
  void (*output)(void* context, const void* bytes, size_t size);
  void (*message)(void* context, const char* text);
  /// Finds what `includer` means by `#include "name"`, or by `<name>` if not `local`. The result outlives the compile.
  bool (*include)(void* context, const char* name, const char* includer, bool local, size_t depth, TepuiText* found);
};

struct TepuiCompileRequest {
  TepuiText source;
  const char* preamble;
  const char* entry;
  int stage;  ///< glslang's EShLanguage.
  int vulkan_minor;
  int spirv_minor;
  bool debug_info;
  bool relaxed;
  bool is_probe;  ///< Only parse, and go on after errors.
  size_t tokens;  ///< About how many glslang will read, which sizes its stack.
  tepui::frontend::Dialect dialect;
  const char* limits;          ///< Names and numbers that replace glslang's own, with a space between any two.
  bool reports_preprocessing;  ///< tepui_preprocess passes on glslang's errors and warnings.
};

/// Gives glslang's preprocessed text, as far as the first error. Its first two `#line` directives name the source
/// and end the preamble. Fails only if the macros take more than `steps`, and a few for each byte of text, or memory
/// runs out.
TEPUI_MODULE_EXPORT bool tepui_preprocess(const TepuiCompileRequest* request, size_t steps, const TepuiHost* host);
TEPUI_MODULE_EXPORT bool tepui_compile_source(const TepuiCompileRequest* request, const TepuiHost* host);

TEPUI_MODULE_EXPORT bool tepui_assemble(const TepuiText* source, int spirv_minor, const TepuiHost* host);
TEPUI_MODULE_EXPORT bool tepui_disassemble(const uint32_t* words, size_t count, const TepuiHost* host);

/// `environment` is named as for spirv-val. `before_legalization` allows what HLSL compilers emit, and any block
/// layout. On failure the output is a size_t: the number of the instruction at fault, from 1, or else 0.
TEPUI_MODULE_EXPORT bool tepui_validate(const uint32_t* words, size_t count, const char* environment,
                                        bool before_legalization, const TepuiHost* host);
}
