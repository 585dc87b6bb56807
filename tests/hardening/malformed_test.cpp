// Malformed modules are refused with their place and cause, and the fuzzers' targets work.
#include <gtest/gtest.h>

#include "common/ir_text.hpp"
#include "common/scratch.hpp"
#include "frontend/frontend.hpp"
#include "fuzz/targets.hpp"
#include "reader/reader.hpp"
#include "support/text.hpp"

namespace tepui::test {
namespace {

/// Each case of malformed.tir is "== CAUSE" and a body (see ir_text.hpp). Without a cause it is to be accepted.
TEST(Malformed, Text) {
  const std::string file = read_file(TEPUI_SOURCE_DIR "/tests/hardening/malformed.tir", size_t{1} << 20);
  for (size_t start = file.find("\n=="); start != std::string::npos;) {
    const size_t body = file.find('\n', start + 1) + 1, end = file.find("\n==", body - 1);
    const std::string_view cause = trim(std::string_view(file).substr(start + 3, body - start - 3));
    const std::string text = with_prelude(file.substr(body, end - body) + "\nReturn");
    SCOPED_TRACE(text.substr(kPrelude.size()));
    if (cause.empty())
      EXPECT_NO_THROW(fuzz::text(text));
    else
      EXPECT_TRUE(refuses([&] { fuzz::text(text); }, cause));
    start = end;
  }
}

void read_assembly(std::string_view globals, std::string_view body) {
  const std::string text = format(R"(OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      %void = OpTypeVoid
      %type = OpTypeFunction %void
      %uint = OpTypeInt 32 0
      %one = OpConstant %uint 1
      {}
      %main = OpFunction %void None %type
      %entry = OpLabel
      {}
      OpReturn
      OpFunctionEnd)",
                                  globals, body);
  fuzz::spirv(bytes_of(frontend::assemble(text, "x.spvasm")));
}

TEST(Malformed, Spirv) {
  struct Case {
    std::string_view globals, body, cause;
  };
  constexpr Case kCases[] = {
      {"%x = OpAtomicIAdd %uint %one %one %one %one", "", "SPIR-V word 28: AtomicIAdd is outside a function"},
      {"%f = OpTypeFloat 32\n%c = OpConstant %f 1\n%p = OpTypePointer Workgroup %f\n%v = OpVariable %p Workgroup",
       "%x = OpAtomicCompareExchange %f %v %one %one %one %c %c", "it needs integers"},
      {"OpLine %one 1 1", "", "Line needs a String"},
      {"", "OpLine %one 1 1", "Line needs a String"},
      {"", "%x = OpUndef %type", "no value has its result type"},
      {"OpTypeForwardPointer %p Private", "", "the address of a struct"},
      {"OpTypeForwardPointer %p PhysicalStorageBuffer\n%p = OpTypePointer PhysicalStorageBuffer %p", "",
       "the address of a struct"},
      {"OpTypeForwardPointer %p PhysicalStorageBuffer\n%p = OpTypePointer Private %uint", "",
       "changes its storage class"},
  };
  EXPECT_NO_THROW(read_assembly("", ""));
  for (const Case& each : kCases)
    EXPECT_TRUE(refuses([&] { read_assembly(each.globals, each.body); }, each.cause)) << each.globals << each.body;
}

TEST(Fuzz, MutantsOfHlslAreCompiledOrRefused) {
  constexpr std::string_view kText = R"(// cs_6_6 16
#include "a.h"
#define TWICE(x) ((x) * 2)
template <typename T> struct Pair { T first, second; T sum() { return first + second; } };
RWStructuredBuffer<float2> values;
[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {
  Pair<float2> pair = {values[i], values[i + 1].yx};
  for (int n = 0; n < 3; ++n) values[n] += TWICE(pair.sum());
})";
  EXPECT_NO_THROW(fuzz::hlsl(kText));
  uint32_t refused = 0;
  for (uint32_t seed = 1; seed <= 100; ++seed) {
    try {
      fuzz::hlsl(fuzz::mutate_hlsl(kText, seed));
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0U);
}

TEST(Fuzz, ALoadMayMoveToTheVeryStart) {
  EXPECT_NO_THROW(fuzz::text(R"(MemoryModel PhysicalStorageBuffer64 GLSL450
      EntryPoint @main @in Fragment "main"
      @in = Variable Input*u32x2 Input [ Decorate Flat ] [ Decorate Location 0 ]
      @void = TypeFunction void
      @main = Function void @void None
      function @main
      %address = Load u32x2 @in
      %to = Bitcast PhysicalStorageBuffer*u32 %address
      %from = ConvertUToPtr PhysicalStorageBuffer*u32 u64(undef)
      %x = Load u32 %from Aligned 4
      Store %to %x Aligned 4
      Return)"));
}

TEST(Fuzz, MutantsAreCompiledOrRefused) {
  const std::string path = TEPUI_SOURCE_DIR "/examples/collatz.comp";
  const std::vector<uint32_t> words = frontend::compile_source(read_file(path, size_t{1} << 20), path).words;
  const std::string text = ir::print(reader::read(words));
  int compiled = 0, refused = 0;
  for (uint32_t seed = 1; seed <= 200; ++seed) {
    try {
      seed % 2 == 0 ? fuzz::spirv(fuzz::mutate_spirv(bytes_of(words), seed * 0x9e3779b9))
                    : fuzz::text(fuzz::mutate_text(text, seed * 0x9e3779b9));
      ++compiled;
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(compiled, 20);
  EXPECT_GT(refused, 20);
}

TEST(Fuzz, EachParserIsReached) {
  const std::pair<std::string_view, std::string_view> kCases[] = {{"n0text", "not a .npy file"},
                                                                  {"htext", "code object"},
                                                                  {"m\x91", "truncated"},
                                                                  {"i\xff\xff\xff\xff", "instruction"},
                                                                  {"rset a.points=1,x", "'x' is not a number"},
                                                                  {"c5x", "16-bit float"},
                                                                  {"s\xff\xfe", "UTF-16"}};
  for (const auto& each : kCases) EXPECT_TRUE(refuses([&] { fuzz::parsers(each.first); }, each.second));
  EXPECT_NO_THROW(fuzz::parsers("p%999.999f %v %"));
}

}  // namespace
}  // namespace tepui::test
