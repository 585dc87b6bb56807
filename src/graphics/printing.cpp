#include "graphics/printing.hpp"

#include <algorithm>

#include "graphics/context.hpp"
#include "ir/memory.hpp"

namespace tepui::graphics {
namespace {

using ir::Op;

/// The instruction set and the text come first.
constexpr size_t kFirstArgument = 2;

bool is_printing(const ir::Module& module, const ir::Inst& inst) {
  return inst.op == Op::ExtInst && ir::decode_string(module[inst.operand(0)].literals()) == "NonSemantic.DebugPrintf";
}

std::vector<Scalar> words_of(Context& context, ir::Value argument) {
  const ir::Shape shape = context.builder.shape_of(argument);
  std::vector<Scalar> words;
  for (uint32_t i = 0; i < shape.length; ++i) {
    const ir::Value part = shape.length == 1 ? argument : context.builder.extract(argument, i);
    if (shape.kind == ir::Kind::Bool) {
      words.push_back(count(context.scalar(part)));
      continue;
    }
    for (const Scalar word :
         context.split(shape.bits == 64 ? context.builder.emit(Op::Bitcast, context.words_type(2), {part}) : part))
      words.push_back(as_word(word));
  }
  return words;
}

Message describe(const ir::Module& module, const ir::Code& code, const ir::Inst& inst) {
  if (inst.operand_count < kFirstArgument || !inst.operand(1).is_global() || module[inst.operand(1)].op != Op::String)
    fail("DebugPrintf has no format string");
  Message message{ir::decode_string(module[inst.operand(1)].literals())};
  for (const ir::Value argument : inst.operands().subspan(kFirstArgument)) {
    const ir::Type type = ir::definition(module, code, argument).type;
    const ir::Shape shape = type ? module.shape(type) : ir::Shape();
    if (shape.length == 0) fail("DebugPrintf takes only scalars and vectors");
    message.arguments.push_back({.is_wide = shape.bits == 64, .components = shape.length});
  }
  return message;
}

uint32_t words_in_record(const Message& message) {
  uint32_t words = Message::kHeaderWords;
  for (const Message::Argument& argument : message.arguments) words += argument.components * (argument.is_wide ? 2 : 1);
  return words;
}

void append_record(Context& context, const std::vector<Scalar>& words, uint32_t record_words) {
  const BufferView buffer{.binding = kPrintedBinding, .element = context.scalars.word_type, .read_only = false};
  const Scalar device = context.word(static_cast<uint32_t>(spv::Scope::Device)), relaxed = context.word(0);
  const Scalar index = context.scalars.emit(
      Op::AtomicIAdd, context.scalars.word_type,
      {context.scalar(context.pointer(buffer, context.word(0))), device, relaxed, context.word(1)});
  // Without the test, the offset of a record far past the end would wrap round.
  when(index < apply(Op::UDiv, context.length(buffer) - 1, record_words), [&] {
    for (uint32_t i = 0; i < words.size(); ++i)
      context.store(context.pointer(buffer, index * record_words + (1 + i)), words[i].value());
  });
}

}  // namespace

bool prints(const ir::Module& module) {
  if (module.functions.empty()) return false;
  return std::ranges::any_of(module.functions.front().code,
                             [&](const ir::Inst& inst) { return is_printing(module, inst); });
}

Printing lower_printing(ir::Module& module) {
  Printing printing;
  Context context(module);
  for (const ir::Inst& inst : context.source)
    if (is_printing(module, inst))
      printing.record_words = std::max(printing.record_words, words_in_record(describe(module, context.source, inst)));

  while (const ir::Value at = context.rewriter.next()) {
    if (!is_printing(module, context.source[at])) {
      context.rewriter.copy(at);
      continue;
    }
    std::vector<Scalar> words = {context.word(static_cast<uint32_t>(printing.messages.size()))};
    printing.messages.push_back(describe(module, context.source, context.source[at]));
    for (const Scalar id : context.built_in(spv::BuiltIn::GlobalInvocationId, 3)) words.push_back(id);
    for (const ir::Value argument : context.source[at].operands().subspan(kFirstArgument))
      for (const Scalar word : words_of(context, context.rewriter.map(argument))) words.push_back(word);
    append_record(context, words, printing.record_words);
  }
  context.finish();
  return printing;
}

}  // namespace tepui::graphics
