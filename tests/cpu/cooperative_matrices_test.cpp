// Cooperative matrices against plain loops, with and without optimization.
#include <gtest/gtest.h>

#include <algorithm>
#include <climits>
#include <numeric>
#include <random>

#include "common/configurations.hpp"
#include "common/graphics_jobs.hpp"
#include "frontend/frontend.hpp"
#include "ir/numbers.hpp"
#include "support/format.hpp"

namespace tepui::test {
namespace {

using graphics::bytes_of;
using graphics::elements_of;

constexpr std::string_view kMatrixPrelude = R"(#version 460
  #extension GL_KHR_cooperative_matrix : require
  #extension GL_KHR_memory_scope_semantics : require
  #extension GL_EXT_shader_explicit_arithmetic_types : require
  #extension GL_EXT_buffer_reference : require
  #pragma use_vulkan_memory_model
  #define MATRIX(T, rows, columns, use) coopmat<T, gl_ScopeSubgroup, rows, columns, gl_MatrixUse##use>
  #define ROWS gl_CooperativeMatrixLayoutRowMajor
  #define COLUMNS gl_CooperativeMatrixLayoutColumnMajor
)";

/// The buffers take the bindings from 0 on. Returns the last one, which must be the same in each configuration.
runtime::Bytes run_on_matrices(const std::string& glsl, const std::vector<runtime::Bytes>& buffers,
                               const std::map<uint32_t, std::string>& specializations = {}, runtime::Job job = {}) {
  const std::vector<uint32_t> spirv = frontend::compile_source(std::string(kMatrixPrelude) + glsl, "test.comp").words;
  for (const runtime::Bytes& bytes : buffers)
    job.buffers.push_back({runtime::BindPoint{0, static_cast<uint32_t>(job.buffers.size())}, bytes});
  std::vector<runtime::Bytes> results;
  for (const Configuration& configuration : kConfigurations) {
    if (configuration.device != "cpu") continue;
    results.push_back(run_with(configuration, spirv, job, specializations).buffers.back().bytes);
    EXPECT_EQ(results.back(), results.front()) << configuration.name;
  }
  return results.front();
}

template <class T>
std::vector<T> numbers_between(size_t count, int64_t least, int64_t greatest, uint32_t seed) {
  std::mt19937_64 random(seed);
  std::vector<T> numbers(count);
  for (T& number : numbers) number = static_cast<T>(least + static_cast<int64_t>(random() % (greatest - least + 1)));
  return numbers;
}

std::vector<float> counting(size_t count) {
  std::vector<float> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  return numbers;
}

struct ProductSize {
  uint32_t m, n, k;
  uint32_t invocations = 8;
};

/// The sums of `a * b`, row by row.
template <class A, class B>
std::vector<int64_t> model_product(const ProductSize& size, const std::vector<A>& a, const std::vector<B>& b) {
  std::vector<int64_t> sums;
  for (uint32_t row = 0; row < size.m; ++row)
    for (uint32_t column = 0; column < size.n; ++column) {
      int64_t& sum = sums.emplace_back();
      for (uint32_t step = 0; step < size.k; ++step)
        sum += static_cast<int64_t>(a[row * size.k + step]) * static_cast<int64_t>(b[step * size.n + column]);
    }
  return sums;
}

struct ProductShader {
  std::string_view a, b, c;
  std::string_view more_operands = "";
  std::string_view before_product = "";
};

/// Adds `a * b` to `c`. The sizes are specialization constants.
runtime::Bytes run_product(const ProductShader& shader, const ProductSize& size,
                           const std::vector<runtime::Bytes>& buffers) {
  const std::string glsl = format(R"(
    layout(local_size_x_id = 3) in;
    layout(constant_id = 0) const int M = 1;
    layout(constant_id = 1) const int N = 1;
    layout(constant_id = 2) const int K = 1;
    layout(binding = 0) buffer Left {{ {0} a[]; }};
    layout(binding = 1) buffer Right {{ {1} b[]; }};
    layout(binding = 2) buffer Sums {{ {2} c[]; }};
    void main() {{
      MATRIX({0}, M, K, A) left;
      MATRIX({1}, K, N, B) right;
      MATRIX({2}, M, N, Accumulator) sums;
      coopMatLoad(left, a, 0, K, ROWS);
      coopMatLoad(right, b, 0, N, ROWS);
      coopMatLoad(sums, c, 0, N, ROWS);
      {4}
      sums = coopMatMulAdd(left, right, sums{3});
      barrier();
      coopMatStore(sums, c, 0, N, ROWS);
    }})",
                                  shader.a, shader.b, shader.c, shader.more_operands, shader.before_product);
  const auto text = [](uint32_t number) { return std::to_string(number); };
  return run_on_matrices(glsl, buffers,
                         {{0, text(size.m)}, {1, text(size.n)}, {2, text(size.k)}, {3, text(size.invocations)}});
}

