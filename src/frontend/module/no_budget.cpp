// In place of preprocessing_budget.cpp, where the linker cannot stand in for a function of glslang. Nothing is stopped.
#include "frontend/module/preprocessing_budget.hpp"

namespace tepui::budget {

bool run(size_t /*stack_bytes*/, const std::function<void()>& preprocess) {
  preprocess();
  return true;
}

void add_steps(size_t /*steps*/) {}

}  // namespace tepui::budget
