#include "frontend/frontend.hpp"

#include <algorithm>
#include <cstring>
#include <exception>
#include <map>

#include "frontend/argument_order.hpp"
#include "frontend/misfolded_constants.hpp"
#include "frontend/module/interface.hpp"
#include "frontend/shadertoy.hpp"
#include "frontend/source_lines.hpp"
#include "frontend/survey.hpp"
#include "frontend/words.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/system/files.hpp"
#include "support/system/shared_library.hpp"
#include "support/system/system_paths.hpp"
#include "support/text.hpp"

namespace tepui::frontend {
namespace {

struct Stage {
  std::string_view extension;
  std::string_view name;
};

// In the order of glslang's EShLanguage.
constexpr Stage kStages[] = {{"vert", "vertex"},        {"tesc", "tesscontrol"}, {"tese", "tesseval"},
                             {"geom", "geometry"},      {"frag", "fragment"},    {"comp", "compute"},
                             {"rgen", "raygen"},        {"rint", "intersect"},   {"rahit", "anyhit"},
                             {"rchit", "closesthit"},   {"rmiss", "miss"},       {"rcall", "callable"},
                             {"task", "amplification"}, {"mesh", "mesh"}};

constexpr Environment kEnvironments[] = {
    {"vulkan1.0", 0, 0}, {"vulkan1.1", 1, 3}, {"vulkan1.1spv1.4", 1, 4}, {"vulkan1.2", 2, 5}, {"vulkan1.3", 3, 6},
    {"vulkan1.4", 4, 6}, {"spv1.0", 0, 0},    {"spv1.1", 1, 1},          {"spv1.2", 1, 2},    {"spv1.3", 1, 3},
    {"spv1.4", 2, 4},    {"spv1.5", 2, 5},    {"spv1.6", 3, 6}};

constexpr std::string_view kIncludeExtension = "#extension GL_GOOGLE_include_directive : enable\n";

constexpr std::string_view kGlsl = "GLSL", kAssembly = "SPIR-V assembly", kValidation = "validation";

const SharedLibrary& module_for(std::string_view purpose) {
  if (!is_built()) fail("{} is not supported by this build of Tepui, which has no glslang and SPIRV-Tools", purpose);
  static const SharedLibrary kModule("the front-end module", "tepui-frontend");
  return kModule;
}

/// The files that one source includes. Each is read once, however often glslang asks.
class IncludedFiles {
 public:
  explicit IncludedFiles(const SourceOptions& options)
      : folders_(options.include_folders), callback_(options.read_include) {}

  /// A name that is not found as it stands may have Windows' backslashes.
  std::optional<TepuiText> find(std::string name, std::string_view includer, bool local) {
    if (const std::optional<TepuiText> file = search(name, includer, local)) return file;
    if (name.find('\\') == std::string::npos) return std::nullopt;
    std::ranges::replace(name, '\\', '/');
    return search(name, includer, local);
  }

  std::vector<std::string> paths() const {
    std::vector<std::string> result;
    for (const auto& [path, text] : texts_) result.push_back(path);
    return result;
  }

 private:
  std::optional<TepuiText> search(std::string_view name, std::string_view includer, bool local) {
    if (local) return open(path_text(system_path(includer).parent_path() / system_path(name)));
    for (const std::string& folder : folders_)
      if (const std::optional<TepuiText> file = open(path_text(system_path(folder) / system_path(name)))) return file;
    return std::nullopt;
  }

  std::optional<TepuiText> open(const std::string& path) {
    auto file = texts_.find(path);
    if (file == texts_.end()) {
      if (!callback_ && !id_of_file(path)) return std::nullopt;
      const std::optional<std::string> given = callback_ ? callback_(path) : std::nullopt;
      if (callback_ && !given) return std::nullopt;
      file = texts_.try_emplace(path).first;  // It is an included file even if it cannot be used.
      file->second = plain_text(given ? *given : read_file(path, limits::kFileBytes), path);
    }
    return TepuiText{file->first.c_str(), file->second.data(), file->second.size()};
  }

  std::span<const std::string> folders_;
  const IncludeReader& callback_;
  std::map<std::string, std::string> texts_;
};

/// Collects what one call of the module gives back, and serves its requests for included files.
class Call {
 public:
  explicit Call(IncludedFiles* files = nullptr) : files_(files) {}

  const TepuiHost* host() { return &host_; }
  const std::string& output() const { return output_; }
  std::string_view messages() const { return trim(messages_); }