void expect_float_product(const ProductSize& size, std::string_view before_product) {
  SCOPED_TRACE(format("{}x{}x{} on {}", size.m, size.n, size.k, size.invocations));
  const auto a = numbers_between<float>(size.m * size.k, -9, 9, 1);
  const auto b = numbers_between<float>(size.k * size.n, -9, 9, 2);
  auto c = numbers_between<float>(size.m * size.n, -99, 99, 3);
  const runtime::Bytes result =
      run_product({.a = "float", .b = "float", .c = "float", .before_product = before_product}, size,
                  {bytes_of(a), bytes_of(b), bytes_of(c)});
  const std::vector<int64_t> sums = model_product(size, a, b);
  for (size_t i = 0; i < c.size(); ++i) c[i] += static_cast<float>(sums[i]);
  EXPECT_EQ(elements_of<float>(result), c);
}

constexpr ProductSize kProductSizes[] = {{8, 16, 4}, {16, 6, 9}, {19, 3, 2}, {4, 2, 1}, {3, 3, 3, 1}, {5, 3, 6, 12}};

TEST(CooperativeMatrices, MultiplyInAnySize) {
  for (const ProductSize& size : kProductSizes) expect_float_product(size, "");
}

TEST(CooperativeMatrices, KeepTheirElementsWhenMemoryChanges) {
  for (const ProductSize& size : kProductSizes) expect_float_product(size, "barrier(); b[0] = 1000;");
}

TEST(CooperativeMatrices, KeepTheirElementsWhenALoopChangesMemory) {
  const runtime::Bytes result = run_on_matrices(R"(
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer Data { float data[]; };
    void main() {
      MATRIX(float, 8, 8, B) ones;
      coopMatLoad(ones, data, 0, 8, ROWS);
      MATRIX(float, 8, 8, Accumulator) sums = MATRIX(float, 8, 8, Accumulator)(0);
      for (int trip = 0; trip < int(gl_NumWorkGroups.x) + 2; ++trip) {
        sums = coopMatMulAdd(MATRIX(float, 8, 8, A)(1), ones, sums);
        coopMatStore(sums, data, 0, 8, ROWS);
      }
    })",
                                                {bytes_of(std::vector(64, 1.0F))});
  EXPECT_EQ(elements_of<float>(result), std::vector(64, 24.0F));
}

/// In halves, 2048 + 1 is 2048, so rounding each step would lose every term.
TEST(CooperativeMatrices, RoundSumsOfHalvesOnce) {
  const auto halves = [](double value) {
    return bytes_of(std::vector(64, static_cast<uint16_t>(ir::from_double(value, 16))));
  };
  EXPECT_EQ(run_product({.a = "float16_t", .b = "float16_t", .c = "float16_t"}, {8, 8, 8},
                        {halves(1), halves(1), halves(2048)}),
            halves(2056));
}

template <class A, class B, class C>
void expect_integer_product(ProductShader shader) {
  constexpr ProductSize kSize = {8, 4, 4};
  constexpr int64_t kNear = 50'000;
  using Limits = std::numeric_limits<C>;
  const auto a = numbers_between<A>(kSize.m * kSize.k, 0, UCHAR_MAX, 1);
  const auto b = numbers_between<B>(kSize.k * kSize.n, 0, UCHAR_MAX, 2);
  // These wrap around, so some are near the greatest number and some near the least.
  const auto c = numbers_between<C>(kSize.m * kSize.n, Limits::max() - kNear, Limits::max() + kNear, 3);
  const std::vector<int64_t> sums = model_product(kSize, a, b);
  for (const bool saturates : {false, true}) {
    std::vector<C> expected;
    for (size_t i = 0; i < c.size(); ++i) {
      const int64_t exact = sums[i] + c[i];
      expected.push_back(static_cast<C>(saturates ? std::clamp<int64_t>(exact, Limits::min(), Limits::max()) : exact));
    }
    if (saturates) shader.more_operands = ", gl_MatrixOperandsSaturatingAccumulation";
    EXPECT_EQ(elements_of<C>(run_product(shader, kSize, {bytes_of(a), bytes_of(b), bytes_of(c)})), expected)
        << shader.a << " * " << shader.b << shader.more_operands;
  }
}

TEST(CooperativeMatrices, MultiplyIntegersWithSignsAndSaturation) {
  expect_integer_product<int8_t, int8_t, int32_t>({.a = "int8_t", .b = "int8_t", .c = "int"});
  expect_integer_product<uint8_t, uint8_t, uint32_t>({.a = "uint8_t", .b = "uint8_t", .c = "uint"});
  expect_integer_product<int8_t, uint8_t, int32_t>({.a = "int8_t", .b = "uint8_t", .c = "int"});
}

