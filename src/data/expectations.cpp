#include "data/expectations.hpp"

#include <cmath>
#include <cstring>

#include "data/buffer_arrays.hpp"
#include "data/images.hpp"
#include "support/error.hpp"
#include "support/system/files.hpp"
#include "support/text.hpp"

namespace tepui::data {
namespace {

/// Counts the values that do not match, and describes the first.
class Differences {
 public:
  /// If `unit` is not 0, the values are whole numbers that stand for fractions of it.
  explicit Differences(Tolerance tolerance, uint32_t unit = 0) : tolerance_(tolerance), unit_(unit) {}

  template <class MakeName>
  void add(ScalarType type, Number got, Number expected, MakeName make_name) {
    ++compared_;
    if (got == expected || (std::isnan(got) && std::isnan(expected))) return;
    const double distance = std::isnan(got - expected) ? INFINITY : std::abs(got - expected);
    if (std::isfinite(distance) && distance <= allowed(type, expected)) return;
    greatest_ = std::max(greatest_, distance);
    if (differing_++ == 0)
      first_ = format("{} is {}, and {} is expected", make_name(), text(type, got), text(type, expected));
  }

  std::optional<std::string> describe() const {
    if (compared_ == 0) return "there are no values to compare";
    if (differing_ == 0) return std::nullopt;
    return format("{}; {} of {} values {} {:.6g}{}", first_, differing_, compared_,
                  differing_ == 1 ? "differs, by" : "differ, by up to", greatest_, denominator());
  }

 private:
  double allowed(ScalarType type, Number expected) const {
    constexpr double kRoundingOfFraction = 1e-9;  // So that 1/255 allows a whole step.
    const double relative = tolerance_.relative * std::abs(expected);
    if (unit_ != 0) return tolerance_.absolute * unit_ + relative + kRoundingOfFraction;
    return type.kind == ScalarKind::Float ? tolerance_.absolute + relative : 0;
  }

  std::string denominator() const { return unit_ == 0 ? "" : format("/{}", unit_); }
  std::string text(ScalarType type, Number value) const { return text_of(type, value) + denominator(); }

