#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/program.hpp"
#include "support/text.hpp"

namespace tepui::test {
namespace {

constexpr std::string_view kShader = R"(#version 450
layout(constant_id = 3) const uint SCALE = 2;
layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1) buffer Unused { uint unused[]; };
uint scaled(uint x) { return x * SCALE; }
void main() { for (uint i = 0; i < data[0]; ++i) data[i + 1] = scaled(i); }
)";

class Compile : public Program {
 protected:
  Compile() { write("a.comp", kShader); }
};

TEST_F(Compile, TakesEachFormOfInput) {
  output_of("compile a.comp -O0 -o a.spv");
  output_of("compile a.spv -O0 -S -o a.spvasm");
  output_of("show ir a.spv -O0 -o a.tir");
  for (const char* input : {"a.comp", "a.spv", "a.spvasm", "a.tir", "- < a.spv", "- --stage comp < a.comp"})
    EXPECT_TRUE(contains(output_of(format("compile -S {}", input)), "OpLoopMerge")) << input;
  EXPECT_TRUE(contains(output_of("compile a.spv -O0 -S"), "OpFunctionCall"));
  EXPECT_FALSE(contains(output_of("compile -O a.spv -S"), "OpFunctionCall"));
}

TEST_F(Compile, AFailingInputDoesNotStopTheOthers) {
  write("bad.frag", "#version 450\nvoid main() { missing(); }");
  write("out/bad.spv", "old");
  EXPECT_TRUE(fails("compile bad.frag a.comp --out-dir out --stats stats -j 2", "bad.frag:2: error:"));
  EXPECT_EQ(read("out/bad.spv"), "old");
  EXPECT_TRUE(has("out/a.spv"));

  const std::string statistics = read("stats");
  const std::vector<std::string_view> lines = split(statistics, "\n");
  ASSERT_EQ(lines.size(), 2U);
  const nlohmann::json bad = nlohmann::json::parse(lines[0]);
  const nlohmann::json good = nlohmann::json::parse(lines[1]);
  EXPECT_EQ(bad["ok"], false);
  EXPECT_TRUE(contains(bad["error"].get<std::string>(), "missing"));
  EXPECT_EQ(good["input"], "a.comp");
  EXPECT_GT(good["compile_ms"], 0);
  EXPECT_GT(good["instructions"], 10);
}

TEST_F(Compile, BadInputIsNamedAndChangesNothing) {
  output_of("compile a.comp -o a.spv");
  const std::string binary = read("a.spv");
  write("cut.spv", binary.substr(0, binary.size() - 4));
  write("odd.spv", binary.substr(0, 101));
  write("text.spv", "text");
  write("empty.comp", "");
  EXPECT_TRUE(fails("compile cut.spv -o a.spv", "cut.spv: error:"));
  EXPECT_TRUE(fails("compile odd.spv -o a.spv", "truncated"));
  EXPECT_TRUE(fails("compile text.spv -o a.spv", "not SPIR-V"));
  EXPECT_TRUE(fails("compile empty.comp -o a.spv", "empty"));
  EXPECT_TRUE(fails("compile none.comp -o a.spv", "No such file"));
  EXPECT_TRUE(fails("compile a.comp -t sparc -o a.spv", "'sparc' is not supported"));
  EXPECT_TRUE(fails("compile a.comp --spec 3=many -o a.spv", "many"));
  EXPECT_TRUE(fails("compile a.comp -o none/a.spv", "cannot write none/a.spv"));
  EXPECT_TRUE(fails("compile a.comp -O0 -o a.spv --stats none/stats", "cannot write none/stats"));
  EXPECT_TRUE(fails("compile a.comp -o /dev/full", "No space"));
  EXPECT_TRUE(fails("compile a.spv -O0 --out-dir .", "would replace it"));
  EXPECT_TRUE(fails("compile a.comp a.spv -O0 --out-dir .", "a.comp: error: its output ./a.spv is that of a.spv too"));
  EXPECT_TRUE(fails("show ir a.spv -o a.spv", "would replace its shader"));
  EXPECT_TRUE(fails("run a.spv --stats a.spv", "would replace its shader"));
  EXPECT_TRUE(fails("diff old a.spv -o a.spv", "would replace its statistics"));
  EXPECT_EQ(read("a.spv"), binary);
}