  std::vector<uint32_t> words() const {
    std::vector<uint32_t> result(output_.size() / sizeof(uint32_t));
    std::copy_n(output_.data(), result.size() * sizeof(uint32_t), reinterpret_cast<char*>(result.data()));
    return result;
  }

  /// An exception cannot cross the module, so it waits here.
  void rethrow() const {
    if (pending_) std::rethrow_exception(pending_);
  }

 private:
  static void on_output(void* call, const void* bytes, size_t size) {
    static_cast<Call*>(call)->output_.assign(static_cast<const char*>(bytes), size);
  }

  static void on_message(void* call, const char* text) { static_cast<Call*>(call)->messages_ += text; }

  static bool on_include(void* context, const char* name, const char* includer, bool local, size_t depth,
                         TepuiText* found) {
    Call& call = *static_cast<Call*>(context);
    if (call.pending_) return false;
    try {
      if (depth > limits::kIncludeDepth)
        fail("{}: error: #include is nested deeper than the limit of {}", includer, limits::kIncludeDepth);
      if (++call.includes_ > limits::kIncludes)
        fail("{}: error: there are more #includes than the limit of {}", includer, limits::kIncludes);
      const std::optional<TepuiText> file = call.files_->find(name, includer, local);
      if (!file) return false;
      if ((call.included_bytes_ += file->size) > limits::kFileBytes)
        fail("{}: error: the included text is larger than the limit of {} MiB", includer, limits::kFileBytes >> 20);
      *found = *file;
      return true;
    } catch (...) {
      call.pending_ = std::current_exception();
      return false;
    }
  }

