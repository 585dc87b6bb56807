#include "ir/module.hpp"

#include <algorithm>

#include "ir/newer_enumerants.hpp"
#include "ir/numbers.hpp"
#include "support/limits.hpp"

namespace tepui::ir {
namespace {

using spv::Decoration;
using spv::StorageClass;

FloatMode float_mode_under(spv::ExecutionMode mode) {
  using enum spv::ExecutionMode;
  if (mode == DenormFlushToZero || mode == RoundingModeRTZ) return FloatMode::Opaque;
  if (mode == newer::kFastMathDefault) return FloatMode::Exact;
  if (mode == SignedZeroInfNanPreserve || mode == DenormPreserve || mode == RoundingModeRTE)
    return FloatMode::Contracting;
  return FloatMode::Fast;
}

Flags flag_of(Decoration decoration) {
  const auto* found = std::ranges::find(kFlagDecorations, decoration, &FlagDecoration::decoration);
  return found == std::end(kFlagDecorations) ? Flags::Decorated : found->flag;
}

/// The decoration that a note gives to its target or to a member.
std::optional<Decoration> decoration_in(const Inst& note) {
  if (note.op == Op::Decorate) return Decoration(note.literal(0));
  if (note.op == Op::MemberDecorate) return Decoration(note.literal(1));
  return std::nullopt;
}

Sharing sharing_under(std::optional<Decoration> decoration) {
  if (decoration == Decoration::Volatile) return Sharing::Volatile;
  return decoration == Decoration::Coherent ? Sharing::Coherent : Sharing::None;
}

uint8_t small_numbers_equal_to(uint64_t bits, Shape shape) {
  const auto bit = [](int number) { return static_cast<uint8_t>(1 << (number - kLeastNumber)); };
  if (shape.kind == Kind::Bool) return bits != 0 ? bit(1) | bit(-1) : bit(0);
  const double number = shape.kind == Kind::Float ? to_double(bits, shape.bits) : double(sign_extend(bits, shape.bits));
  const bool is_small = number >= kLeastNumber && number <= kGreatestNumber && number == int(number);
  return is_small ? bit(int(number)) : 0;
}

bool is_array(const Inst& type) { return type.op == Op::TypeArray || type.op == Op::TypeRuntimeArray; }

}  // namespace

void Module::declare(Op op, Values operands, Words literals) {
  preamble.add({op}, operands, literals);
  if (op == Op::Capability && !has_capability(spv::Capability(literals[0])))
    capabilities_.push_back(spv::Capability(literals[0]));
  if (op == Op::ExecutionMode || op == Op::ExecutionModeId)
    float_mode = std::max(float_mode, float_mode_under(spv::ExecutionMode(literals[0])));
}

bool Module::has_capability(spv::Capability capability) const {
  return std::ranges::count(capabilities_, capability) != 0;
}

Value Module::add_global(const Inst& inst, Values operands, Words literals) {
  const Value added = Value::global(globals.add(inst, operands, literals).index());
  facts_.push_back(derive_facts(globals[added]));
  strongest_sharing_ = std::max(strongest_sharing_, facts_.back().sharing);
  if (is(inst.op, Trait::DeclaresType)) facts_.back().shape = derive_shape(as_type(added));
  has_cooperative_matrices_ |= inst.op == Op::TypeCooperativeMatrixKHR || inst.op == Op::TypeCooperativeMatrixNV;
  return added;
}

void Module::define_type(Type type, const Inst& inst, Values operands, Words literals) {
  const Inst definition = globals[globals.add(inst, operands, literals)];
  globals.pop_back();
  globals[as_value(type)] = definition;
  facts_[type.index()].sharing = derive_facts(definition).sharing;
  strongest_sharing_ = std::max(strongest_sharing_, sharing(as_value(type)));
}

Value Module::intern(const Expression& expression, Note notes) {
  const uint32_t hash = expression.hash();
  if (const Value found = interned_.find(globals, expression, hash)) return found;
  const Value added =
      add_global({.op = expression.op, .flags = expression.flags, .type = expression.type, .notes = notes},
                 expression.operands, expression.literals);
  interned_.insert(added, hash);
  return added;
}

Function& Module::add_function(Value id, Code code) {
  facts_[id.index()].function = static_cast<uint32_t>(functions.size());
  functions.push_back({id, std::move(code)});
  return functions.back();
}

void Module::index_functions() {
  for (uint32_t index = 0; index < functions.size(); ++index) facts_[functions[index].id.index()].function = index;
}

Module::Facts Module::derive_facts(const Inst& inst) const {
  Facts facts;
  switch (inst.op) {
    case Op::ConstantTrue:
    case Op::ConstantFalse:
    case Op::Constant:
    case Op::ConstantNull:
    case Op::ConstantComposite: return derive_constant(inst);
    case Op::Variable: facts.sharing = sharing(as_value(inst.type)); break;
    default:
      if (!is(inst.op, Trait::DeclaresType)) return facts;
      for (const Value operand : inst.operands()) facts.sharing = std::max(facts.sharing, sharing(operand));
  }
  for (Note note = inst.notes; note; note = (*this)[note].notes) {
    const std::optional<Decoration> decoration = decoration_in((*this)[note]);
    facts.sharing = std::max(facts.sharing, sharing_under(decoration));
    if (decoration != Decoration::BuiltIn) continue;
    // These change on a demotion or when a hit is reported, whatever their decorations say.
    const auto built_in = spv::BuiltIn((*this)[note].literals().back());
    if (built_in == spv::BuiltIn::HelperInvocation || built_in == spv::BuiltIn::RayTmaxKHR)
      facts.sharing = Sharing::Volatile;
  }
  facts.read_only = inst.op == Op::Variable && facts.sharing == Sharing::None && derive_read_only(inst);
  return facts;
}

Module::Facts Module::derive_constant(const Inst& inst) const {
  const Shape type = shape(inst.type);
  Facts facts;
  facts.is_constant = std::ranges::all_of(inst.operands(), [&](Value element) { return is_constant(element); });
  if (type.length == 0 || inst.op == Op::ConstantNull) return facts;
  if (inst.op == Op::ConstantComposite) {
    const std::optional<uint64_t> first = scalar_bits(inst.operand(0));
    facts.is_splat = first && std::ranges::count(inst.operands(), inst.operand(0)) == inst.operand_count;
    facts.bits = first.value_or(0);
    if (facts.is_splat) facts.small_numbers = small_numbers(inst.operand(0));
    return facts;
  }
  facts.is_splat = facts.is_scalar = true;
  facts.bits = inst.op != Op::Constant ? inst.op == Op::ConstantTrue
               : type.bits == 64       ? inst.literal(0) | uint64_t{inst.literal(1)} << 32
                                       : truncate(inst.literal(0), type.bits);
  facts.small_numbers = small_numbers_equal_to(facts.bits, type);
  return facts;
}

bool Module::derive_read_only(const Inst& variable) const {
  const StorageClass storage = storage_class(variable.type);
  if (storage != StorageClass::Uniform)
    return storage == StorageClass::Input || storage == StorageClass::UniformConstant ||
           storage == StorageClass::PushConstant;
  Type block = pointee(variable.type);
  while (block && is_array((*this)[block])) block = element_type(block, 0);
  return block && decoration((*this)[block], Decoration::Block);
}

Shape Module::derive_shape(Type type) const {
  const Inst& inst = (*this)[type];
  Shape result;
  const auto scalar = [&](Kind kind, uint32_t bits) {
    result.kind = kind;
    result.bits = static_cast<uint8_t>(bits);
    result.length = 1;
    result.component = type;
  };
  switch (inst.op) {
    case Op::TypeVoid:
    case Op::TypeFunction: break;
    case Op::TypeBool: scalar(Kind::Bool, 1); break;
    case Op::TypeInt:
      scalar(Kind::Int, inst.literal(0));
      result.is_signed = inst.literal(1) != 0;
      result.storage_only =
          result.bits < 32 && !has_capability(result.bits == 8 ? spv::Capability::Int8 : spv::Capability::Int16);
      break;
    case Op::TypeFloat:
      if (inst.literal_count == 1) scalar(Kind::Float, inst.literal(0));  // else another encoding than IEEE's
      result.storage_only = inst.literal(0) < 32 && !has_capability(spv::Capability::Float16);
      break;
    case Op::TypeVector:
      if (const Shape component = shape(as_type(inst.operand(0))); component.length == 1 && inst.literal(0) <= 4) {
        result = component;
        result.length = static_cast<uint8_t>(inst.literal(0));
      }
      break;
    case Op::TypePointer:
    case Op::TypeUntypedPointerKHR:
      result.is_handle = storage_class(type) != StorageClass::PhysicalStorageBuffer;
      break;
    case Op::TypeMatrix:
    case Op::TypeArray:
    case Op::TypeRuntimeArray:
    case Op::TypeStruct:
      for (const Value operand : inst.operands()) {
        const Shape element = shape(as_type(operand));
        if (element.depth == limits::kTypeDepth)
          fail("types are nested deeper than the limit of {}", limits::kTypeDepth);
        result.storage_only |= element.storage_only;
        result.holds_handle |= element.holds_handle;
        result.depth = std::max<uint8_t>(result.depth, element.depth + 1);
      }
      break;
    case Op::TypeCooperativeMatrixKHR:
    case Op::TypeCooperativeMatrixNV:
    case Op::TypeVectorIdEXT:
    case Op::TypeTensorLayoutNV:
    case Op::TypeTensorViewNV: break;
    default: result.is_handle = true;
  }
  result.holds_handle |= result.is_handle;
  return result;
}

void Module::annotate(Inst& target, Op op, Values operands, Words literals) {
  if (op != Op::Name && op != Op::MemberName) {
    const Flags flag = op == Op::Decorate ? flag_of(Decoration(literals[0])) : Flags::Decorated;
    target.flags = target.flags | flag;
    if (flag != Flags::Decorated) return;
  }
  const Value added = annotations.add({.op = op, .notes = target.notes}, operands, literals);
  target.notes = Note(added.index());
  strongest_sharing_ = std::max(strongest_sharing_, sharing_under(decoration_in(annotations[added])));
  // Invariant outputs of two shaders must agree, which rewrites that depend on the surrounding code would spoil.
  if (decoration_in(annotations[added]) == Decoration::Invariant) float_mode = std::max(float_mode, FloatMode::Exact);
}

std::vector<Note> Module::notes(const Inst& target) const {
  std::vector<Note> all;
  for (Note note = target.notes; note; note = (*this)[note].notes) all.push_back(note);
  std::ranges::reverse(all);
  return all;
}

std::optional<Words> Module::decoration(const Inst& target, Decoration which) const {
  for (Note note = target.notes; note; note = (*this)[note].notes)
    if ((*this)[note].op == Op::Decorate && decoration_in((*this)[note]) == which)
      return (*this)[note].literals().subspan(1);
  return std::nullopt;
}

std::optional<Words> Module::member_decoration(Type structure, uint32_t member, Decoration which) const {
  for (Note note = (*this)[structure].notes; note; note = (*this)[note].notes) {
    const Inst& inst = (*this)[note];
    if (inst.op == Op::MemberDecorate && inst.literal(0) == member && decoration_in(inst) == which)
      return inst.literals().subspan(2);
  }
  return std::nullopt;
}

Note Module::name_note(const Inst& target) const {
  // Names come before decorations in a module, so a name ends its list.
  Note note = target.notes;
  while (note && (*this)[note].notes) note = (*this)[note].notes;
  return note && (*this)[note].op == Op::Name ? note : Note();
}

std::string Module::name(const Inst& target) const {
  for (Note note = target.notes; note; note = (*this)[note].notes)
    if ((*this)[note].op == Op::Name) return decode_string((*this)[note].literals());
  return {};
}

std::string Module::member_name(Type structure, uint32_t member) const {
  for (Note note = (*this)[structure].notes; note; note = (*this)[note].notes)
    if ((*this)[note].op == Op::MemberName && (*this)[note].literal(0) == member)
      return decode_string((*this)[note].literals().subspan(1));
  return {};
}

std::string Module::describe(Location location) const {
  if (!location) return {};
  const Place& place = places[location];
  Value file = place.file;
  uint64_t line = place.line;
  if (const Value source = place.debug_line[0]; !file && source && globals[source].operand_count > 1) {
    file = globals[source].operand(1);
    line = scalar_bits(place.debug_line[1]).value_or(0);
  }
  return file ? format("{}:{}", decode_string(globals[file].literals()), line) : "";
}

std::string Module::prefix(Location location) const {
  const std::string place = describe(location);
  return place.empty() ? place : place + ": ";
}

Type Module::int_type(uint32_t bits, bool is_signed) {
  return as_type(intern({Op::TypeInt, {}, {}, {bits, is_signed ? 1U : 0U}}));
}

Type Module::float_type(uint32_t bits) { return as_type(intern({Op::TypeFloat, {}, {}, {bits}})); }

Type Module::vector_type(Type component, uint32_t length) {
  return length == 1 ? component : as_type(intern({Op::TypeVector, {}, {as_value(component)}, {length}}));
}

Type Module::pointer_type(StorageClass storage, Type pointee) {
  return as_type(intern({Op::TypePointer, {}, {as_value(pointee)}, {static_cast<uint32_t>(storage)}}));
}

uint32_t Module::element_count(Type type) const {
  const Inst& inst = (*this)[type];
  switch (inst.op) {
    case Op::TypeVector:
    case Op::TypeMatrix: return inst.literal(0);
    case Op::TypeStruct: return inst.operand_count;
    case Op::TypeArray:
      return static_cast<uint32_t>(std::min<uint64_t>(scalar_bits(inst.operand(1)).value_or(0), UINT32_MAX));
    default: return 0;
  }
}

Type Module::element_type(Type type, uint32_t index) const {
  const Inst& inst = (*this)[type];
  switch (inst.op) {
    case Op::TypeStruct: return index < inst.operand_count ? as_type(inst.operand(index)) : Type();
    case Op::TypeVector:
    case Op::TypeMatrix:
    case Op::TypeArray:
    case Op::TypeRuntimeArray:
    case Op::TypeCooperativeMatrixKHR:
    case Op::TypeCooperativeMatrixNV:
    case Op::TypeVectorIdEXT: return as_type(inst.operand(0));
    default: return {};
  }
}

Value Module::constant(Type type, uint64_t bits) {
  const Shape wanted = shape(type);
  TEPUI_ASSERT(wanted.length != 0);
  if (wanted.length > 1) {
    const Value component = constant(wanted.component, bits);
    const std::array components{component, component, component, component};
    return composite_constant(type, {components.data(), wanted.length});
  }
  if (wanted.kind == Kind::Bool) return intern({(bits & 1) != 0 ? Op::ConstantTrue : Op::ConstantFalse, type});
  bits = wanted.is_signed ? sign_extend(bits, wanted.bits) : truncate(bits, wanted.bits);
  const std::array words{static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
  return intern({Op::Constant, type, {}, {words.data(), wanted.bits == 64 ? 2U : 1U}});
}

Value Module::float_constant(Type type, double value) { return constant(type, from_double(value, shape(type).bits)); }

Value Module::null_constant(Type type) {
  return shape(type).length != 0 ? constant(type, 0) : intern({Op::ConstantNull, type});
}

Value Module::constant_table(Value constant) {
  const Type pointer = pointer_type(StorageClass::Private, globals[constant].type);
  const Value table = intern({Op::Variable, pointer, {constant}, {static_cast<uint32_t>(StorageClass::Private)}});
  set_read_only(table);
  return table;
}

Value Module::constant_element(Value composite, uint32_t index) {
  const Inst& inst = globals[composite];
  const Type element = element_type(inst.type, index);
  if (!element) return {};
  if (inst.op == Op::ConstantNull) return null_constant(element);
  if (inst.op == Op::Undef) return undef(element);
  const bool lists_elements = inst.op == Op::ConstantComposite || inst.op == Op::SpecConstantComposite;
  return lists_elements && index < inst.operand_count && inst.operand_count == element_count(inst.type)
             ? inst.operand(index)
             : Value();
}

}  // namespace tepui::ir
