// The walk, the stage's properties, constants and composites.
#include <algorithm>

#include "ir/effects.hpp"
#include "targets/tgsi/selector.hpp"
#include "wave/entry_point.hpp"

namespace tepui::tgsi {
namespace {

using ir::Op;
using spv::ExecutionMode;
using spv::ExecutionModel;

constexpr uint64_t kMostScalars = 1 << 22;  ///< In a type.
constexpr uint32_t kMostVariables = 1 << 22;
// virglrenderer's limits.
constexpr uint32_t kMostInvocations = 1024, kMostSharedBytes = 32768;

constexpr std::pair<ExecutionMode, std::string_view> kProperties[] = {
    {ExecutionMode::EarlyFragmentTests, "FS_EARLY_DEPTH_STENCIL 1"},
    {ExecutionMode::PostDepthCoverage, "FS_POST_DEPTH_COVERAGE 1"},
    {ExecutionMode::OriginUpperLeft, "FS_COORD_ORIGIN UPPER_LEFT"},
    {ExecutionMode::OriginLowerLeft, "FS_COORD_ORIGIN LOWER_LEFT"},
    {ExecutionMode::PixelCenterInteger, "FS_COORD_PIXEL_CENTER INTEGER"}};

}  // namespace

Selector::Selector(const ir::Module& module)
    : module_(module),
      code_(module.functions.front().code),
      locals_(code_.size()),
      globals_(module.globals.size()),
      sizes_(module.globals.size()),
      needs_array_(module.globals.size()),
      bindings_(module, survey_variables(), function_),
      varyings_(module, code_, function_, builder_),
      exits_(code_, function_) {}

/// Returns the global variables that are used.
std::vector<ir::Value> Selector::survey_variables() {
  std::vector<Value> variables;
  std::vector<bool> is_used(globals_.size());
  const auto use = [&](Value global, Value at) {
    if (module_[global].op != Op::Variable || is_used[global.index()]) return;
    is_used[global.index()] = true;
    variables.push_back(global);
    first_uses_.emplace_back(at, global);
  };
  // These initializers show outside the invocation, so they cannot wait for a use.
  for (const Value global : module_.global_values())
    if (const Inst& variable = module_[global]; variable.op == Op::Variable && variable.operand_count != 0 &&
                                                !ir::is_private(module_.storage_class(variable.type)))
      use(global, Value::local(0));

  std::vector<Value> roots(code_.size());
  Value outermost, outermost_end = Value::local(0);
  for (const Value at : code_.positions()) {
    const Inst& inst = code_[at];
    if (at >= outermost_end) {
      outermost = at;
      outermost_end = ir::opens_construct(inst.op) ? code_.phis(inst.link).last : at.next();
    }
    if (inst.op == Op::DebugInfo || inst.operand_count == 0) continue;
    for (const Value operand : inst.operands())
      if (operand.is_global()) use(operand, outermost);

    const Value from = inst.operand(inst.op == Op::CopyMemory ? 1 : 0);
    const Value root = from.is_local() ? roots[from.index()] : from;
    if (!root || module_[root].op != Op::Variable) continue;
    if (ir::is_access_chain(inst.op) || inst.op == Op::CopyObject) roots[at.index()] = root;
    const bool is_output = module_.storage_class(module_[root].type) == spv::StorageClass::Output;
    if ((is_output && (inst.op == Op::Load || inst.op == Op::CopyMemory)) ||
        (ir::is_access_chain(inst.op) && std::ranges::any_of(inst.operands().subspan(1), &Value::is_local)))
      needs_array_[root.index()] = true;
  }
  return variables;
}

void Selector::declare_stage() {
  std::string& text = function_.declarations;
  switch (varyings_.stage()) {
    case ExecutionModel::Vertex: text = "VERT\n"; break;
    case ExecutionModel::Fragment: text = "FRAG\n"; break;
    case ExecutionModel::GLCompute: {
      const auto [width, height, depth] = wave::workgroup_size(module_);
      text = format(
          "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH {}\nPROPERTY CS_FIXED_BLOCK_HEIGHT {}\nPROPERTY CS_FIXED_BLOCK_DEPTH "
          "{}\n",
          width, height, depth);
      warn_past(kMostInvocations, size_t{width} * height * depth, "invocations in a group", selection_.warnings);
      break;
    }
    default:
      fail("the TGSI target does not support {} shaders",
           name_of(ir::OperandKind::ExecutionModel, uint32_t(varyings_.stage())));
  }
  if (module_.float_mode == ir::FloatMode::Opaque)
    fail("TGSI cannot express the execution modes RoundingModeRTZ and DenormFlushToZero");
  for (const Inst& inst : module_.preamble)
    for (const auto& [mode, property] : kProperties)
      if (inst.op == Op::ExecutionMode && ExecutionMode(inst.literal(0)) == mode)
        text += format("PROPERTY {}\n", property);
}

Selection Selector::run() {
  declare_stage();
  auto first_use = first_uses_.begin();
  for (const Value at : code_.positions()) {
    try {
      for (; first_use != first_uses_.end() && first_use->first == at; ++first_use) declare(first_use->second);
      instruction(at);
      if (function_.variable_count > kMostVariables) fail("the shader has more than {} scalar values", kMostVariables);
    } catch (const InputError& error) {
      fail("{}Op{}: {}", module_.prefix(code_[at].location), name_of(code_[at].op), error.what());
    }
  }
  varyings_.finish();
  selection_.bindings = bindings_.finish(selection_.warnings);
  warn_past(kMostSharedBytes, shared_bytes_, "bytes of shared memory", selection_.warnings);
  return std::move(selection_);
}

void Selector::instruction(Value at) {
  const Inst& inst = code_[at];
  if (inst.op == Op::Phi || inst.op == Op::DebugInfo) return;
  if (is(inst.op, ir::Trait::Control | ir::Trait::Terminator)) return control(at);
  if (inst.op == Op::DemoteToHelperInvocation) return demote(at);
  if (address(at) || handle(at)) return;

  const bool has_result = inst.type && module_[inst.type].op != Op::TypeVoid;
  const uint64_t expected = has_result ? size_of(inst.type).components : 0;
  builder_.is_precise = ir::float_mode_of(module_, inst) != ir::FloatMode::Fast;
  for (const auto subject : {&Selector::composite, &Selector::arithmetic, &Selector::memory, &Selector::linear_algebra,
                             &Selector::image, &Selector::packing, &Selector::two_results}) {
    const std::optional<Components> result = (this->*subject)(inst);
    if (!result) continue;
    if (has_result && result->size() != expected) fail("its operands do not fit its type");
    locals_[at.index()].components = *result;
    return;
  }
  fail("the TGSI target does not support it");
}

Selector::Size Selector::size_of(Type type) {
  if (sizes_[type].rows != 0) return sizes_[type];
  if (const ir::Shape shape = module_.shape(type); shape.length != 0) {
    if (shape.kind != ir::Kind::Bool && shape.bits != 32)
      fail("the TGSI target does not support {}-bit {}", shape.bits,
           shape.kind == ir::Kind::Int ? "integers" : "floats");
    return sizes_[type] = {shape.length, 1};
  }
  const uint32_t count = module_.element_count(type);
  if (count == 0 && module_[type].op != Op::TypeStruct)
    fail("TGSI cannot hold an Op{} as a value", name_of(module_[type].op));
  const Size size = start_of(type, count);
  if (size.components > kMostScalars) fail("a type has more than {} scalars", kMostScalars);
  return sizes_[type] = size;
}

Selector::Size Selector::start_of(Type type, uint32_t index) {
  const bool is_struct = module_[type].op == Op::TypeStruct;
  const uint64_t repeats = is_struct ? 1 : index;
  Size start;
  for (uint32_t i = 0; i < (is_struct ? index : 1); ++i) {
    const Size element = size_of(module_.element_type(type, i));
    start = {start.components + repeats * element.components, start.rows + repeats * element.rows};
  }
  return start;
}

void Selector::flatten(Value global, std::vector<Component>& into) {
  const Inst& inst = module_[global];
  const uint64_t count = size_of(inst.type).components;
  if (const std::optional<uint64_t> bits = module_.scalar_bits(global)) {
    const auto word = static_cast<uint32_t>(*bits);
    into.push_back(Component::immediate(module_.shape(inst.type).kind == ir::Kind::Bool ? 0U - word : word));
  } else if (inst.op == Op::ConstantComposite) {
    for (const Value element : inst.operands()) flatten(element, into);
  } else if (inst.op == Op::ConstantNull || inst.op == Op::Undef) {
    into.insert(into.end(), count, inst.op == Op::Undef ? Component{File::Undefined} : Component::immediate(0));
  } else {
    fail("the TGSI target does not support an Op{} as a value", name_of(inst.op));
  }
}

Components Selector::components(Value value) {
  Selected& known = selected(value);
  if (known.pointer || known.texture) fail("TGSI cannot choose a pointer, an image or a sampler at run time");
  if (value.is_global() && known.components.empty()) {
    std::vector<Component> flat;
    flatten(value, flat);
    known.components = builder_.keep(flat);
  }
  return known.components;
}

Components Selector::operand(const Inst& inst, size_t index) {
  if (index >= inst.operand_count) fail("it has too few operands");
  return components(inst.operand(index));
}

uint32_t Selector::constant_operand(const Inst& inst, size_t index) const {
  const std::optional<uint64_t> bits =
      index < inst.operand_count ? module_.scalar_bits(inst.operand(index)) : std::nullopt;
  if (!bits) fail("operand {} is not a constant", index + 1);
  return static_cast<uint32_t>(*bits);
}

std::optional<Components> Selector::composite(const Inst& inst) {
  const auto start_in = [&](Value whole) {
    Type type = type_of(whole);
    uint64_t start = 0;
    for (const uint32_t index : inst.literals()) {
      if (index >= module_.element_count(type)) fail("index {} is out of range", index);
      start += start_of(type, index).components;
      type = module_.element_type(type, index);
    }
    return start;
  };
  switch (inst.op) {
    case Op::Bitcast:
    case Op::CopyObject:
    case Op::CopyLogical:
    case Op::UConvert:
    case Op::SConvert:
    case Op::FConvert: return operand(inst, 0);
    case Op::Undef:
      return builder_.generate(size_of(inst.type).components, [](size_t) { return Component{File::Undefined}; });
    case Op::CompositeExtract: return operand(inst, 0).slice(start_in(inst.operand(0)), size_of(inst.type).components);
    case Op::CompositeInsert: {
      const Components part = operand(inst, 0), whole = operand(inst, 1);
      const uint64_t start = start_in(inst.operand(1));
      return builder_.generate(whole.size(),
                               [&](size_t i) { return i - start < part.size() ? part[i - start] : whole[i]; });
    }
    case Op::CompositeConstruct: {
      std::vector<Component> all;
      for (const Value element : inst.operands()) std::ranges::copy(components(element), std::back_inserter(all));
      return builder_.keep(all);
    }
    case Op::VectorShuffle: {
      const Components both = builder_.join(operand(inst, 0), operand(inst, 1));
      return builder_.generate(inst.literal_count, [&](size_t i) {
        return inst.literal(i) == UINT32_MAX ? Component{File::Undefined} : both[inst.literal(i)];
      });
    }
    case Op::VectorExtractDynamic: return builder_.pick(operand(inst, 0), operand(inst, 1)[0]);
    case Op::VectorInsertDynamic: return builder_.replace(operand(inst, 0), operand(inst, 2)[0], operand(inst, 1));
    default: return std::nullopt;
  }
}

}  // namespace tepui::tgsi
