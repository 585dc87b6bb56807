#include <cstring>
#include <numeric>

#include "bench.hpp"
#include "runtime/host/float_modes.hpp"
#include "support/error.hpp"

namespace tepui::runtime::host {
namespace {

using enum DescriptorKind;
using Pipelines = Bench;

TEST_F(Pipelines, ReadEveryKindOfBuffer) {
  lay_out({{3, InlineBlock, 8}, {0, Buffer}, {1, DynamicBuffer, 2}, {2, Buffer}});
  const std::span<uint32_t> out = bind(0, Words(5, 9));
  for (uint32_t element = 0; element < 2; ++element)
    write_buffer(descriptor(1, element), std::as_writable_bytes(allocate(Words{10, 11, 12, 13}).first(1)));
  dynamic_offsets = {4, 12};
  const uint32_t inline_words[] = {20, 21};
  std::memcpy(descriptor(3), inline_words, sizeof inline_words);

  run(*compile(R"(
    layout(binding = 0) buffer Out { uint o[]; };
    layout(binding = 1) buffer Dynamic { uint v[]; } dynamic[2];
    layout(binding = 2) buffer Null { uint n[]; };
    layout(binding = 3) uniform Inline { uint a, b; };
    void main() { o[0] = dynamic[0].v[0]; o[1] = dynamic[1].v[0]; o[2] = dynamic[0].v[1]; o[3] = n[0] + n.length(); o[4] = b; })"));
  EXPECT_EQ(copy_of(out), (Words{11, 13, 0, 0, 21}));
}

TEST_F(Pipelines, EachLanePicksItsOwnBufferOfAShortOrALongArray) {
  for (const uint32_t count : {16, 5000}) {
    lay_out({{0, Buffer}, {1, Buffer, count}});
    const std::span<uint32_t> out = bind(0, Words(16));
    const auto pipeline = compile(R"(
      layout(local_size_x = 16) in;
      layout(binding = 0) buffer Out { uint o[]; };
      layout(binding = 1) buffer Many { uint v[]; } many[];
      layout(push_constant) uniform Push { uint last; };
      void main() {
        uint i = gl_LocalInvocationIndex, which = last - i;
        o[i] = many[nonuniformEXT(which)].v[0] + many[nonuniformEXT(which)].v.length() + many[0].v[0];
      })");
    Words expected;
    for (uint32_t i = 0; i < 16; ++i) {
      bind(1, Words(i + 1, 100 * i), count - 1 - i);
      expected.push_back(101 * i + 1 + (count == 16 ? 1500 : 0));
    }
    const uint32_t last = count - 1;
    run(*pipeline, {.push_constants = std::as_bytes(std::span(&last, 1))});
    EXPECT_EQ(copy_of(out), expected);
  }
}

TEST_F(Pipelines, LeaveAStaleDescriptorAloneThatATestGuards) {
  lay_out({{0, Buffer}, {.binding = 1, .kind = Buffer, .is_partial = true}});
  const std::span<uint32_t> out = bind(0, Words{3, 0, 0, 0});
  const auto pipeline = compile(R"(
    layout(binding = 0) buffer Out { uint count, o[]; };
    layout(binding = 1) uniform Stale { uint stale; };
    void main() { for (uint i = 0; i < count; ++i) o[i] = o[i] == 0 ? 1 : stale; })");
  {
    const DeviceMemory freed(uint64_t{1} << 30);
    write_buffer(descriptor(1), freed.bytes());
  }
  run(*pipeline);
  EXPECT_EQ(copy_of(out), (Words{3, 1, 1, 1}));
}

TEST_F(Pipelines, StoreTheWordsOfAVectorThatAreInRange) {
  lay_out({{0, Buffer}});
  const std::span<uint32_t> memory = allocate(Words(32));
  write_buffer(descriptor(0), std::as_writable_bytes(memory.first(7)));
  run(*compile(R"(
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer Out { uvec4 o[]; };
    void main() { o[gl_LocalInvocationIndex] = uvec4(1, 2, 3, 4); })"));
  EXPECT_EQ(copy_of(memory.first(9)), (Words{1, 2, 3, 4, 1, 2, 3, 0, 0}));
}

TEST_F(Pipelines, FollowRealPointersInActiveLanesOnly) {
  lay_out({{0, Buffer}});
  const std::span<uint32_t> out = bind(0, Words(8));
  const std::span<uint32_t> values = allocate(Words{10, 11, 12, 13, 14, 15, 16, 17, 0, 0});
  const auto address = reinterpret_cast<uint64_t>(values.data());
  run(*compile(R"(
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer Out { uint o[]; };
    layout(buffer_reference) buffer Values { uint v[]; };
    layout(push_constant) uniform Push { Values p; };
    void main() {
      uint i = gl_LocalInvocationIndex, wild = i % 2 == 0 ? 0x12345678 : 7 - i;
      if (i % 2 == 1) o[i] = p.v[wild] + Values(uint64_t(p) + 4 * i).v[0];
      if (i > 4) { p.v[i] = i; atomicAdd(p.v[8], i); }
      p.v[9] = 99;
    })"),
      {.push_constants = std::as_bytes(std::span(&address, 1))});
  EXPECT_EQ(copy_of(out), (Words{0, 27, 0, 27, 0, 27, 0, 27}));
  EXPECT_EQ(copy_of(values), (Words{10, 11, 12, 13, 14, 5, 6, 7, 18, 99}));
}

TEST_F(Pipelines, EachLaneFollowsAPointerIntoItsOwnWindow) {
  lay_out({{0, Buffer}});
  const DeviceMemory far_apart[] = {DeviceMemory(uint64_t{3} << 30), DeviceMemory(uint64_t{3} << 30)};
  std::vector<uint64_t> addresses;
  for (size_t i = 0; i < 32; ++i)
    addresses.push_back(reinterpret_cast<uint64_t>(&far_apart[i / 3 % 2].bytes()[24 * i]));
  bind(0, addresses);
  run(*compile(R"(
    layout(local_size_x = 32) in;
    layout(buffer_reference, buffer_reference_align = 8) buffer Cell { uint64_t wide; double real; uint16_t narrow; };
    layout(binding = 0) buffer Cells { Cell cells[]; };
    shared uint zero = {};
    void main() {
      uint i = gl_LocalInvocationIndex;
      assumeEXT(i < 32);
      if (expectEXT(i < 9, false)) return;
      atomicAdd(cells[i].wide, uint64_t(i) << 32);
      atomicAdd(cells[i].real, 0.5lf * i);
      cells[i].narrow = uint16_t(i + zero);
    })"));

  struct Cell {
    uint64_t wide;
    double real;
    uint16_t narrow;
  };
  for (size_t i = 0; i < addresses.size(); ++i) {
    Cell cell = {};
    std::memcpy(&cell, &far_apart[i / 3 % 2].bytes()[24 * i], sizeof cell);
    const uint64_t expected = i < 9 ? 0 : i;
    EXPECT_EQ(cell.wide, expected << 32);
    EXPECT_EQ(cell.real, 0.5 * static_cast<double>(expected));
    EXPECT_EQ(cell.narrow, expected);
  }
}

TEST_F(Pipelines, FoldConstantsInTheirOwnFloatModes) {
  lay_out({{0, Buffer}});
  const std::span<uint32_t> out = bind(0, Words(1));
  constexpr uint32_t kFlushToZero = 0x8000;
  const FloatModes flushing(kDefaultFloatModes | kFlushToZero);
  run(
      *compile("layout(binding = 0) buffer Out { float o; }; void main() { precise float x = 1.17549435e-38; x *= 0.5; "
               "o = x; }"));
  EXPECT_EQ(out[0], 0x00400000);
}

TEST_F(Pipelines, RunEachWorkgroupOnceWhenThreadsStartFarApart) {
  lay_out({{0, DescriptorKind::Buffer}});
  const auto pipeline = compile(R"(
    layout(binding = 0) buffer Counts { uint counts[]; };
    void main() { atomicAdd(counts[gl_WorkGroupID.x], 1); })");
  for (const uint32_t groups : {2, 5, 1000})
    for (const unsigned threads : {0, 2, 4, 7}) {
      const std::span<uint32_t> counts = bind(0, Words(groups + 1));
      run(*pipeline, {.groups = {groups, 1, 1}, .threads = threads});
      EXPECT_EQ(std::ranges::count(counts, 1), groups);
      EXPECT_EQ(counts.back(), 0);
    }
}

TEST_F(Pipelines, StartAtTheBase) {
  lay_out({{0, Buffer}});
  const std::span<uint32_t> out = bind(0, Words(8));
  run(*compile(R"(
    layout(binding = 0) buffer Out { uint o[]; };
    void main() { uvec3 g = gl_WorkGroupID; o[g.x - 1 + 2 * (g.y - 3) + 4 * (g.z - 5)] = 100 * g.z + 10 * g.y + g.x; })"),
      {.groups = {2, 2, 2}, .base = {1, 3, 5}, .threads = 1});
  EXPECT_EQ(copy_of(out), (Words{531, 532, 541, 542, 631, 632, 641, 642}));
}

TEST_F(Pipelines, TakeTheBitsOfSpecializationConstants) {
  lay_out({{0, Buffer}});
  const std::span<uint32_t> out = bind(0, Words(4));
  const uint32_t nan = 0x7fc01234, yes = 1, size = 3;
  const int16_t narrow = -2;
  const auto bytes = [](const auto& value) { return std::as_bytes(std::span(&value, 1)); };
  const Specialization values[] = {
      {0, bytes(nan)}, {1, bytes(yes)}, {2, bytes(narrow)}, {3, bytes(size)}, {9, bytes(yes)}};
  run(*compile(R"(
    layout(local_size_x_id = 3) in;
    layout(constant_id = 0) const float f = 0;
    layout(constant_id = 1) const bool b = false;
    layout(constant_id = 2) const int16_t s = 0s;
    layout(binding = 0) buffer Out { uvec4 o; };
    void main() { o = uvec4(floatBitsToUint(f), b, int(s), gl_WorkGroupSize.x); })",
               {.specializations = values}));
  EXPECT_EQ(copy_of(out), (Words{nan, 1, 0xfffffffe, 3}));
}

TEST_F(Pipelines, RefuseABindingThatTheLayoutLacks) {
  lay_out({{0, Buffer}});
  EXPECT_THROW(compile("layout(binding = 1) buffer Out { uint o; }; void main() { o = 1; }"), InputError);
  EXPECT_THROW(compile("layout(binding = 0) uniform writeonly image1D i; void main() { imageStore(i, 0, vec4(0)); }"),
               InputError);
}

TEST_F(Pipelines, PrintAndStopAtTheTimeLimit) {
  lay_out({{0, Buffer}});
  bind(0, Words{0});
  const DispatchResult result = run(*compile(R"(
    layout(binding = 0) volatile buffer Flag { uint flag; };
    void main() { debugPrintfEXT("waiting for %u", 7); while (flag == 0) {} })"),
                                    {.timeout_seconds = 0.01});
  EXPECT_EQ(result.printed, "waiting for 7\n");
  EXPECT_EQ(result.failure, "the dispatch did not finish within the time limit of 0.01 s");
}

TEST_F(Pipelines, WhenCheckedNameTheFirstAccessOutOfRange) {
  lay_out({{0, Buffer}, {1, Buffer, 2}, {2, Image}});
  const std::span<uint32_t> out = bind(0, Words(6));
  write_image(descriptor(2), graphics::texel_buffer_words(graphics::TexelFormat::R32Uint, 6),
              std::as_writable_bytes(out));
  const auto address = reinterpret_cast<uint64_t>(out.data());
  const std::span<std::byte> addressed[] = {std::as_writable_bytes(allocate(Words(1))), std::as_writable_bytes(out),
                                            std::as_writable_bytes(allocate(Words(1)))};

  const std::pair<std::string, std::string> cases[] = {
      {"o[i] = 1", "a store to 'Out' (set 0, binding 0) at byte 24 is outside its 24 bytes"},
      {"o[0] = pairs[i].y", "a load from 'pairs' at byte 52 is outside its 48 bytes"},
      {"uint local[6]; local[i] = 1", "a store to 'local' at word 6 is outside its 6 words"},
      {"two[i / 3].v = 1", "at index 2 is outside its 2 descriptors"},
      {"imageStore(texels, int(i), uvec4(1))", "an access to a texel is outside its image"},
      {"p.v[i] = 1", format("at {:#x} is in no buffer", address + 24)}};
  for (const auto& [statement, complaint] : cases) {
    const auto pipeline = compile(R"(layout(local_size_x = 2) in;
      layout(binding = 0) buffer Out { uint o[]; };
      layout(binding = 1) buffer Two { uint v; } two[2];
      layout(binding = 2, r32ui) uniform uimageBuffer texels;
      layout(buffer_reference) buffer Values { uint v[]; };
      layout(push_constant) uniform Push { Values p; };
      shared uvec2 pairs[6];
      void main() { uint i = gl_GlobalInvocationID.x; )" +
                                      statement + "; }",
                                  {.is_checked = true});
    PipelineDispatch dispatch = {.groups = {3, 1, 1},
                                 .push_constants = std::as_bytes(std::span(&address, 1)),
                                 .threads = 1,
                                 .addressed_buffers = addressed};
    EXPECT_EQ(run(*pipeline, dispatch).failure, "") << statement;
    dispatch.groups[0] = 5;
    const std::string failure = run(*pipeline, dispatch).failure;
    EXPECT_TRUE(failure.starts_with("test.comp:8: ")) << failure;
    EXPECT_TRUE(failure.ends_with(complaint + ", in invocation (6, 0, 0) of workgroup (3, 0, 0)")) << failure;
  }
}

TEST(DeviceMemory, StaysWithinOneWindow) {
  std::deque<DeviceMemory> allocations;
  for (int i = 0; i < 12; ++i) {
    const std::span<std::byte> bytes = allocations.emplace_back(uint64_t{700} << 20).bytes();
    const auto first = reinterpret_cast<uintptr_t>(bytes.data());
    EXPECT_EQ(first >> 32, (first + bytes.size()) >> 32);
    bytes.back() = bytes.front();
  }
  EXPECT_THROW(DeviceMemory(DeviceMemory::kMaxBytes + 1), std::bad_alloc);
}

}  // namespace
}  // namespace tepui::runtime::host
