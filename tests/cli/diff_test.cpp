#include "cli/program.hpp"

namespace tepui::test {
namespace {

std::string with_common_fields(const std::string& lines) {
  std::string text;
  for (const char letter : lines)
    text += letter == '{' ? R"({"version":1,"target":"gfx1030",)" : std::string(1, letter);
  return text;
}

class Diff : public Program {
 protected:
  Diff() {
    write("old", with_common_fields(
                     R"({"input":"a","ok":true,"compile_ms":2.5,"instructions":100,"spills":0,"waves":8,"wave_size":32}
{"input":"b","ok":true,"compile_ms":1.5,"instructions":200,"spills":0,"waves":8,"wave_size":32}
{"input":"same","ok":true,"compile_ms":1.0,"instructions":100,"spills":0,"waves":8,"wave_size":32}
{"input":"<b>|lost","ok":true,"compile_ms":1.0,"instructions":5,"spills":0,"waves":8,"wave_size":32}
{"input":"gained","ok":false,"error":"no","compile_ms":0.0}
{"input":"removed","ok":true,"compile_ms":1.0,"instructions":5}
)"));
    write("new", with_common_fields("\xef\xbb\xbf"
                                    R"({"input":"a","ok":true,"compile_ms":2,"instructions":110,"spills":2,"waves":4})"
                                    "\r\n\r\n"
                                    R"({"input":"b","ok":true,"compile_ms":1,"instructions":150,"spills":0,"waves":8}
{"input":"same","ok":true,"compile_ms":1,"instructions":100,"spills":0,"waves":8}
{"input":"<b>|lost","ok":false,"error":"x:1: error: `y`\nmore"}
{"input":"gained","ok":true,"instructions":5})"));
  }
};

TEST_F(Diff, GivesTotalsAndTheLargestChanges) {
  EXPECT_EQ(output_of("diff old new"),
            R"(Shaders in both files: 3 compile, 1 lost, 1 gained. Not compared: 1 removed, 0 added.

Total         Old  New   Change  In affected shaders  Helped  Hurt
instructions  400  360  -10.00%              -13.33%       1     1
spills          0    2   from 0               from 0       0     1
waves          24   20  -16.67%              -50.00%       0     1
compile_ms      5    4  -20.00%

Most hurt: instructions  Old  New   Change
a                        100  110  +10.00%

Most hurt: spills  Old  New  Change
a                    0    2  from 0

Most hurt: waves  Old  New   Change
a                   8    4  -50.00%

Most helped: instructions  Old  New   Change
b                          200  150  -25.00%

Lost:
- <b>|lost (x:1: error: `y`)

Gained:
- gained
)");
}

TEST_F(Diff, NamesStayTextInMarkdown) {
  const std::string markdown = output_of("diff old new --markdown");
  EXPECT_TRUE(contains(markdown, "| instructions |  400 |  360 | -10.00% |"));
  EXPECT_TRUE(contains(markdown, R"(- \<b\>\|lost (x:1: error: \`y\`))"));
}

TEST_F(Diff, ThresholdsSetTheStatus) {
  output_of("diff old new --max-total instructions=0 --max-shader instructions=10% --max-lost 1");
  EXPECT_TRUE(fails("diff old new --max-shader instructions=9.9", "instructions of a from 100 to 110"));
  EXPECT_TRUE(fails("diff old new --max-total waves=10 -o summary", "waves in total from 24 to 20"));
  EXPECT_TRUE(contains(read("summary"), "Over the thresholds"));
  EXPECT_TRUE(fails("diff old new --max-total spills=1000", "spills in total"));
  EXPECT_TRUE(fails("diff old new --max-lost 0", "1 lost"));
  EXPECT_TRUE(fails("diff old new --max-total vgprs=0", "no statistic 'vgprs'"));
  EXPECT_TRUE(fails("diff old new --max-total waves=few", "not a percentage", 2));
}

TEST_F(Diff, ReadsWhatCompileWrites) {
  output_of("compile \"$EXAMPLES/collatz.comp\" -t gfx1030 -O0 --stats slow");
  ASSERT_EQ(shell("cp \"$EXAMPLES/collatz.comp\" .").status, 0);
  output_of("compile collatz.comp -t gfx1030 --stats fast");
  output_of("compile collatz.comp --stats spirv");
  EXPECT_TRUE(fails("diff slow fast", "no input in common"));
  EXPECT_TRUE(contains(output_of("diff slow fast --by-name"), "Most helped: instructions"));
  EXPECT_TRUE(fails("diff fast spirv", "for gfx1030 and then for spirv"));
}

TEST_F(Diff, BadFilesAreRefusedByLine) {
  write("future", R"({"version":2,"input":"a","ok":true})");
  write("unversioned", R"({"input":"a","target":"gfx1030","ok":true})");
  EXPECT_TRUE(fails("diff old unversioned", "unversioned:1: this is not a line"));
  write("cut", read("old").substr(0, 150));
  write("twice", read("old") + read("old"));
  EXPECT_TRUE(fails("diff old future", "future:1: these statistics have version 2"));
  EXPECT_TRUE(fails("diff /dev/null new", "/dev/null is empty"));
  EXPECT_TRUE(fails("diff cut new", "cut:2: this is not a line"));
  EXPECT_TRUE(fails("diff twice new", "twice:7: 'a' is on line 1 too"));
}

}  // namespace
}  // namespace tepui::test
