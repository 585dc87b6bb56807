#include "ir/retype.hpp"

#include <utility>

#include "ir/verify.hpp"

namespace tepui::ir {
namespace {

class Retyper {
 public:
  explicit Retyper(Builder& builder) : builder_(builder), module_(builder.module()) {}

  Value emit(Expression expression, Note notes) {
    const Values operands = expression.operands;
    std::vector<Value> converted;
    switch (expression.op) {
      case Op::AccessChain:
      case Op::InBoundsAccessChain: expression.type = chain_type(expression, 1); break;
      case Op::PtrAccessChain:
      case Op::InBoundsPtrAccessChain: expression.type = chain_type(expression, 2); break;
      case Op::CopyObject: expression.type = handle_type(expression.type, operands[0]); break;
      case Op::Select: expression.type = handle_type(expression.type, operands[1]); break;
      case Op::SampledImage: expression.type = sampled_type(expression.type, builder_.type_of(operands[0])); break;
      case Op::Load:
        if (const Type stored = pointee_of(operands[0]); is_convertible(stored, expression.type)) {
          const Type wanted = std::exchange(expression.type, stored);
          return convert(emit_checked(expression, notes), wanted);
        }
        break;
      case Op::Store:
        if (const Type stored = pointee_of(operands[0]); is_convertible(builder_.type_of(operands[1]), stored)) {
          converted.assign(operands.begin(), operands.end());
          converted[1] = convert(operands[1], stored);
          expression.operands = converted;
        }
        break;
      case Op::CopyMemory:
        if (const Type source = pointee_of(operands[1]);
            expression.literals.empty() && is_convertible(source, pointee_of(operands[0])))
          return emit({Op::Store, {}, {operands[0], builder_.emit(Op::Load, source, {operands[1]})}}, notes);
        break;
      default: break;
    }
    return emit_checked(expression, notes);
  }

 private:
  Value emit_checked(const Expression& expression, Note notes) {
    check_types(module_, builder_.code(), expression);
    return builder_.emit(expression, notes);
  }

  Value convert(Value value, Type type) {
    const bool is_combined = module_[builder_.type_of(value)].op == Op::TypeSampledImage;
    return builder_.emit(is_combined ? Op::Image : Op::CopyLogical, type, {value});
  }

  /// None if the value is no typed pointer.
  Type pointee_of(Value value) const {
    const Type type = builder_.type_of(value);
    return type ? module_.pointee(type) : Type();
  }

  bool is_alike(Type a, Type b) const { return a && b && match_logically(module_, a, b); }
  bool is_convertible(Type from, Type to) const { return from != to && is_alike(from, to); }

  /// The type of a pointer or an image that stands for `source`.
  Type handle_type(Type declared, Value source) const {
    const Type actual = builder_.type_of(source);
    const bool follows = is_alike(pointee_of(source), module_.pointee(declared)) ||
                         (module_[declared].op == Op::TypeImage && is_alike(actual, declared));
    return follows ? actual : declared;
  }

  /// Follows an image of another format.
  Type sampled_type(Type declared, Type image) const {
    const bool follows = declared && module_[declared].op == Op::TypeSampledImage && image &&
                         module_[image].op == Op::TypeImage &&
                         is_convertible(image, as_type(module_[declared].operand(0)));
    return follows ? as_type(module_.intern({Op::TypeSampledImage, {}, {as_value(image)}})) : declared;
  }

  Type chain_type(const Expression& chain, size_t first_index) const {
    Type target = pointee_of(chain.operands[0]);
    for (size_t index = first_index; target && index < chain.operands.size(); ++index)
      target =
          module_.element_type(target, static_cast<uint32_t>(module_.scalar_bits(chain.operands[index]).value_or(0)));
    if (!is_alike(target, module_.pointee(chain.type))) return chain.type;
    const spv::StorageClass storage = module_.storage_class(builder_.type_of(chain.operands[0]));
    const bool is_right = target == module_.pointee(chain.type) && storage == module_.storage_class(chain.type);
    return is_right ? chain.type : module_.pointer_type(storage, target);
  }

  Builder& builder_;
  Module& module_;
};

}  // namespace

Value emit_retyped(Builder& builder, const Expression& expression, Note notes) {
  return Retyper(builder).emit(expression, notes);
}

}  // namespace tepui::ir