struct SizedType {
  std::string_view name;
  uint32_t bytes;
};

/// Loads a matrix by rows and stores it by columns, or the reverse, between arrays of `element`.
void expect_transposition(SizedType component, SizedType element, bool loads_rows) {
  SCOPED_TRACE(format("{} in {}, from {}", component.name, element.name, loads_rows ? "rows" : "columns"));
  constexpr uint32_t kRows = 10, kColumns = 3, kStart = 32, kLineBytes = 96, kBytes = kStart + kRows * kLineBytes;
  const auto from = numbers_between<uint8_t>(kBytes, 0, 63, 1);  // No float is then a NaN.
  auto to = numbers_between<uint8_t>(kBytes, 0, 63, 2);
  const std::string glsl =
      format(R"(
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer From {{ {1} source[]; }};
    layout(binding = 1) buffer To {{ {1} target[]; }};
    void main() {{
      MATRIX({0}, {2}, {3}, Accumulator) matrix;
      coopMatLoad(matrix, source, {4}, {5}, {6});
      coopMatStore(matrix, target, {4}, {5} * gl_NumWorkGroups.x, {7});
    }})",
             component.name, element.name, kRows, kColumns, kStart / element.bytes, kLineBytes / element.bytes,
             loads_rows ? "ROWS" : "COLUMNS", loads_rows ? "COLUMNS" : "ROWS");
  const runtime::Bytes result = run_on_matrices(glsl, {bytes_of(from), bytes_of(to)});
  for (uint32_t row = 0; row < kRows; ++row)
    for (uint32_t column = 0; column < kColumns; ++column) {
      const uint32_t in_rows = kStart + row * kLineBytes + column * component.bytes;
      const uint32_t in_columns = kStart + column * kLineBytes + row * component.bytes;
      std::copy_n(&from[loads_rows ? in_rows : in_columns], component.bytes, &to[loads_rows ? in_columns : in_rows]);
    }
  EXPECT_EQ(elements_of<uint8_t>(result), to);
}

TEST(CooperativeMatrices, MoveThroughAnyTypeOfArray) {
  constexpr SizedType kPairs[][2] = {{{"float", 4}, {"float", 4}},       {{"float16_t", 2}, {"uvec4", 16}},
                                     {{"float16_t", 2}, {"f16vec2", 4}}, {{"int8_t", 1}, {"uint", 4}},
                                     {{"float", 4}, {"u8vec4", 4}},      {{"int", 4}, {"double", 8}},
                                     {{"uint", 4}, {"f16vec2", 4}}};
  for (const auto& pair : kPairs)
    for (const bool loads_rows : {true, false}) expect_transposition(pair[0], pair[1], loads_rows);
}

TEST(CooperativeMatrices, MoveThroughSharedMemoryAndDeviceAddresses) {
  const runtime::Job job = {.addresses = {{.pointee = 0}}, .push_constants = runtime::Bytes(sizeof(uint64_t))};
  const runtime::Bytes result = run_on_matrices(R"(
    layout(local_size_x = 8) in;
    layout(buffer_reference) buffer Floats { float values[]; };
    layout(push_constant) uniform Arguments { Floats source; };
    layout(binding = 1) buffer To { float target[]; };
    shared f16vec4 tile[16];
    void main() {
      MATRIX(float, 8, 8, Accumulator) floats;
      coopMatLoad(floats, source.values, 0, 8, ROWS);
      MATRIX(float16_t, 8, 8, Accumulator) halves = MATRIX(float16_t, 8, 8, Accumulator)(floats);
      coopMatStore(halves, tile, 0, 2, COLUMNS);
      barrier();
      coopMatLoad(halves, tile, 0, 2, ROWS);
      coopMatStore(MATRIX(float, 8, 8, Accumulator)(halves), target, 0, 8, COLUMNS);
    })",
                                                {bytes_of(counting(64)), runtime::Bytes(64 * sizeof(float))}, {}, job);
  EXPECT_EQ(elements_of<float>(result), counting(64));
}

TEST(CooperativeMatrices, WorkElementByElementInAggregatesAndBranches) {
  const runtime::Bytes result = run_on_matrices(R"(
    layout(local_size_x = 8) in;
    layout(constant_id = 0) const int SIDE = 8;
    layout(binding = 0) buffer Data { float data[]; };
    #define FLOATS MATRIX(float, SIDE, 4, Accumulator)
    #define INTEGERS MATRIX(int, SIDE, 4, Accumulator)
    struct Holder { int number; FLOATS matrices[2]; };
    Holder held;
    FLOATS y;
    float copies[64];
    FLOATS tripled(FLOATS x) { return x * 3.0; }
    void main() {
      int one = int(gl_NumWorkGroups.x);
      FLOATS x;
      coopMatLoad(x, data, 0, 4, ROWS);
      held.matrices[one] = tripled(x);
      held.matrices[1 - one] = -x;
      y = FLOATS(7);
      if (one == 1) y = (held.matrices[1] - held.matrices[0] + FLOATS(2)) / FLOATS(2);
      for (int i = 0; i < y.length() * one; ++i) copies[i] = y[i];
      for (int i = 0; i < y.length() * one; ++i) y[i] = copies[i] * copies[i];
      if (one == 2) y[1000] = x[1000];
      coopMatStore(FLOATS(INTEGERS(y) * 2), data, 0, 4, ROWS);
    })",
                                                {bytes_of(counting(64))}, {{0, "16"}});
  std::vector<float> expected = counting(64);
  for (float& x : expected) x = 2 * (2 * x + 1) * (2 * x + 1);
  EXPECT_EQ(elements_of<float>(result), expected);
}

