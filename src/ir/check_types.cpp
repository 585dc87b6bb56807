// The typing rules that keep a malformed module from misleading the passes. This is not all of SPIR-V's validation.
#include <algorithm>
#include <bit>
#include <cstring>

#include "ir/check_images.hpp"
#include "ir/memory.hpp"
#include "ir/verify.hpp"

namespace tepui::ir {
namespace {

/// `budget` bounds the walk, since types that share their members can be exponentially large.
bool match_within(const Module& module, Type a, Type b, uint32_t& budget) {
  if (a == b) return true;
  const Inst& first = module[a];
  const Inst& second = module[b];
  // HLSL passes the texture of a combined descriptor as it does any other.
  if (first.op == Op::TypeSampledImage && second.op == Op::TypeImage) return as_type(first.operand(0)) == b;
  if (first.op == Op::TypeImage && second.op == Op::TypeSampledImage) return as_type(second.operand(0)) == a;
  if (budget == 0 || first.op != second.op || module.element_count(a) != module.element_count(b)) return false;
  --budget;
  if (first.op == Op::TypeImage) {
    constexpr size_t kLiteralsBeforeFormat = 5;
    return first.operand(0) == second.operand(0) && std::ranges::equal(first.literals().first(kLiteralsBeforeFormat),
                                                                       second.literals().first(kLiteralsBeforeFormat));
  }
  if (first.op != Op::TypeStruct && first.op != Op::TypeArray) return false;
  for (uint32_t index = 0; index < (first.op == Op::TypeStruct ? first.operand_count : 1U); ++index)
    if (!match_within(module, module.element_type(a, index), module.element_type(b, index), budget)) return false;
  return true;
}

[[noreturn, gnu::noinline]] void refuse(Op op, const char* reason) { fail("{}: {}", name_of(op), reason); }

/// None for a function, or for what has no result.
inline Type type_of_value(const Module& module, const Code& code, Value value) {
  const Inst& inst = definition(module, code, value);
  return inst.op == Op::Function ? Type() : inst.type;
}

bool is_plain_access_chain(const Module& module, const Code& code, const Expression& chain, Type base) {
  Type type = module.pointee(base);
  if (!type || !module.pointee(chain.type) || module.storage_class(chain.type) != module.storage_class(base))
    return false;
  for (const Value index : chain.operands.subspan(1)) {
    const Type index_type = type_of_value(module, code, index);
    if (!index_type || module.shape(index_type).kind != Kind::Int || module.shape(index_type).length != 1) return false;
    const Inst& composite = module[type];
    const bool is_struct = composite.op == Op::TypeStruct;
    const uint64_t member = is_struct ? module.scalar_bits(index).value_or(UINT64_MAX) : 0;
    const bool is_sequence = composite.op == Op::TypeVector || composite.op == Op::TypeMatrix ||
                             composite.op == Op::TypeArray || composite.op == Op::TypeRuntimeArray;
    if ((!is_struct && !is_sequence) || member >= composite.operand_count) return false;
    type = as_type(composite.operand(member));
  }
  return type == module.pointee(chain.type);
}

/// Knows only the commonest forms, which are most of all code. Whatever it accepts, a Checker does too.
bool is_plainly_well_typed(const Module& module, const Code& code, const Expression& expression) {
  const auto& [op, type, operands, literals, flags] = expression;
  if (!literals.empty() || operands.empty()) return false;
  const Type first = type_of_value(module, code, operands.front()), last = type_of_value(module, code, operands.back());
  if (!first || !last) return false;
  if (op == Op::Store)
    return operands.size() == 2 && !type && module.shape(last).length != 0 && module.pointee(first) == last;
  if (!type) return false;
  if (op == Op::Load) return operands.size() == 1 && module.shape(type).length != 0 && module.pointee(first) == type;
  if (op == Op::AccessChain) return is_plain_access_chain(module, code, expression, first);
  if (operands.size() != 2 || first != type || last != type || !is(op, Trait::Elementwise)) return false;
  const char* const signature = info(op).signature;
  const auto has_signature = [&](const char* text) { return std::memcmp(signature, text, sizeof "I:ii") == 0; };
  const Kind kind = module.shape(type).kind;
  return kind == Kind::Float ? has_signature("F:RR")
                             : kind == Kind::Int && (has_signature("I:ii") || has_signature("I:is"));
}

class Checker {
 public:
  Checker(const Module& module, const Code& code, const Expression& expression)
      : module_(module),
        code_(code),
        op_(expression.op),
        type_(expression.type),
        operands_(expression.operands),
        literals_(expression.literals) {}

