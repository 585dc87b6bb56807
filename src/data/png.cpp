#include <png.h>

#include "data/array_files.hpp"
#include "support/error.hpp"
#include "support/system/platform.hpp"
#include "support/system/shared_library.hpp"

namespace tepui::data {
namespace {

constexpr uint64_t kChannels = 4;

const SharedLibrary& libpng() {
  static const SharedLibrary kLibrary("libpng", "tepui-png", kIsWindows ? "libpng16.dll" : "libpng16.so.16");
  return kLibrary;
}

#define TEPUI_PNG(name) TEPUI_FUNCTION_OF(libpng(), name)

/// libpng's simplified reader always converts gamma, so this drives the full one. Its errors unwind as InputErrors.
class PngReader {
 public:
  explicit PngReader(std::string_view file) : rest_(file) {
    png_ = TEPUI_PNG(png_create_read_struct)(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning);
    info_ = TEPUI_PNG(png_create_info_struct)(png_);
    if (info_ == nullptr) fail("libpng cannot start");
    TEPUI_PNG(png_set_read_fn)(png_, this, on_read);
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { TEPUI_PNG(png_destroy_read_struct)(&png_, &info_, nullptr); }

  Array read() {
    TEPUI_PNG(png_read_info)(png_, info_);
    const uint64_t width = TEPUI_PNG(png_get_image_width)(png_, info_);
    const uint64_t height = TEPUI_PNG(png_get_image_height)(png_, info_);
    const uint32_t sample_bytes = TEPUI_PNG(png_get_bit_depth)(png_, info_) == 16 ? 2 : 1;
    const uint64_t row_bytes = width * kChannels * sample_bytes;
    if (row_bytes * height >= kMaxResourceBytes)
      fail("a picture of {}x{} is past the limit of {} GiB", width, height, kMaxResourceBytes >> 30);

    TEPUI_PNG(png_set_expand)(png_);  // Palettes, transparent colours, and greys of fewer than 8 bits.
    TEPUI_PNG(png_set_gray_to_rgb)(png_);
    TEPUI_PNG(png_set_add_alpha)(png_, UINT16_MAX, PNG_FILLER_AFTER);
    TEPUI_PNG(png_set_swap)(png_);
    const int passes = TEPUI_PNG(png_set_interlace_handling)(png_);
    TEPUI_PNG(png_read_update_info)(png_, info_);
    TEPUI_ASSERT(TEPUI_PNG(png_get_rowbytes)(png_, info_) == row_bytes);

    Array array = {analyses::ScalarType{analyses::ScalarKind::Uint, sample_bytes},
                   {height, width, kChannels},
                   std::string(row_bytes * height, '\0')};
    for (int pass = 0; pass < passes; ++pass)
      for (uint64_t row = 0; row < height; ++row)
        TEPUI_PNG(png_read_row)(png_, reinterpret_cast<png_bytep>(&array.bytes[row * row_bytes]), nullptr);
    return array;
  }

 private:
  static void on_error(png_structp, png_const_charp message) { fail("not a usable PNG file: {}", message); }
  static void on_warning(png_structp, png_const_charp) {}

  static void on_read(png_structp png, png_bytep bytes, size_t count) {
    std::string_view& rest = static_cast<PngReader*>(TEPUI_PNG(png_get_io_ptr)(png))->rest_;
    if (count > rest.size()) on_error(png, "it is truncated");
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(bytes), count));
  }

  std::string_view rest_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
};

}  // namespace

Array decode_png(std::string_view file) { return PngReader(file).read(); }

std::string encode_png(const Array& array) {
  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = static_cast<png_uint_32>(array.shape[1]),
                     .height = static_cast<png_uint_32>(array.shape[0]),
                     .format = PNG_FORMAT_RGBA};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string file(size, '\0');
  if (TEPUI_PNG(png_image_write_to_memory)(&image, file.data(), &size, 0, array.bytes.data(), 0, nullptr) == 0)
    fail("cannot make a PNG file: {}", image.message);
  file.resize(size);
  return file;
}

}  // namespace tepui::data
