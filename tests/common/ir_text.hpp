// Lets a test spell out only the body of a function.
#pragma once

#include <string>

#include "ir/text.hpp"

namespace tepui::test {

/// Two buffers of words, a Restrict one, shared memory, inputs, and a type for local arrays.
constexpr std::string_view kPrelude = R"(version 1.4
Capability Shader
Capability Int8
Capability Int16
Capability Int64
MemoryModel Logical GLSL450
EntryPoint @main GLCompute "main"
@words = TypeRuntimeArray u32 [ Decorate ArrayStride 4 ]
@block = TypeStruct @words [ Decorate Block ] [ MemberDecorate 0 Offset 0 ]
@array = TypeArray u32 u32(4)
@a = Variable StorageBuffer*@block StorageBuffer [ Decorate Binding 0 ]
@b = Variable StorageBuffer*@block StorageBuffer [ Decorate Binding 1 ]
@restrict = Variable StorageBuffer*@block StorageBuffer [ Decorate Binding 2 ] [ Decorate Restrict ]
@shared = Variable Workgroup*u32 Workgroup
@x = Variable Input*u32 Input
@y = Variable Input*u32 Input
@v = Variable Input*f32x4 Input
@out = Variable Output*u32 Output
@colour = Variable Output*f32x4 Output
@table = ConstantComposite @array u32(5) u32(6) u32(7) u32(8)
@void = TypeFunction void
@main = Function void @void None
)";

/// `text` may have more globals, and then needs its own `function @main` line.
inline std::string with_prelude(std::string_view text) {
  const bool has_header = text.find("function @main") != std::string_view::npos;
  return std::string(kPrelude) + (has_header ? "" : "function @main\n") + std::string(text);
}

inline ir::Module parse_body(std::string_view text) { return ir::parse(with_prelude(text)); }

}  // namespace tepui::test
