#include "support/system/files.hpp"

#include <gtest/gtest.h>

#include "common/scratch.hpp"

namespace tepui {
namespace {

using test::refuses;

TEST(Files, OneUnwritableOutputLeavesTheOthersUntouched) {
  const test::Scratch scratch;
  const OutputFile outputs[] = {{scratch.write("a", "old"), "new"}, {scratch.path("missing/b"), "new"}};
  EXPECT_TRUE(refuses([&] { write_files(outputs); }, "missing/b: No such file"));
  EXPECT_EQ(scratch.read("a"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);
}

TEST(Files, LinksAreWrittenThrough) {
  const test::Scratch scratch;
  std::filesystem::create_symlink(scratch.write("target", "old"), scratch.path("link"));
  scratch.write("link", "new");
  EXPECT_EQ(scratch.read("target"), "new");
}

TEST(Files, EndlessFilesAndFoldersAreRefused) {
  const test::Scratch scratch;
  EXPECT_TRUE(refuses([] { read_file("/dev/zero", 1 << 20); }, "limit of 1 MiB"));
  EXPECT_TRUE(refuses([&] { read_file(scratch.path(), 1 << 20); }, "Is a directory"));
  EXPECT_TRUE(refuses([&] { check_writable(scratch.path()); }, "Is a directory"));
}

TEST(Files, NamesSplitAtTheLastDot) {
  EXPECT_EQ(stem_of("a.b/x.comp.SPV"), "x.comp");
  EXPECT_EQ(extension_of("a.b/x.comp.SPV"), "spv");
  EXPECT_EQ(extension_of("a.b/x"), "");
}

}  // namespace
}  // namespace tepui
