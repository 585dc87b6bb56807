#include "cpu/c_header.hpp"

#include "support/format.hpp"
#include "support/text.hpp"

namespace tepui::cpu {
namespace {

constexpr char kHeader[] = R"(/* Made by Tepui, for the object file compiled with it. Needs {extensions}. */
#ifndef {macro}_H
#define {macro}_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

#define {macro}_WORKGROUP_SIZE_X {x}
#define {macro}_WORKGROUP_SIZE_Y {y}
#define {macro}_WORKGROUP_SIZE_Z {z}
#define {macro}_PUSH_CONSTANT_SIZE {push}
#define {macro}_WORKSPACE_SIZE {workspace}

/* Indices into `buffers`. An array of buffers takes consecutive entries. */
{bindings}
/* To give buffers device addresses, define how many before including this file, and set `address_count`.
   The nth goes in buffers[{macro}_ADDRESSED(n)], and the shader knows it as {macro}_ADDRESS(n). */
#ifndef {macro}_ADDRESS_COUNT
#define {macro}_ADDRESS_COUNT 0
#endif
#define {macro}_ADDRESSED(n) ({entries} + (n))
#define {macro}_ADDRESS(n) ((uint64_t)((n) + 1) << 32)

/* Start from all zeros. */
typedef struct {{
  uint32_t groups[3];
  volatile uint32_t stop; /* Set it from another thread to make the calls return early. */
  uint32_t address_count;
  uint32_t base[3]; /* The ID of the first workgroup. */
  unsigned char push_constants[{push_limit}];
  struct {{
    void* data;
    uint64_t size; /* In bytes, at most {buffer_limit:#x}. Nothing beyond is read or written. */
  }} buffers[{entries} + {macro}_ADDRESS_COUNT];
}} {symbol}_arguments;

/* Runs `count` workgroups from the one numbered `first`, x fastest. Threads can share the arguments and split the
   range. Each needs a workspace of its own, of {macro}_WORKSPACE_SIZE bytes, best aligned to {alignment}. */
void {symbol}(const {symbol}_arguments* arguments, void* workspace, uint64_t first, uint64_t count);

#ifdef __cplusplus
}}
#endif

#endif
)";

// Unlike those of <cctype>, these do not depend on the locale.
bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }
bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

}  // namespace

std::string symbol_from(std::string_view text) {
  std::string symbol = text.empty() || is_ascii_digit(text[0]) ? "_" : "";
  for (const char c : text) symbol += is_ascii_digit(c) || is_ascii_letter(c) ? c : '_';
  return symbol;
}

std::string c_header(const Kernel& kernel, std::string_view symbol, std::string_view extensions) {
  const wave::Interface& interface = kernel.interface;
  const std::string macro = upper_case(symbol);
  std::string bindings;
  for (const wave::BufferBinding& buffer : interface.buffers)
    bindings += format("#define {}_SET{}_BINDING{} {} /* {} */\n", macro, buffer.set, buffer.binding, buffer.first,
                       symbol_from(buffer.name));
  return fmt::format(kHeader, fmt::arg("macro", macro), fmt::arg("symbol", symbol), fmt::arg("extensions", extensions),
                     fmt::arg("x", interface.workgroup_size[0]), fmt::arg("y", interface.workgroup_size[1]),
                     fmt::arg("z", interface.workgroup_size[2]), fmt::arg("push", interface.push_constant_size),
                     fmt::arg("workspace", kernel.workspace_size), fmt::arg("bindings", bindings),
                     fmt::arg("entries", first_address_entry(interface)), fmt::arg("push_limit", kMaxPushConstantBytes),
                     fmt::arg("buffer_limit", kMaxBufferBytes), fmt::arg("alignment", kWorkspaceAlignment));
}

}  // namespace tepui::cpu
