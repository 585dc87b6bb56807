#include "dxc_options.hpp"

#include <algorithm>

#include "hlsl/profile.hpp"
#include "source/encoding.hpp"
#include "support/error.hpp"
#include "support/system/files.hpp"
#include "support/text.hpp"

namespace tepui::cli {
namespace {

/// The flag as it was written, and then its values.
using DxcWords = std::span<const std::string>;

// How a flag takes its values. A larger number is that many words after it.
constexpr int kTouching = -2;        // -Wall, -fspv-debug=line
constexpr int kTouchingOrNext = -1;  // -DX or -D X
constexpr int kNoValue = 0;

struct DxcFlag {
  std::string_view names;  ///< Without the dash, with spaces between them.
  int values;
  void (*take)(DxcSettings&, DxcWords);
};

template <auto kMember, auto kValue = true>
void set_in_language(DxcSettings& settings, DxcWords) {
  settings.hlsl.language.*kMember = kValue;
}
template <auto kMember, auto kValue = true>
void set_in_passes(DxcSettings& settings, DxcWords) {
  settings.passes.*kMember = kValue;
}
template <bool DxcSettings::*kMember>
void switch_on(DxcSettings& settings, DxcWords) {
  settings.*kMember = true;
}
template <std::string DxcSettings::*kMember>
void keep_text(DxcSettings& settings, DxcWords words) {
  settings.*kMember = words[1];
}

void accept_without_effect(DxcSettings&, DxcWords) {}
void refuse_as_missing(DxcSettings&, DxcWords words) { fail("{} is not supported", words[0]); }
void refuse_as_dxil(DxcSettings&, DxcWords words) { fail("{} is for DXIL, and Tepui writes only SPIR-V", words[0]); }

uint32_t number_at(DxcWords words, size_t index) {
  const std::optional<int32_t> number = parse_number<int32_t>(words[index]);
  if (!number || *number < 0) usage_error("{} takes a number that is not negative, not '{}'", words[0], words[index]);
  return static_cast<uint32_t>(*number);
}

/// What the flag's value means, among `choices`.
template <class Meaning>
Meaning choice_of(DxcWords words, std::initializer_list<std::pair<std::string_view, Meaning>> choices) {
  std::string names;
  for (const auto& [name, meaning] : choices) {
    if (name == lower_case(words[1])) return meaning;
    append_to_list(names, name);
  }
  usage_error("{} does not take '{}' (there are: {})", words[0], words[1], names);
}

template <std::optional<hlsl::DescriptorPlace> hlsl::Options::*kMember>
void take_binding(DxcSettings& settings, DxcWords words) {
  settings.hlsl.language.*kMember = {.set = number_at(words, 2), .binding = number_at(words, 1)};
}

template <char kClass>
void take_shift(DxcSettings& settings, DxcWords words) {
  const std::optional<uint32_t> space = words[2] == "all" ? std::nullopt : std::optional(number_at(words, 2));
  settings.hlsl.language.shifts.push_back(
      {.register_class = kClass, .space = space, .amount = static_cast<int32_t>(number_at(words, 1))});
}

void take_register_binding(DxcSettings& settings, DxcWords words) {
  const std::string name = lower_case(words[1]);
  const std::optional<uint32_t> number =
      name.find_first_of("btsu") == 0 ? parse_number<uint32_t>(name.substr(1)) : std::nullopt;
  if (!number) usage_error("{} takes a register such as t3, not '{}'", words[0], words[1]);
  settings.hlsl.language.register_bindings.push_back(
      {.register_class = name[0],
       .number = *number,
       .space = number_at(words, 2),
       .place = {.set = number_at(words, 4), .binding = number_at(words, 3)}});
}

template <hlsl::LayoutRules kRules>
void take_layout(DxcSettings& settings, DxcWords words) {
  hlsl::LayoutRules& rules = settings.hlsl.language.layout;
  if (rules != hlsl::LayoutRules::Relaxed && rules != kRules) usage_error("{} contradicts an earlier layout", words[0]);
  rules = kRules;
}

void take_profile(DxcSettings& settings, DxcWords words) {
  if (words[1].starts_with("rootsig")) fail("a root signature is for DXIL, and Tepui writes only SPIR-V");
  const std::optional<hlsl::Profile> profile = hlsl::parse_profile(words[1]);
  if (!profile) usage_error("'{}' is not a profile, such as ps_6_0, cs_6_6 or lib_6_3", words[1]);
  settings.hlsl.language.stage = profile->stage;
  settings.hlsl.language.shader_model = profile->shader_model;
  settings.has_profile = true;
}

void take_language_version(DxcSettings& settings, DxcWords words) {
  const std::optional<uint32_t> version = hlsl::parse_version(words[1]);
  if (!version) usage_error("there is no HLSL version '{}': use 2018 or 2021", words[1]);
  settings.hlsl.language.version = *version;
}

void take_environment(DxcSettings& settings, DxcWords words) {
  struct Versions {
    uint32_t vulkan_minor, spirv_minor;
  };
  const auto versions = choice_of<Versions>(words, {{"vulkan1.0", {0, 0}},
                                                    {"vulkan1.1", {1, 3}},
                                                    {"vulkan1.1spirv1.3", {1, 3}},
                                                    {"vulkan1.1spirv1.4", {1, 4}},
                                                    {"vulkan1.2", {2, 5}},
                                                    {"vulkan1.3", {3, 6}},
                                                    {"vulkan1.4", {4, 6}},
                                                    {"universal1.5", {2, 5}}});
  settings.hlsl.language.vulkan_minor = versions.vulkan_minor;
  settings.hlsl.language.spirv_minor = versions.spirv_minor;
}

void take_debug_kind(DxcSettings& settings, DxcWords words) {
  const bool is_rich = choice_of<bool>(words, {{"file", false},
                                               {"source", false},
                                               {"line", false},
                                               {"tool", false},
                                               {"rich", true},
                                               {"rich-with-source", true},
                                               {"vulkan", true},
                                               {"vulkan-with-source", true}});
  settings.hlsl.language.debug_info = true;
  if (is_rich)
    settings.warnings += format("tepui: warning: {}{} gives only source, lines and names\n", words[0], words[1]);
}

void take_denormals(DxcSettings& settings, DxcWords words) {
  using enum hlsl::Denormals;
  settings.hlsl.language.denormals =
      choice_of<hlsl::Denormals>(words, {{"any", Any}, {"preserve", Preserve}, {"ftz", FlushToZero}});
}

void take_warning(DxcSettings& settings, DxcWords words) {
  source::DiagnosticOptions& options = settings.hlsl.diagnostics;
  const std::string& name = words[1];
  const std::string group = name.substr(name.find('=') + 1);
  if (name == "X" || name == "error" || name == "no-error")
    options.warnings_are_errors = name != "no-error";
  else if (name == "no-everything")
    options.shows_warnings = false;
  else if (name.starts_with("error="))
    options.error_groups.push_back(group);
  else if (name.starts_with("no-error="))
    options.harmless_groups.push_back(group);
  else if (name.starts_with("no-"))
    options.silenced_groups.push_back(name.substr(name.find('-') + 1));
  else
    std::erase(options.silenced_groups, name);
}

void take_largest_id(DxcSettings& settings, DxcWords words) {
  const std::optional<uint32_t> id = parse_number<uint32_t>(words[1].starts_with("0x") ? words[1] : "0x" + words[1]);
  if (!id) usage_error("{} takes a hexadecimal number", words[0]);
  settings.largest_id = *id;
}

using Language = hlsl::Options;

constexpr DxcFlag kDxcFlags[] = {
    // The source
    {"T", kTouchingOrNext, take_profile},
    {"E", kTouchingOrNext, [](DxcSettings& to, DxcWords words) { to.hlsl.language.entry = words[1]; }},
    {"D", kTouchingOrNext, [](DxcSettings& to, DxcWords words) { to.hlsl.preprocessor.defines.push_back(words[1]); }},
    {"I", kTouchingOrNext,
     [](DxcSettings& to, DxcWords words) { to.hlsl.preprocessor.include_folders.push_back(words[1]); }},
    {"HV", 1, take_language_version},
    {"enable-16bit-types", kNoValue, set_in_language<&Language::has_16_bit_types>},
    {"Zpr", kNoValue, set_in_language<&Language::packs_rows>},
    {"Zpc", kNoValue, set_in_language<&Language::packs_rows, false>},
    {"flegacy-macro-expansion", kNoValue,
     [](DxcSettings& to, DxcWords) { to.hlsl.preprocessor.expands_before_pasting = true; }},
    {"ignore-line-directives", kNoValue,
     [](DxcSettings& to, DxcWords) { to.hlsl.preprocessor.ignores_line_directives = true; }},

    // Outputs
    {"spirv", kNoValue, switch_on<&DxcSettings::wants_spirv>},
    {"Fo", kTouchingOrNext, keep_text<&DxcSettings::object_file>},
    {"Fh", kTouchingOrNext, keep_text<&DxcSettings::header_file>},
    {"Vn", kTouchingOrNext, keep_text<&DxcSettings::array_name>},
    {"Fc", kTouchingOrNext, keep_text<&DxcSettings::listing_file>},
    {"Fe", kTouchingOrNext, keep_text<&DxcSettings::messages_file>},
    {"Fi", kTouchingOrNext, keep_text<&DxcSettings::preprocessed_file>},
    {"P Po", kNoValue, switch_on<&DxcSettings::preprocesses>},
    {"M", kNoValue, switch_on<&DxcSettings::only_lists_dependencies>},
    {"MD", kNoValue, switch_on<&DxcSettings::writes_dependencies>},
    {"MF", kTouchingOrNext, keep_text<&DxcSettings::dependency_file>},
    {"H Vi", kNoValue, switch_on<&DxcSettings::shows_includes>},
    {"h help -help ?", kNoValue, switch_on<&DxcSettings::asks_for_help>},
    {"-version", kNoValue, switch_on<&DxcSettings::asks_for_version>},

    // Messages
    {"W", kTouching, take_warning},
    {"no-warnings", kNoValue, [](DxcSettings& to, DxcWords) { to.hlsl.diagnostics.shows_warnings = false; }},

    // The code
    {"O0 Od", kNoValue, set_in_passes<&passes::Options::level, passes::Level::None>},
    {"O1 O2 O3", kNoValue, set_in_passes<&passes::Options::level, passes::Level::Speed>},
    {"Zi", kNoValue, set_in_language<&Language::debug_info>},
    {"fspv-debug=", kTouching, take_debug_kind},
    {"Gis", kNoValue, set_in_language<&Language::is_ieee_strict>},
    {"ffinite-math-only", kNoValue, set_in_language<&Language::assumes_finite_math>},
    {"fno-finite-math-only", kNoValue, set_in_language<&Language::assumes_finite_math, false>},
    {"denorm", kTouchingOrNext, take_denormals},
    {"fspv-target-env=", kTouching, take_environment},
    {"fspv-extension=", kTouching,
     [](DxcSettings& to, DxcWords words) { to.hlsl.language.extensions.push_back(words[1]); }},
    {"fspv-entrypoint-name=", kTouching,
     [](DxcSettings& to, DxcWords words) { to.hlsl.language.entry_name = words[1]; }},
    {"fspv-reflect", kNoValue, set_in_language<&Language::reflection>},
    {"fspv-enable-maximal-reconvergence", kNoValue, set_in_language<&Language::reconverges_maximally>},
    {"fspv-use-vulkan-memory-model", kNoValue, set_in_language<&Language::uses_vulkan_memory_model>},
    {"fspv-max-id", 1, take_largest_id},

    // Stage variables
    {"fspv-preserve-interface", kNoValue, set_in_passes<&passes::Options::preserve_interface>},
    {"pack-optimized pack_optimized", kNoValue, set_in_language<&Language::packs_locations>},
    {"fvk-invert-y", kNoValue, set_in_language<&Language::inverts_y>},
    {"fvk-use-dx-position-w", kNoValue, set_in_language<&Language::inverts_position_w>},
    {"fvk-support-nonzero-base-instance", kNoValue, set_in_language<&Language::subtracts_base_instance>},
    {"fvk-support-nonzero-base-vertex", kNoValue, set_in_language<&Language::subtracts_base_vertex>},
    {"fvk-stage-io-order=", kTouching,
     [](DxcSettings& to, DxcWords words) {
       to.hlsl.language.sorts_locations = choice_of<bool>(words, {{"decl", false}, {"alpha", true}});
     }},

    // Resources
    {"fspv-preserve-bindings", kNoValue, set_in_passes<&passes::Options::preserve_bindings>},
    {"fvk-use-gl-layout", kNoValue, take_layout<hlsl::LayoutRules::OpenGl>},
    {"fvk-use-dx-layout", kNoValue, take_layout<hlsl::LayoutRules::DirectX>},
    {"fvk-use-scalar-layout", kNoValue, take_layout<hlsl::LayoutRules::Scalar>},
    {"fspv-use-legacy-buffer-matrix-order", kNoValue, set_in_language<&Language::has_legacy_buffer_matrix_order>},
    {"fvk-b-shift", 2, take_shift<'b'>},
    {"fvk-t-shift", 2, take_shift<'t'>},
    {"fvk-s-shift", 2, take_shift<'s'>},
    {"fvk-u-shift", 2, take_shift<'u'>},
    {"fvk-auto-shift-bindings", kNoValue, set_in_language<&Language::shifts_automatic_bindings>},
    {"fvk-bind-register vkbr", 4, take_register_binding},
    {"fvk-bind-globals", 2, take_binding<&Language::globals_binding>},
    {"fvk-bind-resource-heap", 2, take_binding<&Language::resource_heap_binding>},
    {"fvk-bind-sampler-heap", 2, take_binding<&Language::sampler_heap_binding>},
    {"fvk-bind-counter-heap", 2, take_binding<&Language::counter_heap_binding>},
    {"auto-binding-space", 1,
     [](DxcSettings& to, DxcWords words) { to.hlsl.language.default_space = number_at(words, 1); }},
    {"fspv-flatten-resource-arrays", kNoValue, set_in_language<&Language::flattens_resource_arrays>},
    {"fspv-use-unknown-image-format", kNoValue, set_in_language<&Language::uses_unknown_image_format>},

    // These tune DXC's own passes or messages, or only its DXIL, and do nothing to what its SPIR-V means.
    {"nologo Vd Ges Gfa Gfp Zs Zss Zsb Cc Ni No Lx v verbose -all-warnings Qunused-arguments Qembed_debug "
     "Qstrip_debug Qstrip_priv Qstrip_reflect Qstrip_reflect_from_dxil Qstrip_rootsignature Qkeep_reflect_in_dxil "
     "Qsource_in_debug_module Qpdb_in_private all-resources-bound all_resources_bound res-may-alias res_may_alias "
     "pack-prefix-stable pack_prefix_stable no-legacy-cbuf-layout "
     "not_use_legacy_cbuf_load flegacy-resource-reservation enable-lifetime-markers disable-lifetime-markers "
     "force-zero-store-lifetimes enable-payload-qualifiers disable-payload-qualifiers fdisable-loc-tracking "
     "fnew-inlining-behavior export-shaders-only ignore-opt-semdefs fdiagnostics-show-option "
     "fno-diagnostics-show-option fdiagnostics-color fspv-reduce-load-size fspv-fix-func-call-arguments "
     "fspv-use-emulated-heap",
     kNoValue, accept_without_effect},
    {"validator-version rootsig-define force-rootsig-ver force_rootsig_ver opt-disable opt-enable "
     "memdep-block-scan-limit default-linkage",
     1, accept_without_effect},
    {"opt-select", 2, accept_without_effect},
    {"fdiagnostics-format= fdiagnostics-color= ferror-limit=", kTouching, accept_without_effect},
    {"encoding", 1,
     [](DxcSettings&, DxcWords words) {
       choice_of<bool>(words, {{"utf8", true}});
     }},

    {"fcgl Gec metal ast-dump ast-dump-implicit Odump exports precise-output fspv-use-descriptor-heap fspv-print-all "
     "ftime-report external external-fn",
     kNoValue, refuse_as_missing},
    {"Oconfig= ftime-trace verify", kTouching, refuse_as_missing},
    {"Fre Frs Fsh dumpbin link recompile extractrootsignature binding-table-define", kNoValue, refuse_as_dxil},
    {"Fd setrootsignature verifyrootsignature setprivate getprivate import-binding-table", kTouching, refuse_as_dxil},
};

struct DxcMatch {
  const DxcFlag* flag = nullptr;
  size_t length = 0;  ///< Of the flag's name, with its dash.
};

/// The flag with the longest name that `word` spells.
DxcMatch match_dxc_flag(std::string_view word) {
  DxcMatch best;
  word.remove_prefix(1);
  for (const DxcFlag& flag : kDxcFlags) {
    for (std::string_view names = flag.names; !names.empty();) {
      const std::string_view name = names.substr(0, names.find(' '));
      names.remove_prefix(std::min(name.size() + 1, names.size()));
      const bool matches = flag.values < kNoValue ? word.starts_with(name) : word == name;
      if (matches && name.size() >= best.length) best = {.flag = &flag, .length = name.size() + 1};
    }
  }
  return best;
}

/// Words as Windows cuts them: quotes group, and a backslash is special only before a quote. `#` begins a comment line.
std::vector<std::string> words_of_response_file(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view line : split(text, "\n")) {
    if (line.starts_with('#')) continue;
    bool is_quoted = false, is_in_word = false;
    for (size_t at = 0; at < line.size(); ++at) {
      if (!is_quoted && (line[at] == ' ' || line[at] == '\t')) {
        is_in_word = false;
        continue;
      }
      if (!std::exchange(is_in_word, true)) words.emplace_back();
      if (line.substr(at).starts_with("\\\""))
        words.back() += line[++at];
      else if (line[at] == '"')
        is_quoted = !is_quoted;
      else
        words.back() += line[at];
    }
  }
  return words;
}

/// Appends `word`, or for `@FILE` the words in that file.
void append_dxc_word(const std::string& word, std::vector<std::string>& words, DxcSettings& settings) {
  constexpr size_t kMostFiles = 100, kMostBytes = 1 << 20;
  if (!word.starts_with('@')) return words.push_back(word);
  if (settings.response_files.size() == kMostFiles)
    usage_error("there are more than {} response files: does {} name itself?", kMostFiles, word);
  settings.response_files.push_back(word.substr(1));
  for (const std::string& inner : words_of_response_file(source::decode(read_file(word.substr(1), kMostBytes))))
    append_dxc_word(inner, words, settings);
}

bool is_dxc_input(const std::string& word, const DxcMatch& match) {
  if (word.size() > 1 && word[0] == '-') return false;
  // /Data/x.hlsl is a file if there is one, and otherwise defines a macro.
  return !word.starts_with('/') || match.flag == nullptr || id_of_file(word);
}

}  // namespace