TEST_F(Compile, TwoInputsCannotShareAnOutput) {
  write("a.vert", "#version 450\nvoid main() {}");
  EXPECT_TRUE(fails("compile a.comp a.vert --out-dir out", "out/a.spv is that of a.comp too"));
}

TEST_F(Compile, AWrongCommandLineHasStatusTwo) {
  EXPECT_TRUE(fails("", "tepui compile", 2));
  EXPECT_TRUE(fails("compiel", "unknown command", 2));
  EXPECT_TRUE(fails("compile", "no input", 2));
  EXPECT_TRUE(fails("compile a.comp --fast", "--fast", 2));
  EXPECT_TRUE(fails("compile a.comp -o", "needs an argument", 2));
  EXPECT_TRUE(fails("compile a.comp -j 0", "--jobs", 2));
  EXPECT_TRUE(fails("compile a.comp a.comp -o x", "--out-dir", 2));
  EXPECT_TRUE(fails("compile a.comp --disable everything", "no pass", 2));
}

TEST_F(Compile, AnotherCompilersFlagIsRefused) {
  for (const char* flag :
       {"-enable-16bit-types", "-option", "-gS", "-gVS", "-spirv", "-target", "-help", "--strip", "-1"})
    EXPECT_TRUE(fails(format("compile a.comp -e main {} -o a.spv", flag), format("unknown option {}", flag), 2));
  EXPECT_TRUE(fails("compile a.comp --validate=false", "takes no argument", 2));
  EXPECT_TRUE(fails("compile a.comp -Od", "the levels are", 2));
}

TEST_F(Compile, ArgumentsArriveAsTheyAreWritten) {
  write("-x.comp", "#version 450\nlayout(local_size_x = A + B) in; void main() { int C; }");
  output_of("compile -DA=1 -D B=2 '-DC=c[1]' -j1 --depfile= -Os --output=[a,b] -O -- -x.comp");
  output_of("compile -O ./[a,b] -o -odd");
  output_of("compile [a,b] -o {}");
  EXPECT_TRUE(has("-odd") && has("{}"));
}

TEST_F(Compile, ConstantsAreFixedByNumberOrName) {
  EXPECT_TRUE(contains(output_of("compile a.comp -S"), "SpecId 3"));
  const std::string fixed = output_of("compile a.comp -S --spec 3=77");
  EXPECT_FALSE(contains(fixed, "SpecId"));
  EXPECT_TRUE(contains(fixed, "OpConstant %uint 77"));
  EXPECT_EQ(output_of("compile a.comp -S --spec SCALE=77"), fixed);
  EXPECT_TRUE(fails("compile a.comp -S --spec 4=1", "warning: there is no specialization constant 4", 0));
}

TEST_F(Compile, AnAtomicFindsItsImageThroughHlslsCopies) {
  const auto shader = [&](std::string_view body) {
    write("a.comp.hlsl", format(R"(RWTexture2D<uint> a; globallycoherent RWTexture2D<uint> b;
struct Both {{ RWTexture2D<uint> image; uint n; }};
void add(RWTexture2D<uint> image) {{ InterlockedAdd(image[uint2(0, 0)], 1); }}
void pass(Both both) {{ add(both.image); }}
[numthreads(1, 1, 1)] void main() {{ {} }})",
                                body));
    return "compile a.comp.hlsl -S -o -";
  };
  const std::string text = output_of(shader("add(a); add(b); Both both = {a, 1}; pass(both);"));
  EXPECT_TRUE(contains(text, "OpImageTexelPointer %_ptr_Image_uint %b"));
  EXPECT_EQ(text.find("_ptr_Function"), std::string::npos) << text;
  const std::string chosen = output_of(shader("RWTexture2D<uint> t = a; if (b[uint2(0, 0)] == 0) t = b; add(t);"));
  for (const char* image : {"_ptr_Image_uint %a", "_ptr_Image_uint %b"}) EXPECT_TRUE(contains(chosen, image));
}

