#include "support/system/files.hpp"

#include <gtest/gtest.h>

#include <fstream>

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
  if (kIsWindows) GTEST_SKIP() << "making a link takes a privilege";
  const test::Scratch scratch;
  std::filesystem::create_symlink(scratch.write("target", "old"), scratch.path("link"));
  scratch.write("link", "new");
  EXPECT_EQ(scratch.read("target"), "new");
}

TEST(Files, EndlessFilesAndFoldersAreRefused) {
  const test::Scratch scratch;
  const std::string large = kIsWindows ? scratch.write("large", std::string(2 << 20, 'x')) : "/dev/zero";
  EXPECT_TRUE(refuses([&] { read_file(large, 1 << 20); }, "limit of 1 MiB"));
  EXPECT_TRUE(refuses([&] { read_file(scratch.path(), 1 << 20); }, "Is a directory"));
  EXPECT_TRUE(refuses([&] { check_writable(scratch.path()); }, "Is a directory"));
}

TEST(Files, AnyNameHoldsAnyBytes) {
  const test::Scratch scratch;
  const std::string bytes("\r\n\n\x1a\0\xff", 6), path = scratch.write("ünï/影.bin", "old");
  const std::optional<FileStamp> old = stamp_of_file(path);
  write_file(path, bytes);
  EXPECT_EQ(scratch.read("ünï/影.bin"), bytes);
  EXPECT_EQ(path_text(std::filesystem::directory_iterator(system_path(scratch.path("ünï")))->path()), path);
  EXPECT_EQ(id_of_file(path), id_of_file(scratch.path("ünï/../ünï/影.bin")));
  EXPECT_NE(id_of_file(path), id_of_file(scratch.write("other", bytes)));
  EXPECT_EQ(old.value().size, 3U);
  EXPECT_LT(std::chrono::abs(std::chrono::system_clock::now() - old->written), std::chrono::hours(1));
}

TEST(Files, AFileThatIsOpenIsReplacedWholeOrNotAtAll) {
  const test::Scratch scratch;
  const OutputFile outputs[] = {{scratch.write("a", "old"), "new"}, {scratch.write("b", "old"), "new"}};
  std::ifstream reader(system_path(scratch.path("b")));
  // Windows keeps a file in its place while a reader has it.
  EXPECT_EQ(bool(refuses([&] { write_files(outputs); }, "Another process has it open")), kIsWindows);
  EXPECT_EQ(scratch.read("a") + scratch.read("b"), kIsWindows ? "oldold" : "newnew");
  EXPECT_EQ(reader.get(), 'o');
}

TEST(Files, NamesSplitAtTheLastDot) {
  EXPECT_EQ(stem_of("a.b/x.comp.SPV"), "x.comp");
  EXPECT_EQ(extension_of("a.b/x.comp.SPV"), "spv");
  EXPECT_EQ(extension_of("a.b/x"), "");
  EXPECT_EQ(stem_of("a\\x.spv"), kIsWindows ? "x" : "a\\x");
}

}  // namespace
}  // namespace tepui
