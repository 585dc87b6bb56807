#include <gtest/gtest.h>

#include "common/scratch.hpp"
#include "driver/data/array_files.hpp"

namespace tepui::driver {
namespace {

std::string npy(std::string_view descr, std::string_view order, std::string_view shape, size_t data_bytes) {
  const std::string header = format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n", descr, order, shape);
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header +
         std::string(data_bytes, 'x');
}

TEST(Npy, ReadsTypeAndShape) {
  const Array array = decode_npy(npy("'<i2'", "False", "(2, 3)", 12));
  EXPECT_EQ(array.type, (analyses::Scalar{analyses::ScalarKind::Sint, 2}));
  EXPECT_EQ(array.shape, (std::vector<uint64_t>{2, 3}));
  EXPECT_TRUE(decode_npy(npy("'<f8'", "False", "()", 8)).shape.empty());
  EXPECT_FALSE(decode_npy(npy("[('a', '<f4'), ('b', '<u4')]", "False", "(2,)", 16)).type);
}

TEST(Npy, RefusesWhatItWouldMisread) {
  EXPECT_TRUE(test::refuses([] { decode_npy(npy("'>f4'", "False", "(1,)", 4)); }, "big-endian"));
  EXPECT_TRUE(test::refuses([] { decode_npy(npy("'<f4'", "True", "(2, 2)", 16)); }, "Fortran"));
  EXPECT_TRUE(test::refuses([] { decode_npy(npy("'|O'", "False", "(1,)", 8)); }, "type 'O'"));
  const std::string file = npy("'<f4'", "False", "(3,)", 12);
  for (size_t size = 0; size < file.size(); ++size) EXPECT_THROW(decode_npy(file.substr(0, size)), InputError);
}

}  // namespace
}  // namespace tepui::driver
