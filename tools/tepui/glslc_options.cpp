#include "glslc_options.hpp"

#include <algorithm>
#include <deque>

#include "support/error.hpp"
#include "support/system/files.hpp"
#include "support/text.hpp"

namespace tepui::cli {
namespace {

using frontend::BindingClass;

struct GlslcStage {
  std::string_view extension, name;
};
constexpr GlslcStage kGlslcStages[] = {
    {"vert", "vertex"},    {"frag", "fragment"},  {"tesc", "tesscontrol"}, {"tese", "tesseval"}, {"geom", "geometry"},
    {"comp", "compute"},   {"rgen", "raygen"},    {"rahit", "anyhit"},     {"rchit", "closest"}, {"rmiss", "miss"},
    {"rint", "intersect"}, {"rcall", "callable"}, {"task", "task"},        {"mesh", "mesh"}};

/// Where glslc's limits are not glslang's. A shader sees them as gl_MaxDrawBuffers and its like.
constexpr std::string_view kGlslcLimits =
    "MaxAtomicCounterBufferSize 32 MaxComputeUniformComponents 512 MaxDrawBuffers 8 MaxFragmentAtomicCounterBuffers 0 "
    "MaxFragmentUniformComponents 1024 MaxFragmentUniformVectors 256 MaxGeometryUniformComponents 512 "
    "MaxGeometryVaryingComponents 60 MaxLights 8 MaxTextureCoords 8 MaxTextureImageUnits 16 MaxTextureUnits 2 "
    "MaxVaryingFloats 60 MaxVaryingVectors 15 MaxVertexAttribs 16 MaxVertexTextureImageUnits 16 "
    "MaxVertexUniformVectors 256";

constexpr std::pair<std::string_view, BindingClass> kBindingBaseFlags[] = {
    {"-fsampler-binding-base", BindingClass::Sampler},       {"-ftexture-binding-base", BindingClass::Texture},
    {"-fimage-binding-base", BindingClass::Image},           {"-fubo-binding-base", BindingClass::UniformBuffer},
    {"-fcbuffer-binding-base", BindingClass::UniformBuffer}, {"-fssbo-binding-base", BindingClass::StorageBuffer},
    {"-fuav-binding-base", BindingClass::UnorderedAccess}};

constexpr std::string_view kRefusedGlslcFlags[] = {"-fauto-combined-image-sampler", "-fhlsl-iomap",
                                                   "-fhlsl_functionality1",         "-fhlsl-functionality1",
                                                   "-fresource-set-binding",        "--show-limits"};

class GlslcParser {
 public:
  explicit GlslcParser(Arguments arguments) : words_(arguments.begin() + 1, arguments.end()) {
    settings_.glsl.limits = kGlslcLimits;
    dialect().goes_on_after_errors = true;
  }

  GlslcSettings parse() && {
    while (!words_.empty()) {
      word_ = std::move(words_.front());
      words_.pop_front();
      if (word_ == "-" || !word_.starts_with('-'))
        settings_.inputs.push_back({.path = word_, .stage = stage_, .language = language_});
      else if (std::ranges::count(kRefusedGlslcFlags, word_) != 0)
        fail("{} is not supported", word_);
      else if (!take_switch() && !take_product() && !take_binding_base() && !take_flag_with_value())
        usage_error("unknown flag {}", word_);
    }
    settle_environment();
    // glslc's optimizer drops names.
    settings_.passes.strip_debug = settings_.passes.level != passes::Level::None && !settings_.source.debug_info;
    return std::move(settings_);
  }

 private:
  frontend::Dialect& dialect() { return settings_.glsl.dialect; }

  std::string next_word() {
    if (words_.empty()) usage_error("{} needs an argument", word_);
    std::string next = std::move(words_.front());
    words_.pop_front();
    return next;
  }

  /// The flag's value, if the word is that flag. The value touches it, or is the next word unless the flag ends with
  /// `=`.
  std::optional<std::string> value_of(std::string_view flag) {
    if (!word_.starts_with(flag)) return std::nullopt;
    return word_.size() > flag.size() || flag.ends_with('=') ? word_.substr(flag.size()) : next_word();
  }

