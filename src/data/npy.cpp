// The format is a magic string, a version, a Python dictionary with the keys descr, fortran_order and shape, and data.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "data/array_files.hpp"
#include "support/error.hpp"
#include "support/system/files.hpp"
#include "support/text.hpp"

namespace tepui::data {
namespace {

using analyses::ScalarKind;
using analyses::ScalarType;

constexpr std::string_view kMagic = "\x93NUMPY";

/// The rest of the header from the start of a key's value.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t at = header.rfind(format("'{}':", key));
  if (at == std::string_view::npos) fail("the .npy header has no '{}'", key);
  return trim(header.substr(at + key.size() + 3));
}

/// What a `descr` says of each element.
struct Element {
  std::optional<ScalarType> type;  ///< None for a record.
  bool is_complex = false;
  bool is_big_endian = false;
};

/// NumPy's longdouble on x86-64: the x87's 80 bits, padded.
struct LongDouble {
  uint64_t significand;  ///< With its leading bit.
  uint16_t sign_and_exponent;

  double narrowed() const {
    constexpr int kSignBit = 0x8000, kTopExponent = 0x7fff, kBias = 16383, kFractionBits = 63;
    const int exponent = sign_and_exponent & kTopExponent;
    double magnitude = std::ldexp(static_cast<double>(significand), exponent - kBias - kFractionBits);
    if (exponent == kTopExponent) magnitude = significand << 1 == 0 ? INFINITY : NAN;
    return (sign_and_exponent & kSignBit) != 0 ? -magnitude : magnitude;
  }
};
constexpr ScalarType kLongDouble = {ScalarKind::Float, sizeof(LongDouble)};

Element element_from(std::string_view descr) {
  if (descr.starts_with('[')) {
    if (descr.find("'>") != std::string_view::npos)
      fail("the records have big-endian fields: convert them with astype(dtype.newbyteorder('<'))");
    if (descr.find("'|O") != std::string_view::npos) fail("the records hold Python objects");
    return {};
  }
  descr = descr.substr(0, descr.find('\'', 1));
  const bool is_big_endian = descr.starts_with("'>");
  const std::string_view code = descr.substr(std::min<size_t>(descr.size(), 2));
  if (code == "b1") return {ScalarType{ScalarKind::Bool, 1}};
  for (const uint32_t bytes : {1U, 2U, 4U, 8U}) {
    if (code == format("u{}", bytes)) return {ScalarType{ScalarKind::Uint, bytes}, false, is_big_endian};
    if (code == format("i{}", bytes)) return {ScalarType{ScalarKind::Sint, bytes}, false, is_big_endian};
  }
  for (const uint32_t bytes : {2U, 4U, 8U, kLongDouble.bytes}) {
    const bool is_complex = code == format("c{}", 2 * bytes);
    if (is_complex || code == format("f{}", bytes))
      return {ScalarType{ScalarKind::Float, bytes}, is_complex, is_big_endian};
  }
  fail("arrays of NumPy's type '{}' are not supported", code);
}

std::vector<uint64_t> shape_from(std::string_view tuple) {
  std::vector<uint64_t> shape;
  for (const std::string_view text : split(tuple.substr(0, tuple.find(')')), "(,L")) {
    const std::optional<uint64_t> extent = parse_number<uint64_t>(text);
    if (!extent) fail("the .npy header has a malformed shape");
    shape.push_back(*extent);
  }
  return shape;
}

/// In Fortran order the first index changes fastest, and in C order the last.
std::string in_c_order(std::string_view fortran, std::vector<uint64_t> shape, size_t element_bytes) {
  std::erase(shape, 1);
  std::string result;
  result.reserve(fortran.size());
  for (size_t position = 0, count = fortran.size() / element_bytes; position < count; ++position) {
    size_t source = 0;
    for (size_t axis = shape.size(), rest = position; axis-- > 0; rest /= shape[axis])
      source = source * shape[axis] + rest % shape[axis];
    result += fortran.substr(source * element_bytes, element_bytes);
  }
  return result;
}

void swap_bytes(std::string& numbers, size_t bytes_in_each) {
  for (size_t offset = 0; offset < numbers.size(); offset += bytes_in_each)
    std::ranges::reverse(std::span(numbers).subspan(offset, bytes_in_each));
}

void narrow_long_doubles(Array& array) {
  std::vector<double> numbers;
  for (size_t offset = 0; offset < array.bytes.size(); offset += sizeof(LongDouble)) {
    LongDouble number = {};
    std::memcpy(&number, &array.bytes[offset], sizeof number);
    numbers.push_back(number.narrowed());
  }
  array.type = ScalarType{ScalarKind::Float, sizeof(double)};
  array.bytes = bytes_of(numbers);
}

}  // namespace

Array decode_npy(std::string_view file) {
  constexpr size_t kLengthOffset = 8;
  if (!file.starts_with(kMagic) || file.size() < kLengthOffset + 4) fail("not a .npy file");
  const int version = static_cast<uint8_t>(file[kMagic.size()]);
  if (version < 1 || version > 3) fail("version {} of the .npy format is not supported", version);
  const size_t length_bytes = version == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &file[kLengthOffset], length_bytes);
  file.remove_prefix(kLengthOffset + length_bytes);
  if (length > file.size()) fail("the .npy file is truncated");
  std::string header(file.substr(0, length));
  std::ranges::replace(header, '"', '\'');  // Python has both quotes.
  const std::string_view data = file.substr(length);

  const Element element = element_from(value_of(header, "descr"));
  Array array = {element.type, shape_from(value_of(header, "shape")), std::string(data)};
  double count = 1;
  for (const uint64_t extent : array.shape) count *= static_cast<double>(extent);
  const auto size = static_cast<double>(data.size());
  const double element_bytes =
      element.type ? element.type->bytes * (element.is_complex ? 2 : 1) : std::ceil(size / std::max(count, 1.0));
  if (count * element_bytes != size)
    fail("the .npy file has {} bytes of data, and its shape needs {}", data.size(), count * element_bytes);

  if (value_of(header, "fortran_order").starts_with("True") && !data.empty())
    array.bytes = in_c_order(data, array.shape, static_cast<size_t>(element_bytes));
  if (element.is_big_endian) swap_bytes(array.bytes, element.type->bytes);
  if (element.is_complex) array.shape.push_back(2);
  if (element.type == kLongDouble) narrow_long_doubles(array);
  return array;
}

std::string encode_npy(const Array& array) {
  const ScalarType type = array.type.value();
  const char letter = type.kind == ScalarKind::Float ? 'f' : type.kind == ScalarKind::Sint ? 'i' : 'u';
  std::string shape;
  for (const uint64_t extent : array.shape) append_to_list(shape, std::to_string(extent));
  std::string header =
      format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}", type.bytes == 1 ? '|' : '<', letter,
             type.bytes, shape, array.shape.size() == 1 ? "," : "");
  constexpr size_t kAlignment = 64;
  constexpr size_t kPrefixBytes = 10;
  header.append(kAlignment - 1 - (kPrefixBytes + header.size()) % kAlignment, ' ') += '\n';
  const char version_and_length[] = {1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  return std::string(kMagic).append(version_and_length, sizeof version_and_length) + header + array.bytes;
}

}  // namespace tepui::data