TEST_F(Compile, PassesCanBeWatchedAndLeftOut) {
  const Ended run = tepui("compile a.comp --print-after all --time-passes --verify-each");
  EXPECT_EQ(run.status, 0);
  EXPECT_TRUE(contains(run.messages, "; after inline"));
  EXPECT_TRUE(contains(run.messages, "total"));
  EXPECT_TRUE(contains(output_of("compile a.comp -S --disable inline"), "OpFunctionCall"));
}

TEST_F(Compile, WritesAnElfObjectForX86) {
  output_of("compile a.comp -t x86-64 --stats stats --check-registers");
  EXPECT_TRUE(read("a.o").starts_with("\177ELF"));
  for (const char* field : {"instructions", "code_bytes", "spills", "copies"})
    EXPECT_TRUE(contains(read("stats"), field));
}

TEST_F(Compile, ShowsAnalyses) {
  EXPECT_TRUE(
      contains(output_of("show interface a.comp"), "storage buffer 'Data' (binding 0; uint data[]; 4 bytes an"));
  for (const char* graph : {"cfg", "dominators", "interference"})
    EXPECT_TRUE(contains(output_of(format("show {} a.comp", graph)), "graph ")) << graph;
  EXPECT_TRUE(contains(output_of("show frontiers a.comp"), ": {"));
  EXPECT_TRUE(contains(output_of("show loops a.comp"), "induction"));
  EXPECT_FALSE(contains(output_of("show loops a.comp"), "Repeat"));
  EXPECT_NE(output_of("show merge-sets a.comp"), "");
}

// What a user's build asks for.

constexpr std::string_view kEmptyShader = "#version 450\nvoid main() {}\n";
constexpr std::string_view kBrokenShader = "#version 450\nvoid main() { missing(); }\n";

class Build : public Program {
 protected:
  std::string files_in(const std::string& folder) const {
    return shell(format("cd {} && find . -type f | LC_ALL=C sort | xargs", folder)).output;
  }
};

TEST_F(Build, AFolderIsMirroredInOrder) {
  for (const char* name : {"z.comp", "sky/x.vert", "sky/x.frag", "sky/deep/y.FRAG.glsl", ".git/hidden.frag"})
    write(format("in/{}", name), kEmptyShader);
  for (const char* name : {"common.glsl", "notes.frag.txt", "z.comp.spv", "out/old.spv"})
    write(format("in/{}", name), "?");
  output_of("compile in/z.comp -o in/binary.spv");

  output_of("compile in/ --out-dir in/out -j 3 --stats stats");
  EXPECT_EQ(files_in("in/out"),
            "./binary.spv ./old.spv ./sky/deep/y.FRAG.spv ./sky/x.frag.spv ./sky/x.vert.spv ./z.comp.spv\n");
  EXPECT_EQ(shell("grep -o 'in/[^\"]*' stats | xargs").output,
            "in/binary.spv in/sky/deep/y.FRAG.glsl in/sky/x.frag in/sky/x.vert in/z.comp\n");
  EXPECT_TRUE(contains(output_of("compile in/out/sky/x.vert.spv -S"), "OpEntryPoint Vertex"));

  for (int time = 0; time < 2; ++time) output_of("compile in/sky --out-dir in/sky");
  EXPECT_TRUE(has("in/sky/x.frag.spv"));
}

TEST_F(Build, FoldersAreRefusedWhereTheyMakeNoSense) {
  write("a/x.frag", kEmptyShader);
  write("b/x.frag", kEmptyShader);
  write("headers/common.glsl", "");
  EXPECT_TRUE(fails("compile a", "a folder needs --out-dir", 2));
  EXPECT_TRUE(fails("compile a -o x.spv", "a folder needs --out-dir", 2));
  EXPECT_TRUE(fails("compile headers --out-dir out", "has no shaders"));
  EXPECT_TRUE(fails("compile a b --out-dir out", "is that of a/x.frag too"));
  EXPECT_TRUE(fails("compile a --out-dir out --stats a/x.frag", "is an input already", 2));
}

