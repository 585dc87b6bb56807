#include <algorithm>
#include <map>
#include <utility>

#include "ir/check_module.hpp"
#include "ir/numbers.hpp"
#include "ir/text.hpp"
#include "ir/verify.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tepui::ir {
namespace {

using Text = std::string_view;

/// Removes and returns what comes before the first `separator`.
Text take_until(Text& text, char separator) {
  const Text head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

template <class Number>
Number number_in(Text text) {
  const std::optional<Number> number = parse_number<Number>(text);
  if (!number) fail("'{}' is not a number that fits here", text);
  return *number;
}

std::string unquoted(Text token) {
  std::string text;
  for (token = token.substr(1, token.size() - 2); !token.empty(); token.remove_prefix(token[0] == '\\' ? 3 : 1)) {
    if (token[0] == '\\' && token.size() < 3) fail("an escape needs two hexadecimal digits");
    text += token[0] == '\\' ? static_cast<char>(number_in<uint8_t>("0x" + std::string(token.substr(1, 2)))) : token[0];
  }
  return text;
}

class Parser {
 public:
  Module parse(Text text) {
    try {
      while (!text.empty()) {
        ++line_number_;
        line_ = take_until(text, '\n');
        if (!peek().empty()) parse_line();
      }
      finish_function();
      resolve(global_names_, global_forwards_);
    } catch (const InputError& error) {
      fail("{}: {}", line_number_, error.what());
    }
    for (const Value global : module_.global_values())
      if (module_[global].op == Op::Function && !has_body(global)) fail("{}: a function has no body", line_number_);
    verify(module_);
    check_module(module_);
    return std::move(module_);
  }

 private:
  struct Parsed {
    Inst inst;
    std::vector<Value> operands;
    std::vector<uint32_t> literals;
    std::vector<std::pair<size_t, Text>> forward;
  };
  struct Forward {
    Value* operand;
    Text name;
    size_t line_number;
  };
  using Names = std::map<Text, Value>;

  Text peek() {
    line_.remove_prefix(std::min(line_.find_first_not_of(" \t\r"), line_.size()));
    if (line_.empty() || line_[0] == ';') return {};
    if (line_[0] != '"') return line_.substr(0, line_.find_first_of(" \t\r"));
    if (line_.find('"', 1) == Text::npos) fail("a string has no end");
    return line_.substr(0, line_.find('"', 1) + 1);
  }

  Text take() {
    const Text token = peek();
    if (token.empty()) fail("the line ends too soon");
    line_.remove_prefix(token.size());
    return token;
  }

  // Values

  Value named(Text name) const {
    const Names& names = name[0] == '@' ? global_names_ : local_names_;
    const auto found = names.find(name);
    return found == names.end() ? Value() : found->second;
  }

  /// None if the text does not spell one.
  Type type_in(Text text) {
    if (text.starts_with('@')) {
      if (!named(text) || !is(module_[named(text)].op, Trait::DeclaresType)) fail("{} is not a type", text);
      return as_type(named(text));
    }
    if (const size_t star = text.find('*'); star != Text::npos) {
      const std::optional<uint32_t> storage = enumerant_named(OperandKind::StorageClass, text.substr(0, star));
      const Type pointee = storage && text.rfind('*') == star ? type_in(text.substr(star + 1)) : Type();
      return pointee ? module_.pointer_type(spv::StorageClass(*storage), pointee) : Type();
    }
    const Text scalar = take_until(text, 'x');
    const uint32_t bits = scalar.empty() ? 0 : parse_number<uint32_t>(scalar.substr(1)).value_or(0);
    Type type = scalar == "void" ? module_.void_type() : scalar == "bool" ? module_.bool_type() : Type();
    if (bits != 0 && scalar[0] == 'f') type = declared({Op::TypeFloat, {}, {}, {bits}});
    if (bits != 0 && (scalar[0] == 'i' || scalar[0] == 'u'))
      type = declared({Op::TypeInt, {}, {}, {bits, scalar[0] == 'i' ? 1U : 0U}});
    for (const Op op : {Op::TypeVector, Op::TypeMatrix})
      if (type && !text.empty())
        type = declared({op, {}, {as_value(type)}, {number_in<uint32_t>(take_until(text, 'x'))}});
    return type;
  }

  Type declared(const Expression& type) {
    check_types(module_, {}, type);
    return as_type(module_.intern(type));
  }

  Value constant_in(Type type, Text text) {
    if (text == "undef") return module_.undef(type);
    const Shape shape = module_.shape(type);
    if (shape.length != std::ranges::count(text, ',') + 1) fail("a constant has the wrong number of components");
    std::vector<Value> elements;
    for (uint32_t lane = 0; lane < shape.length; ++lane) {
      const Text word = take_until(text, ',');
      const bool is_real = shape.kind == Kind::Float && !word.starts_with("0x");
      const double real = !is_real ? 0 : shape.bits == 64 ? number_in<double>(word) : number_in<float>(word);
      elements.push_back(module_.constant(shape.component, is_real                 ? from_double(real, shape.bits)
                                                           : word.starts_with('-') ? number_in<int64_t>(word)
                                                                                   : number_in<uint64_t>(word)));
    }
    return shape.length == 1 ? elements[0] : module_.composite_constant(type, elements);
  }

  /// None for a literal, or for a name that is not defined yet.
  Value value_in(Text token) {
    if (token == "true" || token == "false") return module_.bool_constant(token == "true");
    if (token[0] == '"') return {};
    if (token.ends_with(')')) {
      token.remove_suffix(1);
      const Type type = type_in(take_until(token, '('));
      if (!type) fail("a constant needs a type");
      return constant_in(type, token);
    }
    if (token[0] == '@' || token[0] == '%') return named(token);
    const Type type = type_in(token);
    return type ? as_value(type) : Value();
  }

  // Instructions

  void parse_literal(Text token, OperandWalker& walker, std::vector<uint32_t>& literals) {
    const size_t first = literals.size();
    const OperandKind kind = walker.next_literal();
    if (token[0] == '"') {
      const std::string text = unquoted(token);
      if (text.find('\0') != std::string::npos) fail("a string cannot hold a zero byte");
      for (const uint32_t word : encode_string(text)) literals.push_back(word);
    } else {
      literals.push_back(0);
      while (!token.empty()) {
        const Text part = take_until(token, '|');
        const std::optional<uint32_t> enumerant = enumerant_named(kind, part);
        literals.back() |= enumerant ? *enumerant : number_in<uint32_t>(part);
      }
    }
    for (size_t index = first; index < literals.size() && walker.may_continue(); ++index)
      walker.advance(literals[index]);
  }

  Parsed parse_operation(bool has_result) {
    const Text name = take();
    const std::optional<Op> op = op_named(name);
    if (!op) fail("'{}' is not an opcode", name);
    Parsed parsed{{*op}};
    if (has_result && !opens_construct(*op) && (is(*op, Trait::HasType) || info(*op).origin == Origin::Tepui)) {
      parsed.inst.type = type_in(take());
      if (!parsed.inst.type) fail("a type is expected after {}", name);
    }
    OperandWalker walker(is(*op, Trait::Control) ? Op::Nop : *op);
    while (!peek().empty() && peek() != "[" && peek() != "]") {
      const Text token = take();
      const Value value = value_in(token);
      if (!value && (token[0] == '@' || token[0] == '%')) parsed.forward.emplace_back(parsed.operands.size(), token);
      if (value || token[0] == '@' || token[0] == '%')
        parsed.operands.push_back(value ? value : as_value(module_.void_type()));
      else
        parse_literal(token, walker, parsed.literals);
    }
    return parsed;
  }

  void parse_notes(Inst& target) {
    Place place;
    while (!peek().empty()) {
      if (take() != "[") fail("'[' is expected");
      const Parsed note = parse_operation(false);
      if (take() != "]") fail("']' is expected");
      const Op op = note.inst.op;
      if (std::ranges::any_of(note.operands, &Value::is_local)) fail("a note may only use globals");
      if (op == Op::Line || op == Op::Scope || op == Op::Source) {
        add_to_place(note, place);
        target.location = module_.places.add(place);
      } else {
        check_operands(op, note.operands.size() + 1, note.literals);
        if (!is(op, Trait::Note)) fail("{} is not a note", name_of(op));
        const size_t before = module_.annotations.size();
        module_.annotate(target, op, note.operands, note.literals);
        if (module_.annotations.size() != before) defer(note, module_.annotations);
      }
    }
  }

  void add_to_place(const Parsed& note, Place& place) const {
    const Op op = note.inst.op;
    const size_t count = note.operands.size();
    const bool fits = op == Op::Line    ? count == 1 && note.literals.size() == 2
                      : op == Op::Scope ? count == 1 || count == 2
                                        : count == place.debug_line.size();
    if (!fits || !note.forward.empty() || module_[note.operands[0]].op != (op == Op::Line ? Op::String : Op::DebugInfo))
      fail("a malformed place");
    if (op == Op::Line) place = {note.operands[0], note.literals[0], note.literals[1]};
    if (op == Op::Scope) place.scope = note.operands[0];
    if (op == Op::Scope && count == 2) place.inlined_at = note.operands[1];
    if (op == Op::Source) std::ranges::copy(note.operands, place.debug_line.begin());
  }

  void defer(const Parsed& parsed, Code& code) {
    for (const auto& [index, name] : parsed.forward)
      (name[0] == '@' ? global_forwards_ : local_forwards_)
          .push_back({&code[Value::local(code.size() - 1)].operands()[index], name, line_number_});
  }

  void resolve(const Names& names, std::vector<Forward>& forwards) {
    for (const Forward& forward : std::exchange(forwards, {})) {
      if (!names.contains(forward.name)) {
        line_number_ = forward.line_number;
        fail("{} is not defined", forward.name);
      }
      *forward.operand = names.at(forward.name);
    }
  }

  void add_global(Text name, const Parsed& parsed) {
    const Op op = parsed.inst.op;
    const auto is_local = [](const auto& forward) { return forward.second[0] == '%'; };
    if (std::ranges::any_of(parsed.forward, is_local)) fail("a local name is outside a function");
    check_form({op, {}, parsed.operands, parsed.literals});
    if (name.empty()) {
      if (!is(op, Trait::Preamble)) fail("{} needs a name or a function", name_of(op));
      module_.declare(op, parsed.operands, parsed.literals);
      return defer(parsed, module_.preamble);
    }
    if (!may_be_global(op)) fail("{} is outside a function", name_of(op));
    const Expression expression{op, parsed.inst.type, parsed.operands, parsed.literals};
    if (parsed.forward.empty())
      check_types(module_, {}, expression);
    else if (op != Op::TypePointer && op != Op::DebugInfo && op != Op::ExtInst)
      fail("{} is not defined yet", parsed.forward[0].second);
    const bool interns = is_shared(op) && parsed.inst.flags == Flags::None && parsed.forward.empty();
    define(global_names_, name,
           interns ? module_.intern(expression, parsed.inst.notes)
                   : module_.add_global(parsed.inst, parsed.operands, parsed.literals));
    defer(parsed, module_.globals);
  }

  static void define(Names& names, Text name, Value value) {
    if (!names.emplace(name, value).second) fail("{} is defined twice", name);
  }

  void add_local(Text name, Parsed parsed) {
    Inst& inst = parsed.inst;
    const Value at = Value::local(code_.size());
    if (!may_be_local(inst.op)) fail("{} is out of place", name_of(inst.op));
    if (inst.op == Op::Exit) {
      if (parsed.operands.size() != 1 || !parsed.operands[0].is_local()) fail("Exit needs a construct");
      inst.link = parsed.operands[0];
      parsed.operands.clear();
      parsed.literals = {exits_[inst.link]++};
    } else if (is(inst.op, Trait::Control) && !opens_construct(inst.op)) {
      if (open_.empty()) fail("{} is outside a construct", name_of(inst.op));
      inst.link = open_.back();
    }
    if (opens_construct(inst.op)) open_.push_back(at);
    if (open_.size() > limits::kConstructDepth)
      fail("constructs are nested deeper than the limit of {}", limits::kConstructDepth);
    if (inst.op == Op::End) {
      code_[inst.link].link = at;
      open_.pop_back();
    }
    code_.add(inst, parsed.operands, parsed.literals);
    defer(parsed, code_);
    if (!name.empty()) define(local_names_, name, at);
  }

  bool has_body(Value function) const {
    return module_.function_index(function) < module_.functions.size() && module_.function(function).id == function;
  }

  void finish_function() {
    if (!function_) return;
    if (!open_.empty()) fail("a construct has no End");
    resolve(local_names_, local_forwards_);
    module_.add_function(function_, std::exchange(code_, {}));
    local_names_.clear();
    exits_.clear();
  }

  void parse_line() {
    if (peek() == "version") {
      take();
      Text version = take();
      const auto major = number_in<uint8_t>(take_until(version, '.'));
      module_.version = major << 16 | number_in<uint8_t>(version) << 8;
      return;
    }
    if (peek() == "function") {
      take();
      finish_function();
      function_ = named(take());
      if (!function_.is_global() || module_[function_].op != Op::Function) fail("a Function's name is expected");
      if (has_body(function_)) fail("a function has two bodies");
      return;
    }
    const Text name = peek()[0] == '@' || peek()[0] == '%' ? take() : Text();
    if (!name.empty() && (take() != "=" || (name[0] == '%') != bool(function_))) fail("'{} =' is out of place", name);
    Parsed parsed = parse_operation(!name.empty());
    parse_notes(parsed.inst);
    function_ ? add_local(name, std::move(parsed)) : add_global(name, parsed);
  }

  Module module_;
  Text line_;
  size_t line_number_ = 0;
  Names global_names_, local_names_;
  std::vector<Forward> global_forwards_, local_forwards_;
  Value function_;
  Code code_;
  std::vector<Value> open_;
  std::map<Value, uint32_t> exits_;
};

}  // namespace

Module parse(std::string_view text) { return Parser().parse(text); }

}  // namespace tepui::ir
