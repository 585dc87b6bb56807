#include "hlsl/harness.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "frontend/frontend.hpp"

namespace tepui::hlsl_test {
namespace {

constexpr size_t kMaxResults = 1024;

// The first word of `Results` counts the others, and the last is a zero that the compiler cannot know.
constexpr std::string_view kPrelude = R"(
[[vk::binding(0, 7)]] RWStructuredBuffer<uint> Results;
void put(uint x) { Results[++Results[0]] = x; }
void put(int x) { put(asuint(x)); }
void put(float x) { put(asuint(x)); }
void put(bool x) { put(x ? 1u : 0u); }
#define PUT_VECTOR(T, N) void put(vector<T, N> v) { for (int i = 0; i < N; ++i) put(v[i]); }
#define PUT_VECTORS(T) PUT_VECTOR(T, 2) PUT_VECTOR(T, 3) PUT_VECTOR(T, 4)
PUT_VECTORS(uint) PUT_VECTORS(int) PUT_VECTORS(float) PUT_VECTORS(bool)
uint hidden(uint x) { return x ^ Results[1023]; }
int hidden(int x) { return asint(hidden(asuint(x))); }
float hidden(float x) { return asfloat(hidden(asuint(x))); }
bool hidden(bool x) { return hidden(x ? 1u : 0u) != 0; }
#line 1
)";

/// GTEST_SKIP() leaves only the function that it is in. GoogleTest takes this exception as reported already.
[[noreturn]] void end_as_skipped(const char* reason) {
  [&] { GTEST_SKIP() << reason; }();
  throw testing::AssertionException({testing::TestPartResult::kSkip, __FILE__, __LINE__, reason});
}

Result<Shader> read(std::string_view source, SourceOptions options) {
  options.language = "hlsl";
  options.validate = frontend::is_built();
  if (options.stage.empty()) options.stage = "comp";
  return Shader::from_memory(source, "test.hlsl", options);
}

Result<Compiled> compile_both_ways(const Result<Shader>& shader) {
  if (!shader) return shader.error();
  const Result<Compiled> plain = shader->compile({.optimization = Optimization::None});
  return plain ? shader->compile({.assembly = frontend::is_built()}) : plain;
}

std::vector<Bound> run(const Shader& shader, std::vector<Bound> bound, Optimization optimization) {
  constexpr double kSeconds = 60;
  Dispatch work = {.threads = 1, .timeout_seconds = kSeconds};
  for (Bound& one : bound) work.buffers.push_back({one.name, one.bytes, one.image, one.sampler});
  const Result<Finished> finished = shader.run(work, {.optimization = optimization});
  if (!finished) ADD_FAILURE() << finished.error().message;
  return bound;
}

}  // namespace

std::string assembly(std::string_view source, const SourceOptions& options) {
  if (!frontend::is_built()) end_as_skipped("this build cannot disassemble SPIR-V");
  const Result<Compiled> compiled = compile_both_ways(read(source, options));
  if (compiled) return compiled->output;
  ADD_FAILURE() << compiled.error().message;
  return "";
}

std::string refusal(std::string_view source, const SourceOptions& options) {
  const Result<Compiled> compiled = compile_both_ways(read(source, options));
  if (compiled) return "";
  EXPECT_FALSE(compiled.error().internal) << compiled.error().message;
  return compiled.error().message;
}

std::vector<Bound> dispatch(std::string_view source, const std::vector<Bound>& bound, const SourceOptions& options) {
  const Result<Shader> shader = read(source, options);
  if (const Result<Compiled> compiled = compile_both_ways(shader); !compiled) {
    ADD_FAILURE() << compiled.error().message;
    return bound;
  }
  const std::vector<Bound> plain = run(*shader, bound, Optimization::None);
  std::vector<Bound> optimized = run(*shader, bound, Optimization::Speed);
  for (size_t index = 0; index < bound.size(); ++index)
    EXPECT_EQ(values_of<uint32_t>(plain[index].bytes), values_of<uint32_t>(optimized[index].bytes))
        << "optimization changes " << bound[index].name;
  return optimized;
}

std::vector<std::byte> results(const Program& program) {
  const std::string source =
      std::string(kPrelude) + program.declarations + "\n[numthreads(1, 1, 1)] void main() {\n" + program.body + "\n}\n";
  std::vector<Bound> bound = program.bound;
  bound.push_back({.name = "Results", .bytes = bytes_of(Uints(kMaxResults))});
  const Uints words = values_of<uint32_t>(dispatch(source, bound, program.options).back().bytes);
  return bytes_of(Uints(words.begin() + 1, words.begin() + 1 + std::min<ptrdiff_t>(words[0], kMaxResults - 1)));
}

}  // namespace tepui::hlsl_test