TEST_F(Build, OnlyATerminalGetsAProgressBar) {
  write("in/a.frag", kBrokenShader);
  write("in/b.frag", kEmptyShader);
  write("in/c.frag", kBrokenShader);
  const std::string plain = shell("TERM=xterm \"$TEPUI\" compile in --out-dir out -j 3").messages;
  EXPECT_TRUE(plain.starts_with("in/a.frag:2: error:")) << plain;
  EXPECT_EQ(plain.find_first_of("\r\033"), std::string::npos);
  EXPECT_EQ(plain, tepui("compile in --out-dir out -j 1").messages);

  const std::string drawn = shell("TERM=xterm script -qc '\"$TEPUI\" compile in --out-dir out -j 1' /dev/null").output;
  EXPECT_TRUE(contains(drawn, "] 2/3\r\033[Kin/c.frag:2: error:"));
}

TEST_F(Build, MakeAndNinjaReadTheDepfile) {
  write("a.comp", "#version 450\n#include \"odd #1 $x:y.glsl\"\nvoid main() {}\n");
  write("odd #1 $x:y.glsl", "#include <inner.glsl>\n");
  write("lib/inner.glsl", "");
  output_of("compile a.comp -I lib -o a.spv --depfile a.d");
  EXPECT_TRUE(read("a.d").starts_with("a.spv: a.comp \\\n  lib/inner.glsl \\\n  odd\\ \\#1\\ $$x\\:y.glsl\n"));

  write("Makefile", "a.spv:\n\t@echo stale\ninclude a.d\n");
  write("build.ninja", "rule r\n  command = touch a.spv && echo stale\n  depfile = a.d\nbuild a.spv: r\n");
  shell("ninja");  // Its log must know the command.
  for (const char* tool : {"make", "ninja"}) {
    EXPECT_FALSE(contains(shell(format("touch -d 2001-01-01 *.glsl && {}", tool)).output, "stale")) << tool;
    EXPECT_TRUE(contains(shell(format("touch -d tomorrow *.glsl && {}", tool)).output, "stale")) << tool;
  }
}

TEST_F(Build, ADepfileIsWholeOrUnchanged) {
  write("a.comp", kEmptyShader);
  write("b;c.comp", kEmptyShader);
  write("d", "old");
  EXPECT_TRUE(fails("compile a.comp 'b;c.comp' --depfile d", "a depfile cannot name b;c."));
  EXPECT_FALSE(has("b;c.spv"));
  EXPECT_EQ(read("d"), "old");
  EXPECT_TRUE(fails("compile a.comp -S --depfile d", "needs an output file", 2));
  EXPECT_TRUE(fails("compile a.comp -o a.spv --depfile d --stats d", "d is an output already", 2));
}

TEST_F(Build, ACArrayHoldsTheSameBytes) {
  write("in/sub/1 a.comp", kEmptyShader);
  write("print.c", "#include <stdio.h>\nint main(void) { return !fwrite(A, sizeof A, 1, stdout); }\n");
  const auto array_in = [&](const char* extension) {
    return shell(format("cc -std=c99 -Wpedantic -Werror -DA=tepui_sub_1_a_comp -include 'out/sub/1 a.comp.{}.h' print.c"
                        " && ./a.out",
                        extension))
        .output;
  };
  for (const char* flags : {"", "-t gfx1030", "-S"})
    for (const char* form : {"", "--c-array"}) output_of(format("compile in --out-dir out {} {}", flags, form));
  EXPECT_EQ(array_in("spv"), read("out/sub/1 a.comp.spv"));
  EXPECT_EQ(array_in("hsaco"), read("out/sub/1 a.comp.hsaco"));
  EXPECT_EQ(array_in("spvasm"), read("out/sub/1 a.comp.spvasm") + '\0');
  EXPECT_TRUE(
      contains(output_of("compile in/sub/*.comp --c-array --symbol code"), "uint32_t code[] = {\n    0x07230203,"));
}

