// Makes a row of the table of functions fit the arguments of a call, by the rules in functions.hpp.
#include <algorithm>

#include "hlsl/builtins/functions.hpp"
#include "hlsl/builtins/objects.hpp"
#include "hlsl/tree/constants.hpp"

namespace tepui::hlsl::builtins {
namespace function_matching {
namespace {

using enum Basic;

template <class... Basics>
constexpr uint32_t set_of(Basics... basics) {
  return ((1U << static_cast<uint32_t>(basics)) | ...);
}
constexpr uint32_t kNarrowFloats = set_of(Min10Float, Min16Float, Float16, Half, Float);
constexpr uint32_t kNarrowIntegers = set_of(Int16, Uint16, Int, Uint);
constexpr uint32_t kIntegers = kNarrowIntegers | set_of(Int64, Uint64);
constexpr uint32_t kNumbers = kNarrowFloats | kIntegers | set_of(Double, Min12Int, Min16Int, Min16Uint);

struct DomainInfo {
  std::string_view description;
  uint32_t members = 0;
  Basic first = Float;  ///< What a type outside the domain becomes.
  bool is_exact = false;

  bool has(Basic basic) const { return (members & set_of(basic)) != 0; }
};
constexpr DomainInfo kDomains[] = {
    {.description = "a number or bool", .members = kNumbers | set_of(Bool)},
    {.description = "a number", .members = kNumbers},
    {.description = "half, float or double", .members = kNarrowFloats | set_of(Double)},
    {.description = "half or float", .members = kNarrowFloats},
    {.description = "float", .members = set_of(Half, Float)},
    {.description = "an integer", .members = kIntegers, .first = Int},
    {.description = "an integer of 16 or 32 bits", .members = kNarrowIntegers, .first = Int},
    {.description = "double", .members = set_of(Double), .first = Double, .is_exact = true},
    {.description = "an integer", .members = kIntegers, .first = Uint, .is_exact = true},
    {.description = "int or int16_t", .members = set_of(Int16, Int), .first = Int, .is_exact = true},
    {.description = "float, int or uint", .members = set_of(Half, Float, Int, Uint), .is_exact = true},
    {.description = "a number of 16 bits",
     .members = set_of(Float16, Int16, Uint16),
     .first = Float16,
     .is_exact = true},
};
static_assert(std::size(kDomains) == static_cast<size_t>(Domain::Exact16Bits) + 1);

const DomainInfo& domain_of(const BuiltinFunction& function) {
  return kDomains[static_cast<size_t>(function.prototype.domain)];
}

std::span<const Slot> slots_of(const BuiltinFunction& function) {
  const auto& slots = function.prototype.parameters;
  return {slots.begin(), std::find_if(slots.begin(), slots.end(), [](Slot slot) { return slot.form == Form::None; })};
}

bool takes_call_dimensions(const Slot& slot) {
  return slot.form == Form::Any || slot.form == Form::Vector || slot.form == Form::Square;
}
bool is_numeric(const Slot& slot) { return takes_call_dimensions(slot) || slot.form == Form::Fixed; }

// Messages

std::string describe(const Slot& slot) {
  const std::string_view basic = slot.basic ? info(*slot.basic).name : "T";
  switch (slot.form) {
    case Form::None: return "void";
    case Form::Any: return format("{}<>", basic);
    case Form::Vector: return format("vector<{}, N>", basic);
    case Form::Square: return format("matrix<{}, N, N>", basic);
    case Form::Struct: return "struct";
    case Form::RayDesc: return "RayDesc";
    case Form::AccelerationStructure: return "RaytracingAccelerationStructure";
    case Form::Fixed: break;
  }
  if (slot.rows > 1) return format("{}{}x{}", basic, slot.rows, slot.columns);
  return slot.columns > 1 ? format("{}{}", basic, slot.columns) : std::string(basic);
}

/// For example "T<> pow(T<>, T<>), where T is half or float".
std::string describe(const BuiltinFunction& function) {
  std::string parameters;
  bool is_generic = false;
  for (const Slot& slot : slots_of(function)) {
    if (!parameters.empty()) parameters += ", ";
    if (slot.passing != Passing::Value) parameters += slot.passing == Passing::Out ? "out " : "inout ";
    parameters += describe(slot);
    is_generic |= is_numeric(slot) && !slot.basic;
  }
  if (function.operation == Operation::Print) parameters = "string, ...";
  std::string text = format("{} {}({})", describe(function.prototype.result), function.name, parameters);
  if (is_generic) text += format(", where T is {}", domain_of(function).description);
  return text;
}

// Component types

/// The narrowest of int, uint and int64_t that holds each of the integer literals among `arguments`.
Basic literal_integer_type(List<const Expression*> arguments) {
  int64_t least = 0;
  int64_t greatest = 0;
  for (const Expression* argument : arguments) {
    if (argument->type->basic != LiteralInt) continue;
    for (const uint64_t bits : evaluate(*argument).value_or(std::vector<uint64_t>())) {
      least = std::min(least, static_cast<int64_t>(bits));
      greatest = std::max(greatest, static_cast<int64_t>(bits));
    }
  }
  if (least >= INT32_MIN && greatest <= INT32_MAX) return Int;
  return least >= 0 && greatest <= UINT32_MAX ? Uint : Int64;
}

/// The T of `arguments`, which are numeric.
std::optional<Basic> deduce_basic(const DomainInfo& domain, List<const Expression*> arguments) {
  std::optional<Basic> common;
  for (const Expression* argument : arguments) {
    Basic basic = argument->type->basic;
    if (basic == PackedInt8 || basic == PackedUint8) basic = Uint;
    if (domain.is_exact && !is_literal(basic) && !domain.has(basic)) return std::nullopt;
    common = common ? common_basic(*common, basic) : basic;
  }
  if (common == LiteralInt) {
    for (const Basic candidate : {literal_integer_type(arguments), Int, Uint16})
      if (domain.has(candidate)) return candidate;
  }
  return common && domain.has(*common) ? *common : domain.first;
}

/// One call and one row.
class Matcher {
 public:
  Matcher(const Request& request, const BuiltinFunction& function)
      : request_(request), types_(request.types), arguments_(request.arguments), function_(function) {}

