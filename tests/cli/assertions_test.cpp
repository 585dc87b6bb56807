// Shader tests as their authors write them: `run --expect` and `--check`, a fragment shader's inputs and outputs,
// Shadertoy's tabs, and `verify` on given inputs and on rewrites.
#include "cli/program.hpp"
#include "data/array_files.hpp"

namespace tepui::test {
namespace {

class ShaderTests : public Program {
 protected:
  /// The body is on line 6.
  void write_compute(const std::string& name, std::string_view body, unsigned size = 4) const {
    write(name, format(R"(#version 450
layout(local_size_x = {}) in; shared float tile[4];
layout(binding = 0) buffer Data {{ float v[]; }};
void main() {{ uint i = gl_GlobalInvocationID.x;
float root = sqrt(v[i]);
{}
}})",
                       size, body));
  }

  void write_g_buffer() const {
    write("g.frag", R"(#version 450
layout(location = 0) in vec2 uv; layout(location = 1) in vec2 normal; layout(location = 2) flat in int material;
layout(location = 0) out vec4 albedo; layout(location = 1) out vec2 direction; layout(location = 3) out int id;
void main() { albedo = vec4(uv, 0, 1); id = material - 3;
direction = normalize(normal); })");
  }

  testing::AssertionResult says(const std::string& arguments, std::string_view text, int status) const {
    const Ended run = tepui(arguments);
    if (run.status != status)
      return testing::AssertionFailure() << "status " << run.status << ": " << run.output << run.messages;
    return contains(run.output, text);
  }
};

TEST_F(ShaderTests, AnExpectationNamesTheFirstDifferenceAndStillSaves) {
  write_compute("a.comp", "v[i] = root;");
  const std::string command = "run a.comp --set v=1,4,9,16 ";
  const std::vector<double> near = {1, 2, 3.01, 4.5};
  write("near.npy",
        data::encode_npy({analyses::ScalarType{analyses::ScalarKind::Float, 8}, {4}, std::string(bytes_of(near))}));
  output_of(command + "--expect v=1,2,3,4");
  EXPECT_TRUE(fails(command + "--expect v=near.npy --save v=got",
                    "v[2] is 3, and 3.01 is expected; 2 of 4 values differ, by up to 0.5"));
  output_of(command + "--expect v=got --expect v=near.npy --tolerance 0.1,0.1");
  EXPECT_TRUE(fails(command + "--expect v=got --save v=got", "what it is compared with"));
  EXPECT_TRUE(fails(command + "--tolerance -1", "not a tolerance", 2));
}

TEST_F(ShaderTests, InputsAreSetAndEveryOutputIsSaved) {
  write_g_buffer();
  const std::string command = "run g.frag --size 2x1 --set material=-7 ";
  EXPECT_EQ(
      output_of(
          command +
          "--set normal=0,5 --set in:0=0,0,4,0,0,2 --print direction --print out:3 --print picture --save id=id.npy"),
      "direction[0] = [[0, 1], [0, 1]]\nout:3[0] = [-10, -10]\npicture[0] = [[1, 1, 0, 1], [3, 1, 0, 1]]\n");
  EXPECT_EQ(data::decode_npy(read("id.npy")).bytes, bytes_of(std::vector{-10, -10}));
  EXPECT_TRUE(fails(command + "--set normal=1,2,3 -o x.png", "takes 2 numbers, or 6 for three corners"));
  EXPECT_TRUE(fails(command + "--save out:2=x.png", "no output at that location"));
}

TEST_F(ShaderTests, CheckNamesTheLinesOfAFault) {
  write_compute("a.comp", "v[i] = max(root * 2, 0);");
  EXPECT_TRUE(
      fails("run a.comp --check --set v=1,4,9", "out of range: invocation 3 of workgroup 0,0,0 (a.comp:5) reads"));
  EXPECT_TRUE(fails("run a.comp --check --set v=1,4,-9,1 --save v=out",
                    "invocation 2 of workgroup 0,0,0 (a.comp:6) compares a NaN that was made at a.comp:5"));
  EXPECT_FALSE(has("out"));
  write_compute("a.comp", "tile[i] = root; v[i] = tile[3 - i];");
  EXPECT_TRUE(fails("run a.comp --check --set v=1,4,9,1", "a race: invocation 0 of workgroup 0,0,0 (a.comp:6) reads"));
}

TEST_F(ShaderTests, CheckFollowsANanToAnOutputAndThroughHalves) {
  write_g_buffer();
  EXPECT_TRUE(fails("run g.frag --size 1x1 --check --set normal=0,0", "at location 1 a NaN that was made at g.frag:5"));
  write("h.comp", R"(#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { double d; float x; };
void main() { float16_t h = float16_t(log(x));
d = double(h + h); })");
  EXPECT_TRUE(fails("run h.comp --check --set x=-1", "(h.comp:5) stores a NaN that was made at h.comp:4"));
}

TEST_F(ShaderTests, CheckPassesADroppedNanAndLanesPastThePicture) {
  write_compute("a.comp", "v[i] = v[i] >= 0 ? root : smoothstep(1., 0., v[i]);");
  output_of("run a.comp --check --set v=1,4,-9,16 --expect v=1,2,1,4");
  write("a.frag", R"(#version 450
layout(binding = 0) buffer Data { float v[]; };
void main() { v[int(gl_FragCoord.y) * 3 + int(gl_FragCoord.x)] += 1; })");
  output_of("run a.frag --size 3x2 --check --zeros v=6 --expect v=1,1,1,1,1,1");
}

TEST_F(ShaderTests, BufferTabsFeedEachOtherFrameByFrame) {
  write("common.glsl", "vec4 at(sampler2D channel, vec2 p) { return texelFetch(channel, ivec2(p), 0); }");
  write("a.glsl", "void mainImage(out vec4 c, vec2 p) { c = at(iChannel0, p) + vec4(1, p.y, iTime, iFrame); }");
  write("b.glsl", "void mainImage(out vec4 c, vec2 p) { c = 2. * texture(iChannel1, vec2(0.5, 5.25)); }");
  write("image.glsl", "void mainImage(out vec4 c, vec2 p) { c = vec4(at(iChannel3, p).y, iTime, iFrame, 0); }");
  const std::string command =
      "run image.glsl --common common.glsl --size 1x2 --frames 3 --set iTimeDelta=0.5 --buffer A=a.glsl --buffer "
      "B=b.glsl "
      "--bind A.iChannel0=A --bind iChannel3=B --print A --print picture ";
  EXPECT_EQ(output_of(command + "--bind B.iChannel1=A"),
            "A[0] = [3, 4.5, 1.5, 3]\nA[1] = [3, 1.5, 1.5, 3]\npicture[0] = [9, 1, 2, 1]\npicture[1] = [9, 1, 2, 1]\n");
  EXPECT_TRUE(fails(command, "--buffer B=b.glsl: nothing is bound to the sampler2D 'iChannel1'"));
}

TEST_F(ShaderTests, ChannelsMayBeCubesAndVolumes) {
  write("toy.glsl", R"(void mainImage(out vec4 c, vec2 p) {
    c = vec4(texture(iChannel0, vec3(0, -1, 0)).x, texelFetch(iChannel1, ivec3(0, 0, 1), 0).x, iChannelResolution[1].z, 0); })");
  write_numbers<float>("cube", {0, 1, 2, 3, 4, 5});
  write_numbers<float>("volume", {10, 11, 20, 21});
  output_of(
      "run toy.glsl --size 1x1 --image iChannel0=cube,r32f,1x1 --bind iChannel0=cube --image iChannel1=r32f,3d,1x2x2 "
      "--bind iChannel1=volume --expect picture=3,20,2");
}