TEST_F(Build, ValidationCoversTheOutput) {
  write("a.comp", kEmptyShader);
  output_of("compile a.comp --validate -o a.spv");
  output_of("compile a.spv --target-env vulkan1.0 -o b.spv");
  EXPECT_TRUE(
      fails("compile a.spv --target-env vulkan1.0 --validate -o c.spv", "the output does not pass for vulkan1.0"));
  EXPECT_FALSE(has("c.spv"));
}

TEST_F(Build, EveryCommandHasHelpWithExamples) {
  EXPECT_TRUE(output_of("--version").starts_with("Tepui "));
  const std::string names = output_of("--help | sed -n '/^Commands:/,/^$/s/^  \\([a-z]*\\) .*/\\1/p'");
  EXPECT_TRUE(contains(names, "compile\n"));
  for (const std::string_view name : split(names, "\n")) {
    const std::string help = output_of(format("help {}", name));
    EXPECT_TRUE(help.starts_with(format("Usage: tepui {} ", name))) << help;
    EXPECT_TRUE(contains(help, "\nExamples:\n  tepui "));
  }
}

class Opt : public Compile {
 protected:
  void SetUp() override { output_of("compile a.comp -O0 -o a.spv"); }

  std::string optimized(const std::string& flags) const {
    output_of(format("opt {} a.spv -o out.spv", flags));
    return output_of("compile out.spv -O0 -S");
  }
};

TEST_F(Opt, OptimizesOnlyWhenAsked) {
  EXPECT_TRUE(contains(optimized("--compact-ids --skip-validation --target-env=vulkan1.3"), "OpFunctionCall"));
  write("flags", "# Clean up.\r\n--inline-entry-points-exhaustive --scalar-replacement=100\r\n");
  for (const char* flags : {"-O", "-Os", "--legalize-hlsl", "-Oconfig=flags", "-O --validate-after-all"})
    EXPECT_FALSE(contains(optimized(flags), "OpFunctionCall")) << flags;
}

TEST_F(Opt, KeepsAndStripsWhatItIsTold) {
  EXPECT_FALSE(contains(optimized("-O"), "Binding 1"));
  EXPECT_TRUE(contains(optimized("-O --preserve-bindings"), "Binding 1"));
  EXPECT_FALSE(contains(optimized("--strip-debug"), "OpName"));
  EXPECT_TRUE(contains(optimized("--set-spec-const-default-value '3:9 8:1'"), "OpSpecConstant %uint 9"));
  EXPECT_TRUE(contains(optimized("--set-spec-const-default-value=3:9 --freeze-spec-const"), "OpConstant %uint 9"));
}

TEST_F(Opt, RemovesBindingsOnlyForAPassThatWould) {
  EXPECT_TRUE(contains(optimized("--eliminate-dead-functions --ccp"), "Binding 1"));
  EXPECT_FALSE(contains(optimized("--eliminate-dead-code-aggressive"), "Binding 1"));
}

TEST_F(Opt, ReadsValuesAsSpirvOptDoes) {
  EXPECT_TRUE(contains(optimized("--set-spec-const-default-value 03:010"), "OpSpecConstant %uint 8"));
  EXPECT_FALSE(contains(optimized("--freeze-spec-const --set-spec-const-default-value 3:99"), "%uint 99"));
  EXPECT_TRUE(contains(optimized("--loop-unroll-partial 4 --loop-fission=9 --remove-dont-inline"), "OpEntryPoint"));
  EXPECT_TRUE(fails("opt --set-spec-const-default-value '3:1 3:2' a.spv -o b.spv", "two values", 2));
  EXPECT_TRUE(fails("opt --loop-fusion a.spv -o b.spv", "positive integer", 2));
  EXPECT_TRUE(fails("opt --target-env=vulkan9 a.spv -o b.spv", "'vulkan9' is not supported", 2));
  EXPECT_TRUE(fails("opt --target-env=vulkan1.0 a.spv -o b.spv", "vulkan1.0 does not take"));
}

