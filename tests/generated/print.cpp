#include "generated/print.hpp"

#include <set>

#include "generated/operations.hpp"
#include "generated/resources.hpp"
#include "support/format.hpp"

namespace tepui::generated {
namespace {

struct Extension {
  Features wanted_by;
  const char* name;
};

constexpr Extension kExtensions[] = {
    {kCompute | kFragment, "GL_EXT_scalar_block_layout"},
    {kSubgroups, "GL_KHR_shader_subgroup_arithmetic"},
    {kSubgroups, "GL_KHR_shader_subgroup_ballot"},
    {kSubgroups, "GL_KHR_shader_subgroup_clustered"},
    {kSubgroups, "GL_KHR_shader_subgroup_shuffle"},
    {kSubgroups, "GL_KHR_shader_subgroup_shuffle_relative"},
    {kSubgroups, "GL_KHR_shader_subgroup_vote"},
    {kQuads, "GL_KHR_shader_subgroup_quad"},
    {kNarrowTypes | kWideTypes, "GL_EXT_shader_explicit_arithmetic_types"},
    {kNarrowTypes, "GL_EXT_shader_subgroup_extended_types_int8"},
    {kNarrowTypes, "GL_EXT_shader_subgroup_extended_types_int16"},
    {kNarrowTypes, "GL_EXT_shader_subgroup_extended_types_float16"},
    {kWideTypes, "GL_EXT_shader_subgroup_extended_types_int64"},
    {kWideTypes, "GL_EXT_shader_atomic_int64"},
    {kImages | kBufferArrays, "GL_EXT_nonuniform_qualifier"},
    {kWaits, "GL_KHR_memory_scope_semantics"},
    {kMaximalReconvergence, "GL_EXT_maximal_reconvergence"},
    {kZeroedShared, "GL_EXT_null_initializer"},
    {kDemote, "GL_EXT_demote_to_helper_invocation"},
};

constexpr const char* kAtomicNames[] = {"Add", "Min", "Max", "And", "Or", "Xor", "Exchange", "CompSwap"};
constexpr const char* kLayoutNames[] = {"std140", "std430", "scalar"};

std::string literal(const Type& type, Number number) {
  const auto with_sign = static_cast<int64_t>(number);
  switch (type->scalar) {
    case Scalar::Bool: return number != 0 ? "true" : "false";
    case Scalar::U32: return format("{}u", number);
    case Scalar::U64: return format("{}ul", number);
    case Scalar::I64: return format("int64_t({}ul)", number);
    default: return format("{}({})", type->name, with_sign);
  }
}

void append_item(std::string& list, const std::string& item) { list += (list.empty() ? "" : ", ") + item; }

class Printer {
 public:
  explicit Printer(const Program& program) : program_(program) {}

  std::string run() {
    // Callers come first here, so that it is known by then whether a function is called.
    std::string functions;
    called_.insert(FunctionId(program_.functions.size() - 1));
    for (size_t index = program_.functions.size(); index-- > 0;)
      if (called_.contains(FunctionId(index))) functions.insert(0, function(program_.functions[index]));
    const std::string globals = block(program_.globals, "");
    std::string text = header();
    for (const Type& type : program_.structs) text += structure(type);
    for (size_t index = 0; index < program_.variables.size(); ++index) {
      const Variable& variable = program_.variables[index];
      if (named_.contains(VariableId(index)) || variable.storage == Storage::Push) text += resource(variable);
    }
    text += fixed_resources();
    for (const std::string& helper : helpers_) text += helper + "\n";
    return text + globals + functions;
  }

 private:
  std::string header() const {
    const Grid& grid = program_.grid;
    std::string text = "#version 460\n";
    for (const Extension& extension : kExtensions)
      if (program_.has(extension.wanted_by)) text += format("#extension {} : require\n", extension.name);
    text += format("#define ZERO push.m0\n#define MINUS push.m1\n#define WRAP {}u\n", program_.wrap);
    if (grid.is_picture) {
      return text + format(
                        "#define WIDTH {}.0\n#define LANE ID\nlayout(location = 0) out vec4 colour;\n"
                        "uvec2 pixel = uvec2(gl_FragCoord.xy);\n"
                        "uint ID = (pixel.y / 2u * {}u + pixel.x / 2u) * 4u + pixel.y % 2u * 2u + pixel.x % 2u;\n",
                        grid.width, grid.quads_across());
    }
    return text + format(
                      "#define LANES {}u\n#define LANE gl_LocalInvocationIndex\n#define ID {}\n"
                      "layout(local_size_x = {}, local_size_y = {}) in;\n",
                      grid.lanes(), grid.height == 1 ? "gl_GlobalInvocationID.x" : "(gl_WorkGroupID.x * LANES + LANE)",
                      grid.width, grid.height);
  }

