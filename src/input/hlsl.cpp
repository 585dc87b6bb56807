#include "input/hlsl.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "frontend/frontend.hpp"
#include "hlsl/profile.hpp"
#include "hlsl/translate.hpp"
#include "input/include_callback.hpp"
#include "passes/pipeline.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/system/files.hpp"
#include "support/system/large_stack.hpp"
#include "support/system/system_paths.hpp"
#include "support/text.hpp"

namespace tepui::input {
namespace {

// The front end recurses as deep as hlsl/tree/limits.hpp allows.
#ifdef TEPUI_SANITIZE
constexpr size_t kHlslStackBytes = size_t{512} << 20;
#else
constexpr size_t kHlslStackBytes = size_t{64} << 20;
#endif

struct NamedStage {
  std::string_view extension;
  hlsl::Stage stage;
};
constexpr NamedStage kHlslStages[] = {
    {"vert", hlsl::Stage::Vertex},        {"tesc", hlsl::Stage::Hull},         {"tese", hlsl::Stage::Domain},
    {"geom", hlsl::Stage::Geometry},      {"frag", hlsl::Stage::Pixel},        {"comp", hlsl::Stage::Compute},
    {"rgen", hlsl::Stage::RayGeneration}, {"rint", hlsl::Stage::Intersection}, {"rahit", hlsl::Stage::AnyHit},
    {"rchit", hlsl::Stage::ClosestHit},   {"rmiss", hlsl::Stage::Miss},        {"rcall", hlsl::Stage::Callable},
    {"task", hlsl::Stage::Amplification}, {"mesh", hlsl::Stage::Mesh}};

class MachineFiles final : public source::FileSystem {
 public:
  std::optional<std::string> identify(const std::string& path) override {
    const std::optional<FileId> id = id_of_file(path);
    return id ? std::optional(format("{}:{}", id->first, id->second)) : std::nullopt;
  }

  std::string read(const std::string& path) override {
    return read_file(path == "-" ? "./-" : path, limits::kFileBytes);
  }

  std::vector<std::string> list(const std::string& folder) override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(system_path(folder + '.'), error), end; entry != end;
         entry.increment(error))
      names.push_back(path_text(entry->path().filename()));
    return names;
  }
};

/// A callback has no folders to list, so a name must have the right case.
class CallbackFiles final : public source::FileSystem {
 public:
  CallbackFiles(const IncludeReader& callback, const std::string& shader) : callback_(callback), shader_(shader) {}

  std::optional<std::string> identify(const std::string& path) override {
    return path == shader_ || callback_(path) ? std::optional(normal_path(path)) : std::nullopt;
  }
  std::string read(const std::string& path) override { return callback_(path).value(); }
  std::vector<std::string> list(const std::string& /*folder*/) override { return {}; }

 private:
  const IncludeReader& callback_;
  std::string shader_;
};

/// One run of the front end over a file.
class HlslSource {
 public:
  HlslSource(std::string_view contents, const std::string& name, const HlslSettings& settings)
      : diagnostics(sources, settings.diagnostics),
        callback_files_(settings.read_include, name),
        options_(hlsl::with_predefined_macros(settings.preprocessor, settings.language)),
        input_{.name = name,
               .bytes = std::string(contents),
               .files = settings.read_include ? static_cast<source::FileSystem&>(callback_files_) : machine_files_,
               .options = options_} {}

  /// Gives `work` the input of the preprocessor. A failure gets the names of the files that were read.
  void run(const std::function<void(source::PreprocessorInput)>& work) {
    try {
      call_on_large_stack(kHlslStackBytes, [&] { work(std::move(input_)); });
    } catch (const InputError& error) {
      throw frontend::SourceError(error.what(), included_files());
    }
  }

  std::vector<std::string> included_files() const {
    std::vector<std::string> paths;
    for (const source::File& file : sources.files())
      if (file.index != 0 && !file.is_built_in) paths.push_back(file.name);
    std::ranges::sort(paths);
    return paths;
  }

  source::Sources sources;
  source::Diagnostics diagnostics;

 private:
  MachineFiles machine_files_;
  CallbackFiles callback_files_;
  source::PreprocessorOptions options_;
  source::PreprocessorInput input_;
};

void choose_stage(const std::string& name, const SourceOptions& options, hlsl::Options& language) {
  if (const std::optional<hlsl::Profile> profile = hlsl::parse_profile(options.stage)) {
    language.stage = profile->stage;
    language.shader_model = profile->shader_model;
  } else {
    const std::string_view extension = frontend::stage_extension(name, options);
    language.stage = std::ranges::find(kHlslStages, extension, &NamedStage::extension)->stage;
  }
}