TEST_F(Opt, MakesSwitchesWithoutCasesOnlyToMergeReturns) {
  write("early.comp", R"(#version 450
layout(binding = 0) buffer Data { uint v[]; };
uint find() { for (uint i = 0; i < v[0]; ++i) if (v[i] == 7) return i; return v[1] * v[2]; }
void main() { v[3] = find(); })");
  output_of("compile early.comp -O0 -o a.spv");
  constexpr auto kSwitch = std::string_view("\xfb\x00\x03\x00", 4);  // OpSwitch in three words
  output_of("opt --inline-entry-points-exhaustive --validate-after-all a.spv -o loop.spv");
  EXPECT_EQ(read("loop.spv").find(kSwitch), std::string::npos);
  output_of("opt --merge-return --inline-entry-points-exhaustive a.spv -o switch.spv");
  EXPECT_NE(read("switch.spv").find(kSwitch), std::string::npos);
}

TEST_F(Opt, AnswersToTheNameSpirvOptInAPipe) {
  output_of("opt -O a.spv -o out.spv");
  EXPECT_EQ(shell("ln -s \"$TEPUI\" spirv-opt && cat a.spv | ./spirv-opt -O - -o -").output, read("out.spv"));
}

TEST_F(Opt, RefusesWhatItWouldOtherwiseIgnore) {
  EXPECT_TRUE(fails("opt --graphics-robust-access a.spv -o out.spv", "--graphics-robust-access is not"));
  EXPECT_TRUE(fails("opt --faster a.spv -o out.spv", "unknown flag --faster", 2));
  EXPECT_TRUE(fails("opt -O a.comp -o out.spv", "not SPIR-V"));
  EXPECT_FALSE(has("out.spv"));
}

TEST_F(Compile, ASpecializationThatOverflowsItsFloatIsRefused) {
  write("f.comp",
        "#version 450\nlayout(constant_id = 2) const float c = 1;\n"
        "layout(binding = 0) buffer X { float x; };\nvoid main() { x = c; }");
  EXPECT_TRUE(fails("compile f.comp --spec 2=1e39", "is a 32-bit float, which '1e39' is not"));
  EXPECT_EQ(tepui("compile f.comp --spec 2=1e38").status, 0);
}

TEST_F(Compile, ASpecializationThatEmptiesAnArrayIsNamed) {
  write("f.comp",
        "#version 450\nlayout(constant_id = 3) const uint COUNT = 4;\nshared uint s[COUNT];\nlayout(binding = 0) "
        "buffer X { uint x; };\nvoid main() { s[x] = 1; barrier(); x = s[0]; }");
  EXPECT_TRUE(fails("compile f.comp --spec COUNT=0", "constant 3 (COUNT) is the length of an array, and cannot be 0"));
}

TEST_F(Compile, ASpecializationThatMakesALengthNegativeIsRefused) {
  write("f.comp",
        "#version 450\nlayout(constant_id = 3) const int COUNT = 4;\n"
        "layout(binding = 0) buffer Data { uint few[COUNT - 2]; uint all[COUNT]; };\nvoid main() { all[0] = 1; }");
  EXPECT_TRUE(fails("compile f.comp --spec COUNT=1", "give an array the length -1"));
  EXPECT_EQ(tepui("compile f.comp --spec COUNT=3").status, 0);
}

TEST_F(Compile, ASpecializationThatEmptiesTheWorkgroupIsRefused) {
  write("f.comp", "#version 450\nlayout(local_size_x_id = 3) in;\nvoid main() {}");
  EXPECT_TRUE(fails("compile f.comp --spec 3=0", "give the workgroup a size of 0"));
  EXPECT_EQ(tepui("compile f.comp --spec 3=2").status, 0);
}

}  // namespace
}  // namespace tepui::test
