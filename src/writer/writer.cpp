#include "writer/writer.hpp"

#include <algorithm>
#include <map>

#include "writer/function_writer.hpp"

namespace tepui::writer {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

constexpr uint32_t kGenerator = 0;  // the number for tools that have not registered one

class ModuleWriter {
 public:
  ModuleWriter(ir::Module& module, ScopeForm form, Id first_id)
      : module_(module), scope_form_(form), encoder_(module, first_id) {}

  Binary write() {
    Binary binary;
    size_t size = 0;
    for (ir::Function& function : module_.functions) {
      legalize_exits(module_, function.code, scope_form_);
      size += function.code.size();
    }
    functions_.reserve(5 * size);
    globals_.reserve(5 * module_.globals.size());
    place_remarks();
    binary.instructions = write_functions();
    written_.resize(module_.globals.size());
    for (const Value global : module_.global_values()) write_global(global);
    for (const Value remark : early_remarks_) write_remark(remark);
    if (in_line_) put(globals_, spv::Op::OpNoLine, {});
    for (const Inst& inst : module_.preamble) encoder_.encode(section_of(inst.op), inst);

    binary.words = {spv::MagicNumber, module_.version, kGenerator, encoder_.bound(), 0};
    const std::array sections{&capabilities_,
                              &extensions_,
                              &encoder_.imports,
                              &memory_model_,
                              &entry_points_,
                              &modes_,
                              &strings_,
                              &sources_,
                              &encoder_.names,
                              &processes_,
                              &encoder_.annotations,
                              &globals_,
                              &imported_functions_,
                              &functions_};
    size = binary.words.size();
    for (const Section* section : sections) size += section->size();
    binary.words.reserve(size);
    for (const Section* section : sections) binary.words.insert(binary.words.end(), section->begin(), section->end());
    return binary;
  }

 private:
  Section& section_of(Op op) {
    switch (op) {
      case Op::Capability: return capabilities_;
      case Op::Extension: return extensions_;
      case Op::ExtInstImport: return encoder_.imports;
      case Op::MemoryModel:
      case Op::SamplerImageAddressingModeNV: return memory_model_;
      case Op::EntryPoint: return entry_points_;
      case Op::ExecutionMode:
      case Op::ExecutionModeId: return modes_;
      case Op::String: return strings_;
      case Op::Source:
      case Op::SourceContinued:
      case Op::SourceExtension: return sources_;
      case Op::ModuleProcessed: return processes_;
      default: return globals_;
    }
  }

  static bool is_remark(const Inst& inst) { return inst.op == Op::DebugInfo || inst.op == Op::ExtInst; }

  /// Remarks, which are debug information and non-semantic instructions, follow the other globals. One that names a
  /// function, itself or through another, follows that function.
  void place_remarks() {
    std::map<Value, size_t> follows;  // the index of a function
    for (const Value global : module_.global_values()) {
      const Inst& inst = module_[global];
      if (!is_remark(inst)) continue;
      for (const Value operand : inst.op == Op::ExtInst ? inst.operands() : ir::Values()) {
        if (module_[operand].op == Op::Function && operand < global)
          follows[global] = std::max(follows[global], module_.function_index(operand));
        else if (const auto named = follows.find(operand); named != follows.end())
          follows[global] = std::max(follows[global], named->second);
      }
      if (const auto late = follows.find(global); late != follows.end())
        late_remarks_.emplace(late->second, global);
      else
        early_remarks_.push_back(global);
    }
  }

  /// Returns how many instructions they have.
  uint32_t write_functions() {
    uint32_t count = 0;
    for (size_t index = 0; index < module_.functions.size(); ++index) {
      const ir::Function& function = module_.functions[index];
      Section& section = module_.is_imported(module_[function.id]) ? imported_functions_ : functions_;
      count += write_function(module_, function, encoder_, section, scope_form_);
      for (auto [remark, last] = late_remarks_.equal_range(index); remark != last; ++remark)
        encoder_.encode(functions_, module_[remark->second], encoder_.id(remark->second));
    }
    return count;
  }

  bool looks_forward(Value remark) const {
    const Inst& inst = module_[remark];
    return ir::decode_string(module_[inst.operand(0)].literals()).starts_with("NonSemantic.") &&
           std::ranges::any_of(inst.operands(), [&](Value operand) { return !written_[operand.index()]; });
  }

  void write_remark(Value remark) {
    const Inst& inst = module_[remark];
    if (written_[remark.index()]) return;
    // Where its variable or function was removed, it names a DebugInfoNone that was added later.
    if (is_debug(inst, ir::DebugOp::GlobalVariable) || is_debug(inst, ir::DebugOp::Function))
      for (const Value operand : inst.operands())
        if (is_debug(module_[operand], ir::DebugOp::InfoNone)) write_remark(operand);
    const size_t start = globals_.size();
    encoder_.encode(globals_, inst, encoder_.id(remark));
    if (looks_forward(remark)) globals_[start] += info(Op::ExtInstWithForwardRefsKHR).number - info(Op::ExtInst).number;
    written_[remark.index()] = true;
  }

  void write_global(Value global) {
    const Inst& inst = module_[global];
    if (inst.op == Op::Nop || inst.op == Op::Function || is_remark(inst)) return;
    written_[global.index()] = true;
    if (inst.op == Op::ExtInstImport && ir::decode_string(inst.literals()) == "GLSL.std.450")
      return;  // added on demand
    if (inst.op == Op::TypePointer && inst.operand(0) > global) {
      put(globals_, spv::Op::OpTypeForwardPointer, {encoder_.id(global), inst.literal(0)});
      return void(waiting_pointers_.emplace(inst.operand(0), global));
    }
    Section& section = section_of(inst.op);
    const ir::Place place = inst.location ? module_.places[inst.location] : ir::Place();
    if (place.file && inst.op == Op::Variable) {
      put(section, spv::Op::OpLine, {encoder_.id(place.file), place.line, place.column});
      in_line_ = true;
    }
    encoder_.encode(section, inst, encoder_.id(global));
    for (auto [pointer, last] = waiting_pointers_.equal_range(global); pointer != last; ++pointer)
      encoder_.encode(globals_, module_[pointer->second], encoder_.id(pointer->second));
  }

  ir::Module& module_;
  ScopeForm scope_form_;
  Encoder encoder_;
  Section capabilities_, extensions_, memory_model_, entry_points_, modes_, strings_, sources_, processes_, globals_,
      imported_functions_, functions_;
  std::vector<Value> early_remarks_;
  std::multimap<size_t, Value> late_remarks_;     // by the function that they follow
  std::multimap<Value, Value> waiting_pointers_;  // by what they point to
  std::vector<bool> written_;
  bool in_line_ = false;
};

}  // namespace

Binary write(ir::Module& module, ScopeForm form, uint32_t first_id) {
  return ModuleWriter(module, form, first_id).write();
}

}  // namespace tepui::writer
