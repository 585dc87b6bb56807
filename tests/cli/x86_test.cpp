// The x86-64 target's files, as a C toolchain takes them.
#include "cli/program.hpp"

namespace tepui::test {
namespace {

using X86 = Program;

TEST_F(X86, AssemblyTextIsTheSameProgram) {
  output_of("compile $EXAMPLES/collatz.comp -t x86-64 -S -o collatz.s --header collatz.h");
  const Ended run = shell("cc -I. -Wall -Werror $EXAMPLES/ahead_of_time.c collatz.s -o collatz && ./collatz");
  EXPECT_EQ(run.messages, "");
  EXPECT_EQ(run.output, "27 takes 111 steps, and 97 takes 118\n");
}

TEST_F(X86, AssemblyTextOfEveryKernelAssembles) {
  output_of("compile $EXAMPLES/../tests/cases/kernels/*.comp -t x86-64 -S --out-dir .");
  const Ended run = shell("cc -shared *.s -o kernels.so");
  EXPECT_EQ(run.messages, "");
  EXPECT_TRUE(has("kernels.so"));
}

TEST_F(X86, DebugInformationDoesNotChangeTheCode) {
  output_of("compile $EXAMPLES/../tests/cases/kernels/*.comp -t x86-64 --out-dir plain");
  output_of("compile $EXAMPLES/../tests/cases/kernels/*.comp -t x86-64 -g --out-dir debug");
  EXPECT_EQ(shell("diff -r plain debug && ls plain/saxpy.o").output, "plain/saxpy.o\n");
}

TEST_F(X86, NamesBecomeIdentifiers) {
  write("a.comp", "#version 450\nvoid main() {}\n");
  output_of("compile a.comp -t x86-64 --symbol '2 */ x' --header a.h");
  EXPECT_TRUE(contains(read("a.h"), "void _2____x("));
  EXPECT_TRUE(contains(read("a.o"), "_2____x"));
}

TEST_F(X86, RefusesByName) {
  write("a.vert", "#version 450\nvoid main() {}\n");
  EXPECT_TRUE(fails("compile a.vert -t x86-64 --header a.h", "Vertex"));
  EXPECT_FALSE(has("a.h"));
  write("a.comp",
        "#version 450\nshared float a[1 << 28];\nvoid main() { a[gl_LocalInvocationIndex] = a[gl_WorkGroupID.x]; }\n");
  EXPECT_TRUE(fails("compile a.comp -t x86-64 -O0", "shared variables need more than the limit of 16 MiB"));
}

TEST_F(X86, TakesAnArrayThatDefaultConstantsLeaveEmpty) {
  write("a.comp",
        "#version 450\nlayout(constant_id = 0) const uint N = 1;\nshared uint a[N / 2 * 2 + N];\n"
        "layout(binding = 0) buffer B { uint b; };\nvoid main() { if (N > 1) b = a[b]; }\n");
  output_of("compile a.comp -t x86-64 --spec 0=0");
  EXPECT_TRUE(has("a.o"));
}

TEST_F(X86, ADeepChainOfElseIfsTakesLittleMemory) {
#ifdef TEPUI_SANITIZE
  GTEST_SKIP() << "the sanitizers cannot start under a limit on memory";
#endif
  std::string chain;
  for (int arm = 0; arm < 1000; ++arm) chain += format("if (x == {0}) {{ x *= v[{0}]; v[x] = {0}; }} else\n", arm);
  write("a.comp", format("#version 450\nlayout(local_size_x = 64) in; layout(binding = 0) buffer B {{ uint v[]; }};\n"
                         "void main() {{ uint x = v[gl_LocalInvocationIndex]; {} x = 1; v[0] = x; }}",
                         chain));
  output_of("compile a.comp -O0 -o a.spv");
  EXPECT_EQ(shell("ulimit -d 36000 && \"$TEPUI\" compile a.spv -t x86-64").status, 0);
}

}  // namespace
}  // namespace tepui::test