TEST_F(ShaderTests, VerifyTakesGivenInputs) {
  write_compute("a.comp", "v[i] = root;");
  write("spare", "unused");
  EXPECT_TRUE(says("verify a.comp --on cpu --set v=0,4,16,64 --bind 7=spare", "agrees: 3 values", 0));
  EXPECT_TRUE(says("verify a.comp --on cpu --set v=1,4,9", "out-of-range: invocation 3", 3));
}

TEST_F(ShaderTests, VerifyComparesEveryOutput) {
  write_g_buffer();
  EXPECT_TRUE(says("verify g.frag --on cpu,wave32 --size 2x2 --set normal=1,0", "16 values; on cpu, wave32", 0));
}

TEST_F(ShaderTests, ARewriteMayRoundOtherwiseOrHaveOtherWorkgroups) {
  write_compute("old.comp", "v[i] = root / 3;");
  write_compute("new.comp", "v[i] = root * (1. / 3);", 8);
  EXPECT_TRUE(says("verify new.comp --against old.comp --runs 1 --groups 2 --old-groups 4", "new.comp: rounding: ", 0));
  EXPECT_TRUE(says("verify new.comp --against old.comp --runs 1", "see --old-groups", 1));
}

TEST_F(ShaderTests, ARewriteMayNotChangeAValueOrAddAFault) {
  write_compute("old.comp", "v[i] = root;");
  const auto rewrite_says = [&](std::string_view body, std::string_view text) {
    write_compute("new.comp", body);
    return says("verify new.comp --against old.comp --set v=1,4,9,16", text, 1);
  };
  EXPECT_TRUE(rewrite_says("v[i] = i == 2 ? root * 1.001 : root;", "Data.v[2] is 3.003"));
  EXPECT_TRUE(rewrite_says("float sum; sum += root; v[i] = sum;", "leaves uninitialized"));
  EXPECT_TRUE(rewrite_says("tile[0] = root; v[i] = root;", "in the rewrite, and not in the old shader, invocation 1"));
}

}  // namespace
}  // namespace tepui::test
