// The waits, cache bits and invalidations around barriers, atomics and coherent accesses. The expected sequences are
// those of LLVM's memory model for GFX10, less the waits for which nothing is outstanding.
#include <gtest/gtest.h>

#include "input/input.hpp"
#include "support/text.hpp"
#include "targets/rdna/machine_code.hpp"
#include "targets/target.hpp"

namespace tepui::test {
namespace {

/// A workgroup of up to 256 invocations stays on one compute unit.
constexpr uint32_t kOneUnit = 128, kTwoUnits = 512;

std::string assembly_of(uint32_t invocations, std::string_view statements) {
  const std::string source = format(R"(#version 460
    #extension GL_KHR_memory_scope_semantics : require
    #extension GL_EXT_null_initializer : require
    layout(local_size_x = {}) in;
    layout(binding = 0) buffer Plain {{ uint flag, a[512], b[512]; }};
    layout(binding = 1) coherent buffer Coherent {{ uint c[512]; }};
    layout(binding = 2) volatile buffer Volatile {{ uint v[512]; }};
    layout(binding = 3, r32ui) coherent uniform uimage1D image;
    layout(binding = 4, r32ui) volatile uniform uimage1D volatile_image;
    layout(binding = 5) uniform Constants {{ uint constant; }};
    shared uint s[512], zeroed[512] = {{}};
    const int kBuffer = gl_StorageSemanticsBuffer, kShared = gl_StorageSemanticsShared;
    void main() {{ uint i = gl_LocalInvocationIndex; {} }})",
                                    invocations, statements);
  ir::Module module = input::read(input::load(source, "test.comp", {}));
  return targets::named("gfx1030").compile(module, {.assembly = true}).output;
}

/// The vector memory instructions, cache bits, barriers and waits for zero, in a few letters each.
std::string sequence_of(uint32_t invocations, std::string_view statements) {
  constexpr std::pair<std::string_view, std::string_view> kParts[] = {
      {"buffer_load", "load"},  {"buffer_store", "store"}, {"buffer_atomic", "atomic"}, {"image_load", "load"},
      {"ds_read", "lds"},       {"ds_write", "lds"},       {"image_store", "store"},    {" glc", "glc"},
      {" dlc", "dlc"},          {"vmcnt(0)", "vm"},        {"lgkmcnt(0)", "lgkm"},      {"_vscnt", "vs"},
      {"s_barrier", "barrier"}, {"gl0_inv", "gl0"},        {"gl1_inv", "gl1"}};
  const std::string text = assembly_of(invocations, statements);
  std::string sequence;
  for (const std::string_view line : split(text, "\n")) {
    for (const auto& [part, name] : kParts) {
      // The first wait on this counter is for the arguments.
      if (line.find(part) == std::string_view::npos || (sequence.empty() && name == "lgkm")) continue;
      sequence += format("{}{}", sequence.empty() ? "" : " ", name);
    }
  }
  return sequence;
}

TEST(Barriers, PublishTheStoresBeforeThem) {
  for (const char* fence : {"", "groupMemoryBarrier();"}) {
    const std::string statements = format("a[i] = i; {} barrier(); b[i] = a[i ^ 127];", fence);
    EXPECT_EQ(sequence_of(kOneUnit, statements), "store vs barrier load vm store");
    EXPECT_EQ(sequence_of(kTwoUnits, statements), "store vs barrier gl0 load vm store");
  }
  EXPECT_EQ(sequence_of(kOneUnit, "a[i] = i; memoryBarrierBuffer(); barrier(); b[i] = a[i ^ 127];"),
            "store vs barrier gl1 gl0 load vm store");
  EXPECT_EQ(sequence_of(kOneUnit, "a[i] = zeroed[i ^ 127];"), "lds lgkm barrier lds lgkm store");
}

TEST(Barriers, CostALoopWithoutStoresNothingMore) {
  EXPECT_EQ(sequence_of(kTwoUnits, "for (uint j = 0; j < gl_WorkGroupID.x; ++j) { barrier(); s[i] = j; } a[i] = s[0];")
                .find("vs"),
            std::string::npos);
}

// The scheduler moves a load of a constant up by a fixed distance, which some of these lengths end at the barrier.
TEST(Barriers, InvalidateAfterwardsWhereverLoadsMove) {
  std::string statements =
      "controlBarrier(gl_ScopeWorkgroup, gl_ScopeDevice, kBuffer, gl_SemanticsAcquireRelease);"
      "uint x = i;";
  for (int length = 0; length < 64; ++length) {
    const std::string sequence = sequence_of(kTwoUnits, statements + "b[i] = x + constant;");
    EXPECT_NE(sequence.find("barrier gl1 gl0"), std::string::npos) << length << ": " << sequence;
    statements += "x *= x;";
  }
}

TEST(Atomics, ReleaseAndAcquireAtTheirScope) {
  const auto around = [](uint32_t invocations, std::string_view scope, std::string_view semantics) {
    return sequence_of(invocations, format("a[i] = i; atomicAdd(flag, 1, gl_Scope{}, kBuffer, gl_Semantics{});"
                                           "b[i] = a[i ^ 127];",
                                           scope, semantics));
  };
  EXPECT_EQ(around(kOneUnit, "Device", "Release"), "store vs atomic load vm store");
  EXPECT_EQ(around(kOneUnit, "Device", "Acquire"), "store atomic vs gl1 gl0 load vm store");
  EXPECT_EQ(around(kOneUnit, "Device", "AcquireRelease"), "store vs atomic vs gl1 gl0 load vm store");
  EXPECT_EQ(around(kOneUnit, "Workgroup", "AcquireRelease"), "store vs atomic vs load vm store");
  EXPECT_EQ(around(kTwoUnits, "Workgroup", "AcquireRelease"), "store vs atomic vs gl0 load vm store");
  EXPECT_EQ(around(kTwoUnits, "Subgroup", "AcquireRelease"), "store atomic load vm store");
}

TEST(Atomics, AreListedForTheEmulatorIfTheyRelease) {
  const auto is_listed = [](std::string_view semantics) {
    const std::string atomic = format("a[i] = i; atomicAdd(flag, 1, gl_ScopeDevice, {});", semantics);
    return assembly_of(kOneUnit, atomic).find(".tepui_after_fences") != std::string::npos;
  };
  EXPECT_TRUE(is_listed("kBuffer, gl_SemanticsRelease"));
  EXPECT_FALSE(is_listed("0, 0"));
}

TEST(Atomics, FinishBeforeWhatTheyAcquireInOtherMemory) {
  EXPECT_EQ(sequence_of(kOneUnit, "atomicAdd(flag, 1, gl_ScopeWorkgroup, kShared, gl_SemanticsAcquire); a[i] = s[i];"),
            "atomic vs lds lgkm store");
}

TEST(CoherentLoads, PassBothCaches) {
  for (const char* load : {"c[i]", "v[i]", "imageLoad(image, int(i)).x", "atomicLoad(b[i], gl_ScopeDevice, 0, 0)"})
    EXPECT_EQ(sequence_of(kOneUnit, format("c[i] = {} + 1;", load)), "load glc dlc vm store") << load;
}

TEST(VolatileAccesses, AreNeitherDroppedNorMerged) {
  EXPECT_EQ(sequence_of(kOneUnit, "uint unused = v[i];"), "load glc dlc vm");
  EXPECT_EQ(sequence_of(kOneUnit, "uint unused = imageLoad(volatile_image, int(i)).x;"), "load glc dlc vm");
  EXPECT_EQ(sequence_of(kOneUnit, "atomicStore(a[2 * i], i, gl_ScopeDevice, 0, 0); a[2 * i + 1] = i;"), "store store");
  EXPECT_EQ(sequence_of(kOneUnit, "a[i] = s[2 * i] + atomicLoad(s[2 * i + 1], gl_ScopeWorkgroup, 0, 0);"),
            "lds lds lgkm store");
}

TEST(VolatileAccesses, FinishOneByOne) {
  EXPECT_EQ(sequence_of(kOneUnit, "v[i] = i; v[i + 128] = i;"), "store vs store vs");
  EXPECT_EQ(sequence_of(kOneUnit, "a[i] = v[i] + v[i + 128];"), "load glc dlc vm load glc dlc vm store");
  EXPECT_EQ(sequence_of(kOneUnit, "imageStore(volatile_image, int(i), uvec4(i)); v[i] = i;"), "store vs store vs");
}

TEST(SharedLoads, WaitBeforeTheyOverwriteAPendingOne) {
  const auto second_after_waits = [](rdna::Mnemonic mnemonic) {
    const rdna::Instruction load(mnemonic, rdna::vgpr(1), {rdna::vgpr(0)});
    rdna::Instructions code = {load, load};
    rdna::insert_waits(code, {});
    return code[1].mnemonic;
  };
  EXPECT_EQ(second_after_waits(rdna::Mnemonic::ds_read_b32), rdna::Mnemonic::s_waitcnt);
  EXPECT_EQ(second_after_waits(rdna::Mnemonic::global_load_dword), rdna::Mnemonic::global_load_dword);
}

}  // namespace
}  // namespace tepui::test