  void check() {
    if (type_) require(is(module_[type_].op, Trait::DeclaresType), "its result type is not a type");
    require(bool(type_) == is(op_, Trait::HasType) || info(op_).origin == Origin::Tepui,
            "a missing or needless result type");
    if (is(op_, Trait::DeclaresType)) return check_declaration();
    if (type_ && module_.shape(type_).length == 0) check_result_type();
    if (takes_only_values())
      for (size_t index = 0; index < operands_.size(); ++index) operand_type(index);
    if (info(op_).signature[0] != '\0') check_signature();
    check_by_opcode();
  }

 private:
  void require(bool holds, const char* otherwise) const {
    if (!holds) refuse(op_, otherwise);
  }

  /// Whether an opcode is one that nothing is known of, or a call or the like.
  bool is_unknown() const { return is(op_, Trait::Convergent) && is(op_, Trait::Writes); }

  void check_result_type() const {
    const Op kind = module_[type_].op;
    const bool may_be_void = op_ == Op::DebugInfo || op_ == Op::Undef || (is_unknown() && op_ != Op::ConstantNull);
    require(kind != Op::TypeFunction && (kind != Op::TypeVoid || may_be_void), "no value has its result type");
  }

  bool takes_only_values() const {
    return !is_unknown() && op_ != Op::DebugInfo && op_ != Op::AbortKHR && op_ != Op::CooperativeMatrixLengthKHR &&
           op_ != Op::CooperativeMatrixLengthNV &&
           !(info(op_).number >= info(Op::UntypedVariableKHR).number &&
             info(op_).number <= info(Op::UntypedArrayLengthKHR).number);
  }

  Type operand_type(size_t index) const {
    require(index < operands_.size(), "too few operands");
    const Inst& inst = definition(module_, code_, operands_[index]);
    require(inst.type && inst.op != Op::Function && module_[inst.type].op != Op::TypeVoid, "an operand is not a value");
    return inst.type;
  }
  Shape operand_shape(size_t index) const { return module_.shape(operand_type(index)); }

  Type type_operand(size_t index) const {
    require(is(module_[operands_[index]].op, Trait::DeclaresType), "an operand is not a type");
    return as_type(operands_[index]);
  }

  Type pointee_of(Type pointer) const {
    require(module_.is_pointer(pointer), "a pointer is expected");
    return module_.pointee(pointer);
  }

  /// Cooperative matrices, long vectors and other encodings of floats take arithmetic that is not looked into.
  bool is_exotic(Type type) const {
    const Op op = module_[type].op;
    return module_.shape(type).length == 0 &&
           (op == Op::TypeFloat || op == Op::TypeVector || op == Op::TypeCooperativeMatrixKHR ||
            op == Op::TypeCooperativeMatrixNV || op == Op::TypeVectorIdEXT);
  }

  static Kind kind_of(char letter) {
    switch (letter) {
      case 'I':
      case 'i':
      case 's':
      case '1': return Kind::Int;
      case 'F':
      case 'f': return Kind::Float;
      default: return Kind::Bool;
    }
  }

  static bool is_like(Shape a, Shape b) { return a.kind == b.kind && a.length == b.length && a.bits == b.bits; }

  /// For the letters that say all of a type by themselves.
  static bool fits_alone(char letter, Shape shape) {
    switch (letter) {
      case '*': return true;
      case 'N': return shape.length != 0;
      case '1':
      case 'c': return shape.kind == kind_of(letter) && shape.length == 1;
      case 'v': return shape.kind == Kind::Int && shape.length == 4 && shape.bits == 32;
      default: return shape.kind == kind_of(letter);
    }
  }

