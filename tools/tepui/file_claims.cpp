#include "file_claims.hpp"

#include "command_line.hpp"
#include "support/error.hpp"

namespace tepui::cli {
namespace {

// Each list begins and ends with a space.
constexpr std::string_view kForeignFormats =
    " apng avif bmp dds exr gif hdr heic ico j2k jp2 jpeg jpg jxl ktx ktx2 pam pbm pfm pgm pnm ppm psd qoi svg tga tif"
    " tiff webp pdf ps avi mkv mov mp4 webm wav csv tsv xls xlsx h5 hdf5 mat npz parquet pkl pt safetensors"
    " 7z bz2 gz tar xz zip zst air cso cubin dxbc dxil glsl hlsl metal metallib msl ptx wgsl bc ll wasm dll dylib exe "
    "so ";
constexpr std::string_view kDataFormats = " npy png ";
constexpr std::string_view kPageFormats = " htm html ";
constexpr std::string_view kTextFormats = " json jsonl md txt xml yaml yml ";

std::string_view advice_for(Contents contents) {
  switch (contents) {
    case Contents::Code: return "the output is what -t and -S say";
    case Contents::Data: return "use .npy, .png, or a name such as x.bin for raw bytes";
    case Contents::Report: return "use .html, or a name such as x.txt for text";
    case Contents::Text: break;
  }
  return "this output is text";
}

}  // namespace

void FileClaims::add_input(const std::string& path, std::string_view role) {
  if (const std::optional<FileId> id = path == "-" ? id_of_standard_input() : id_of_file(path))
    inputs_.emplace(*id, role);
}

void FileClaims::add_included(std::span<const std::string> paths) {
  for (const std::string& path : paths) add_input(path, "an included file");
}

void FileClaims::check_inputs_stay(const std::string& output) const {
  const std::optional<FileId> id = id_of_file(output);
  const auto input = id ? inputs_.find(*id) : inputs_.end();
  if (input != inputs_.end() && output != "-") fail("the output would replace {}, {}", input->second, output);
}

void FileClaims::add_output(const std::string& path) {
  const auto refuse = [&](const std::string& other) {
    usage_error("{} is an output already{}", path, other == path ? "" : ", as " + other);
  };
  const std::optional<FileId> id = path == "-" ? id_of_standard_output() : id_of_file(path);
  if (const std::optional<std::string> file = file_replaced_by(path)) {
    if (const auto [other, is_new] = outputs_.emplace(*file, path); !is_new) refuse(other->second);
    if (id && streams_.contains(*id)) refuse(streams_.at(*id));
  } else if (id && streams_.emplace(*id, path).second) {
    for (const auto& [replaced, other] : outputs_)
      if (id_of_file(replaced) == id) refuse(other);
  }
}

void check_shader_stays(const std::string& shader, std::span<const std::string> included, const std::string& output) {
  FileClaims claims;
  claims.add_input(shader, "its shader");
  claims.add_included(included);
  claims.check_inputs_stay(output);
}

void check_extension(const std::string& output, Contents contents) {
  const std::string extension = extension_of(output);
  const auto is_among = [word = format(" {} ", extension)](std::string_view formats) {
    return formats.find(word) != std::string_view::npos;
  };
  const bool is_data = contents == Contents::Data;
  if (is_among(kForeignFormats) || is_among(is_data ? kTextFormats : kDataFormats) ||
      (contents != Contents::Report && is_among(kPageFormats)))
    usage_error("cannot write {} in the format .{}: {}", output, extension, advice_for(contents));
}

}  // namespace tepui::cli
