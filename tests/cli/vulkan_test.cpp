// A run on the Vulkan device keeps to what the device has, as Khronos' validation layer sees it.
#include "cli/program.hpp"

namespace tepui::test {
namespace {

class Validated : public Program {
 protected:
  /// The layer writes what it finds to standard output, and the loader tells standard error that it is there.
  Ended run(const std::string& name, std::string_view text, std::string_view options) const {
    write(name, format("#version 460\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n{}", text));
    const Ended ended =
        shell(format("LD_LIBRARY_PATH='{0}' VK_ADD_LAYER_PATH='{0}/../share/vulkan/explicit_layer.d' "
                     "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_LAYER_VALIDATE_SYNC=1 VK_LOADER_DEBUG=layer "
                     "XDG_CACHE_HOME=$PWD \"$TEPUI\" run {1} --on vulkan {2}",
                     TEPUI_VALIDATION_LAYER_FOLDER, name, options));
    EXPECT_TRUE(contains(ended.messages, "Insert instance layer \"VK_LAYER_KHRONOS_validation\""));
    EXPECT_EQ(ended.output, "") << text;
    return ended;
  }

  void expect_clean(const std::string& name, std::string_view text, std::string_view options) const {
    const Ended ended = run(name, text, options);
    EXPECT_EQ(ended.status, 0) << ended.messages;
  }

  void expect_refused(const std::string& name, std::string_view text, std::string_view options,
                      std::string_view cause) const {
    const Ended ended = run(name, text, options);
    EXPECT_EQ(ended.status, 1);
    EXPECT_TRUE(contains(ended.messages, cause));
  }
};

TEST_F(Validated, ADispatchWithEachKindOfResource) {
  expect_clean(
      "a.comp", R"(
    #extension GL_EXT_buffer_reference : require
    #extension GL_EXT_nonuniform_qualifier : require
    #extension GL_EXT_shader_atomic_float : require
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(local_size_x = 8) in;
    layout(buffer_reference) buffer Far { float far[]; };
    layout(push_constant) uniform Push { Far address; uint8_t small; };
    layout(binding = 0) uniform U { vec4 u; };
    layout(binding = 1) buffer B { float sum; } many[];
    layout(binding = 2) uniform sampler2D pictures[3];
    layout(binding = 3) uniform texture3D volume;
    layout(binding = 4) uniform sampler plain;
    layout(binding = 5) uniform samplerCubeShadow shadow;
    layout(binding = 6) uniform usamplerBuffer texels;
    layout(binding = 7, r32ui) uniform uimageBuffer counts;
    layout(set = 2, binding = 0) writeonly uniform image2DArray result;
    shared float part[8];
    void main() {
      part[gl_LocalInvocationIndex] = subgroupAdd(address.far[small]) + texture(shadow, u);
      barrier();
      atomicAdd(many[small].sum, part[1] + imageAtomicAdd(counts, 0, texelFetch(texels, 0).x));
      imageStore(result, ivec3(0), texture(pictures[small], u.xy) + texture(sampler3D(volume, plain), u.xyz));
    })",
      "--zeros address=4 --zeros 0 --zeros 1 --zeros pictures=4x4 --image pictures=mips --sampler "
      "pictures=mirror-clamp "
      "--zeros volume=2x2x2 --zeros shadow=2x2 --zeros texels=4 --zeros counts=1 --zeros result=2x2x2 --repeat 2");
}

TEST_F(Validated, ADrawWithEachKindOfInput) {
  expect_clean("a.frag", R"(
    layout(location = 0) in vec2 uv; layout(location = 1) flat in ivec3 whole; layout(location = 2) flat in dvec3 wide;
    layout(location = 4) flat in double one;
    layout(binding = 0) buffer B { uint count; };
    layout(location = 0) out vec3 colour;
    void main() { if (atomicAdd(count, 1) == 3) discard; colour = vec3(uv, one) + whole + vec3(wide); })",
               "--size 4x4 --zeros 0 --repeat 2 -o out.npy");
}

TEST_F(Validated, WhatTheDeviceLacksIsRefused) {
  expect_refused("a.comp", R"(
    #extension GL_NV_shader_sm_builtins : require
    layout(binding = 0) buffer B { uint v; }; void main() { v = gl_SMCountNV; })",
                 "--zeros 0", "the capability ShaderSMBuiltinsNV");
  expect_refused(
      "a.comp",
      "layout(binding = 0) buffer B { uint v; }; shared uint a[200000]; void main() { a[v] = 1; barrier(); v = a[1]; }",
      "--zeros 0", "needs 800000 bytes of shared memory");
  expect_refused("a.comp",
                 "layout(binding = 0) buffer B { uint v; }; layout(push_constant) uniform P { uint a[4000]; }; void "
                 "main() { v = a[v]; }",
                 "--zeros 0 --zeros push", "needs 16000 bytes of push constants");
  expect_refused("a.comp",
                 "layout(binding = 0) buffer B { uint v; }; layout(binding = 1) uniform U { uint a[8192]; }; void "
                 "main() { v = a[v]; }",
                 "--zeros 0 --zeros 1", "bytes in the uniform buffer U");
  expect_refused("a.comp", "layout(set = 60, binding = 0) buffer B { uint v; }; void main() { v = 1; }", "--zeros v",
                 "needs 61 descriptor sets");
  expect_refused("a.comp",
                 "layout(binding = 0) buffer B { uint v; }; layout(binding = 1) uniform usampler2D s; void main() { v "
                 "= texture(s, vec2(0)).x; }",
                 "--zeros 0 --zeros s=1x1 --sampler s=linear", "cannot filter");
  expect_refused("a.comp",
                 "layout(binding = 0, r8) uniform image2D i; void main() { imageStore(i, ivec2(0), vec4(0)); }",
                 "--zeros i=100000x1", "does not support an r8 image");
  expect_refused("a.frag", "layout(location = 20) out vec4 c; void main() { c = vec4(1); }", "-o out.npy",
                 "locations for outputs");
}

}  // namespace
}  // namespace tepui::test
