// DXC's profiles, such as `cs_6_5`, and the macros by which a source asks what it is compiled for.
#pragma once

#include <optional>
#include <string_view>

#include "hlsl/tree/options.hpp"
#include "source/preprocessor.hpp"

namespace tepui::hlsl {

struct Profile {
  Stage stage = Stage::Compute;
  uint32_t shader_model = 0;  ///< As in Options. As in DXC, one before 6.0 is taken for that.
};
std::optional<Profile> parse_profile(std::string_view name);

/// The value of `Options::version` for 2016, 2017, 2018, 2021 or 202x.
std::optional<uint32_t> parse_version(std::string_view name);

/// `preprocessor` with DXC's predefined macros, ahead of its own.
source::PreprocessorOptions with_predefined_macros(source::PreprocessorOptions preprocessor, const Options& options);

}  // namespace tepui::hlsl