  Tolerance tolerance_;
  uint32_t unit_;
  uint64_t compared_ = 0, differing_ = 0;
  double greatest_ = 0;
  std::string first_;
};

/// Fails for a number that an integer type cannot hold.
Number rounded_to(ScalarType type, Number value) {
  std::array<std::byte, sizeof(double)> bytes = {};
  store_number(type, value, bytes.data());
  return load_number(type, bytes.data());
}

Number element_of(const Array& array, ScalarType type, uint64_t index) {
  return load_number(type, reinterpret_cast<const std::byte*>(&array.bytes[index * type.bytes]));
}

std::string lay_out_expected(const Layouts& layouts, LayoutId layout, const Expected& expected) {
  if (expected.kind == Expected::Kind::Picture) fail("only an image can be compared with a PNG");
  if (converts_to(expected.array, layouts, layout)) return lay_out_array(expected.array, layouts, layout);
  if (expected.kind != Expected::Kind::Numbers) return expected.array.bytes;
  std::string bytes;
  size_t index = 0;
  for_each_scalar(layouts, layout, 0, kMaxResourceBytes, [&](uint64_t offset, ScalarType type) {
    if (index == expected.numbers.size()) return false;
    bytes.resize(std::max<size_t>(bytes.size(), offset + type.bytes));
    store_number(type, expected.numbers[index++], reinterpret_cast<std::byte*>(&bytes[offset]));
    return true;
  });
  if (index != expected.numbers.size())
    fail("a {} holds {} of the {} numbers", layouts[layout].name, index, expected.numbers.size());
  return bytes;
}

uint64_t count_scalars(const Layouts& layouts, LayoutId layout, uint64_t size) {
  uint64_t count = 0;
  for_each_scalar(layouts, layout, 0, size, [&](uint64_t, ScalarType) { return ++count != 0; });
  return count;
}

std::string text_of_shape(std::span<const uint64_t> shape) {
  std::string text;
  for (const uint64_t extent : shape) append_to_list(text, std::to_string(extent));
  return "(" + text + ")";
}

/// How many channels an array of this shape gives each texel of `image`. It may have fewer than that has, and may be
/// flat. None if it does not fit.
std::optional<uint64_t> channels_in(std::vector<uint64_t> shape, const Array& image) {
  std::erase(shape, 1);
  for (uint64_t channels = image.shape.back(); channels > 0; --channels) {
    std::vector<uint64_t> wanted = image.shape;
    wanted.back() = channels;
    std::erase(wanted, 1);
    uint64_t count = 1;
    for (const uint64_t extent : wanted) count *= extent;
    if (shape == wanted || (shape.size() == 1 && shape[0] == count)) return channels;
  }
  return std::nullopt;
}

/// Raw texels and plain numbers become an array.
Array expected_texels(const runtime::Image& image, const Expected& expected) {
  if (expected.kind == Expected::Kind::Numbers) {
    const std::vector<double> numbers(expected.numbers.begin(), expected.numbers.end());
    return {ScalarType{ScalarKind::Float, sizeof(double)}, {numbers.size()}, std::string(bytes_of(numbers))};
  }
  if (expected.array.type) return expected.array;
  if (expected.array.bytes.size() != image.offset_of(1))
    fail("there are {} bytes of texels, and the image has {}", expected.array.bytes.size(), image.offset_of(1));
  runtime::Image raw = image;
  std::memcpy(raw.texels.data(), expected.array.bytes.data(), expected.array.bytes.size());
  return array_from_image(raw);
}

std::string name_of_texel(const runtime::Image& image, const std::string& name, uint64_t texel, uint64_t channel) {
  const uint64_t row = texel / image.width;
  return format("{}({},{}{}).{}", name, texel % image.width, row % image.height,
                image.depth * image.layers > 1 ? format(",{}", row / image.height) : "", "rgba"[channel]);
}

}  // namespace

Tolerance parse_tolerance(std::string_view text) {
  const auto parse_fraction = [](std::string_view part) {
    const size_t slash = part.find('/');
    const double divisor =
        slash == std::string_view::npos ? 1 : parse_number<double>(part.substr(slash + 1)).value_or(0);
    const double value = divisor > 0 ? parse_number<double>(part.substr(0, slash)).value_or(-1) / divisor : -1;
    if (!std::isfinite(value) || value < 0) fail("'{}' is not a tolerance, such as 1e-5 or 1/255", part);
    return value;
  };
  const size_t comma = text.find(',');
  return {.absolute = parse_fraction(text.substr(0, comma)),
          .relative = comma == std::string_view::npos ? 0 : parse_fraction(text.substr(comma + 1))};
}

Expected read_expected(const std::string& text) {
  Expected expected = {.kind = Expected::Kind::Numbers};
  try {
    for (const std::string_view number : split(text, ",")) expected.numbers.push_back(Number::from_text(number));
    return expected;
  } catch (const InputError&) {
    if (text.find(',') != std::string::npos && !id_of_file(text)) throw;
  }
  std::string contents = read_file(text, kMaxResourceBytes);
  const std::string extension = extension_of(text);
  if (extension == "npy") return {.kind = Expected::Kind::Array, .array = decode_npy(contents)};
  if (extension == "png") return {.kind = Expected::Kind::Picture, .array = decode_png(contents)};
  return {.kind = Expected::Kind::Bytes, .array = {.bytes = std::move(contents)}};
}

std::optional<std::string> compare_value(const Layouts& layouts, LayoutId layout, const std::string& name,
                                         std::span<const std::byte> bytes, const Expected& expected,
                                         Tolerance tolerance) {
  const std::string laid_out = lay_out_expected(layouts, layout, expected);
  const std::span<const std::byte> wanted = std::as_bytes(std::span(laid_out));
  const uint64_t held = count_scalars(layouts, layout, bytes.size());
  if (const uint64_t given = count_scalars(layouts, layout, wanted.size()); given != held)
    return format("{} has {} values, and {} are expected", name, held, given);

  Differences differences(tolerance);
  for_each_scalar(layouts, layout, 0, std::min(bytes.size(), wanted.size()), [&](uint64_t offset, ScalarType type) {
    if (type.kind == ScalarKind::Address) return true;  // Each device picks its own.
    differences.add(type, load_number(type, &bytes[offset]), load_number(type, &wanted[offset]), [&] {
      std::string path = name;
      scalar_at(layouts, layout, offset, &path);
      return path;
    });
    return true;
  });
  return differences.describe();
}

std::optional<std::string> compare_image(const runtime::Image& image, const std::string& name, const Expected& expected,
                                         Tolerance tolerance) {
  const Array wanted = expected_texels(image, expected);
  const ScalarType given = wanted.type.value_or(ScalarType());
  const bool is_picture = expected.kind == Expected::Kind::Picture;
  const bool are_fractions =
      given.kind == ScalarKind::Uint && given.bytes <= 2 && !layout_of(image.format).is_integer();
  // A PNG cannot hold every integer, so those that it would clamp must differ from it.
  Array got = are_fractions ? picture_from_image(image, given.bytes) : array_from_image(image);
  const ScalarType type = got.type.value_or(ScalarType());
  const uint64_t stored = got.shape.back();
  got.shape = {uint64_t{image.depth} * image.layers, image.height, image.width, layout_of(image.format).channels()};

  std::optional<uint64_t> channels = channels_in(wanted.shape, got);
  if (is_picture) {
    if (wanted.shape[0] != got.shape[0] * image.height || wanted.shape[1] != image.width)
      return format("{} is {}x{}, and {}x{} is expected", name, image.width, got.shape[0] * image.height,
                    wanted.shape[1], wanted.shape[0]);
    channels = got.shape.back();
  }
  if (!channels)
    return format("{} has the shape {}, and {} is expected", name,
                  text_of_shape(std::span(got.shape).subspan(got.shape[0] == 1 ? 1 : 0)), text_of_shape(wanted.shape));

  const uint64_t stride = is_picture ? wanted.shape.back() : *channels;
  Differences differences(tolerance, are_fractions ? (1U << (8 * given.bytes)) - 1 : 0);
  for (uint64_t texel = 0; texel < got.shape[0] * image.height * image.width; ++texel) {
    for (uint64_t channel = 0; channel < *channels; ++channel) {
      const Number value = rounded_to(type, element_of(wanted, given, texel * stride + channel));
      differences.add(type, element_of(got, type, texel * stored + channel), value,
                      [&] { return name_of_texel(image, name, texel, channel); });
    }
  }
  return differences.describe();
}

}  // namespace tepui::data
