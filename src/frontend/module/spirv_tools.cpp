// The assembler, disassembler and validator of SPIRV-Tools.
#include <spirv-tools/libspirv.hpp>
#include <string>
#include <vector>

#include "frontend/module/interface.hpp"

namespace {

constexpr spv_target_env kVersions[] = {SPV_ENV_UNIVERSAL_1_0, SPV_ENV_UNIVERSAL_1_1, SPV_ENV_UNIVERSAL_1_2,
                                        SPV_ENV_UNIVERSAL_1_3, SPV_ENV_UNIVERSAL_1_4, SPV_ENV_UNIVERSAL_1_5,
                                        SPV_ENV_UNIVERSAL_1_6};

/// Passes errors to the host, as `source_name:line: error: ...` where there is a source.
spvtools::MessageConsumer reporter(const TepuiHost* host, const char* source_name = nullptr) {
  return [=](spv_message_level_t level, const char*, const spv_position_t& position, const char* text) {
    if (level > SPV_MSG_ERROR) return;
    const std::string place =
        source_name == nullptr ? "" : std::string(source_name) + ":" + std::to_string(position.line + 1) + ": error: ";
    host->message(host->context, (place + text + "\n").c_str());
  };
}

}  // namespace

bool tepui_assemble(const TepuiText* source, int spirv_minor, const TepuiHost* host) {
  spvtools::SpirvTools tools(kVersions[spirv_minor]);
  tools.SetMessageConsumer(reporter(host, source->name));
  std::vector<uint32_t> words;
  if (!tools.Assemble(source->text, source->size, &words)) return false;
  host->output(host->context, words.data(), words.size() * sizeof(uint32_t));
  return true;
}

bool tepui_disassemble(const uint32_t* words, size_t count, const TepuiHost* host) {
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  tools.SetMessageConsumer(reporter(host));
  std::string text;
  if (!tools.Disassemble(words, count, &text,
                         SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_INDENT))
    return false;
  host->output(host->context, text.data(), text.size());
  return true;
}

bool tepui_validate(const uint32_t* words, size_t count, const char* environment, bool before_legalization,
                    const TepuiHost* host) {
  spv_target_env parsed = SPV_ENV_UNIVERSAL_1_6;
  if (!spvParseTargetEnv(environment, &parsed)) {
    host->message(host->context, (std::string("this SPIRV-Tools does not know ") + environment).c_str());
    return false;
  }
  spvtools::SpirvTools tools(parsed);
  tools.SetMessageConsumer(
      [=](spv_message_level_t level, const char* source, const spv_position_t& position, const char* text) {
        if (level <= SPV_MSG_ERROR) host->output(host->context, &position.index, sizeof position.index);
        reporter(host)(level, source, position, text);
      });
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(true);
  options.SetWorkgroupScalarBlockLayout(true);
  options.SetSkipBlockLayout(before_legalization);
  options.SetBeforeHlslLegalization(before_legalization);
  return tools.Validate(words, count, options);
}