DxcSettings parse_dxc_options(Arguments arguments) {
  DxcSettings settings;
  settings.hlsl.language.allows_shared_bindings = true;
  std::vector<std::string> words;
  for (const char* argument : arguments.subspan(1)) append_dxc_word(argument, words, settings);

  std::optional<size_t> first_input_after_p;
  for (size_t next = 0; next < words.size();) {
    const std::string& word = words[next++];
    if (word.empty()) continue;
    const DxcMatch match = match_dxc_flag(word);
    if (is_dxc_input(word, match)) {
      settings.inputs.push_back(word);
      continue;
    }
    if (match.flag == nullptr) usage_error("unknown flag {}", word);
    std::vector<std::string> taken = {word.substr(0, match.length)};
    if (match.flag->values == kTouching || word.size() > match.length) {
      taken.push_back(word.substr(match.length));
    } else {
      const size_t count = match.flag->values == kTouchingOrNext ? 1 : match.flag->values;
      if (words.size() - next < count) usage_error("{} needs {} value{}", word, count, count == 1 ? "" : "s");
      while (taken.size() <= count) taken.push_back(words[next++]);
    }
    match.flag->take(settings, taken);
    if (match.flag->take == switch_on<&DxcSettings::preprocesses>) first_input_after_p = settings.inputs.size();
  }

  // DXC's older form is -P OUTPUT, before or after the input.
  if (settings.inputs.size() == 2 && first_input_after_p.value_or(2) < 2 && settings.preprocessed_file.empty()) {
    settings.preprocessed_file = settings.inputs[*first_input_after_p];
    settings.inputs = {settings.inputs[1 - *first_input_after_p]};
  }
  const hlsl::Options& language = settings.hlsl.language;
  if (!language.shifts.empty() && !language.register_bindings.empty())
    usage_error("the -fvk-*-shift flags cannot be used with -fvk-bind-register");
  return settings;
}

}  // namespace tepui::cli
