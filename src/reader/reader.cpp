// Reads what lies outside the functions. Names and decorations wait with their ID until it is defined.
#include "reader/reader.hpp"

#include <algorithm>
#include <utility>

#include "analyses/call_graph.hpp"
#include "ir/check_module.hpp"
#include "ir/verify.hpp"
#include "reader/function_reader.hpp"
#include "support/arithmetic.hpp"
#include "support/limits.hpp"

namespace tepui::reader {
namespace {

using ir::Flags;
using ir::Op;
using ir::Value;

class ModuleReader {
 public:
  ModuleReader(std::span<const uint32_t> words, ir::Module& module) : module_(module), decoder_(words, module) {
    constexpr size_t kMadeByPasses = 64;
    module.globals.reserve(decoder_.global_count * 5 / 4 + kMadeByPasses);
    module.annotations.reserve(decoder_.note_count);
  }

  void read() {
    try {
      for (Encoded inst = decoder_.begin(); inst != decoder_.end(); inst = inst.next()) inst = read_instruction(inst);
      for (const Forward& forward : forwards_) {
        decoder_.current = forward.user;
        *forward.operand = decoder_.value(forward.id.index());
      }
    } catch (const InputError& error) {
      fail("SPIR-V word {}: {}", decoder_.current_offset(), error.what());
    }
    ir::check_module(module_);
    analyses::callees_first(module_);  // refuses recursion
  }

 private:
  struct Forward {
    Value* operand;
    Id id;
    Encoded user;
  };

  /// Returns the last instruction that it read.
  Encoded read_instruction(Encoded inst) {
    decoder_.current = inst;
    const Op op = Decoder::op(inst);
    if (is(op, ir::Trait::Preamble)) {
      const Decoded& decoded = decoder_.decode(inst, true);
      module_.declare(op, decoded.operands, decoded.literals);
      defer(decoded, module_.preamble);
      return inst;
    }
    if (is(op, ir::Trait::Note)) {
      const Decoded& decoded = decoder_.decode(inst, true, 1);
      annotate(inst[0], op, decoded.operands, decoded.literals);
      defer(decoded, module_.annotations);
      return inst;
    }
    switch (op) {
      case Op::Nop: break;
      case Op::DecorationGroup: has_groups_ = true; break;
      case Op::GroupDecorate:
      case Op::GroupMemberDecorate: apply_group(inst, op == Op::GroupMemberDecorate); break;
      case Op::Line: {
        const Decoded& line = decoder_.decode(inst);
        if (module_[line.operands[0]].op != Op::String) fail("Line needs a String");
        location_ = module_.places.add({line.operands[0], line.literals[0], line.literals[1]});
        break;
      }
      case Op::NoLine: location_ = {}; break;
      case Op::TypeForwardPointer: {
        const Id id = decoder_.id(inst[0]);
        if (spv::StorageClass(inst[1]) != spv::StorageClass::PhysicalStorageBuffer)
          fail("a forward pointer must be the address of a struct");
        decoder_.define(id, module_.add_global({.op = Op::TypePointer, .flags = Flags::Decorated}, {}, {inst[1]}));
        break;
      }
      case Op::Function:
        if (module_.functions.empty()) declare_functions();
        module_.globals[decoder_.value(inst[1])].location = std::exchange(location_, {});
        return read_function(decoder_, module_, inst);
      default: read_global(inst);
    }
    return inst;
  }

  /// Has the forward references of `decoded`, which is the last instruction of `code`, filled in at the end.
  void defer(const Decoded& decoded, ir::Code& code) {
    for (const auto& [position, id] : decoded.forward)
      forwards_.push_back({&code[Value::local(code.size() - 1)].operands()[position], id, decoder_.current});
  }

  void annotate(uint32_t target, Op op, ir::Values operands, ir::Words literals) {
    Decoder::Entry& entry = decoder_[decoder_.id(target)];
    if (entry.value && module_[entry.value].op != Op::String && module_[entry.value].op != Op::ExtInstImport)
      fail("{} comes after the definition of its target", name_of(op));
    ir::Inst holder{.flags = entry.flags, .notes = entry.notes};
    if (has_groups_ && op == Op::Decorate && module_.decoration(holder, spv::Decoration(literals[0])))
      return;  // groups may overlap
    module_.annotate(holder, op, operands, literals);
    entry.flags = holder.flags;
    entry.notes = holder.notes;
  }

