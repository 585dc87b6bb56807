#include "input/input.hpp"

#include <cstring>
#include <set>

#include "frontend/frontend.hpp"
#include "frontend/source_lines.hpp"
#include "input/hlsl.hpp"
#include "input/include_callback.hpp"
#include "ir/text.hpp"
#include "reader/reader.hpp"
#include "support/arithmetic.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/system/files.hpp"
#include "support/text.hpp"
#include "targets/spirv/target.hpp"

namespace tepui::input {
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
    for (uint32_t& word : words) word = byte_swapped(word);
  return words;
}

std::vector<uint32_t> words_with_lines(Input::Source source) {
  source.options.debug_info = true;
  return frontend::compile_source(source.text, source.name, source.options, source.glsl).words;
}

[[noreturn]] void fail_on_source_line(const Input::Source& source, std::span<const uint32_t> words, size_t offset,
                                      std::string_view cause) {
  const std::string place = frontend::source_place(words, offset);
  fail("{}: error: glslang's translation cannot be used: {}", place.empty() ? source.name : place, cause);
}

/// Fails as reading the source's SPIR-V did, but with a line in place of the number of a word.
void read_with_lines(const Input::Source& source) {
  constexpr std::string_view kPrefix = "SPIR-V word ";
  const std::vector<uint32_t> words = words_with_lines(source);
  try {
    reader::read(words);
  } catch (const InputError& error) {
    std::string_view message = error.what();
    if (!message.starts_with(kPrefix)) throw;
    message.remove_prefix(kPrefix.size());
    const size_t colon = message.find(": ");
    fail_on_source_line(source, words, parse_number<size_t>(message.substr(0, colon)).value_or(0),
                        message.substr(colon + 2));
  }
}

/// Fails on the line for which glslang's output is invalid, if there is one.
void check_translation(const Input::Source& source) {
  const std::vector<uint32_t> words = words_with_lines(source);
  if (const std::optional<frontend::Fault> fault = frontend::find_fault(words, source.options.target_environment))
    fail_on_source_line(source, words, fault->offset, fault->message);
}

Input load_any_form(std::string_view contents, const std::string& name, const SourceOptions& options) {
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
    input.form = Form::Assembly;
    input.words = frontend::assemble(contents, name, options);
    frontend::validate_input(input.words);
  } else if (language == "tir") {
    input.form = Form::Ir;
    input.ir_text = frontend::plain_text(contents, name);
  } else if (language == "hlsl") {
    input = load_hlsl(contents, name, hlsl_settings(name, options));
  } else {
    input = load_glsl(contents, name, options, {});
  }
  return input;
}

}  // namespace

Input load(std::string_view contents, const std::string& name, const SourceOptions& options) {
  if (!options.read_include) return load_any_form(contents, name, options);
  const IncludeRecorder recorder(options.read_include);
  SourceOptions recorded = options;
  recorded.read_include = recorder.reader();
  Input input = load_any_form(contents, name, recorded);
  std::set<std::string> paths;
  for (const std::string& path : input.included_files) paths.insert(normal_path(path));
  input.included_files.assign(paths.begin(), paths.end());
  return input;
}

Input load_file(const std::string& path, const SourceOptions& options) {
  return load(read_file(path, limits::kFileBytes), path, options);
}

Input load_glsl(std::string_view contents, const std::string& name, const SourceOptions& options,
                const frontend::GlslOptions& glsl) {
  frontend::Translation translation = frontend::compile_source(contents, name, options, glsl);
  return {.form = Form::Source,
          .words = std::move(translation.words),
          .warnings = std::move(translation.warnings),
          .included_files = std::move(translation.included_files),
          .source = Input::Source{std::string(contents), name, options, glsl}};
}

ir::Module read(const Input& input) {
  if (input.module) return *input.module;
  if (input.words.empty()) return ir::parse(input.ir_text);
  try {
    return reader::read(input.words);
  } catch (const InputError&) {
    if (input.source) read_with_lines(*input.source);
    throw;
  }
}

std::vector<uint32_t> unoptimized_words(const Input& input) {
  if (input.form == Form::Ir) fail("the Vulkan device cannot run Tepui's IR");
  if (!input.module) return input.words;
  ir::Module module = *input.module;
  return spirv::compile_shader(module, {.passes = {.level = passes::Level::None}}).words;
}

Compiled compile(const Input& input, ir::Module& module, const targets::TargetInfo& target, targets::Options options) {
  if (target.name != "spirv" || !input.source) return target.compile(module, options);
  const std::string& environment = input.source->options.target_environment;
  if (*input.source->is_known_valid || !frontend::find_fault(input.words, environment)) {
    *input.source->is_known_valid = true;
    return target.compile(module, options);
  }
  options.validate_for = environment;
  try {
    return target.compile(module, options);
  } catch (const InputError&) {
    check_translation(*input.source);
    throw;
  }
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
      if (input.source) check_translation(*input.source);
      if (!input.words.empty()) frontend::validate_input(input.words);
    } catch (const InputError& invalid) {
      return {located(invalid.what())};
    }
    return {located(error.what()), true};
  }
}

}  // namespace tepui::input