  std::optional<Signature> match();
  const std::string& problem() const { return problem_; }

 private:
  std::optional<Signature> match_slots();
  std::optional<Signature> match_multiply();
  std::optional<Signature> match_transpose();
  std::optional<Signature> match_select();
  std::optional<Signature> match_atomic();
  std::optional<Signature> match_barrier();
  std::optional<Signature> match_print();
  std::optional<Signature> match_raw_access();
  std::optional<Signature> match_pointer_cast();

  const Type* common_dimensions();
  const Type* resolve(const Slot& slot, const Type* generic, const Type* argument);
  const Type* named_type(std::string_view name, List<TemplateArgument> template_arguments = {});
  const Type* type_of(size_t argument) const { return arguments_[argument]->type; }
  Signature by_value(const Type* result, std::initializer_list<const Type*> parameters) const;
  std::nullopt_t refuse(std::string problem);

  const Request& request_;
  Types& types_;
  List<const Expression*> arguments_;
  const BuiltinFunction& function_;
  std::string problem_;
};

std::nullopt_t Matcher::refuse(std::string problem) {
  problem_ = std::move(problem);
  return std::nullopt;
}

Signature Matcher::by_value(const Type* result, std::initializer_list<const Type*> parameters) const {
  Signature signature = {.function = &function_, .result = result};
  for (const Type* type : parameters) signature.parameters.push_back({.type = type});
  return signature;
}

const Type* Matcher::named_type(std::string_view name, List<TemplateArgument> template_arguments) {
  TypeOrProblem made =
      make_type({.types = types_, .options = request_.options, .name = name, .template_arguments = template_arguments});
  if (made.type == nullptr) problem_ = std::move(made.problem);
  return made.type;
}

std::optional<Signature> Matcher::match() {
  const Operation operation = function_.operation;
  if (operation == Operation::Refused) return refuse(format("'{}' is not supported for Vulkan", function_.name));
  if (operation == Operation::Print) return match_print();
  if (arguments_.size() != slots_of(function_).size()) return std::nullopt;
  if (operation == Operation::RawLoad || operation == Operation::RawStore) return match_raw_access();
  if (operation == Operation::PointerCast) return match_pointer_cast();
  if (!request_.template_arguments.empty()) return refuse(format("'{}' is not a template", function_.name));
  switch (operation) {
    case Operation::Multiply: return match_multiply();
    case Operation::Transpose: return match_transpose();
    case Operation::Select: return match_select();
    case Operation::Atomic: return match_atomic();
    case Operation::Barrier: return match_barrier();
    default: return match_slots();
  }
}

/// A type with the call's dimensions, or null if an argument does not fit its slot.
const Type* Matcher::common_dimensions() {
  const Type* common = types_.single(Bool);
  for (size_t index = 0; index < arguments_.size(); ++index) {
    const Slot& slot = slots_of(function_)[index];
    const Type* const type = type_of(index);
    if (!is_numeric(slot) || type->kind == TypeKind::Single) continue;
    if (!type->is_numeric()) return nullptr;
    const bool is_matrix = type->kind == TypeKind::Matrix;
    if (slot.form == Form::Fixed) {
      if (type->components() > 1 && (is_matrix || type->columns < slot.columns)) return nullptr;
      continue;
    }
    if (slot.form != Form::Any && is_matrix != (slot.form == Form::Square)) return nullptr;
    if (common->kind == TypeKind::Single) common = type;
    if (common->kind != type->kind) return nullptr;
    const uint8_t rows = std::min(common->rows, type->rows);
    const uint8_t columns = std::min(common->columns, type->columns);
    if (slot.form == Form::Square) {
      common = types_.matrix(Bool, std::min(rows, columns), std::min(rows, columns));
    } else {
      common = is_matrix ? types_.matrix(Bool, rows, columns) : types_.vector(Bool, columns);
    }
  }
  return common;
}

/// `generic` has T and the call's dimensions. Null if `argument` cannot have the slot.
const Type* Matcher::resolve(const Slot& slot, const Type* generic, const Type* argument) {
  Basic basic = slot.basic.value_or(generic->basic);
  if (!request_.options.has_16_bit_types && info(basic).bits == 16) {
    if (function_.operation != Operation::DotHalves) {
      problem_ = format("'{}' needs 16-bit types (-enable-16bit-types)", function_.name);
      return nullptr;
    }
    basic = Half;
  }
  switch (slot.form) {
    case Form::None: return types_.void_type();
    case Form::Any:
    case Form::Vector:
    case Form::Square: return types_.with_basic(generic, basic);
    case Form::Fixed:
      if (slot.rows > 1) return types_.matrix(basic, slot.rows, slot.columns);
      return types_.single_or_vector(basic, slot.columns);
    case Form::Struct: return argument->kind == TypeKind::Struct ? argument : nullptr;
    case Form::RayDesc:
    case Form::AccelerationStructure: break;
  }
  const Type* const named = named_type(slot.form == Form::RayDesc ? "RayDesc" : "RaytracingAccelerationStructure");
  return argument == named || converts(argument, named) ? named : nullptr;
}

std::optional<Signature> Matcher::match_slots() {
  const Type* const dimensions = common_dimensions();
  if (dimensions == nullptr) return std::nullopt;
  const std::span<const Slot> slots = slots_of(function_);
  FixedVector<const Expression*, Prototype::kMaxParameters> generic_arguments;
  for (size_t index = 0; index < slots.size(); ++index)
    if (is_numeric(slots[index]) && !slots[index].basic) generic_arguments.push_back(arguments_[index]);
  const std::optional<Basic> basic = deduce_basic(domain_of(function_), generic_arguments);
  if (!basic) return std::nullopt;
  if (function_.operation == Operation::AddUint64 && dimensions->columns % 2 != 0)
    return refuse("'AddUint64' takes uint2 or uint4");

  const Type* const generic = types_.with_basic(dimensions, *basic);
  Signature signature = {.function = &function_, .result = resolve(function_.prototype.result, generic, generic)};
  if (signature.result == nullptr) return std::nullopt;
  signature.parameters.reserve(slots.size());
  for (size_t index = 0; index < slots.size(); ++index) {
    const Type* const type = resolve(slots[index], generic, type_of(index));
    if (type == nullptr) return std::nullopt;
    signature.parameters.push_back({.type = type, .passing = slots[index].passing});
  }
  return signature;
}

/// A vector is a row on the left and a column on the right. The longer of the inner dimensions is cut.
std::optional<Signature> Matcher::match_multiply() {
  const Type* const left = type_of(0);
  const Type* const right = type_of(1);
  if (!left->is_numeric() || !right->is_numeric()) return std::nullopt;
  const Basic basic = deduce_basic(domain_of(function_), arguments_).value_or(Float);
  if (left->kind == TypeKind::Single || right->kind == TypeKind::Single) {
    const Type* const scaled = types_.with_basic(left->kind == TypeKind::Single ? right : left, basic);
    return by_value(scaled, {types_.with_basic(left, basic), types_.with_basic(right, basic)});
  }
  const bool left_is_matrix = left->kind == TypeKind::Matrix;
  const bool right_is_matrix = right->kind == TypeKind::Matrix;
  const uint8_t inner = std::min(left->columns, right_is_matrix ? right->rows : right->columns);
  const Type* const vector = types_.vector(basic, inner);
  const Type* const rows = left_is_matrix ? types_.matrix(basic, left->rows, inner) : vector;
  const Type* const columns = right_is_matrix ? types_.matrix(basic, inner, right->columns) : vector;
  if (left_is_matrix && right_is_matrix)
    return by_value(types_.matrix(basic, left->rows, right->columns), {rows, columns});
  if (!left_is_matrix && !right_is_matrix) return by_value(types_.single(basic), {rows, columns});
  return by_value(types_.vector(basic, left_is_matrix ? left->rows : right->columns), {rows, columns});
}

std::optional<Signature> Matcher::match_transpose() {
  const Type* const type = type_of(0);
  if (type->kind != TypeKind::Matrix && type->kind != TypeKind::Single) return std::nullopt;
  const Basic basic = concrete(type->basic);
  return by_value(types_.matrix(basic, type->columns, type->rows), {types_.matrix(basic, type->rows, type->columns)});
}

std::optional<Signature> Matcher::match_select() {
  const TypeKind kind = type_of(1)->kind;
  if (kind != TypeKind::Object && kind != TypeKind::Struct) return match_slots();
  if (!type_of(0)->is_numeric() || type_of(0)->components() != 1 || type_of(1) != type_of(2)) return std::nullopt;
  return by_value(type_of(1), {types_.single(Bool), type_of(1), type_of(1)});
}

/// T is the target's type alone.
std::optional<Signature> Matcher::match_atomic() {
  const Type* const target = type_of(0);
  if (!target->is_numeric() || target->components() != 1) return std::nullopt;
  if (!domain_of(function_).has(target->basic) || info(target->basic).bits == 16) return std::nullopt;
  if (!arguments_[0]->is_writable)
    return refuse(format("the first argument of '{}' must be memory that can be written", function_.name));
  Signature signature = {.function = &function_, .result = types_.void_type()};
  for (const Slot& slot : slots_of(function_)) {
    const bool is_target = slot.passing == Passing::Reference;
    signature.parameters.push_back(
        {.type = is_target ? target : types_.single(target->basic), .passing = slot.passing});
  }
  return signature;
}

/// A resource may stand in place of the kinds of memory.
std::optional<Signature> Matcher::match_barrier() {
  if (type_of(0)->kind != TypeKind::Object) return match_slots();
  return by_value(types_.void_type(), {type_of(0), types_.single(Uint)});
}

std::optional<Signature> Matcher::match_print() {
  if (arguments_.empty() || type_of(0)->kind != TypeKind::String) return std::nullopt;
  Signature signature = by_value(types_.void_type(), {types_.string_type()});
  for (size_t index = 1; index < arguments_.size(); ++index) {
    const Type* const type = type_of(index);
    if (type->kind != TypeKind::Single && type->kind != TypeKind::Vector)
      return refuse(format("'printf' prints scalars and vectors, not '{}'", hlsl::describe(type)));
    const Basic basic = type->basic == LiteralInt ? literal_integer_type({arguments_[index]}) : concrete(type->basic);
    signature.parameters.push_back({.type = types_.with_basic(type, basic == Bool ? Uint : basic)});
  }
  return signature;
}

/// Without a template argument, a load gives a uint and a store takes what it is given.
std::optional<Signature> Matcher::match_raw_access() {
  const bool stores = function_.operation == Operation::RawStore;
  const List<TemplateArgument> given = request_.template_arguments;
  const Type* data = stores ? type_of(1) : types_.single(Uint);
  if (data->is_numeric()) data = types_.with_basic(data, data->basic == LiteralInt ? Uint : concrete(data->basic));
  if (!given.empty()) data = given[0].type;
  if (given.size() > 1 || data == nullptr) return refuse(format("'{}' takes one type", function_.name));
  if (types_.leaf_count(data) == 0 || data->kind == TypeKind::String)
    return refuse(format("'{}' cannot be in a buffer", hlsl::describe(data)));

  Signature signature = by_value(stores ? types_.void_type() : data, {types_.single(Uint64)});
  if (stores) signature.parameters.push_back({.type = data});
  if (signature.parameters.size() < arguments_.size()) signature.parameters.push_back({.type = types_.single(Uint)});
  return signature;
}

bool inherits(const Type* type, const Type* base) {
  if (type == base) return true;
  if (type->kind != TypeKind::Struct || type->structure->fields.empty()) return false;
  const Field& first = type->structure->fields.front();
  return first.is_base && inherits(first.type, base);
}

/// The result keeps the pointer's alignment, unless a second template argument gives one.
std::optional<Signature> Matcher::match_pointer_cast() {
  constexpr std::string_view kPointer = "vk::BufferPointer";
  const Type* const pointer = type_of(0);
  const List<TemplateArgument> given = request_.template_arguments;
  if (pointer->kind != TypeKind::Object || pointer->object->name != kPointer)
    return refuse(format("'{}' takes a {}", function_.name, kPointer));
  if (given.empty() || given[0].type == nullptr)
    return refuse(format("'{}' needs the type to point to as a template argument", function_.name));
  const bool is_static = function_.detail != 0;
  if (is_static && !inherits(pointer->element, given[0].type))
    return refuse(
        format("'{}' is not a base of '{}'", hlsl::describe(given[0].type), hlsl::describe(pointer->element)));

  std::vector<TemplateArgument> target(given.begin(), given.end());
  if (target.size() == 1 && pointer->count != 0) target.push_back({.number = pointer->count});
  const Type* const result = named_type(kPointer, target);
  if (result == nullptr) return std::nullopt;
  return by_value(result, {pointer});
}

}  // namespace
}  // namespace function_matching

Match match_function(const Request& request) {
  const std::span<const BuiltinFunction> overloads = find_functions(request.name);
  Match match;
  for (const BuiltinFunction& function : overloads) {
    function_matching::Matcher matcher(request, function);
    match.signature = matcher.match();
    if (match.signature) return match;
    if (match.problem.empty()) match.problem = matcher.problem();
  }
  if (match.problem.empty())
    for (const BuiltinFunction& function : overloads) match.candidates.push_back(function_matching::describe(function));
  return match;
}

}  // namespace tepui::hlsl::builtins