  bool take_switch() {
    const std::pair<std::string_view, bool*> switches[] = {{"-g", &settings_.source.debug_info},
                                                           {"-w", &settings_.hides_warnings},
                                                           {"-Werror", &settings_.warnings_are_errors},
                                                           {"-M", &settings_.only_lists_dependencies},
                                                           {"-MM", &settings_.only_lists_dependencies},
                                                           {"-MD", &settings_.writes_dependencies},
                                                           {"-fauto-bind-uniforms", &dialect().assigns_bindings},
                                                           {"-fauto-map-locations", &dialect().assigns_locations},
                                                           {"-fhlsl-offsets", &dialect().has_hlsl_offsets},
                                                           {"-finvert-y", &dialect().inverts_y},
                                                           {"-fnan-clamp", &dialect().prefers_numbers_to_nans},
                                                           {"-fpreserve-bindings", &settings_.passes.preserve_bindings},
                                                           {"-h", &settings_.asks_for_help},
                                                           {"--help", &settings_.asks_for_help},
                                                           {"--version", &settings_.asks_for_version}};
    for (const auto& [name, setting] : switches)
      if (name == word_) return *setting = true;
    // glslc uses these for HLSL alone.
    return word_ == "-fhlsl-16bit-types" || word_.starts_with("-fentry-point=");
  }

  bool take_product() {
    using enum GlslcSettings::Product;
    if (word_ != "-c" && word_ != "-S" && word_ != "-E") return false;
    settings_.product = std::max(settings_.product, word_ == "-c" ? Binaries : word_ == "-S" ? Assembly : Preprocessed);
    return true;
  }

  bool take_binding_base() {
    for (const auto& [name, binding_class] : kBindingBaseFlags) {
      if (name != word_) continue;
      std::string value = next_word();
      const std::optional<std::string_view> stage = glslc_stage(value);
      if (stage) value = next_word();
      const std::optional<int32_t> base = parse_number<int32_t>(value);
      if (!base || *base < 0) usage_error("{} takes a number that is not negative, not '{}'", word_, value);
      settings_.binding_bases.push_back({binding_class, std::string(stage.value_or("")), static_cast<uint32_t>(*base)});
      return true;
    }
    return false;
  }

  bool take_flag_with_value() {
    using Take = void (GlslcParser::*)(const std::string&);
    constexpr std::pair<std::string_view, Take> kFlags[] = {{"-D", &GlslcParser::define},
                                                            {"-U", &GlslcParser::undefine},
                                                            {"-I", &GlslcParser::add_include_folder},
                                                            {"-x", &GlslcParser::set_language},
                                                            {"-fshader-stage=", &GlslcParser::set_stage},
                                                            {"-std=", &GlslcParser::force_version},
                                                            {"--target-env=", &GlslcParser::set_environment},
                                                            {"--target-spv=", &GlslcParser::set_spirv_version},
                                                            {"-mfmt=", &GlslcParser::set_format},
                                                            {"-flimit=", &GlslcParser::add_limits},
                                                            {"-flimit-file", &GlslcParser::add_limit_file}};
    for (const auto& [name, take] : kFlags) {
      if (const std::optional<std::string> value = value_of(name)) {
        (this->*take)(*value);
        return true;
      }
    }
    const std::pair<std::string_view, std::string*> texts[] = {
        {"-o", &settings_.output}, {"-MF", &settings_.dependency_file}, {"-MT", &settings_.dependency_target}};
    for (const auto& [name, setting] : texts) {
      if (const std::optional<std::string> value = value_of(name)) {
        *setting = *value;
        return true;
      }
    }
    if (!word_.starts_with("-O")) return false;
    if (word_ != "-O" && word_ != "-O0" && word_ != "-Os") usage_error("the levels are -O0, -O and -Os");
    using enum passes::Level;
    settings_.passes.level = word_ == "-O" ? Speed : word_ == "-Os" ? Size : None;
    return true;
  }

  /// Without a value, the macro is empty and not 1. A later definition replaces an earlier one.
  void define(const std::string& definition) {
    const size_t equals = definition.find('=');
    const std::string name = definition.substr(0, equals);
    if (name.empty()) usage_error("{} needs a macro's name", word_);
    if (name.starts_with("GL_")) usage_error("a name that begins with GL_ cannot be defined: -D{}", definition);
    undefine(name);
    settings_.source.defines.push_back(equals == std::string::npos ? name + "=" : definition);
  }

  void undefine(const std::string& name) {
    std::erase_if(settings_.source.defines,
                  [&](const std::string& each) { return macro_name(each) == macro_name(name); });
  }

