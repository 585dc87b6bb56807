// In place of png.cpp, where libpng was not found.
#include "data/array_files.hpp"
#include "support/error.hpp"

namespace tepui::data {
namespace {

[[noreturn]] void refuse_png() { fail("PNG is not supported by this build of Tepui, which has no libpng: use .npy"); }

}  // namespace

Array decode_png(std::string_view /*file*/) { refuse_png(); }

std::string encode_png(const Array& /*array*/) { refuse_png(); }

}  // namespace tepui::data
