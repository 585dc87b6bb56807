#include <bit>
#include <cmath>

#include "ir/numbers.hpp"
#include "ir/text.hpp"

namespace tepui::ir {
namespace {

std::string in_quotes(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < ' ' || letter == '"' || letter == '\\')
      result += format("\\{:02x}", byte);
    else
      result += letter;
  }
  return result + '"';
}

class Printer {
 public:
  explicit Printer(const Module& module) : module_(module) {}

  std::string whole() {
    uint32_t count = 0;
    for (const Value global : module_.global_values()) numbers_.push_back(is_listed(global) ? count++ : 0);
    std::string text = format("version {}.{}\n", module_.version >> 16, module_.version >> 8 & 0xff);
    for (const Inst& inst : module_.preamble) text += instruction(inst) + "\n";
    for (const Value global : module_.global_values())
      if (is_listed(global)) text += format("{} = {}\n", value(global), instruction(module_[global]));
    for (const Function& function : module_.functions) {
      text += format("\nfunction {}\n", value(function.id));
      size_t depth = 1;
      for (const Value at : function.code.positions()) {
        const Op op = function.code[at].op;
        depth -= op == Op::End ? 1 : 0;
        text += std::string(2 * (op == Op::Else || op == Op::Case ? depth - 1 : depth), ' ') + line(function.code, at) +
                "\n";
        depth += opens_construct(op) ? 1 : 0;
      }
    }
    return text;
  }

  std::string line(const Code& code, Value at) const {
    const bool is_named = code[at].type || opens_construct(code[at].op);
    return (is_named ? value(at) + " = " : "") + instruction(code[at]);
  }

  std::string value(Value value) const {
    if (value.is_local()) return format("%{}", value.index());
    if (!is_inline(value)) return format("@{}", numbers_.empty() ? value.index() : numbers_[value.index()]);
    const Inst& inst = module_[value];
    switch (inst.op) {
      case Op::TypeVoid: return "void";
      case Op::TypeBool: return "bool";
      case Op::TypeInt: return format("{}{}", inst.literal(1) != 0 ? 'i' : 'u', inst.literal(0));
      case Op::TypeFloat: return format("f{}", inst.literal(0));
      case Op::TypeVector:
      case Op::TypeMatrix: return format("{}x{}", this->value(inst.operand(0)), inst.literal(0));
      case Op::TypePointer:
        return format("{}*{}", name_of(OperandKind::StorageClass, inst.literal(0)), this->value(inst.operand(0)));
      case Op::ConstantTrue: return "true";
      case Op::ConstantFalse: return "false";
      case Op::Undef: return this->value(as_value(inst.type)) + "(undef)";
      case Op::Constant: return format("{}({})", this->value(as_value(inst.type)), number(value));
      default: {
        std::string text = this->value(as_value(inst.type));
        for (const Value element : inst.operands())
          text += format("{}{},", text.back() == ',' ? "" : "(", number(element));
        text.back() = ')';
        return text;
      }
    }
  }

 private:
  /// Plain types and constants are spelt out at their uses.
  bool is_inline(Value global) const {
    const Inst& inst = module_[global];
    if (inst.flags != Flags::None) return false;
    switch (inst.op) {
      case Op::TypeVoid: return true;
      case Op::TypeBool:
      case Op::TypeInt:
      case Op::TypeFloat: return module_.shape(as_type(global)).length != 0;
      case Op::TypeVector:
      case Op::TypeMatrix: return is_inline(inst.operand(0));
      case Op::TypePointer: return inst.operand(0) < global && module_[inst.operand(0)].op != Op::TypePointer;
      case Op::ConstantTrue:
      case Op::ConstantFalse:
      case Op::Constant:
      case Op::ConstantComposite:
        return module_.is_constant(global) && module_.shape(inst.type).length != 0 && is_inline(as_value(inst.type));
      case Op::Undef: return module_[inst.type].op != Op::TypePointer;
      default: return false;
    }
  }
  bool is_listed(Value global) const { return module_[global].op != Op::Nop && !is_inline(global); }

  std::string number(Value constant) const {
    const Shape shape = module_.shape(module_[constant].type);
    const uint64_t bits = module_.scalar_bits(constant).value_or(0);
    if (shape.kind != Kind::Float)
      return shape.is_signed ? std::to_string(sign_extend(bits, shape.bits)) : std::to_string(bits);
    const double real = to_double(bits, shape.bits);
    if (!std::isfinite(real)) return format("{:#x}", bits);
    return shape.bits == 64 ? format("{}", real) : format("{}", static_cast<float>(real));
  }

  /// Operands come first, then literals. The grammar, if it has the opcode, tells which are strings and enumerants.
  std::string literals(const Inst& inst) const {
    std::string text;
    OperandWalker walker(is(inst.op, Trait::Control) ? Op::Nop : inst.op);
    for (Words words = inst.op == Op::Exit ? Words() : inst.literals(); !words.empty();) {
      const OperandKind kind = walker.next_literal();
      const size_t count =
          kind == OperandKind::String ? std::min(decode_string(words).size() / 4 + 1, words.size()) : 1;
      text += format(" {}", kind == OperandKind::String ? in_quotes(decode_string(words)) : name_of(kind, words[0]));
      for (const uint32_t word : words.first(count))
        if (walker.may_continue()) walker.advance(word);
      words = words.subspan(count);
    }
    return text;
  }

  std::string instruction(const Inst& inst) const { return operation(inst) + notes(inst); }

  std::string operation(const Inst& inst) const {
    std::string text(name_of(inst.op));
    if (inst.type) text += format(" {}", value(as_value(inst.type)));
    if (inst.op == Op::Exit) text += format(" {}", value(inst.link));
    for (const Value operand : inst.operands()) text += format(" {}", value(operand));
    return text + literals(inst);
  }

  std::string notes(const Inst& inst) const {
    std::string text;
    for (const Note note : module_.notes(inst)) text += " [ " + operation(module_[note]) + " ]";
    for (const auto& [flag, decoration] : kFlagDecorations)
      if (has(inst.flags, flag))
        text += " [ Decorate " + name_of(OperandKind::Decoration, static_cast<uint32_t>(decoration)) + " ]";
    if (!inst.location) return text;
    const Place& place = module_.places[inst.location];
    if (place.file) text += format(" [ Line {} {} {} ]", value(place.file), place.line, place.column);
    if (place.scope)
      text +=
          " [ Scope " + value(place.scope) + (place.inlined_at ? format(" {}", value(place.inlined_at)) : "") + " ]";
    if (!place.debug_line[0]) return text;
    text += " [ Source";
    for (const Value operand : place.debug_line) text += format(" {}", value(operand));
    return text + " ]";
  }

  const Module& module_;
  std::vector<uint32_t> numbers_;  // of the listed globals, when all of a module is printed
};

}  // namespace

std::string print(const Module& module) { return Printer(module).whole(); }
std::string print(const Module& module, const Code& code, Value at) { return Printer(module).line(code, at); }
std::string print_value(const Module& module, Value value) { return Printer(module).value(value); }
std::string print_type(const Module& module, Type type) { return print_value(module, as_value(type)); }

}  // namespace tepui::ir
