// The format is a magic string, a version, a Python dictionary with the keys descr, fortran_order and shape, and data.
#include <algorithm>
#include <cstring>

#include "driver/data/array_files.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace tepui::driver {
namespace {

using analyses::Scalar;
using analyses::ScalarKind;

constexpr std::string_view kMagic = "\x93NUMPY";

/// The rest of the header from the start of a key's value.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t at = header.rfind(format("'{}':", key));
  if (at == std::string_view::npos) fail("the .npy header has no '{}'", key);
  return trim(header.substr(at + key.size() + 3));
}

std::optional<Scalar> type_from(std::string_view descr) {
  if (descr.starts_with('[')) return std::nullopt;
  descr = descr.substr(0, descr.find('\'', 1));
  const std::string_view code = descr.substr(std::min<size_t>(descr.size(), 2));
  if (descr.starts_with("'>")) fail("the array is big-endian: convert it with astype('<{}')", code);
  if (code.starts_with('c')) return std::nullopt;
  for (const uint32_t bytes : {1U, 2U, 4U, 8U}) {
    if (code == format("u{}", bytes) || code == format("b{}", bytes)) return Scalar{ScalarKind::Uint, bytes};
    if (code == format("i{}", bytes)) return Scalar{ScalarKind::Sint, bytes};
    if (code == format("f{}", bytes) && bytes > 1) return Scalar{ScalarKind::Float, bytes};
  }
  fail("arrays of NumPy's type '{}' are not supported", code);
}

}  // namespace

Array decode_npy(std::string_view file) {
  constexpr size_t kLengthOffset = 8;
  if (!file.starts_with(kMagic) || file.size() < kLengthOffset + 4) fail("not a .npy file");
  const size_t length_bytes = file[kMagic.size()] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &file[kLengthOffset], length_bytes);
  file.remove_prefix(kLengthOffset + length_bytes);
  if (length > file.size()) fail("the .npy file is truncated");
  const std::string_view header = file.substr(0, length);

  Array array = {type_from(value_of(header, "descr")), {}, std::string(file.substr(length))};
  const std::string_view shape = value_of(header, "shape");
  double count = 1;
  for (const std::string_view text : split(shape.substr(0, shape.find(')')), "(,L")) {
    const std::optional<uint64_t> extent = parse_number<uint64_t>(text);
    if (!extent) fail("the .npy header has a malformed shape");
    array.shape.push_back(*extent);
    count *= static_cast<double>(*extent);
  }
  if (value_of(header, "fortran_order").starts_with("True") && array.shape.size() > 1)
    fail("the array is in Fortran order: save numpy.ascontiguousarray() of it");
  if (array.type && count * array.type->bytes != static_cast<double>(array.bytes.size()))
    fail("the .npy file has {} bytes of data, and its shape needs {}", array.bytes.size(), count * array.type->bytes);
  return array;
}

std::string encode_npy(const Array& array) {
  const Scalar type = array.type.value();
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

}  // namespace tepui::driver
