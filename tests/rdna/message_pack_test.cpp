// The writer of the metadata, against a library's bytes for the same values.
#include "targets/rdna/message_pack.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <vector>

namespace tepui::test {
namespace {

TEST(MessagePack, EachWidthOfEachKindIsTheLibrarys) {
  for (const uint32_t size : {0U, 15U, 16U, 31U, 32U, 127U, 128U, 255U, 256U, 65535U, 65536U}) {
    const std::string text(size, 'x');
    const std::vector<uint32_t> numbers(size, size);
    rdna::MessagePack map = rdna::MessagePack::map(), array = rdna::MessagePack::array();
    array.push_back(map);
    map.add_number("number", size);
    map.add_numbers("numbers", numbers);
    map.add_text("text", text);
    map.add("array", array);
    nlohmann::ordered_json expected = {{"number", size}, {"numbers", numbers}, {"text", text}};
    expected["array"].push_back(nlohmann::ordered_json::object());
    for (uint32_t index = 0; index < size % 20; ++index) {
      map.add_flag(std::to_string(index), index % 2 == 0);
      expected[std::to_string(index)] = index % 2 == 0;
    }

    std::string bytes, expected_bytes;
    map.append_to(bytes);
    nlohmann::ordered_json::to_msgpack(expected, expected_bytes);
    EXPECT_TRUE(bytes == expected_bytes) << size;
  }
}

}  // namespace
}  // namespace tepui::test
