// A shader in each of the forms that verification needs. Each is made when it is first asked for, and every compile
// checks the IR after each pass.
#pragma once

#include <memory>

#include "verify/outputs.hpp"
#include "verify/program.hpp"
#include "verify/verify.hpp"

namespace tepui::verify {

class TestedShader {
 public:
  /// `progress` is called before each run of the interpreter.
  TestedShader(ir::Module module, targets::Options options, std::function<void()> progress);
  /// Another shader with the same options.
  TestedShader variant(ir::Module module) const { return {std::move(module), options_, progress_}; }

  const analyses::Reflection& reflection() const { return reflection_; }
  /// Specialized, with its calls inlined, and not optimized.
  const ir::Module& flat();
  /// The jobs that come with equal options must have images and samplers of the same kinds.
  const Program& program(const runtime::Job& job, Program::Options options);

  /// Tepui's optimized SPIR-V. It keeps its open specialization constants, as `tepui compile` leaves them.
  const std::vector<uint32_t>& optimized_words();
  /// Those words, read back.
  TestedShader& optimized();

  /// Why a target does not take the shader. None if it does.
  std::optional<std::string> refusal_by(const Target& target) const;
  /// On the CPU or the emulator.
  Contents run(const Target& target, runtime::Job job) const;

 private:
  targets::Options options_for(const Target& target) const;
  std::string compile(std::string_view compiler, const targets::Options& options) const;

  ir::Module module_, specialized_;
  targets::Options options_;
  std::function<void()> progress_;
  analyses::Reflection reflection_;
  std::optional<ir::Module> flat_;
  std::map<Program::Options, Program> programs_;
  std::vector<uint32_t> optimized_words_;
  std::unique_ptr<TestedShader> optimized_;
};

}  // namespace tepui::verify
