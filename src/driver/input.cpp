#include "driver/input.hpp"

#include <cstring>

#include "frontend/frontend.hpp"
#include "ir/text.hpp"
#include "reader/reader.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tepui::driver {
namespace {

bool has_spirv_magic(std::string_view contents) {
  return contents.starts_with("\x03\x02\x23\x07") || contents.starts_with("\x07\x23\x02\x03");
}

std::vector<uint32_t> words_of(std::string_view contents) {
  if (contents.size() % sizeof(uint32_t) != 0)
    fail("truncated SPIR-V: {} bytes are not a whole number of words", contents.size());
  std::vector<uint32_t> words(contents.size() / sizeof(uint32_t));
  std::memcpy(words.data(), contents.data(), contents.size());
  if (words[0] != spv::MagicNumber)  // SPIRV-Tools misreads the strings of a big-endian module.
    for (uint32_t& word : words) word = __builtin_bswap32(word);
  return words;
}

}  // namespace

Input load(std::string_view contents, const std::string& name, const SourceOptions& options) {
  if (contents.empty()) fail("the file is empty");
  if (contents.size() > limits::kFileBytes)
    fail("the shader is larger than the limit of {} MiB", limits::kFileBytes >> 20);
  const std::string language = options.language.empty() ? extension_of(name) : options.language;
  Input input;
  if (has_spirv_magic(contents)) {
    input.words = words_of(contents);
    if (options.validate) frontend::validate_input(input.words);
  } else if (language == "spv") {
    fail("not SPIR-V: the file does not begin with the magic number");
  } else if (language == "spvasm") {
    input.words = frontend::assemble(contents, name, options);
    frontend::validate_input(input.words);
  } else if (language == "tir") {
    input.ir_text = frontend::plain_text(contents, name);
  } else {
    frontend::Translation translation = frontend::compile_source(contents, name, options);
    input.words = std::move(translation.words);
    input.warnings = std::move(translation.warnings);
    input.included_files = std::move(translation.included_files);
  }
  return input;
}

Input load_file(const std::string& path, const SourceOptions& options) {
  return load(read_file(path, limits::kFileBytes), path, options);
}

ir::Module read(const Input& input) {
  return input.words.empty() ? ir::parse(input.ir_text) : reader::read(input.words);
}

Error current_error(const std::string& name, const Input& input) {
  const auto located = [&](std::string_view message) {
    if (message.find(": error: ") != std::string_view::npos) return std::string(message);
    const size_t colon = message.find(": ");
    if (!input.ir_text.empty() && parse_number<unsigned>(message.substr(0, colon)))  // The IR's parser gives a line.
      return format("{}:{}: error: {}", name, message.substr(0, colon), message.substr(colon + 2));
    return format("{}: error: {}", name, message);
  };
  try {
    throw;
  } catch (const InputError& error) {
    return {located(error.what())};
  } catch (const std::bad_alloc&) {
    return {located("out of memory")};
  } catch (const std::exception& error) {
    try {
      if (!input.words.empty()) frontend::validate_input(input.words);
    } catch (const InputError& invalid) {
      return {located(invalid.what())};
    }
    return {located(error.what()), true};
  }
}

}  // namespace tepui::driver
