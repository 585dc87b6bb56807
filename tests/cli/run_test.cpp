#include <algorithm>

#include "cli/program.hpp"
#include "data/array_files.hpp"

namespace tepui::test {
namespace {

using analyses::ScalarKind;
using analyses::ScalarType;

constexpr std::string_view kScale = R"(
layout(local_size_x = 4) in;
layout(push_constant) uniform Settings { float scale; };
layout(set = 1, binding = 2) buffer Data { float data[]; };
void main() { data[gl_GlobalInvocationID.x] *= scale; })";

/// Each test runs on each device.
class Run : public Program, public testing::WithParamInterface<const char*> {
 protected:
  /// The arguments that run a shader with this text.
  std::string shader(std::string_view text, const std::string& name = "a.comp") const {
    write(name, format("#version 460\n{}", text));
    return format("run {} --on {} ", name, GetParam());
  }

  template <class T>
  void write_npy(const std::string& name, ScalarKind kind, std::vector<uint64_t> shape,
                 const std::vector<T>& numbers) const {
    write(name, data::encode_npy({ScalarType{kind, sizeof(T)}, std::move(shape), std::string(bytes_of(numbers))}));
  }

  /// Pixels are 0xAABBGGRR.
  void write_png(const std::string& name, uint64_t width, const std::vector<uint32_t>& pixels) const {
    write(name, data::encode_png({{}, {pixels.size() / width, width, 4}, std::string(bytes_of(pixels))}));
  }