  bool fits(char letter, size_t index) const {
    const Shape shape = operand_shape(index);
    switch (letter) {
      case 'R': return operand_type(index) == type_;
      case 'e': return operand_type(index) == module_.element_type(type_, 0);
      case '=': return is_like(shape, operand_shape(0));
      case 'i':
      case 's':
      case 'f':
      case 'b': {
        const Shape result = module_.shape(type_);
        return shape.kind == kind_of(letter) && shape.length == result.length &&
               (letter != 'i' || shape.bits == result.bits);
      }
      default: return fits_alone(letter, shape);
    }
  }

  void check_signature() const {
    const std::string_view signature = info(op_).signature;
    require(operands_.size() + 2 <= signature.size(), "too many operands");
    bool well_typed = fits_alone(signature[0], module_.shape(type_));
    for (size_t index = 0; index < operands_.size(); ++index)
      well_typed = well_typed && fits(signature[index + 2], index);
    require(well_typed || is_exotic(type_) || reduces_exotic(), "the types of its result and operands do not fit");
  }

  /// Only these make an ordinary value of an exotic one.
  bool reduces_exotic() const {
    constexpr Op kReducers[] = {Op::FConvert, Op::ConvertFToU, Op::ConvertFToS, Op::Dot,  Op::Length,
                                Op::Distance, Op::Any,         Op::All,         Op::SDot, Op::UDot,
                                Op::SUDot,    Op::IsNan,       Op::IsInf};
    return std::ranges::count(kReducers, op_) != 0 && is_exotic(operand_type(0)) && module_.shape(type_).length != 0;
  }

  void check_declaration() const {
    const auto is_width = [&](uint32_t least) {
      return std::has_single_bit(literals_[0]) && literals_[0] >= least && literals_[0] <= 64;
    };
    const auto element = [&](size_t index) {
      const Type type = type_operand(index);
      require(module_[type].op != Op::TypeVoid && module_[type].op != Op::TypeFunction, "an element has no size");
      return type;
    };
    switch (op_) {
      case Op::TypeInt: return require(is_width(8) && literals_[1] <= 1, "an unsupported width or signedness");
      case Op::TypeFloat: return require(literals_.size() > 1 || is_width(16), "an unsupported width");
      case Op::TypeVector:
        return require(
            (module_.shape(element(0)).length == 1 || module_[element(0)].op == Op::TypeFloat) && literals_[0] >= 2,
            "it needs two or more scalars");
      case Op::TypeMatrix:
        return require(module_.shape(element(0)).kind == Kind::Float && module_.shape(element(0)).length > 1 &&
                           literals_[0] >= 2 && literals_[0] <= 4,
                       "it needs two to four vectors of floats");
      case Op::TypeArray: element(0); return require(fits_length(1), "its length is not a positive integer");
      case Op::TypeStruct:
      case Op::TypeRuntimeArray:
        for (size_t index = 0; index < operands_.size(); ++index) element(index);
        return;
      case Op::TypeFunction:
        for (size_t index = 0; index < operands_.size(); ++index) index == 0 ? type_operand(0) : element(index);
        return;
      case Op::TypeSampledImage: return require(module_[type_operand(0)].op == Op::TypeImage, "it needs an image type");
      case Op::TypeImage:
        return require(module_.shape(type_operand(0)).length == 1 && module_.shape(type_operand(0)).bits > 1,
                       "its sampled type is not a number's");
      case Op::TypePointer:
      case Op::TypeCooperativeMatrixKHR:
      case Op::TypeCooperativeMatrixNV:
      case Op::TypeVectorIdEXT: type_operand(0); return;
      default: return;
    }
  }

  bool fits_length(size_t index) const {
    return fits('1', index) && module_.scalar_bits(operands_[index]) != 0 && !module_.is_undef(operands_[index]);
  }

  Type element_at(Type composite, uint64_t index) const {
    const uint32_t count = module_.element_count(composite);
    const Type element = module_.element_type(composite, static_cast<uint32_t>(index));
    require(element && (count == 0 || index < count), "an index is out of range");
    return element;
  }