  static std::string structure(const Type& type) {
    std::string members;
    for (uint32_t index = 0; index < type->count(); ++index)
      members += format("{} m{}; ", type->parts[index]->name, index);
    return format("struct {} {{ {}}};\n", type->name, members);
  }

  std::string resource(const Variable& variable) const {
    if (variable.storage == Storage::Invocation || variable.storage == Storage::Planes) return "";
    if (variable.storage == Storage::Shared)
      return format("shared {} {}{};\n", variable.type->name, variable.name,
                    program_.has(kZeroedShared) ? " = {}" : "");
    const std::string member = variable.is_unsized ? format("{} {}[]", variable.type->parts[0]->name, variable.name)
                                                   : format("{} {}", variable.type->name, variable.name);
    return format("layout({}, {}{}) {}{} Block_{} {{ {}; }};\n",
                  variable.storage == Storage::Push ? "push_constant" : format("binding = {}", variable.binding),
                  kLayoutNames[variable.layout.rules], variable.layout.is_row_major ? ", row_major" : "",
                  variable.qualifier, variable.storage == Storage::Buffer ? "buffer" : "uniform", variable.name,
                  member);
  }

  std::string fixed_resources() const {
    std::string text;
    if (program_.has(kBufferArrays))
      text += format("layout(binding = {}) buffer List {{ uint strays; uint items[]; }} lists[{}];\n", kListsBinding,
                     kListCount);
    if (program_.has(kWaits)) {
      text += format("layout(binding = {}) coherent buffer Gate {{ uint gate; }};\n", kGateBinding);
      text += format("layout(binding = {}) volatile buffer VolatileGate {{ uint volatile_gate; }};\n", kGateBinding);
    }
    if (program_.has(kImages)) {
      text += format("layout(binding = {}, r32ui) uniform uimage2D planes[{}];\n", kPlanesBinding, kPlaneCount);
      text += format("layout(binding = {}) uniform usampler2D pictures[{}];\n", kPicturesBinding, kPictureCount);
    }
    return text;
  }

  // Expressions

  std::string list(std::span<const Expression> expressions) {
    std::string text;
    for (const Expression& each : expressions) append_item(text, expression(each));
    return text;
  }

  /// Replaces the abbreviations that Operation describes.
  std::string expand(std::string_view pattern, const Expression& applied) {
    const std::string_view signature = applied.operation->signature;
    const auto type_at = [&](size_t at) { return at == 0 ? applied.type : applied.operands[at - 2].type; };
    std::string text;
    for (size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] != '#') {
        text += pattern[at];
        continue;
      }
      const char code = pattern[++at];
      if (code >= '0' && code <= '9') {
        text += expression(applied.operands[static_cast<size_t>(code - '0')]);
        continue;
      }
      const Type type = type_at(signature.find_first_of(code == 'S' ? "S" : "TV"));
      if (code == 'm')
        text += std::to_string(bits_of(type->scalar) - 1);
      else
        text += code == 'B' ? basic_type(Scalar::Bool, type->size)->name : type->name;
    }
    return text;
  }

  std::string operation(const Expression& applied) {
    if (!applied.operation->helper.empty()) helpers_.insert(expand(applied.operation->helper, applied));
    const std::string_view pattern = applied.operation->glsl;
    if (!pattern.starts_with('~')) return expand(pattern, applied);
    std::string text = expand(pattern.substr(1), applied);
    if (!is_in(applied.type->scalar, kFloats)) return text;
    return format("clamp({0}, {1}(-{2}), {1}({2}))", text, applied.type->name, kFloatLimit);
  }

  /// The first two arguments of an image function.
  std::string texel(const Expression& place) {
    return format("planes[nonuniformEXT({0})], ivec2(ID % {1}u, ID / {1}u)", expression(place.operands[0]), kPlaneRow);
  }

  std::string atomic(const Expression& atomic) {
    const Expression& place = atomic.operands[0];
    const std::string arguments = list(std::span(atomic.operands).subspan(1));
    if (place.kind == Expression::Texel)
      return format("imageAtomic{}({}, {})", kAtomicNames[atomic.atomic], texel(place), arguments);
    return format("atomic{}({}, {})", kAtomicNames[atomic.atomic], expression(place), arguments);
  }