  std::vector<uint32_t> read_png(const std::string& name) const {
    write("pixels", data::decode_png(read(name)).bytes);
    return read_numbers<uint32_t>("pixels");
  }
};

INSTANTIATE_TEST_SUITE_P(Devices, Run, testing::Values("cpu", "vulkan"), [](const auto& each) { return each.param; });

TEST_P(Run, TheFirstExample) {
  EXPECT_EQ(
      output_of(format("run \"$EXAMPLES/collatz.comp\" --on {} --set numbers=1,6,27 --zeros steps=3 --print steps",
                       GetParam())),
      "steps = [0, 8, 111]\n");
}

TEST_P(Run, RawFilesByNumberAreRestoredBetweenRepeats) {
  write_numbers<float>("in", {1, 2, 3, 4, 5, 6, 7, 8});
  write_numbers<float>("push", {2});
  const std::string command = shader(kScale) + "--groups 2 --bind 1:2=in --bind 7=in --push push --repeat 3 ";
  output_of(command + "--save 1:2=out --stats stats -j 2");
  EXPECT_EQ(read_numbers<float>("out"), (std::vector<float>{2, 4, 6, 8, 10, 12, 14, 16}));
  EXPECT_TRUE(contains(read("stats"), "\"run_ms\":"));
  EXPECT_TRUE(fails(command + "--save 1:2=./in", "never changed", 2));
  EXPECT_TRUE(fails(command + "--save 1:2=first --save 7=none/second", "cannot write none/second"));
  EXPECT_FALSE(has("first"));
}

TEST_P(Run, NumPyArraysAreConvertedAndKeepTheirShape) {
  write_npy<double>("in.npy", ScalarKind::Float, {2, 2}, {1, 2, 3, 4.5});
  EXPECT_EQ(output_of(shader(kScale) + "--bind data=in.npy --set scale=2 --save data=out.npy --print Data"),
            "Data.data = [2, 4, 6, 9]\n");
  EXPECT_TRUE(contains(read("out.npy"), "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 2), }"));
  EXPECT_EQ(read_numbers<float>("out.npy", 128), (std::vector<float>{2, 4, 6, 9}));
}

TEST_P(Run, NarrowNumbersAreWidened) {
  write_npy<uint16_t>("in.npy", ScalarKind::Uint, {1, 2}, {13107, 65535});
  const std::string command = shader(R"(
    layout(binding = 0) uniform sampler2D picture;
    layout(binding = 1) buffer Data { uint data[]; };
    void main() { data[1] = uint(round(texelFetch(picture, ivec2(0), 0).x * 1000)); })") +
                              "--bind picture=in.npy --print data ";
  EXPECT_EQ(output_of(command + "--bind data=in.npy"), "data = [13107, 200]\n");
  write_npy<float>("halves.npy", ScalarKind::Float, {2}, {1, 0.5});
  EXPECT_TRUE(fails(command + "--bind data=halves.npy", "0.5 is not a value of type uint"));
}

TEST_P(Run, ArgumentsAreEvaluatedFromLeftToRight) {
  const std::string command = shader(R"(
    layout(binding = 0) buffer Data { int v[8]; };
    int count = 0;
    int next() { return ++count; }
    int digits(int a, int b) { return 10 * a + b; }
    int digits(ivec2 a, int b, const int c) { return 100 * a.y + 10 * b + c; }
    int twice(inout int a) { return a *= 2; }
    void main() {
      const int table[3] = {7, 8, 9};
      int i = 1;
      ivec2 pair = ivec2(3, 4);
      v[0] = digits(i, i++);
      v[1] = digits(count, next());
      v[2] = digits(next(), count);
      v[3] = digits(i, twice(i));
      v[4] = digits(count, i > 0 ? next() : 0);
      v[5] = digits(pair.yx, count, twice(pair.x) - next());
      v[6] = digits(table[i - 4], next());
      v[7] = digits(count, int(i > 0 && next() > 0));
    })");
  EXPECT_EQ(output_of(command + "--zeros v --print v --validate"), "v = [11, 1, 22, 24, 23, 332, 75, 51]\n");
}

TEST_P(Run, NoKindOfLaterArgumentChangesAnEarlierOne) {
  const std::string command = shader(R"(
    struct S { int a[2]; };
    layout(binding = 0) buffer Data { S s; int v[12]; };
    int first(int a, int b) { return a; }
    int first(S a, int b) { return a.a[0] + 1; }
    int first_inout(inout int a, int b) { return a; }
    int first_of_out(int a, out int b) { b = 0; return a; }
    int bump() { return s.a[0]++; }
    int bump_indirectly() { return bump(); }
    S make(inout int a) { ++a; return S(int[](1, 2)); }
    void main() {
      int i, zero = v[0], list[3];
      i = 1; v[0] = first(i, i = 5);
      i = 1; v[1] = first(i, (i++, 3));
      i = 1; v[2] = first_inout(i, i++);
      i = 1; v[3] = first_of_out(i, list[i++]);
      i = 1; v[4] = first(i, int[2](i++, 2)[zero]);
      i = 1; v[5] = first(i, make(i).a[zero]);
      i = 1; v[6] = first(i, list[i++] = zero);
      i = 1; v[7] = first(i, true ? i++ : bump());
      v[8] = first(s, bump_indirectly());
      v[9] = first(s.a[0], atomicAdd(s.a[0], 1));
      i = 1; v[10] = first(list[0] = zero +







                           i, i++);
      i = 0; v[11] = first((i = 1, i), i *= 7);
    })");
  EXPECT_EQ(output_of(command + "--zeros 0 --print 0.v --validate"), "0.v = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n");
}

TEST_P(Run, ValuesFollowTheDeclaredLayout) {
  const std::string command = shader(R"(
    struct Light { vec3 colour; int power; };
    layout(binding = 0) uniform Scene { layout(row_major) mat2 turn; Light lights[2]; } scene;
    layout(binding = 1) buffer Points { uint count; vec3 points[]; };
    void main() {
      count = points.length() + scene.lights[1].power;
      points[1] += vec3(scene.turn[1], scene.lights[1].colour.z);
    })");
  write_npy<int64_t>("points.npy", ScalarKind::Sint, {2, 3}, {1, 2, 3, 4, 5, 6});
  EXPECT_EQ(output_of(command + "--bind points=points.npy --set turn=1,2,30,40 --set scene.lights[1]=0,0,0.5,0x10 "
                                "--print Points --print lights"),
            "Points.count = 18\nPoints.points[0] = [1, 2, 3]\nPoints.points[1] = [34, 45, 6.5]\n"
            "lights[0] = {colour: [0, 0, 0], power: 0}\nlights[1] = {colour: [0, 0, 0.5], power: 16}\n");
  EXPECT_TRUE(fails(command + "--set turn=1,2,3", "a mat2 takes more than 3 numbers"));
  EXPECT_TRUE(fails(command + "--set count=-1", "-1 is not a value of type uint"));
  EXPECT_TRUE(fails(command + "--set lights[2].power=1", "there is no element 2"));
}

TEST_P(Run, MissingAndShortResourcesAreDescribed) {
  const std::string command = shader(kScale);
  EXPECT_TRUE(
      fails(command + "--set scale=1", "storage buffer 'Data' (binding 1:2; float data[]; 4 bytes an element)"));
  EXPECT_TRUE(fails(command + "--zeros data=4", "push constant block 'Settings' (float scale; 4 bytes)"));
  EXPECT_TRUE(fails(command + "--zeros date=4", "no resource or member called 'date' (its resources: Data, Settings)"));
  EXPECT_TRUE(fails(command + "--zeros data=4 --zeros push=2B", "4 bytes) is given only 2 bytes", 0));
}

TEST_P(Run, ArraysOfDescriptorsAndDeviceAddresses) {
  const std::string command = shader(R"(
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Sums { uint values[]; };
    layout(push_constant) uniform Push { uint which; Sums sums; };
    layout(binding = 0) buffer Term { uint value; } terms[2];
    void main() { sums.values[1] = terms[0].value + 10 * terms[which].value; })");
  EXPECT_EQ(output_of(command + "--set terms[0].value=3 --set 0[1].value=4 --set which=1 --zeros sums=2 --print sums"),
            "sums.values = [0, 43]\n");
}

TEST_P(Run, AnElementThatMachineCodeCannotReachIsRefused) {
  const std::string run = shader(R"(#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) buffer Many { uint x; } many[];
void main() { many[0].x = many[many[0].x].x; })");
  const std::string bindings = "--set 'many[0].x=2000' --set 'many[2000].x=7' --print 'many[0]'";
  if (GetParam() == std::string_view("vulkan"))
    EXPECT_EQ(output_of(run + bindings), "many[0].x = 7\n");
  else
    EXPECT_TRUE(fails(run + bindings, "element 2000 of 'many' is bound"));
}

TEST_P(Run, DefaultConstantsMayEmptyAnUnusedArray) {
  const std::string run = shader(R"(layout(constant_id = 0) const uint n = 1; shared uint unused[n / 2];
layout(binding = 0) buffer Data { uint x; };
void main() { x = n > 1 ? unused[0] : 5; })");
  EXPECT_EQ(output_of(run + "--zeros Data --print x"), "x = 5\n");
}

TEST_P(Run, PicturesGoInAndOut) {
  const std::string command = shader(R"(
    layout(local_size_x = 2) in;
    layout(binding = 0) uniform sampler2D source;
    layout(binding = 1, rgba8) writeonly uniform image2D result;
    void main() {
      uint x = gl_LocalInvocationID.x;
      imageStore(result, ivec2(x, 0), textureLod(source, vec2(0.6 + x, 0.5), 0).bgra);
    })");
  write_png("in.png", 2, {0xFF000011, 0x80332200});
  output_of(command + "--bind source=in.png --sampler source=nearest,white --zeros result=2x1 --save result=out.png");
  EXPECT_EQ(read_png("out.png"), (std::vector<uint32_t>{0x80002233, 0xFFFFFFFF}));
  EXPECT_TRUE(fails(command + "--bind source=in.png", "nothing is bound to the image2D 'result' (binding 1)"));
  write("bad.png", read("in.png").substr(0, 50));
  EXPECT_TRUE(fails(command + "--bind source=bad.png", "--bind source=bad.png: not a usable PNG"));
}

TEST_P(Run, MipmapsLayersAndTexelBuffers) {
  const std::string command = shader(R"(
    layout(binding = 0) uniform texture2DArray layers;
    layout(binding = 1) uniform sampler smoothly;
    layout(binding = 2, r32f) uniform imageBuffer texels;
    void main() { imageStore(texels, 1, imageLoad(texels, 0) + textureLod(sampler2DArray(layers, smoothly), vec3(0, 0, 1), 1)); })");
  write_npy<float>("layers.npy", ScalarKind::Float, {2, 2, 2}, {0, 0, 0, 0, 1, 2, 3, 6});
  write_numbers<float>("texels", {10, 0});
  EXPECT_EQ(output_of(command + "--bind layers=layers.npy --image layers=mips --bind texels=texels --print texels"),
            "texels[0] = [10, 13]\n");
}

TEST_P(Run, AFragmentShaderDrawsFromTheTop) {
  const std::string command = shader(R"(
    layout(location = 3) in vec2 uv;
    layout(location = 0) out vec3 colour;
    void main() {
      colour = vec3(floor(uv * 2), dFdx(uv.x) * 0.4);
      if (gl_FragCoord.xy == vec2(0.5) || !gl_FrontFacing) discard;
    })",
                                     "a.frag");
  output_of(command + "--size 2x2 -o out.png");
  EXPECT_EQ(read_png("out.png"), (std::vector<uint32_t>{0xFF000000, 0xFF3300FF, 0xFF33FF00, 0xFF33FFFF}));
  EXPECT_TRUE(fails(command, "-o FILE.png"));
}