TEST(CooperativeMatrices, ConvertNegativeFloatsToAnUnsignedZero) {
  const runtime::Bytes result = run_on_matrices(R"(
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer Data { uint data[]; };
    void main() {
      MATRIX(float, 1, 2, A) floats;
      coopMatLoad(floats, data, 0, 2, ROWS);
      coopMatStore(MATRIX(uint, 1, 2, A)(floats), data, 0, 2, ROWS);
    })",
                                                {bytes_of(std::vector{-3.0F, 3.5F})});
  EXPECT_EQ(elements_of<uint32_t>(result), std::vector<uint32_t>({0, 3}));
}

TEST(CooperativeMatrices, HaveLengthsThatAreSpecializationConstantsAndTakeChosenPointers) {
  runtime::Job job = {.buffers = {{runtime::BindPoint{0, 0}, bytes_of(std::vector(18, 0U))}}};
  const std::vector<uint32_t> spirv = frontend::assemble(R"(; Version: 1.6
    OpCapability Shader
    OpCapability CooperativeMatrixKHR
    OpCapability VariablePointers
    OpCapability VulkanMemoryModel
    OpExtension "SPV_KHR_cooperative_matrix"
    OpMemoryModel Logical Vulkan
    OpEntryPoint GLCompute %main "main" %buffer
    OpExecutionMode %main LocalSize 8 1 1
    OpDecorate %two SpecId 0
    OpDecorate %words ArrayStride 4
    OpDecorate %word_pointer ArrayStride 64
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    %void = OpTypeVoid
    %action = OpTypeFunction %void
    %bool = OpTypeBool
    %word = OpTypeInt 32 0
    %zero = OpConstant %word 0
    %one = OpConstant %word 1
    %two = OpSpecConstant %word 2
    %subgroup = OpConstant %word 3
    %eight = OpConstant %word 8
    %matrix = OpTypeCooperativeMatrixKHR %word %subgroup %eight %two %zero
    %length = OpSpecConstantOp %word CooperativeMatrixLengthKHR %matrix
    %sum = OpSpecConstantOp %word IAdd %length %eight
    %filled = OpSpecConstantComposite %matrix %sum
    %words = OpTypeRuntimeArray %word
    %block = OpTypeStruct %words
    %block_pointer = OpTypePointer StorageBuffer %block
    %word_pointer = OpTypePointer StorageBuffer %word
    %buffer = OpVariable %block_pointer StorageBuffer
    %main = OpFunction %void None %action
    %start = OpLabel
    %first = OpAccessChain %word_pointer %buffer %zero %zero
    %second = OpAccessChain %word_pointer %buffer %zero %one
    %loaded = OpLoad %word %first
    %is_zero = OpIEqual %bool %loaded %zero
    %chosen = OpSelect %word_pointer %is_zero %second %first
    OpCooperativeMatrixStoreKHR %chosen %filled %zero %two
    OpReturn
    OpFunctionEnd)",
                                                         "test.spvasm");
  job = run_with({"cpu -O", "cpu", passes::Level::Speed}, spirv, job);
  std::vector expected(18, 10U);
  expected.front() = expected.back() = 0;
  EXPECT_EQ(elements_of<uint32_t>(job.buffers[0].bytes), expected);
}

TEST(CooperativeMatrices, RefuseWhatIsNotSupportedByName) {
  const auto message_for = [](std::string_view type) -> std::string {
    try {
      run_on_matrices(format("layout(binding = 0) buffer Data {{ float data[]; }};"
                             "void main() {{ coopMatStore({}(1), data, 0, 8, ROWS); }}",
                             type),
                      {runtime::Bytes(sizeof(float))});
    } catch (const InputError& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_NE(message_for("MATRIX(float, 4096, 8, A)").find("is 4096x8"), std::string::npos);
  EXPECT_NE(message_for("coopmat<float, gl_ScopeWorkgroup, 8, 8, gl_MatrixUseA>").find("scope"), std::string::npos);
}

}  // namespace
}  // namespace tepui::test
