// The names by which users mean a fragment shader's inputs and outputs. A name is a variable's, with `[N]` for the Nth
// location of one that has several, or it is `in:LOCATION` or `out:LOCATION`. A resource of the same name comes first.
#pragma once

#include <optional>
#include <string_view>

#include "analyses/reflection.hpp"
#include "runtime/job.hpp"

namespace tepui::data {

/// It stands for all four channels at location 0, whatever the shader writes there.
constexpr std::string_view kPictureName = "picture";

/// Some channels of one of a target's pictures.
struct OutputPlace {
  uint32_t location = 0;
  uint32_t first_channel = 0, channels = 4;
};

/// None if the name is not an output's.
std::optional<OutputPlace> find_output(const analyses::Reflection& reflection, std::string_view name);

/// What was drawn there, in the narrowest format that holds it.
runtime::Image image_of_output(const runtime::Target& target, OutputPlace place);

/// `values` has a number for each scalar. Floats may have three times as many: those at the top left, the top right
/// and the bottom left corner of the picture. Returns false if the name is not an input's.
bool set_input(const analyses::Reflection& reflection, std::string_view name, std::string_view values,
               runtime::Target& target);

}  // namespace tepui::data