TEST_P(Run, AShadertoyFileDrawsFromTheBottom) {
  write("toy.glsl", R"(void mainImage(out vec4 colour, vec2 at) {
    colour += texelFetch(iChannel0, ivec2(at), 0);
    colour.gb = vec2(iTime, at.y < 0.5 * iResolution.y);
  })");
  write_png("in.png", 1, {0x11, 0x22});
  output_of(format("run toy.glsl --on {} --size 1x2 --bind iChannel0=in.png --set iTime=0.2 -o out.png", GetParam()));
  EXPECT_EQ(read_png("out.png"), (std::vector<uint32_t>{0xFF003311, 0xFFFF3322}));
}

// Nested loops outlast drivers that give up on any one loop after 65,535 iterations.
constexpr std::string_view kEndless = R"(
  layout(binding = 0) coherent buffer Data { uint data[]; };
  void main() { while (data[0] == 0) while (data[1] == 0) while (data[2] == 0) data[3]++; })";

TEST_P(Run, NoCountOfGroupsIsLeftOut) {
  EXPECT_TRUE(fails(shader(kEndless) + "--groups 2,,3", "not of the form X[,Y[,Z]]", 2));
}

TEST_P(Run, AShaderThatNeverEndsTimesOut) {
  EXPECT_TRUE(fails(shader(kEndless) + "--zeros data=4 --groups 999 --timeout 0.2 --save data=out", "0.2 s"));
  EXPECT_FALSE(has("out"));
}

TEST_P(Run, AnInterruptEndsIt) {
  constexpr int kInterrupted = 128 + 2;
  const std::string command = shader(kEndless) + "--zeros data=4 --groups 999";
  EXPECT_EQ(shell("timeout --preserve-status -s INT -k 20 0.7 \"$TEPUI\" " + command).status, kInterrupted);
}

class CodeObject : public Program {};

TEST_F(CodeObject, RunsWithoutItsSource) {
  write("a.comp", format("#version 460\n{}", kScale));
  write_numbers<float>("data", {1, 2, 3, 4});
  write_numbers<float>("push", {3});
  for (const char* wave : {"32", "64"}) {
    output_of(format("compile a.comp -t gfx1030 --wave {} -o a.hsaco", wave));
    output_of("run a.hsaco --on gfx1030 --bind 1:2=data --push push --save 1:2=result --stats stats");
    EXPECT_EQ(read_numbers<float>("result"), (std::vector<float>{3, 6, 9, 12}));
    EXPECT_TRUE(contains(read("stats"), "executed_instructions"));
  }
}

}  // namespace
}  // namespace tepui::test
