// HLSL as input: the front end of src/hlsl, with the machine's files and a stack that is deep enough for it.
#pragma once

#include <string>
#include <vector>

#include "hlsl/tree/options.hpp"
#include "input/input.hpp"
#include "source/preprocessor.hpp"

namespace tepui::input {

struct HlslSettings {
  hlsl::Options language;
  source::PreprocessorOptions preprocessor;  ///< Without the predefined macros.
  source::DiagnosticOptions diagnostics;
  IncludeReader read_include;  ///< Where set, it stands for the disk.
};

/// What the options of the library and of most commands come to, for the file `name`.
HlslSettings hlsl_settings(const std::string& name, const SourceOptions& options);

/// Both fail with a frontend::SourceError.
Input load_hlsl(std::string_view contents, const std::string& name, const HlslSettings& settings);
frontend::Preprocessed preprocess_hlsl(std::string_view contents, const std::string& name,
                                       const HlslSettings& settings);

}  // namespace tepui::input
