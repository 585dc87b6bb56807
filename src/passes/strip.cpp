// Removes debug information, or all that is non-semantic, when asked to. Linear.
#include <algorithm>

#include "passes/passes.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Op;

bool is_reflection(const Inst& note) {
  using enum spv::Decoration;
  if (note.op != Op::DecorateString && note.op != Op::MemberDecorateString && note.op != Op::DecorateId) return false;
  const auto decoration = spv::Decoration(note.literal(note.op == Op::MemberDecorateString ? 1 : 0));
  return decoration == UserSemantic || decoration == UserTypeGOOGLE || decoration == CounterBuffer;
}

class Stripper {
 public:
  Stripper(ir::Module& module, const Options& options)
      : module_(module), debug_(options.strip_debug), non_semantic_(options.strip_nonsemantic) {}

  void run() {
    for (Inst& note : module_.annotations) note.notes = first_kept(note.notes);
    strip(module_.globals);
    for (ir::Function& function : module_.functions) {
      strip(function.code);
      function.code.compact();
    }
    strip(module_.preamble);
    module_.preamble.compact();
    for (Inst& inst : module_.globals)
      if (inst.op == Op::ExtInstImport && is_stripped_set(inst)) inst.op = Op::Nop;
    for (ir::Place& place : module_.places) {
      if (debug_) place.file = {};
      if (is_stripped(place.debug_line[0])) place.debug_line = {};
      if (is_stripped(place.scope)) place.scope = place.inlined_at = {};
    }
    if (debug_) remove_unused_strings();
  }

 private:
  /// Notes link to earlier ones, whose own links are up to date by then.
  ir::Note first_kept(ir::Note note) const {
    if (!note) return note;
    const Inst& inst = module_[note];
    const bool goes = inst.op == Op::Name || inst.op == Op::MemberName ? debug_ : non_semantic_ && is_reflection(inst);
    return goes ? inst.notes : note;
  }

  bool is_stripped_set(const Inst& import) const {
    const std::string name = ir::decode_string(import.literals());
    return (debug_ && name.find("DebugInfo") != std::string::npos) ||
           (non_semantic_ && name.starts_with("NonSemantic."));
  }

  bool is_stripped(ir::Value value) const { return value.is_global() && module_[value].op == Op::Nop; }

  bool goes(const Inst& inst) const {
    switch (inst.op) {
      case Op::DebugInfo:
      case Op::ExtInst:
        return is_stripped_set(module_[inst.operand(0)]) ||
               std::ranges::any_of(inst.operands(), [&](ir::Value operand) { return is_stripped(operand); });
      case Op::Source:
      case Op::SourceContinued:
      case Op::SourceExtension:
      case Op::ModuleProcessed: return debug_;
      case Op::Extension: {
        const std::string name = ir::decode_string(inst.literals());
        return non_semantic_ && (name == "SPV_KHR_non_semantic_info" || name == "SPV_GOOGLE_hlsl_functionality1" ||
                                 name == "SPV_GOOGLE_user_type");
      }
      default: return false;
    }
  }

  void strip(ir::Code& code) const {
    for (Inst& inst : code) {
      inst.notes = first_kept(inst.notes);
      if (goes(inst)) inst = {};
    }
  }

  void remove_unused_strings() {
    std::vector<bool> used(module_.globals.size());
    const auto note_uses = [&](const ir::Code& code) {
      for (const Inst& inst : code)
        for (const ir::Value operand : inst.operands())
          if (operand.is_global()) used[operand.index()] = true;
    };
    note_uses(module_.globals);
    for (const ir::Function& function : module_.functions) note_uses(function.code);
    for (const ir::Value global : module_.global_values())
      if (module_[global].op == Op::String && !used[global.index()]) module_.globals[global] = {};
  }

  ir::Module& module_;
  bool debug_, non_semantic_;
};

}  // namespace

void strip(ir::Module& module, const Options& options) {
  if (options.strip_debug || options.strip_nonsemantic) Stripper(module, options).run();
}

}  // namespace tepui::passes
