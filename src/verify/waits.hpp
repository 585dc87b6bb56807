// Checks that a target keeps the loops that wait on atomic or volatile memory. An ordinary run cannot show that, since
// the signal has usually come before the wait begins. So the signals are taken out of the shader, and on inputs where
// the interpreter then proves that it waits for ever, the target must not end either.
#pragma once

#include "verify/interpreter.hpp"
#include "verify/tested_shader.hpp"

namespace tepui::verify {

/// Drops the atomics that only write, the writes to images, and the volatile stores of anything but zero.
ir::Module without_signals(ir::Module flat);

struct Wait {
  const runtime::Job* job;
  std::string text;  ///< Who waits, and where.
};

/// One of the jobs for each loop in which the shader waits for ever, with subgroups of `lanes`.
std::vector<Wait> find_waits(TestedShader& shader, uint32_t lanes, std::span<const runtime::Job> jobs);

/// Whether the target's code comes to an end. For the Vulkan device, which cannot be stopped, the interpreter runs it.
bool ends_on(const Target& target, TestedShader& shader, uint32_t lanes, runtime::Job job);

}  // namespace tepui::verify
