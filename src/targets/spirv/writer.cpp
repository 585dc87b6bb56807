#include "targets/spirv/writer.hpp"

#include <algorithm>
#include <map>

#include "targets/spirv/exits.hpp"
#include "targets/spirv/function_writer.hpp"

namespace tepui::spirv {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

constexpr uint32_t kGenerator = 0;  // the number for tools that have not registered one

class ModuleWriter {
 public:
  explicit ModuleWriter(ir::Module& module) : module_(module), encoder_(module) {}

  Binary write() {
    Binary binary;
    size_t size = 0;
    for (ir::Function& function : module_.functions) {
      legalize_exits(module_, function.code);
      size += function.code.size();
    }
    functions_.reserve(5 * size);
    globals_.reserve(5 * module_.globals.size());
    for (const ir::Function& function : module_.functions)
      binary.instructions += write_function(module_, function, encoder_, functions_);
    written_.resize(module_.globals.size());
    for (const Value global : module_.global_values()) write_global(global);
    if (in_line_) put(globals_, spv::Op::OpNoLine, {});
    for (const Inst& inst : module_.preamble) encoder_.encode(section_of(inst.op), inst);

    binary.words = {spv::MagicNumber, module_.version, kGenerator, encoder_.bound(), 0};
    const std::array sections{
        &capabilities_, &extensions_, &encoder_.imports, &memory_model_, &entry_points_,        &modes_,
        &strings_,      &sources_,    &encoder_.names,   &processes_,    &encoder_.annotations, &globals_,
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

  bool looks_forward(Value global) const {
    const Inst& inst = module_[global];
    return ir::decode_string(module_[inst.operand(0)].literals()).starts_with("NonSemantic.") &&
           std::ranges::any_of(inst.operands(), [&](Value operand) {
             return operand >= global && !written_[operand.index()] && module_[operand].op != Op::String;
           });
  }

  void write_global(Value global) {
    const Inst& inst = module_[global];
    if (inst.op == Op::Nop || inst.op == Op::Function || written_[global.index()]) return;
    for (const Value operand : inst.operands())  // passes add this one late
      if (is_debug(module_[operand], ir::DebugOp::InfoNone) && !is_debug(inst, ir::DebugOp::InfoNone))
        write_global(operand);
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
    const size_t start = section.size();
    encoder_.encode(section, inst, encoder_.id(global));
    if ((inst.op == Op::DebugInfo || inst.op == Op::ExtInst) && looks_forward(global))
      section[start] += info(Op::ExtInstWithForwardRefsKHR).number - info(Op::ExtInst).number;
    written_[global.index()] = true;
    for (auto [pointer, last] = waiting_pointers_.equal_range(global); pointer != last; ++pointer)
      encoder_.encode(globals_, module_[pointer->second], encoder_.id(pointer->second));
  }

  ir::Module& module_;
  Encoder encoder_;
  Section capabilities_, extensions_, memory_model_, entry_points_, modes_, strings_, sources_, processes_, globals_,
      functions_;
  std::multimap<Value, Value> waiting_pointers_;  // by what they point to
  std::vector<bool> written_;
  bool in_line_ = false;
};

}  // namespace

Binary write(ir::Module& module) { return ModuleWriter(module).write(); }

}  // namespace tepui::spirv