  void apply_group(Encoded inst, bool to_members) {
    const Decoder::Entry group = decoder_[decoder_.id(inst[0])];
    for (uint32_t at = 1; at + 1 < inst.size(); at += to_members ? 2 : 1) {
      const auto apply = [&](Op op, ir::Words literals) {
        std::vector<uint32_t> words(literals.begin(), literals.end());
        if (to_members) words.insert(words.begin(), inst[at + 1]);
        annotate(inst[at],
                 !to_members          ? op
                 : op == Op::Decorate ? Op::MemberDecorate
                                      : Op::MemberDecorateString,
                 {}, words);
      };
      for (const auto& [flag, decoration] : ir::kFlagDecorations)
        if (has(group.flags, flag)) apply(Op::Decorate, {static_cast<uint32_t>(decoration)});
      for (ir::Note note = group.notes; note; note = module_[note].notes) {
        if (module_[note].operand_count != 0) fail("DecorateId on a decoration group is not supported");
        if (module_[note].op == Op::Decorate || module_[note].op == Op::DecorateString)
          apply(module_[note].op, module_[note].literals());
      }
      if (module_.annotations.size() > limits::kDecorations)
        fail("the module has more than the limit of {} decorations", limits::kDecorations);
    }
  }

  void declare_functions() {
    module_.functions.reserve(decoder_.functions.size());
    for (const Encoded function : decoder_.functions) read_global(function);
  }

  void read_global(Encoded inst) {
    const bool is_extended = inst.opcode() == spv::Op::OpExtInst || Decoder::op(inst) == Op::ExtInstWithForwardRefsKHR;
    Decoded& decoded = decoder_.decode(inst, is_extended);
    const Op op = decoded.op;
    if (!may_be_global(op)) fail("{} is outside a function", name_of(op));
    decoder_.expand_replication();
    check_types(module_, {}, decoded);
    // Scalars and vectors of zeros are spelt out everywhere else, but shared memory takes only this form.
    Value zeros;
    if (op == Op::Variable && !decoded.operands.empty() &&
        module_.storage_class(decoded.type) == spv::StorageClass::Workgroup) {
      zeros = module_.intern({Op::ConstantNull, module_.pointee(decoded.type)});
      decoded.operands = {&zeros, 1};
    }
    const Decoder::Entry entry = decoder_[decoded.result];
    const ir::Inst header{
        .op = decoded.op, .flags = entry.flags, .type = decoded.type, .location = location_, .notes = entry.notes};

    if (op == Op::TypePointer && entry.value && module_[entry.value].op == op &&
        !module_.pointee(as_type(entry.value))) {
      if (decoded.literals[0] != module_[entry.value].literal(0)) fail("a forward pointer changes its storage class");
      return module_.define_type(as_type(entry.value), header, decoded.operands, decoded.literals);
    }
    if (!is_shared(decoded.op) || has(entry.flags, Flags::Decorated)) {
      decoder_.define(decoded.result, module_.add_global(header, decoded.operands, decoded.literals));
      return defer(decoded, module_.globals);
    }
    decoder_.define(decoded.result, op == Op::ConstantNull ? module_.null_constant(decoded.type)
                                                           : module_.intern(decoded, entry.notes));
  }

  ir::Module& module_;
  Decoder decoder_;
  std::vector<Forward> forwards_;
  ir::Location location_;
  bool has_groups_ = false;
};

}  // namespace

ir::Module read(std::span<const uint32_t> words) {
  std::vector<uint32_t> swapped;
  if (!words.empty() && words[0] == byte_swapped(spv::MagicNumber)) {
    for (const uint32_t word : words) swapped.push_back(byte_swapped(word));
    words = swapped;
  }
  ir::Module module;
  ModuleReader(words, module).read();
  return module;
}

}  // namespace tepui::reader
