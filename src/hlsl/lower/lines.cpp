#include "hlsl/lower/lines.hpp"

namespace tepui::hlsl::lowering {
namespace {

constexpr auto kHlsl = static_cast<uint32_t>(spv::SourceLanguage::HLSL);

/// Takes as much off `text` as one instruction can hold, and splits no character.
std::vector<uint32_t> take_piece(std::string_view& text) {
  constexpr size_t kMaxBytes = 65000;
  const auto continues_character = [](char byte) { return (byte & 0xc0) == 0x80; };
  size_t size = std::min(text.size(), kMaxBytes);
  while (size < text.size() && size > kMaxBytes - 4 && continues_character(text[size])) --size;
  const std::string_view piece = text.substr(0, size);
  text.remove_prefix(size);
  return ir::encode_string(piece);
}

}  // namespace

Lines::Lines(ir::Module& module, const Options& options, const source::Sources& sources)
    : module_(module), sources_(sources), is_wanted_(options.debug_info) {
  const uint32_t version = options.shader_model * 10;
  if (!is_wanted_) {
    module.declare(ir::Op::Source, {}, {kHlsl, version});
    return;
  }
  for (const source::File& file : sources.files())
    if (!file.is_built_in) declare_text(file, version);
}

void Lines::declare_text(const source::File& file, uint32_t version) {
  std::string_view text = file.text;
  text = text.substr(0, text.find('\0'));
  std::vector<uint32_t> words = take_piece(text);
  words.insert(words.begin(), {kHlsl, version});
  module_.declare(ir::Op::Source, {file_named(file.name)}, words);
  while (!text.empty()) module_.declare(ir::Op::SourceContinued, {}, take_piece(text));
}

ir::Value Lines::file_named(std::string_view name) {
  ir::Value& file = files_[name];
  if (!file) file = module_.add_global({.op = ir::Op::String}, {}, ir::encode_string(name));
  return file;
}

ir::Location Lines::locate(source::Position position) {
  if (!is_wanted_ || !position) return {};
  ir::Location& location = locations_[position];
  if (!location) {
    const source::Location found = sources_.locate(position);
    location = module_.places.add({.file = file_named(found.name), .line = found.line, .column = found.column});
  }
  return location;
}

}  // namespace tepui::hlsl::lowering
