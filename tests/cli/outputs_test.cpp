// No command loses a user's file, or leaves one of its own behind.
#include "cli/program.hpp"

namespace tepui::test {
namespace {

class Outputs : public Program {
 protected:
  Outputs() {
    write("a.comp", "#version 450\n#include \"a.h\"\nvoid main() { x = 65; y = 66; }");
    write("a.h", kHeader);
  }

  static constexpr const char* kHeader =
      "layout(binding = 0) buffer X { uint x; }; layout(binding = 1) buffer Y { uint y; };";
  const std::string run_ = "run a.comp --zeros x --zeros y ";
  /// Each command line that writes a file, less the file's name.
  const std::vector<std::string> writers_ = {"compile a.comp -o ",
                                             "compile a.comp -o a.spv --stats ",
                                             "compile a.comp -o a.spv --depfile ",
                                             "compile a.comp -t x86-64 -o a.o --header ",
                                             run_ + "--save x=",
                                             run_ + "--stats ",
                                             "show ir a.comp -o ",
                                             "report a.comp -o "};
};

TEST_F(Outputs, NamesOfStreamsAddToThem) {
  for (const std::string& writer : writers_) {
    for (const char* stream : {"/dev/stdout >>log", "/dev/stderr 2>>log", "/dev/fd/7 7>>log"}) {
      write("log", "first");
      EXPECT_EQ(tepui(writer + stream).status, 0) << writer << stream;
      EXPECT_TRUE(read("log").starts_with("first") && read("log") != "first") << writer << stream;
    }
  }
  EXPECT_EQ(output_of(run_ + "--save x=/dev/stdout --save y=/dev/stdout"), std::string("A\0\0\0B\0\0\0", 8));
}

TEST_F(Outputs, NoneReplacesAnInput) {
  const std::string source = read("a.comp");
  std::filesystem::create_symlink("a.h", path("link"));
  for (const std::string& writer : writers_) {
    EXPECT_TRUE(fails(writer + "link", "would replace an included file")) << writer;
    EXPECT_NE(tepui(writer + "./a.comp").status, 0) << writer;
  }
  write("bad.comp", source + "nonsense");
  EXPECT_TRUE(fails("compile bad.comp --stats a.h", "would replace an included file"));
  EXPECT_EQ(read("a.h"), kHeader);
  EXPECT_EQ(read("a.comp"), source);

  write("b.comp", "#version 450\n#include \"a.spvasm\"");
  write("a.spvasm", "void main() {}");
  EXPECT_TRUE(
      fails("compile a.comp b.comp -j 1 -S --out-dir .", "a.comp: error: the output would replace an included"));
  EXPECT_TRUE(has("b.spvasm"));
  output_of("compile a.comp -o a.spv");
  output_of("compile a.spv -o a.spv");
}

TEST_F(Outputs, TwoCannotShareAFile) {
  std::filesystem::create_symlink("new", path("link"));
  EXPECT_TRUE(fails(run_ + "--save x=new --save y=./new", "./new is an output already, as new", 2));
  EXPECT_TRUE(fails(run_ + "--save x=new --stats link", "is an output already", 2));
  EXPECT_TRUE(fails("compile a.comp -o link --depfile new", "is an output already", 2));
  EXPECT_TRUE(fails("compile a.comp --out-dir out --stats out/../out/a.spv", "is an output already", 2));
  EXPECT_FALSE(has("new"));
  EXPECT_TRUE(fails("compile a.comp -S --stats log >log", "is an output already", 2));
}

TEST_F(Outputs, AFormatThatTepuiDoesNotWriteIsRefused) {
  for (const std::string& writer : writers_) EXPECT_TRUE(fails(writer + "x.EXR", "in the format .exr", 2)) << writer;
  EXPECT_TRUE(fails(run_ + "--save x=x.txt", "use .npy", 2));
  EXPECT_TRUE(fails("show cfg a.comp -o x.png", "this output is text", 2));
}

TEST_F(Outputs, OptKeepsTheSameRules) {
  output_of("compile a.comp -o a.spv");
  EXPECT_TRUE(fails("opt a.spv -o x.exr", "in the format .exr", 2));
  write("flags", "-O");
  EXPECT_TRUE(fails("opt -Oconfig=flags a.spv -o flags", "would replace its file of flags"));
  EXPECT_EQ(read("flags"), "-O");
}

TEST_F(Outputs, ABadLinkDoesNotStopAFolder) {
  write("in/z.comp", "#version 450\nvoid main() {}");
  for (const char* name : {"loop.comp", "other"}) std::filesystem::create_symlink(name, path("in/") + name);
  std::filesystem::create_symlink("nowhere", path("in/broken.comp"));
  EXPECT_TRUE(fails("compile in --out-dir out", "in/loop.comp: error: cannot read"));
  EXPECT_TRUE(has("out/z.comp.spv"));
}

// The run waits for a reader of the pipe, with its other output staged.
TEST_F(Outputs, ASignalLeavesNoTemporaryFile) {
  ASSERT_EQ(shell("mkfifo pipe").status, 0);
  for (const char* signal : {"TERM", "HUP", "INT"}) {
    const Ended ended = shell(format(
        R"(exec sh -c '(while kill -0 $$ && ! ls .tepui-* 2>/dev/null; do sleep 0.01; done; kill -{} $$) >&2 & exec env --default-signal "$TEPUI" {}')",
        signal, run_ + "--save x=x --save y=pipe"));
    EXPECT_TRUE(contains(ended.messages, ".tepui-"));
    EXPECT_EQ(shell("ls -A | grep -c -e '^.tepui-' -e '^x$'").output, "0\n") << signal;
  }
}

}  // namespace
}  // namespace tepui::test
