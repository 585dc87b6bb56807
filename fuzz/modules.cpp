// The two ways in for a module, and all that a user can ask for afterwards, short of running it.
#include "data/places.hpp"
#include "ir/text.hpp"
#include "ir/verify.hpp"
#include "passes/pipeline.hpp"
#include "reader/reader.hpp"
#include "runtime/devices.hpp"
#include "support/error.hpp"
#include "targets.hpp"

namespace tepui::fuzz {
namespace {

/// One refusal does not keep the module from the steps after it.
template <class Step>
void try_on_copy(ir::Module module, Step step) {
  try {
    step(module);
  } catch (const InputError&) {
    return;
  }
}

/// For steps that have no right to refuse.
template <class Step>
void must_accept(std::string_view what, Step step) {
  try {
    step();
  } catch (const InputError& error) {
    throw InternalError(format("{}: {}", what, error.what()));
  }
}

void compile_for_every_target(const ir::Module& module, uint32_t choices) {
  const auto chosen = [&](unsigned bit) { return (choices >> bit & 1) != 0; };
  targets::Options options = {.lanes = chosen(4) ? 16U : 0U, .wave_size = chosen(5) ? 64U : 32U};
  options.passes.level = chosen(6) ? passes::Level::None : chosen(7) ? passes::Level::Size : passes::Level::Speed;
  options.passes.strip_debug = options.passes.strip_nonsemantic = chosen(8);
  try_on_copy(module, [&](ir::Module& copy) { data::describe(runtime::specialize(copy, options)); });
  for (const targets::TargetInfo& target : targets::all()) {
    options.assembly = chosen(9) && target.name != "spirv";  // That text is SPIRV-Tools' work.
    try_on_copy(module, [&](ir::Module& copy) { target.compile(copy, options); });
  }
}

}  // namespace

void spirv(std::string_view bytes) {
  constexpr size_t kGeneratorWord = 2;
  const std::vector<uint32_t> words = words_in(bytes);
  const ir::Module module = reader::read(words);
  must_accept("the reader's result is malformed", [&] { ir::verify(module); });
  compile_for_every_target(module, words[kGeneratorWord]);
}

void text(std::string_view bytes) {
  const ir::Module module = ir::parse(bytes);
  must_accept("printed text does not parse", [&] { ir::parse(ir::print(module)); });
  try_on_copy(module, [](ir::Module& copy) { passes::optimize(copy, {.verify_each = true}); });
  compile_for_every_target(module, static_cast<uint32_t>(bytes.size()) << 4);
}

}  // namespace tepui::fuzz