hlsl::LayoutRules layout_rules_of(BufferLayout layout) {
  switch (layout) {
    case BufferLayout::Relaxed: return hlsl::LayoutRules::Relaxed;
    case BufferLayout::OpenGl: return hlsl::LayoutRules::OpenGl;
    case BufferLayout::DirectX: return hlsl::LayoutRules::DirectX;
    case BufferLayout::Scalar: return hlsl::LayoutRules::Scalar;
  }
  fail("there is no buffer layout {}", static_cast<int>(layout));
}

/// Optimizes a copy of the module in which the marks are outputs, so that only those that cannot be reached go.
void refuse_what_can_run(ir::Module module, std::span<const hlsl::Misplaced> misplaced,
                         source::Diagnostics& diagnostics) {
  constexpr spv::StorageClass kKept = spv::StorageClass::Output;
  for (const hlsl::Misplaced& operation : misplaced) {
    const ir::Type type = module.pointer_type(kKept, module.pointee(module[operation.mark].type));
    ir::Inst& variable = module.globals[operation.mark];
    variable.type = type;
    variable.literals()[0] = static_cast<uint32_t>(kKept);
  }
  passes::optimize(module, {.legalizes = true});

  std::set<ir::Value> stored;
  for (const ir::Function& function : module.functions)
    for (const ir::Inst& inst : function.code)
      if (inst.op == ir::Op::Store) stored.insert(inst.operand(0));
  for (const hlsl::Misplaced& operation : misplaced)
    if (stored.contains(operation.mark)) diagnostics.error(operation.position, "{}", operation.message);
  if (diagnostics.has_errors()) diagnostics.stop();
}

}  // namespace

HlslSettings hlsl_settings(const std::string& name, const SourceOptions& options) {
  const HlslOptions& asked = options.hlsl;
  const frontend::Environment& environment = frontend::environment_named(options.target_environment);
  const std::optional<uint32_t> version = hlsl::parse_version(asked.version);
  if (!version) fail("there is no HLSL version '{}': use 2018 or 2021", asked.version);

  HlslSettings settings = {.preprocessor = {.defines = options.defines, .include_folders = options.include_folders},
                           .read_include = options.read_include};
  hlsl::Options& language = settings.language;
  choose_stage(name, options, language);
  if (!options.entry.empty()) language.entry = options.entry;
  language.version = *version;
  language.has_16_bit_types = asked.enable_16bit_types;
  language.packs_rows = asked.row_major;
  language.vulkan_minor = environment.vulkan_minor;
  language.spirv_minor = environment.spirv_minor;
  language.debug_info = options.debug_info;
  language.layout = layout_rules_of(asked.layout);
  for (const RegisterShift& shift : asked.shifts) {
    if (std::string_view("btsu").find(shift.register_class) == std::string_view::npos)
      fail("the class of a register is b, t, s or u");
    if (shift.amount > INT32_MAX) fail("the shift {} is too large", shift.amount);
    language.shifts.push_back(
        {.register_class = shift.register_class, .space = shift.space, .amount = static_cast<int32_t>(shift.amount)});
  }
  return settings;
}

Input load_hlsl(std::string_view contents, const std::string& name, const HlslSettings& settings) {
  HlslSource source(contents, name, settings);
  Input result = {.form = Form::Source};
  source.run([&](source::PreprocessorInput input) {
    const std::vector<source::Token> tokens = source::preprocess(std::move(input), source.sources, source.diagnostics);
    hlsl::Lowered lowered = hlsl::translate(tokens, settings.language, source.sources, source.diagnostics);
    if (!lowered.misplaced.empty()) refuse_what_can_run(lowered.module, lowered.misplaced, source.diagnostics);
    result.module = std::move(lowered.module);
  });
  result.warnings = source.diagnostics.text();
  result.included_files = source.included_files();
  return result;
}

frontend::Preprocessed preprocess_hlsl(std::string_view contents, const std::string& name,
                                       const HlslSettings& settings) {
  HlslSource source(contents, name, settings);
  std::string text;
  source.run([&](source::PreprocessorInput input) {
    text = source::preprocess_to_text(std::move(input), source.sources, source.diagnostics);
  });
  return {.text = std::move(text), .warnings = source.diagnostics.text(), .included_files = source.included_files()};
}

}  // namespace tepui::input
