#include "runtime/emulator/metadata.hpp"

#include "common/scratch.hpp"

namespace tepui::test {
namespace {

TEST(Metadata, IsReadAsATree) {
  const emulator::Metadata root = emulator::parse_metadata("\x82\xa1x\x92\x07\xc3\xa1y\x81\xa1z\xa2hi");
  ASSERT_EQ(root["x"].children.size(), 2U);
  EXPECT_EQ(root["x"].children[0].word(), 7U);
  EXPECT_EQ(root["y"]["z"].text, "hi");
  EXPECT_FALSE(root["w"].present);
}

TEST(Metadata, BadBytesAreRefused) {
  EXPECT_TRUE(refuses([] { emulator::parse_metadata(std::string(1'000'000, '\x91')); }, "nested too deeply"));
  EXPECT_TRUE(refuses([] { emulator::parse_metadata("\xdd\xff\xff\xff\xff\x01"); }, "truncated"));
  EXPECT_TRUE(refuses([] { emulator::parse_metadata(""); }, "truncated"));
}

}  // namespace
}  // namespace tepui::test