  Type follow_literals(Type composite) const {
    require(!literals_.empty(), "it needs an index");
    for (const uint32_t index : literals_) composite = element_at(composite, index);
    return composite;
  }

  void check_access_chain(size_t first_index) const {
    Type type = pointee_of(operand_type(0));
    require(type && pointee_of(type_) && module_.storage_class(type_) == module_.storage_class(operand_type(0)),
            "its base and its result are not pointers into one kind of memory");
    for (size_t index = 1; index < operands_.size(); ++index) {
      require(fits('1', index), "an index is not an integer");
      if (index < first_index) continue;
      type = element_at(
          type, module_[type].op == Op::TypeStruct ? module_.scalar_bits(operands_[index]).value_or(UINT64_MAX) : 0);
    }
    require(type == module_.pointee(type_), "its indices do not lead to its result type");
  }

  void check_construction() const {
    const Shape result = module_.shape(type_);
    if (result.length > 1 && op_ == Op::CompositeConstruct) {
      uint32_t length = 0;
      for (size_t index = 0; index < operands_.size(); ++index) {
        require(operand_shape(index).component == result.component, "a component has the wrong type");
        length += operand_shape(index).length;
      }
      return require(length == result.length, "the wrong number of components");
    }
    if (is_exotic(type_)) {
      for (size_t index = 0; index < operands_.size(); ++index)
        require(operand_shape(index).length != 0 || is_exotic(operand_type(index)), "a component has the wrong type");
      if (op_ == Op::CompositeConstruct || module_[type_].op != Op::TypeVector) return;
    }
    const uint32_t count = module_.element_count(type_);
    const Op kind = module_[type_].op;
    require(count == 0 && kind != Op::TypeStruct ? kind == Op::TypeArray : count == operands_.size(),
            "the wrong number of elements");
    for (size_t index = 0; index < operands_.size(); ++index)
      require(operand_type(index) == element_at(type_, index), "an element has the wrong type");
  }

  void check_shuffle() const {
    if (is_exotic(type_) || is_exotic(operand_type(0)) || is_exotic(operand_type(1))) return;
    const Shape result = module_.shape(type_);
    for (const size_t index : {0, 1})
      require(operand_shape(index).length > 1 && operand_shape(index).component == result.component,
              "it needs vectors of one component type");
    require(literals_.size() == result.length && result.length > 1, "the wrong number of components");
    for (const uint32_t lane : literals_)
      require(lane == UINT32_MAX || lane < operand_shape(0).length + operand_shape(1).length,
              "a component is out of range");
  }

  /// Of a matrix, or of a vector as one column.
  struct Extent {
    uint32_t rows, columns;
    Type component;
    bool operator==(const Extent&) const = default;
    Extent transposed() const { return {columns, rows, component}; }
  };

  Extent extent(Type type, bool is_matrix) const {
    require(module_[type].op == (is_matrix ? Op::TypeMatrix : Op::TypeVector),
            is_matrix ? "a matrix is expected" : "a vector is expected");
    const Shape column = module_.shape(is_matrix ? module_.element_type(type, 0) : type);
    return {column.length, is_matrix ? module_.element_count(type) : 1, column.component};
  }

  void check_product(Extent result, Extent left, Extent right) const {
    require(left.columns == right.rows && left.component == right.component &&
                result == Extent{left.rows, right.columns, left.component},
            "the sizes do not fit");
  }

  void check_call() const {
    const Inst& callee = definition(module_, code_, operands_[0]);
    require(callee.op == Op::Function && callee.type == type_, "it does not call a function of its result type");
    const Values parameters = module_[callee.operand(0)].operands();
    require(parameters.size() == operands_.size(), "the wrong number of arguments");
    for (size_t index = 1; index < operands_.size(); ++index) {
      // Before legalization, HLSL passes any variable where a local one is declared.
      const Type wanted = as_type(parameters[index]);
      const Type pointee = module_.pointee(operand_type(index));
      const bool points_alike =
          pointee && module_.pointee(wanted) && match_logically(module_, pointee, module_.pointee(wanted));
      require(operand_type(index) == wanted || points_alike, "an argument has the wrong type");
    }
  }