  TepuiHost host_ = {this, on_output, on_message, on_include};
  IncludedFiles* files_;
  size_t includes_ = 0, included_bytes_ = 0;
  std::string output_;
  std::string messages_;
  std::exception_ptr pending_;
};

std::optional<int> stage_named(std::string_view name) {
  const Stage* found =
      std::ranges::find_if(kStages, [&](const Stage& stage) { return stage.extension == name || stage.name == name; });
  return found == std::end(kStages) ? std::nullopt : std::optional(static_cast<int>(found - kStages));
}

/// From the options, or from a name such as x.frag or x.frag.glsl.
int stage_of(const std::string& name, const SourceOptions& options) {
  const std::optional<int> last = stage_named(options.stage.empty() ? extension_of(name) : options.stage);
  if (last) return *last;
  std::string known;
  for (const Stage& stage : kStages) append_to_list(known, stage.extension);
  if (!options.stage.empty()) fail("unknown stage '{}' (there are {})", options.stage, known);
  const std::optional<int> inner = stage_named(extension_of(stem_of(name)));
  if (!inner) fail("the file's name does not say which stage it is: use --stage with one of {}", known);
  return *inner;
}

std::string preamble_for(const SourceOptions& options) {
  std::string preamble(kIncludeExtension);
  for (const std::string& define : options.defines) {
    if (define.find_first_of("\r\n") != std::string::npos) fail("a definition cannot span lines: -D{}", define);
    const size_t equals = define.find('=');
    preamble += format("#define {} {}\n", define.substr(0, equals),
                       equals == std::string::npos ? "1" : define.substr(equals + 1));
  }
  return preamble;
}

/// Puts the cause in place of a message that hides it.
std::string explained(std::string_view message) {
  if (message == "memory exhausted") return "statements or operators are nested deeper than glslang's limit of 10000";
  const bool quotes_a_byte = message.size() > 1 && static_cast<signed char>(message[1]) < ' ';
  if (message.ends_with(": unexpected token") && (quotes_a_byte || message.starts_with("'<bad token>'")))
    return "a character outside ASCII, such as a no-break space, or another that the language lacks";
  if (message.starts_with("Missing functionality: "))
    return format("glslang cannot translate a built-in function that the shader calls ({})", message);
  return std::string(message);
}

/// Turns glslang's `ERROR: file:line: text` into `file:line: error: text`, which editors follow, and drops summaries.
std::string diagnostics(std::string_view log, const std::string& name) {
  std::string result;
  for (std::string_view line : split(log, "\n")) {
    if (line.ends_with("No code generated.") || line.ends_with("compilation terminated")) continue;
    // After an error in an included file glslang skips the rest of it, and so misses the end of its last line.
    if (line.ends_with("directive cannot be preceded by another token") &&
        result.find(": error: ") != std::string::npos)
      continue;
    const bool is_warning = line.starts_with("WARNING: ") || line.starts_with("Warning, ");
    const std::string_view severity = is_warning ? "warning" : "error";
    if (is_warning || line.starts_with("ERROR: ")) line.remove_prefix(line.find(' ') + 1);
    std::string_view place = name;
    for (size_t end = line.find(": "); end != std::string_view::npos; end = line.find(": ", end + 1)) {
      const size_t colon = line.substr(0, end).rfind(':');
      if (colon == std::string_view::npos || !parse_number<int>(line.substr(colon + 1, end - colon - 1))) continue;
      place = line.substr(0, end);
      line.remove_prefix(end + 2);
      break;
    }
    if (line.starts_with("'' :")) line = trim(line.substr(4));
    result += format("{}: {}: {}\n", place, severity, explained(line));
  }
  return result;
}

void validate(std::span<const uint32_t> words, const char* environment, bool before_legalization) {
  check_struct_members(words);
  Call call;
  if (!TEPUI_FUNCTION_OF(module_for(kValidation), tepui_validate)(words.data(), words.size(), environment,
                                                                  before_legalization, call.host()))
    fail("invalid SPIR-V: {}", call.messages());
}

/// Errors in the source are left for the parse to find, unless there is a place for `warnings`.
std::string preprocessed_text(TepuiCompileRequest request, IncludedFiles& files, std::string* warnings = nullptr) {
  Call call(&files);
  request.reports_preprocessing = warnings != nullptr;
  const bool ended = TEPUI_FUNCTION_OF(module_for(kGlsl), tepui_preprocess)(&request, limits::kMacroSteps, call.host());
  call.rethrow();
  if (warnings != nullptr) {
    *warnings = diagnostics(call.messages(), request.source.name);
    if (warnings->find(": error: ") != std::string::npos) fail("{}", trim(*warnings));
  } else if (!call.messages().empty()) {
    fail("{}", call.messages());
  }
  if (!ended) fail("expanding the macros takes more than the limit of {} steps", limits::kMacroSteps);
  return call.output();
}

/// Takes the preamble off preprocessed text. The source's `#version` must come first, and a `#line` with a file's name
/// needs an extension.
std::string as_source(std::string_view preprocessed, const std::string& name) {
  // The second directive ends the preamble, and an empty line follows it.
  const size_t second = preprocessed.find("#line ", preprocessed.find("#line ") + 1);
  const size_t blank = preprocessed.find("\n\n", second);
  if (blank == std::string_view::npos) return "";
  std::string text(preprocessed.substr(blank + 2));
  if (text.find("#line ") == std::string::npos) return text;
  std::string version;
  if (const size_t at = text.find("#version "); at != std::string::npos) {
    version = text.substr(at, text.find('\n', at) - at);
    text.erase(at, version.size());
    version += '\n';
  }
  return format("{}{}#line 1 \"{}\"\n{}", version, kIncludeExtension, name, text);
}

/// The request for a changed copy of the preprocessed text.
TepuiCompileRequest request_for_copy(TepuiCompileRequest request, const std::string& text) {
  request.source = {.name = "", .text = text.data(), .size = text.size()};
  request.preamble = "";
  request.tokens = std::min<size_t>(text.size(), limits::kTokens);
  return request;
}

/// Fails on the line of a constant that glslang has folded wrongly in making `words`.
void check_folding(TepuiCompileRequest request, std::string_view preprocessed, std::span<const uint32_t> words,
                   IncludedFiles& files) {
  if (const FoldingProbes probes(preprocessed); !probes.empty()) {
    const std::string text = probes.text();
    TepuiCompileRequest probe = request_for_copy(request, text);
    probe.is_probe = true;
    Call call(&files);
    TEPUI_FUNCTION_OF(module_for(kGlsl), tepui_compile_source)(&probe, call.host());
    probes.check(call.messages());
  }
  if (!find_misfolded_array(words)) return;
  request.debug_info = true;
  Call call(&files);
  std::string place;
  if (TEPUI_FUNCTION_OF(module_for(kGlsl), tepui_compile_source)(&request, call.host())) {
    const std::vector<uint32_t> with_lines = call.words();
    place = source_place(with_lines, find_misfolded_array(with_lines).value_or(0));
  }
  fail("{}: error: {}", place.empty() ? request.source.name : place, kMisfoldedArray);
}

std::vector<uint32_t> order_arguments(const TepuiCompileRequest& request, std::string_view preprocessed,
                                      std::vector<uint32_t> words, IncludedFiles& files) {
  const ArgumentOrder order(preprocessed, words);
  if (!order.may_be_wrong()) return words;
  // The correction is known to work from glslang 16, and does nothing with glslang 12.
  if (TEPUI_OLD_GLSLANG != 0)
    fail(
        "a call has a later argument that writes to memory, which this build's glslang evaluates too early: move it to "
        "a statement of its own, or build Tepui with glslang 16");
  const std::string text = order.numbered_text();
  TepuiCompileRequest numbered = request_for_copy(request, text);
  numbered.debug_info = true;
  Call call(&files);
  if (!TEPUI_FUNCTION_OF(module_for(kGlsl), tepui_compile_source)(&numbered, call.host()))
    fail("cannot order the arguments of calls: {}", call.messages());
  return order.corrected(call.words());
}

Translation translate(TepuiCompileRequest request, IncludedFiles& files) {
  const std::string preprocessed = preprocessed_text(request, files);
  request.tokens = survey(preprocessed);
  Call call(&files);
  const bool compiled = TEPUI_FUNCTION_OF(module_for(kGlsl), tepui_compile_source)(&request, call.host());
  call.rethrow();
  Translation translation = {call.words(), diagnostics(call.messages(), request.source.name), files.paths()};
  if (!compiled) fail("{}", trim(translation.warnings));
  check_lengths(translation.words);
  check_folding(request, preprocessed, translation.words, files);
  translation.words = order_arguments(request, preprocessed, std::move(translation.words), files);
  return translation;
}

/// A source, with all that glslang's request for it points to.
class GlslSource {
 public:
  GlslSource(std::string_view contents, const std::string& name, const SourceOptions& options, const GlslOptions& glsl)
      : text_(plain_text(contents, name)), is_for_shadertoy_(is_shadertoy(text_)), files_(options) {
    if (trim(text_).empty()) fail("the file is empty");
    if (!is_for_shadertoy_ && !options.shadertoy_common.empty())
      fail("only a Shadertoy-style file, which has mainImage and no main, takes a Common tab");
    if (is_for_shadertoy_) text_ = wrap_shadertoy(text_, name, options.shadertoy_common);
    preamble_ = preamble_for(options);
    const Environment& environment = environment_named(options.target_environment);
    // The operators of an `#if` may come from included files too.
    constexpr size_t kIncludedOperators = 500'000;
    request_ = {.source = {name.c_str(), text_.data(), text_.size()},
                .preamble = preamble_.c_str(),
                .entry = options.entry.empty() ? "main" : options.entry.c_str(),
                .stage = is_for_shadertoy_ ? *stage_named("frag") : stage_of(name, options),
                .vulkan_minor = environment.vulkan_minor,
                .spirv_minor = glsl.dialect.spirv_minor < 0 ? environment.spirv_minor : glsl.dialect.spirv_minor,
                .debug_info = options.debug_info,
                .relaxed = options.relaxed,
                .is_probe = false,
                .tokens = std::min<size_t>(text_.size() + kIncludedOperators, limits::kTokens),
                .dialect = glsl.dialect,
                .limits = glsl.limits.c_str()};
  }
  GlslSource(const GlslSource&) = delete;
  GlslSource& operator=(const GlslSource&) = delete;

