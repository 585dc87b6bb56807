// The inputs on which a shader is compared: the user's own, or the best that a search of made-up ones finds.
#pragma once

#include "verify/tested_shader.hpp"

namespace tepui::verify {

struct ChosenInputs {
  /// Where the search began. A program that is made for one of them serves for all, and for `jobs`.
  std::vector<runtime::Job> schemes;
  std::vector<runtime::Job> jobs;  ///< There is at least one.
  /// The verdict, if the shader does no real work without a fault. The first job then shows it.
  std::optional<Report> fault;
  std::string unchecked;  ///< Why the interpreter cannot run the shader. Empty if it can.
  double coverage = 0;    ///< The share of the code that the jobs reach.
  std::vector<std::string> notes;
};

/// These two throw a Report if the shader can be given no inputs.
void check_stage(const analyses::Reflection& reflection);
/// `lanes` is the size of the interpreter's subgroups.
ChosenInputs choose_inputs(TestedShader& shader, const Settings& settings, uint32_t lanes);

}  // namespace tepui::verify
