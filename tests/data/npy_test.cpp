#include <gtest/gtest.h>

#include "common/scratch.hpp"
#include "data/array_files.hpp"

namespace tepui::data {
namespace {

std::string npy(std::string_view descr, std::string_view order, std::string_view shape, std::string_view data) {
  const std::string header = format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n", descr, order, shape);
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header + std::string(data);
}

std::string npy(std::string_view descr, std::string_view order, std::string_view shape, size_t data_bytes) {
  return npy(descr, order, shape, std::string(data_bytes, 'x'));
}

TEST(Npy, ReadsTypeAndShape) {
  const Array array = decode_npy(npy("'<i2'", "False", "(2, 3)", 12));
  EXPECT_EQ(array.type, (analyses::ScalarType{analyses::ScalarKind::Sint, 2}));
  EXPECT_EQ(array.shape, (std::vector<uint64_t>{2, 3}));
  EXPECT_TRUE(decode_npy(npy("'<f8'", "False", "()", 8)).shape.empty());
  EXPECT_FALSE(decode_npy(npy("[('a', '<f4'), ('b', '<u4')]", "False", "(2,)", 16)).type);
}

TEST(Npy, FortranOrderAndBigEndianBecomeNative) {
  EXPECT_EQ(decode_npy(npy("'|u1'", "True", "(2, 1, 3, 2)", "agciekbhdjfl")).bytes, "abcdefghijkl");
  EXPECT_EQ(decode_npy(npy("'>u2'", "True", "(2, 2)", "AaCcBbDd")).bytes, "aAbBcCdD");
  EXPECT_EQ(decode_npy(npy("[('a', '|u1'), ('b', '|u1')]", "True", "(2, 2)", "aAcCbBdD")).bytes, "aAbBcCdD");
  EXPECT_EQ(decode_npy(npy("'<f4'", "True", "(0, 2)", "")).bytes, "");
}

TEST(Npy, ComplexNumbersArePairsAndLongDoublesAreNarrowed) {
  const Array swapped = decode_npy(npy("'>c8'", "False", "(1,)", "dcbahgfe"));
  EXPECT_EQ(swapped.bytes, "abcdefgh");
  EXPECT_EQ(swapped.shape, (std::vector<uint64_t>{1, 2}));
  EXPECT_EQ(decode_npy(
                npy("'<c32'", "False", "(1,)", bytes_of(std::vector<uint64_t>{3ULL << 62, 0x3fff, 1ULL << 63, 0xc000})))
                .bytes,
            bytes_of(std::vector<double>{1.5, -2}));
}

TEST(Npy, LaterVersionsHaveALongerLength) {
  std::string file = npy("'|b1'", "False", "(1,)", 1).insert(10, 2, '\0');
  for (const char version : {'\2', '\3'}) EXPECT_EQ(decode_npy(file.replace(6, 1, 1, version)).bytes, "x");
  EXPECT_TRUE(test::refuses([&] { decode_npy(file.replace(6, 1, 1, '\4')); }, "version 4"));
}

TEST(Npy, RefusesWhatItWouldMisread) {
  EXPECT_TRUE(test::refuses([] { decode_npy(npy("[('a', '>f4')]", "False", "(1,)", 4)); }, "big-endian"));
  EXPECT_TRUE(test::refuses([] { decode_npy(npy("'|O'", "False", "(1,)", 8)); }, "type 'O'"));
  const std::string file = npy("'<f4'", "False", "(3,)", 12);
  for (size_t size = 0; size < file.size(); ++size) EXPECT_THROW(decode_npy(file.substr(0, size)), InputError);
}

}  // namespace
}  // namespace tepui::data