  bool is_for_shadertoy() const { return is_for_shadertoy_; }

  /// A failure of `work` gets the names of the files that were read.
  template <class Work>
  auto run(Work work) {
    try {
      return work(request_, files_);
    } catch (const InputError& error) {
      throw SourceError(error.what(), files_.paths());
    }
  }

 private:
  std::string text_, preamble_;
  bool is_for_shadertoy_;
  IncludedFiles files_;
  TepuiCompileRequest request_ = {};
};

}  // namespace

bool is_built() { return TEPUI_HAS_FRONT_END != 0; }

const Environment& environment_named(std::string_view name) {
  std::string known;
  for (const Environment& environment : kEnvironments) {
    if (environment.name == name) return environment;
    append_to_list(known, environment.name);
  }
  fail("unknown target environment '{}' (there are {})", name, known);
}

std::string_view stage_extension(const std::string& name, const SourceOptions& options) {
  return kStages[stage_of(name, options)].extension;
}

bool names_a_stage(const std::string& name) {
  return stage_named(extension_of(name)) || stage_named(extension_of(stem_of(name)));
}

std::string plain_text(std::string_view text, const std::string& name) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    fail("{}: error: the file is in UTF-16 or UTF-32: save it as UTF-8", name);
  if (text.find('\0') != std::string_view::npos) fail("{}: error: the file is neither SPIR-V nor UTF-8 text", name);
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string plain;
  plain.reserve(text.size() + 1);
  for (size_t end = text.find('\r'); end != std::string_view::npos; end = text.find('\r')) {
    plain.append(text.substr(0, end)) += '\n';
    text.remove_prefix(end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
  }
  plain += text;
  if (!plain.ends_with('\n')) plain += '\n';
  return plain;
}

Translation compile_source(std::string_view contents, const std::string& name, const SourceOptions& options,
                           const GlslOptions& glsl) {
  GlslSource source(contents, name, options, glsl);
  return source.run([&](const TepuiCompileRequest& request, IncludedFiles& files) {
    Translation translation = translate(request, files);
    if (source.is_for_shadertoy()) translation.words = zero_variables(translation.words);
    return translation;
  });
}

Preprocessed preprocess_source(std::string_view contents, const std::string& name, const SourceOptions& options,
                               const GlslOptions& glsl) {
  return GlslSource(contents, name, options, glsl).run([&](const TepuiCompileRequest& request, IncludedFiles& files) {
    Preprocessed result;
    result.text = as_source(preprocessed_text(request, files, &result.warnings), name);
    result.included_files = files.paths();
    return result;
  });
}

std::string preprocess_leniently(std::string_view contents, const std::string& name, const SourceOptions& options,
                                 const GlslOptions& glsl) {
  return GlslSource(contents, name, options, glsl).run([](const TepuiCompileRequest& request, IncludedFiles& files) {
    return preprocessed_text(request, files);
  });
}

std::vector<uint32_t> assemble(std::string_view contents, const std::string& name, const SourceOptions& options) {
  const std::string text = plain_text(contents, name);
  int spirv_minor = environment_named(options.target_environment).spirv_minor;
  constexpr std::string_view kVersion = "; Version: ";
  constexpr size_t kHeaderBytes = 200;
  if (const size_t at = text.substr(0, kHeaderBytes).find(kVersion); at != std::string_view::npos)
    spirv_minor = environment_named(format("spv{}", text.substr(at + kVersion.size(), 3))).spirv_minor;
  const TepuiText source = {name.c_str(), text.data(), text.size()};
  Call call;
  if (!TEPUI_FUNCTION_OF(module_for(kAssembly), tepui_assemble)(&source, spirv_minor, call.host()))
    fail("{}", call.messages());
  return call.words();
}

std::string disassemble(std::span<const uint32_t> words) {
  Call call;
  if (!TEPUI_FUNCTION_OF(module_for(kAssembly), tepui_disassemble)(words.data(), words.size(), call.host()))
    fail("cannot disassemble: {}", call.messages());
  return call.output();
}

void validate(std::span<const uint32_t> words, const std::string& environment) {
  validate(words, environment.c_str(), false);
}

void validate_input(std::span<const uint32_t> words) { validate(words, "spv1.6", true); }

std::optional<Fault> find_fault(std::span<const uint32_t> words, const std::string& environment) {
  size_t blocks = 0;
  for_each_instruction(words, [&](spv::Op opcode, std::span<const uint32_t>) { blocks += opcode == spv::Op::OpLabel; });
  const bool is_large = blocks > limits::kValidatedBlocks;
  const StraightModule straight = is_large ? without_control_flow(words) : StraightModule();
  const std::span<const uint32_t> checked = is_large ? straight.words : words;
  Call call;
  if (TEPUI_FUNCTION_OF(module_for(kValidation), tepui_validate)(checked.data(), checked.size(), environment.c_str(),
                                                                 false, call.host()))
    return std::nullopt;
  const std::string_view message = call.messages().substr(0, call.messages().find('\n'));
  if (message.starts_with("[VUID-RuntimeSpirv")) return std::nullopt;  // Such a rule depends on the device's features.
  const bool is_newer_than_validator =
      message.starts_with("Invalid opcode") ||
      (message.starts_with("Invalid ") && message.find(" operand: ") != std::string_view::npos);
  if (is_newer_than_validator) return std::nullopt;
  size_t number = 0;
  std::memcpy(&number, call.output().data(), std::min(call.output().size(), sizeof number));
  if (is_large && number != 0) number = straight.original_numbers.at(number - 1);
  return Fault{std::string(message), offset_of_instruction(words, number)};
}

}  // namespace tepui::frontend