  void add_include_folder(const std::string& folder) { settings_.source.include_folders.push_back(folder); }

  void set_language(const std::string& name) {
    if (name != "glsl" && name != "hlsl") usage_error("-x takes glsl or hlsl, not '{}'", name);
    language_ = name;
  }

  void set_stage(const std::string& name) {
    const std::optional<std::string_view> stage = glslc_stage(name);
    if (!stage) usage_error("there is no stage '{}'", name);
    stage_ = *stage;
  }

  /// Such as `450`, `450core` or `310es`.
  void force_version(const std::string& text) {
    using enum frontend::Profile;
    constexpr int kVersions[] = {100, 110, 120, 130, 140, 150, 300, 310, 320, 330, 400, 410, 420, 430, 440, 450, 460};
    constexpr std::pair<std::string_view, frontend::Profile> kProfiles[] = {
        {"", None}, {"core", Core}, {"compatibility", Compatibility}, {"es", Es}};
    const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    dialect().forced_version = parse_number<int>(text.substr(0, digits)).value_or(0);
    for (const auto& [name, profile] : kProfiles) {
      if (name != text.substr(digits) || std::ranges::count(kVersions, dialect().forced_version) == 0) continue;
      dialect().forced_profile = profile;
      return;
    }
    usage_error("-std takes a version and a profile, such as 450core or 310es, not '{}'", text);
  }

  void set_environment(const std::string& name) {
    constexpr std::string_view kVulkan[] = {"vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3", "vulkan1.4"};
    const bool is_versioned = std::ranges::count(kVulkan, name) != 0;
    dialect().is_for_opengl = name == "opengl" || name == "opengl4.5";
    if (!is_versioned && name != "vulkan" && !dialect().is_for_opengl)
      usage_error("--target-env takes vulkan1.0 to vulkan1.4 or opengl4.5, not '{}'", name);
    settings_.source.target_environment = is_versioned ? name : "vulkan1.0";
  }

  void set_spirv_version(const std::string& name) {
    if (name.size() != 6 || name < "spv1.0" || name > "spv1.6")
      usage_error("--target-spv takes spv1.0 to spv1.6, not '{}'", name);
    dialect().spirv_minor = name.back() - '0';
  }

  void set_format(const std::string& name) {
    using enum GlslcSettings::Format;
    if (name != "bin" && name != "num" && name != "c") usage_error("-mfmt takes bin, num or c, not '{}'", name);
    settings_.format = name == "bin" ? Binary : name == "num" ? Numbers : Initializer;
  }

  void add_limits(const std::string& text) {
    const std::vector<std::string_view> words = split(text, " \t\r\n");
    for (size_t at = 0; at < words.size(); at += 2) {
      const std::optional<int32_t> value = at + 1 < words.size() ? parse_number<int32_t>(words[at + 1]) : std::nullopt;
      if (!value) usage_error("the limit {} needs a number", words[at]);
      settings_.glsl.limits += format(" {} {}", words[at], *value);
    }
  }

  void add_limit_file(const std::string& path) {
    constexpr size_t kMostBytes = 1 << 20;
    add_limits(read_file(path, kMostBytes));
    settings_.limit_files.push_back(path);
  }

  /// glslang's output is checked against the environment, so that must take the version of SPIR-V.
  void settle_environment() {
    std::string& environment = settings_.source.target_environment;
    settings_.passes.vulkan_interface = !dialect().is_for_opengl;
    for (const char* later : {"vulkan1.1", "vulkan1.2", "vulkan1.3"})
      if (frontend::environment_named(environment).spirv_minor < dialect().spirv_minor) environment = later;
    if (dialect().is_for_opengl) environment = format("spv1.{}", std::max(dialect().spirv_minor, 0));
  }

  std::deque<std::string> words_;
  std::string word_;  ///< The flag that is being taken.
  std::string stage_, language_;
  GlslcSettings settings_;
};

}  // namespace

GlslcSettings parse_glslc_options(Arguments arguments) { return GlslcParser(arguments).parse(); }

std::optional<std::string_view> glslc_stage(std::string_view name) {
  for (const GlslcStage& stage : kGlslcStages)
    if (stage.extension == name || stage.name == name) return stage.extension;
  return std::nullopt;
}

}  // namespace tepui::cli
