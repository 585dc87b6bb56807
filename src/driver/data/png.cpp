#include <png.h>

#include "driver/data/array_files.hpp"
#include "support/error.hpp"
#include "support/shared_library.hpp"

namespace tepui::driver {
namespace {

constexpr uint64_t kChannels = 4;

const SharedLibrary& libpng() {
  static const SharedLibrary kLibrary("libpng", "tepui-png.so", "libpng16.so.16");
  return kLibrary;
}

}  // namespace

Array decode_png(std::string_view file) {
  png_image image = {.version = PNG_IMAGE_VERSION};
  if (TEPUI_FUNCTION_OF(libpng(), png_image_begin_read_from_memory)(&image, file.data(), file.size()) == 0)
    fail("not a usable PNG file: {}", image.message);
  const uint64_t size = kChannels * image.width * image.height;
  if (size >= kMaxResourceBytes) {
    TEPUI_FUNCTION_OF(libpng(), png_image_free)(&image);
    fail("a picture of {}x{} is past the limit of {} GiB", image.width, image.height, kMaxResourceBytes >> 30);
  }
  image.format = PNG_FORMAT_RGBA;
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;  // Or 16-bit values would be taken as linear, and converted.
  Array array = {
      analyses::Scalar{analyses::ScalarKind::Uint, 1}, {image.height, image.width, kChannels}, std::string(size, '\0')};
  if (TEPUI_FUNCTION_OF(libpng(), png_image_finish_read)(&image, nullptr, array.bytes.data(), 0, nullptr) == 0)
    fail("not a usable PNG file: {}", image.message);
  return array;
}

std::string encode_png(const Array& array) {
  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = static_cast<png_uint_32>(array.shape[1]),
                     .height = static_cast<png_uint_32>(array.shape[0]),
                     .format = PNG_FORMAT_RGBA};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string file(size, '\0');
  if (TEPUI_FUNCTION_OF(libpng(), png_image_write_to_memory)(&image, file.data(), &size, 0, array.bytes.data(), 0,
                                                             nullptr) == 0)
    fail("cannot make a PNG file: {}", image.message);
  file.resize(size);
  return file;
}

}  // namespace tepui::driver