  void require_shapes(uint32_t result_length, uint32_t result_bits, uint32_t length, uint32_t bits) const {
    const Shape result = module_.shape(type_);
    require(result.length == result_length && result.bits == result_bits && operand_shape(0).length == length &&
                operand_shape(0).bits == bits,
            "the types of its result and operand do not fit");
  }

  /// In the order of opcodes.txt.
  bool is_between(Op first, Op last) const { return first <= op_ && op_ <= last; }

  void require_integers(size_t first, size_t end) const {
    for (size_t index = first; index < end; ++index) require(fits('1', index), "an operand is not an integer");
  }

  void require_constant_operands(size_t first = 0) const {
    for (const Value operand : operands_.subspan(first))
      require(operand.is_global() && module_[operand].op != Op::Variable && module_[operand].op != Op::ExtInst,
              "an operand is not a constant");
  }

  /// 0 where the IR does not know the size.
  uint32_t castable_bits(Type type) const {
    if (is_exotic(type)) return 0;
    if (module_.is_pointer(type)) return 64;
    const Shape shape = module_.shape(type);
    require(shape.bits > 1, "it needs numbers or pointers");
    return shape.bits * shape.length;
  }

  void check_atomic() const {
    const size_t first_value = op_ == Op::AtomicCompareExchange ? 4 : 3;
    const Type type = type_ ? type_ : operand_type(first_value);
    const Type pointee = pointee_of(operand_type(0));
    const Shape shape = module_.shape(type);
    // Legalization compares and exchanges the bits of floats. SPIR-V cannot, so the reader refuses that.
    const bool is_float = is_between(Op::AtomicFMinEXT, Op::AtomicFAddEXT) ||
                          (is_between(Op::AtomicLoad, Op::AtomicCompareExchange) && shape.kind == Kind::Float);
    // For HLSL, glslang mixes signed and unsigned integers here.
    const auto is_alike = [&](Type other) { return is_like(module_.shape(other), shape); };
    require((!pointee || is_alike(pointee)) && fits_alone(is_float ? 'F' : '1', shape),
            "its pointer has the wrong type");
    require_integers(1, first_value);
    for (size_t index = first_value; index < operands_.size(); ++index)
      require(is_alike(operand_type(index)), "its value has the wrong type");
  }

