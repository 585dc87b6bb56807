#include "verify/tested_shader.hpp"

#include "input/input.hpp"
#include "passes/pipeline.hpp"
#include "runtime/devices.hpp"
#include "support/error.hpp"

namespace tepui::verify {

TestedShader::TestedShader(ir::Module module, targets::Options options, std::function<void()> progress)
    : module_(std::move(module)),
      specialized_(module_),
      options_(std::move(options)),
      progress_(std::move(progress)),
      reflection_(runtime::specialize(specialized_, options_)) {
  options_.passes.verify_each = true;
}

const ir::Module& TestedShader::flat() {
  if (flat_) return *flat_;
  ir::Module module = specialized_;
  passes::optimize(module, {.level = passes::Level::None, .costs = {.flat = true}, .entry = options_.passes.entry});
  return flat_.emplace(std::move(module));
}

const Program& TestedShader::program(const runtime::Job& job, Program::Options options) {
  progress_();
  return programs_.try_emplace(options, flat(), job, options).first->second;
}

const std::vector<uint32_t>& TestedShader::optimized_words() {
  if (optimized_words_.empty()) optimized_words_ = input::load(compile("spirv", options_), "", {}).words;
  return optimized_words_;
}

TestedShader& TestedShader::optimized() {
  if (!optimized_) optimized_ = std::make_unique<TestedShader>(variant(input::read({.words = optimized_words()})));
  return *optimized_;
}

targets::Options TestedShader::options_for(const Target& target) const {
  targets::Options options = options_;
  if (target.device == "gfx1030") options.wave_size = target.subgroup_size;
  return options;
}

std::string TestedShader::compile(std::string_view compiler, const targets::Options& options) const {
  ir::Module copy = module_;
  return targets::named(compiler).compile(copy, options).output;
}

std::optional<std::string> TestedShader::refusal_by(const Target& target) const {
  try {
    compile(target.compiler, options_for(target));
    return std::nullopt;
  } catch (const InputError& error) {
    return error.what();
  }
}

Contents TestedShader::run(const Target& target, runtime::Job job) const {
  ir::Module copy = specialized_;
  runtime::device_named(target.device).run(copy, reflection_, options_for(target), job);
  return contents_of(std::move(job));
}

}  // namespace tepui::verify