  std::string expression(const Expression& printed) {
    const auto operand = [&](size_t index) { return expression(printed.operands[index]); };
    switch (printed.kind) {
      case Expression::Constant: return literal(printed.type, printed.number);
      case Expression::Named: named_.insert(printed.variable); return program_[printed.variable].name;
      case Expression::Element: return format("{}[{}]", operand(0), operand(1));
      case Expression::Member: return format("{}.m{}", operand(0), printed.number);
      case Expression::Swizzle: {
        std::string text = operand(0) + ".";
        for (const uint32_t component : printed.components) text += "xyzw"[component];
        return text;
      }
      case Expression::Texel: return format("imageLoad({}).x", texel(printed));
      case Expression::Construct: return format("{}({})", printed.type->name, list(printed.operands));
      case Expression::Apply: return operation(printed);
      case Expression::Choose: return format("({} ? {} : {})", operand(0), operand(1), operand(2));
      case Expression::And: return format("({} && {})", operand(0), operand(1));
      case Expression::Or: return format("({} || {})", operand(0), operand(1));
      case Expression::Call:
        called_.insert(printed.function);
        return format("{}({})", program_[printed.function].name, list(printed.operands));
      case Expression::Atomic: break;
    }
    return atomic(printed);
  }

  // Statements

  std::string assignment(const Statement& statement) {
    const Expression& target = statement.expressions[0];
    const std::string value = expression(statement.expressions[1]);
    if (target.kind == Expression::Texel) return format("imageStore({}, uvec4({}))", texel(target), value);
    if (statement.kind == Statement::Declare) return format("{} {} = {}", target.type->name, expression(target), value);
    if (statement.kind == Statement::Assign) return format("{} = {}", expression(target), value);
    return format("{} {} {}", expression(target), statement.kind == Statement::AddTo ? "+=" : "^=", value);
  }

  std::string braced(const Block& body, const std::string& indent) {
    return "{\n" + block(body, indent + "  ") + indent + "}";
  }

  std::string cases(const Statement& statement, const std::string& indent) {
    std::string text;
    for (size_t index = 0; index < statement.blocks.size(); ++index) {
      text += indent + (statement.labels[index].empty() ? "default: " : "");
      for (const uint32_t label : statement.labels[index]) text += format("case {}u: ", label);
      text += braced(statement.blocks[index], indent) + "\n";
    }
    return text + indent + "break;\n";  // glslang refuses a last case that is empty.
  }

  std::string loop(const Statement& statement, const std::string& indent) {
    std::string steps;
    for (const Statement& step : statement.blocks[1]) append_item(steps, assignment(step));
    const std::string condition = expression(statement.expressions[0]);
    const std::string body = braced(statement.blocks[0], indent);
    if (statement.kind == Statement::For) return format("for (; {}; {}) {}", condition, steps, body);
    append_item(steps, condition);
    return format("do {} while ({});", body, steps);
  }

  std::string statement(const Statement& printed, const std::string& indent) {
    switch (printed.kind) {
      case Statement::Evaluate: return list(printed.expressions) + ";";
      case Statement::Nested: return braced(printed.blocks[0], indent);
      case Statement::If:
        return format("if ({}) {}{}", list(printed.expressions), braced(printed.blocks[0], indent),
                      printed.blocks[1].empty() ? "" : " else " + braced(printed.blocks[1], indent));
      case Statement::Switch:
        return format("switch ({}) {{\n{}{}}}", list(printed.expressions), cases(printed, indent + "  "), indent);
      case Statement::For:
      case Statement::DoWhile: return loop(printed, indent);
      case Statement::Break: return "break;";
      case Statement::Continue: return "continue;";
      case Statement::Return: return format("return {};", list(printed.expressions));
      case Statement::Discard: return "discard;";
      case Statement::Demote: return "demote;";
      case Statement::Barrier: return "barrier();";
      case Statement::Fenced:
        return format("groupMemoryBarrier(); barrier(); {} groupMemoryBarrier(); barrier();",
                      braced(printed.blocks[0], indent));
      case Statement::WaitOnAtomic:
        return "while (atomicLoad(gate, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire) == 0u) {}";
      case Statement::WaitOnVolatile: return "while (volatile_gate == 0u) {}";
      default: return assignment(printed) + ";";
    }
  }

  std::string block(const Block& statements, const std::string& indent) {
    std::string text;
    for (const Statement& each : statements) text += indent + statement(each, indent) + "\n";
    return text;
  }

  std::string function(const Function& printed) {
    std::string parameters;
    for (const Parameter& parameter : printed.parameters) {
      const Variable& variable = program_[parameter.variable];
      append_item(parameters,
                  format("{}{} {}", parameter.is_inout ? "inout " : "", variable.type->name, variable.name));
    }
    const bool has_attribute = printed.name == "main" && program_.has(kMaximalReconvergence);
    return format("{} {}({}) {}{}\n", printed.result ? printed.result->name : "void", printed.name, parameters,
                  has_attribute ? "[[maximally_reconverges]] " : "", braced(printed.body, ""));
  }

  const Program& program_;
  std::set<FunctionId> called_;
  std::set<VariableId> named_;
  std::set<std::string> helpers_;
};

}  // namespace

std::string print(const Program& program) { return Printer(program).run(); }

}  // namespace tepui::generated