  void check_by_opcode() const {
    const Shape result = type_ ? module_.shape(type_) : Shape();
    switch (op_) {
      case Op::ConstantTrue:
      case Op::ConstantFalse:
      case Op::SpecConstantTrue:
      case Op::SpecConstantFalse: return require(module_[type_].op == Op::TypeBool, "its type is not Boolean");
      case Op::Constant:
      case Op::SpecConstant:
        require(module_[type_].op == Op::TypeInt || module_[type_].op == Op::TypeFloat, "its type is not a number's");
        return require(literals_.size() == (module_[type_].literal(0) + 31) / 32, "the wrong number of words");
      case Op::ConstantComposite:
      case Op::SpecConstantComposite: require_constant_operands(); return check_construction();
      case Op::CompositeConstruct: return check_construction();
      case Op::SpecConstantOp: {
        const Op nested = core_op(literals_[0]);
        require(is(nested, Trait::Pure) && !is(nested, Trait::Convergent) && nested != Op::Undef,
                "its operation is not allowed");
        require_constant_operands();
        require(operands_.size() + literals_.size() > info(nested).required_words, "too few operands");
        return check_types(module_, code_, {nested, type_, operands_, literals_.subspan(1)});
      }
      case Op::Function:
        return require(
            module_[operands_[0]].op == Op::TypeFunction && as_type(module_[operands_[0]].operand(0)) == type_,
            "its function type does not return its result type");
      case Op::Variable:
        require(pointee_of(type_) && module_[type_].literal(0) == literals_[0],
                "its type is not a pointer of its storage class");
        return require(operands_.empty() || operand_type(0) == module_.pointee(type_),
                       "its initializer has the wrong type");
      case Op::UntypedVariableKHR:
        pointee_of(type_);
        if (!operands_.empty()) type_operand(0);
        return;
      case Op::ArrayLength: {
        const Type block = pointee_of(operand_type(0));
        return require(fits_alone('1', result) && block && module_[block].op == Op::TypeStruct &&
                           module_[element_at(block, literals_[0])].op == Op::TypeRuntimeArray,
                       "it needs a struct's runtime array, and gives an integer");
      }
      case Op::ConvertPtrToU:
        pointee_of(operand_type(0));
        return require(fits_alone('1', result), "its result is not an integer");
      case Op::ConvertUToPtr: pointee_of(type_); return require(fits('1', 0), "its operand is not an integer");
      case Op::PtrEqual:
      case Op::PtrNotEqual:
      case Op::PtrDiff:
        pointee_of(operand_type(0));
        pointee_of(operand_type(1));
        return require(fits_alone(op_ == Op::PtrDiff ? '1' : 'c', result), "its result has the wrong type");
      case Op::ControlBarrier:
      case Op::MemoryBarrier: return require_integers(0, operands_.size());
      case Op::IsHelperInvocationEXT: return require(fits_alone('c', result), "its result is not a Boolean");
      case Op::InterpolateAtCentroid:
      case Op::InterpolateAtSample:
      case Op::InterpolateAtOffset:
        // Before legalization, HLSL passes a value in place of the pointer.
        require(result.kind == Kind::Float && (operand_type(0) == type_ || pointee_of(operand_type(0)) == type_),
                "its result is not its interpolant's type");
        return require(op_ != Op::InterpolateAtOffset || (fits('F', 1) && operand_shape(1).length == 2),
                       "its offset is not two floats");
      case Op::AttributeAtVertex:
        return require(fits('R', 0) && fits('1', 1), "it needs an attribute of its result's type, and a vertex");
      case Op::SampledImage:
        return require(module_[type_].op == Op::TypeSampledImage && module_[operand_type(0)].op == Op::TypeImage &&
                           module_[operand_type(1)].op == Op::TypeSampler,
                       "it needs an image and a sampler");
      case Op::Image:
        return require(module_[type_].op == Op::TypeImage && module_[operand_type(0)].op == Op::TypeSampledImage,
                       "it needs a sampled image");
      case Op::ImageSparseTexelsResident: return;
      case Op::FunctionCall: return check_call();
      case Op::Load:
        require_constant_operands(1);
        return require(!pointee_of(operand_type(0)) || pointee_of(operand_type(0)) == type_,
                       "its pointer has the wrong type");
      case Op::Store:
        require_constant_operands(2);
        return require(!pointee_of(operand_type(0)) || pointee_of(operand_type(0)) == operand_type(1),
                       "its pointer has the wrong type");
      case Op::CopyMemory: {
        require_constant_operands(2);
        const Type target = pointee_of(operand_type(0));
        const Type source = pointee_of(operand_type(1));
        return require(!target || !source || target == source, "its pointers differ in type");
      }
      case Op::AccessChain:
      case Op::InBoundsAccessChain: return check_access_chain(1);
      case Op::PtrAccessChain:
      case Op::InBoundsPtrAccessChain: return check_access_chain(2);
      case Op::CompositeExtract:
        return require(follow_literals(operand_type(0)) == type_, "its indices do not lead to its result type");
      case Op::CompositeInsert:
        return require(operand_type(1) == type_ && follow_literals(type_) == operand_type(0),
                       "its indices do not lead to its object's type");
      case Op::VectorExtractDynamic:
        return require(module_.element_type(operand_type(0), 0) == type_, "it needs a vector of its result type");
      case Op::VectorShuffle: return check_shuffle();
      case Op::CopyLogical: {
        // HLSL's front end copies a pointer to a descriptor so, where only the image's format or the layout differs.
        const Type from = operand_type(0);
        const bool are_pointers = module_.pointee(type_) && module_.pointee(from) && result.is_handle;
        return require(are_pointers ? match_logically(module_, module_.pointee(type_), module_.pointee(from))
                                    : match_logically(module_, type_, from),
                       "the types do not match");
      }
      case Op::Bitcast: {
        const uint32_t from = castable_bits(operand_type(0)), to = castable_bits(type_);
        return require(from == to || from == 0 || to == 0, "the sizes differ");
      }
      case Op::Select:
        return require(operand_shape(0).length <= 1 || operand_shape(0).length == result.length,
                       "its condition has the wrong length");
      case Op::If: return require(module_[operand_type(0)].op == Op::TypeBool, "its condition is not a Boolean");
      case Op::Switch: return require(module_[operand_type(0)].op == Op::TypeInt, "its selector is not an integer");
      case Op::Any:
      case Op::All: return require(result.length == 1, "its result is not a scalar");
      case Op::Dot:
      case Op::Length:
      case Op::Distance:
        return require(is_exotic(operand_type(0)) || operand_shape(0).component == type_,
                       "its result is not a component");
      case Op::Cross: return require(result.length == 3, "it needs three components");
      case Op::PackSnorm4x8:
      case Op::PackUnorm4x8: return require_shapes(1, 32, 4, 32);
      case Op::PackSnorm2x16:
      case Op::PackUnorm2x16:
      case Op::PackHalf2x16: return require_shapes(1, 32, 2, 32);
      case Op::UnpackSnorm4x8:
      case Op::UnpackUnorm4x8: return require_shapes(4, 32, 1, 32);
      case Op::UnpackSnorm2x16:
      case Op::UnpackUnorm2x16:
      case Op::UnpackHalf2x16: return require_shapes(2, 32, 1, 32);
      case Op::PackDouble2x32: return require_shapes(1, 64, 2, 32);
      case Op::UnpackDouble2x32: return require_shapes(2, 32, 1, 64);
      case Op::MatrixTimesScalar:
        return require(
            operand_type(0) == type_ && (is_exotic(type_) || extent(type_, true).component == operand_type(1)),
            "the types do not fit");
      case Op::MatrixTimesVector:
        return check_product(extent(type_, false), extent(operand_type(0), true), extent(operand_type(1), false));
      case Op::VectorTimesMatrix:
        return check_product(extent(type_, false).transposed(), extent(operand_type(0), false).transposed(),
                             extent(operand_type(1), true));
      case Op::MatrixTimesMatrix:
        return check_product(extent(type_, true), extent(operand_type(0), true), extent(operand_type(1), true));
      case Op::OuterProduct:
        return check_product(extent(type_, true), extent(operand_type(0), false),
                             extent(operand_type(1), false).transposed());
      case Op::Transpose:
        return require(extent(type_, true) == extent(operand_type(0), true).transposed(), "the sizes do not fit");
      case Op::Determinant:
      case Op::MatrixInverse: {
        const Extent matrix = extent(operand_type(0), true);
        return require(
            matrix.rows == matrix.columns && type_ == (op_ == Op::Determinant ? matrix.component : operand_type(0)),
            "it needs a square matrix");
      }
      case Op::Modf:
      case Op::Frexp: return require(bool(pointee_of(operand_type(1))), "a typed pointer is expected");
      case Op::ModfStruct:
      case Op::FrexpStruct:
      case Op::IAddCarry:
      case Op::ISubBorrow:
      case Op::UMulExtended:
      case Op::SMulExtended:
        return require(module_[type_].op == Op::TypeStruct && module_.element_count(type_) == 2 &&
                           module_.element_type(type_, 0) == operand_type(0) &&
                           module_.shape(module_.element_type(type_, 1)).length == operand_shape(0).length,
                       "its result is not a pair like its operand");
      default:
        if (is_atomic(op_)) check_atomic();
        if (is_between(Op::ImageSampleExplicitLod, Op::ImageWrite) || op_ == Op::ImageTexelPointer)
          check_image_use(module_, code_, {op_, type_, operands_, literals_});
    }
  }

  const Module& module_;
  const Code& code_;
  Op op_;
  Type type_;
  Values operands_;
  Words literals_;
};

}  // namespace

bool match_logically(const Module& module, Type a, Type b) {
  uint32_t budget = 1 << 16;
  return match_within(module, a, b, budget);
}

void check_types(const Module& module, const Code& code, const Expression& expression) {
  if (!is_plainly_well_typed(module, code, expression)) Checker(module, code, expression).check();
}

}  // namespace tepui::ir
