// Removes what the next stage never reads. Vulkan wants an output for each input that is declared, so a variable goes
// only if the reader declares none of its words. Otherwise it only loses the stores to its unread parts. The optimizer
// then removes the code that computed them. Linear.
#include <algorithm>
#include <set>

#include "analyses/call_graph.hpp"
#include "passes/global_variables.hpp"
#include "passes/link_stages.hpp"
#include "passes/varyings.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

class OutputRemover {
 public:
  OutputRemover(ir::Module& writer, const ir::Module& reader)
      : module_(writer), outputs_(writer, spv::StorageClass::Output) {
    for (const Varyings::Part& part : Varyings(reader, spv::StorageClass::Input).parts) {
      for (uint32_t word = 0; word < analyses::words_of(reader.shape(part.type)); ++word) {
        declared_.insert(part.first_word() + word);
        if (part.is_read) read_.insert(part.first_word() + word);
      }
    }
  }

  bool run() {
    bool changed = false;
    for (ir::Function& function : module_.functions) changed |= remove_unread_stores(function.code);

    std::set<Value> dead;
    for (const auto& [global, variable] : outputs_.variables)
      if (!overlaps(declared_, variable.first_part, variable.part_count) && may_be_private(global)) dead.insert(global);
    make_private(dead);
    return changed || !dead.empty();
  }

 private:
  bool overlaps(const std::set<VaryingWord>& words, size_t first_part, size_t count) const {
    return std::ranges::any_of(std::span(outputs_.parts).subspan(first_part, count), [&](const Varyings::Part& part) {
      const auto next = words.lower_bound(part.first_word());
      return next != words.end() && *next < part.first_word() + analyses::words_of(module_.shape(part.type));
    });
  }

  /// Whether transform feedback writes it to a buffer.
  bool is_captured(Value global) const {
    ir::Type type = outputs_.variables.at(global).type;
    while (module_[type].op == Op::TypeArray) type = module_.element_type(type, 0);
    for (uint32_t member = 0; module_[type].op == Op::TypeStruct && member < module_.element_count(type); ++member)
      if (module_.member_decoration(type, member, spv::Decoration::Offset)) return true;
    return module_.decoration(module_[global], spv::Decoration::Offset).has_value();
  }

  /// One that its own stage reads must still hold its value. The invocations of some stages share their outputs, and
  /// the decorations of a struct's members, or numbers that can only be moved, are not for private memory.
  bool may_be_private(Value global) const {
    const Varyings::Variable& variable = outputs_.variables.at(global);
    if (is_captured(global)) return false;
    if (!variable.is_read) return true;
    ir::Type type = variable.type;
    while (module_[type].op == Op::TypeArray) type = module_.element_type(type, 0);
    const auto stage = spv::ExecutionModel(analyses::find_entry_point(module_, "").literal(0));
    const bool is_shared = variable.is_arrayed || stage == spv::ExecutionModel::TessellationControl;
    return variable.is_only_loaded_and_stored && !is_shared && module_[type].op != Op::TypeStruct &&
           !module_.shape(type).storage_only;
  }

  bool remove_unread_stores(ir::Code& code) const {
    bool changed = false;
    for (Inst& inst : code) {
      const std::optional<Varyings::Reach> reach =
          is_plain_store(inst) ? outputs_.reach_of(code, inst.operand(0)) : std::nullopt;
      if (!reach || overlaps(read_, reach->first_part, reach->part_count)) continue;
      const std::span<const Varyings::Part> parts =
          std::span(outputs_.parts).subspan(reach->first_part, reach->part_count);
      if (std::ranges::any_of(parts, &Varyings::Part::is_read) || is_captured(parts[0].variable)) continue;
      inst = {};
      changed = true;
    }
    if (changed) code.compact();
    return changed;
  }

  void make_private(const std::set<Value>& outputs) {
    constexpr auto kPrivate = spv::StorageClass::Private;
    std::map<Value, Value> replacements;
    for (const Value global : outputs) {
      const Inst old = module_[global];
      const Inst variable = {.op = Op::Variable,
                             .flags = old.flags & ir::Flags::RelaxedPrecision,
                             .type = module_.pointer_type(kPrivate, module_.pointee(old.type))};
      replacements[global] = module_.add_global(variable, old.operands(), {static_cast<uint32_t>(kPrivate)});
    }
    for (ir::Function& function : module_.functions)
      for (Inst& inst : function.code)
        if (ir::is_access_chain(inst.op) && outputs.contains(ir::root_of(function.code, inst.operand(0))))
          inst.type = module_.pointer_type(kPrivate, module_.pointee(inst.type));
    unlist_variables(module_, outputs);
    replace_variables(module_, replacements);
  }

  ir::Module& module_;
  Varyings outputs_;
  std::set<VaryingWord> declared_, read_;  // by the next stage
};

}  // namespace

bool remove_unread_outputs(ir::Module& writer, const ir::Module& reader) { return OutputRemover(writer, reader).run(); }

}  // namespace tepui::passes
