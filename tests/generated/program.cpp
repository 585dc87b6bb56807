// What keeps a program defined: every variable has an initializer; indices, shifts and divisors are masked into range;
// floats hold small whole numbers or halves, so that any rounding and association gives the same; a loop's counter is
// never assigned; and an invocation writes only its own words, but for commutative atomics and one exchange between
// barriers. The order of side effects within an expression is fixed by the SPIR-V that all runs share.
#include "generated/program.hpp"

#include <array>
#include <cstring>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "support/format.hpp"

namespace tepui::test {
namespace {

constexpr uint32_t kGroups = 2;
constexpr uint32_t kMaxInvocations = 64;
constexpr uint32_t kOwnWords = 8;
constexpr int kMaxDepth = 5;
constexpr uint32_t kMaxRepetitions = 200;  ///< Of any one statement in its function's loops and calls.

constexpr std::string_view kDeclarations = R"(#version 450
layout(push_constant) uniform Push { uvec4 knobs; };
layout(binding = 0) readonly buffer Input { uint inputs[128]; };
layout(binding = 1) buffer Words { uint words[]; };
layout(binding = 1) buffer Quads { uvec4 quads[]; };
layout(binding = 2) buffer Columns { uint columns[]; };
layout(binding = 3) buffer Totals { uint totals[4]; uint results[]; };
struct Record { uint a; uvec3 v; uint c[3]; };
shared uint scratch[32];
#define ID gl_GlobalInvocationID.x
#define LANE gl_LocalInvocationIndex
uint trace = 1u;
)";

enum Type : uint8_t { kUint, kBool, kVector, kArray, kRecord };
constexpr std::string_view kTypeNames[] = {"uint", "bool", "uvec4", "uint[4]", "Record"};

struct Variable {
  std::string name;
  Type type;
  bool assignable = true;
};

struct Function {
  std::string name;
  Type result;
  std::vector<std::pair<Type, bool>> parameters;  ///< Each with whether it is inout.
  uint32_t repetitions;
};

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  std::string program() {
    group_size_ = pick({1U, 5U, 8U, 16U, 24U, 32U, 32U});
    uniform_percent_ = pick({10U, 40U, 90U});
    text_ = format("{}layout(local_size_x = {}) in;\n", kDeclarations, group_size_);
    for (uint32_t count = below(3); count > 0; --count) {
      const Type type = any_type();
      variables_.push_back({fresh("g"), type});
      line(format("{} {} = {};", kTypeNames[type], variables_.back().name, constant_of(type)));
    }
    for (uint32_t count = below(4); count > 0; --count) function();
    main();
    return text_;
  }

 private:
  // Choices. C++ leaves the order of a call's arguments open, so text is put together by `fill`, which draws in order.

  uint32_t below(size_t bound) { return static_cast<uint32_t>(random_() % bound); }
  bool chance(uint32_t percent) { return below(100) < percent; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  Type any_type() { return pick({kUint, kUint, kUint, kBool, kVector, kVector, kArray, kRecord}); }
  std::string fresh(std::string_view prefix) { return format("{}{}", prefix, names_++); }

  const Variable* variable(Type type, bool assignable) {
    std::vector<const Variable*> candidates;
    for (const Variable& each : variables_)
      if (each.type == type && (each.assignable || !assignable)) candidates.push_back(&each);
    return candidates.empty() ? nullptr : candidates[below(candidates.size())];
  }

  /// Expands one of the patterns. After `$`: u, b, v, a and r are expressions of each type, k is a constant, s a small
  /// one, a digit an index below that number, c a component, and w a swizzle of four.
  std::string fill(std::initializer_list<const char*> patterns, int depth) { return expand(pick(patterns), depth); }

  std::string expand(std::string_view pattern, int depth) {
    std::string result;
    for (size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] != '$') {
        result += pattern[at];
        continue;
      }
      const char code = pattern[++at];
      if (const size_t type = std::string_view("ubvar").find(code); type != std::string_view::npos)
        result += expression(static_cast<Type>(type), depth - 1);
      else if (code == 'k')
        result += constant();
      else if (code == 's')
        result += format("{}u", below(7));
      else if (code == 'c' || code == 'w')
        for (int count = code == 'c' ? 1 : 4; count > 0; --count) result += "xyzw"[below(4)];
      else if (chance(45))
        result += format("{}u", below(code - '0'));
      else
        result += format("{} % {}u", expression(kUint, std::min(depth - 1, 0)), code);
    }
    return result;
  }

  // Expressions

  std::string constant() {
    if (chance(60)) return format("{}u", below(9));
    return format("{}u",
                  chance(50) ? random_() : pick({15U, 16U, 31U, 32U, 255U, 0x7FFFFFFFU, 0x80000000U, 0xFFFFFFFFU}));
  }

  std::string constant_of(Type type) {
    constexpr std::string_view kPatterns[] = {"$k", "($s < 3u)", "uvec4($k, $k, $k, $k)", "uint[4]($k, $k, $k, $k)",
                                              "Record($k, uvec3($k), uint[3]($k, $k, $k))"};
    return expand(kPatterns[type], 0);
  }

  std::string memory_word(int depth) {
    return fill({"words[ID * 8u + $8]", "words[ID * 8u + $2]", "quads[ID * 2u + $2].$c", "columns[($4) * 64u + ID]",
                 "scratch[LANE]"},
                depth);
  }

  /// A uint that can be assigned.
  std::string word(int depth, bool in_memory) {
    if (in_memory) return memory_word(depth);
    const Type type = pick({kUint, kUint, kUint, kVector, kArray, kRecord});
    const Variable* found = variable(type, true);
    if (found == nullptr) return "trace";
    const std::string name = found->name;
    if (type == kVector) return name + fill({".$c", ".$c", "[$4]"}, depth);
    if (type == kArray) return name + fill({"[$4]"}, depth);
    return type == kRecord ? name + fill({".a", ".v.y", ".v[$3]", ".c[$3]"}, depth) : name;
  }

  std::string leaf(Type type, int depth) {
    if (type == kUint && depth >= 0 && chance(30)) return word(depth, chance(35));
    if (const Variable* found = variable(type, false); found != nullptr && chance(type == kBool ? 30 : 75))
      return found->name;
    if (type == kBool) return fill({"($u < $u)", "(($u & 1u) == 0u)", "($u % 3u != 1u)", "(($u & 7u) > $s)"}, depth);
    if (type != kUint || chance(25)) return constant_of(type);
    if (chance(uniform_percent_)) return fill({"knobs.$c", "knobs.$c", "gl_WorkGroupID.x", "inputs[$s]"}, depth);
    return fill({"ID", "LANE", "inputs[ID]", "inputs[ID + $s]", "inputs[63u - ID]"}, depth);
  }

  std::string expression(Type type, int depth) {
    if (depth <= 0 || chance(20)) return leaf(type, std::min(depth, 0));
    if (chance(12))
      if (std::string text = call(type, depth); !text.empty()) return text;
    switch (type) {
      case kUint:
        if (chance(60))
          return fill({"($u + $u)", "($u + $k)", "($u - $u)", "($u * $u)", "($u * $k)", "($u ^ $u)", "($u & $u)",
                       "($u | $u)", "($b ? $u : $u)"},
                      depth);
        return fill({"($u << ($u & 31u))",
                     "($u >> $s)",
                     "uint(int($u) >> ($u & 31u))",
                     "($u / ($u | 1u))",
                     "($u % ($s + 1u))",
                     "uint(int($u) / int(($u & 15u) + 1u))",
                     "(~$u)",
                     "(0u - $u)",
                     "min($u, $u)",
                     "uint(max(int($u), int($u)))",
                     "uint($b)",
                     "uint(bitCount($u))",
                     "uint(findMSB($u))",
                     "bitfieldExtract($u, int($s), 9)",
                     "$v.$c",
                     "$a[$4]",
                     "$r.a",
                     "inputs[$u & 127u]",
                     "uint(float($u & 255u) * float($u & 15u) + float($s))",
                     "uint(dot(vec4($v & 15u), vec4($v & 7u)))",
                     "uint(abs(float($u & 63u) - 20.0) * 0.5)"},
                    depth);
      case kBool:
        return fill(
            {"($u < $u)", "(int($u) <= int($u))", "(($u & 3u) == ($u & 3u))", "($u > $k)", "(!$b)", "($b && $b)",
             "($b || $b)", "($b != $b)", "any(lessThan($v, $v))", "(float($u & 7u) < float($u & 7u))"},
            depth);
      case kVector:
        return fill({"uvec4($u, $u, $u, $k)", "uvec4($u)", "($v + $v)", "($v * $u)", "($v ^ $v.$w)", "$v.$w",
                     "uvec4($r.v, $u)", "mix($v, $v, lessThan($v, uvec4($k)))", "($b ? $v : $v)", "quads[ID * 2u + $2]",
                     "uvec4($v.zw, $v.yx)", "knobs"},
                    depth);
      case kArray: return fill({"uint[4]($u, $u, $k, $u)", "($b ? $a : $a)"}, depth);
      case kRecord: break;
    }
    return fill({"Record($u, $v.xyz, uint[3]($u, $k, $u))", "($b ? $r : $r)"}, depth);
  }

  /// Empty if there is no function to call here.
  std::string call(std::optional<Type> type, int depth) {
    if (functions_.empty() || calls_left_ == 0) return "";
    const Function callee = functions_[below(functions_.size())];
    if ((type && callee.result != *type) || repetitions_ * callee.repetitions > kMaxRepetitions) return "";
    --calls_left_;
    std::string arguments;
    for (const auto& [parameter, inout] : callee.parameters) {
      const Variable* target = inout ? variable(parameter, true) : nullptr;
      if (inout && target == nullptr) return "";
      arguments += (arguments.empty() ? "" : ", ") + (inout ? target->name : expression(parameter, depth - 1));
    }
    most_repetitions_ = std::max(most_repetitions_, repetitions_ * callee.repetitions);
    return format("{}({})", callee.name, arguments);
  }

  // Statements

  void line(const std::string& text) { text_ += std::string(2 * static_cast<size_t>(depth_), ' ') + text + "\n"; }

  void declare(Type type) {
    const std::string value = expression(type, 2);
    variables_.push_back({fresh("v"), type});
    line(format("{} {} = {};", kTypeNames[type], variables_.back().name, value));
  }

  void assign() {
    const Type type = any_type();
    const Variable* found = variable(type, true);
    if (found == nullptr || chance(50)) {
      const std::string target = word(1, chance(25));
      return line(target + fill({" = $u;", " += $u;", " ^= $u;", " += $k;", "++;"}, 3));
    }
    const std::string name = found->name;
    if (const Variable* other = variable(type, true); chance(20))  // A swap makes phis that depend on each other.
      return line(format("{{ {0} t = {1}; {1} = {2}; {2} = t; }}", kTypeNames[type], name, other->name));
    if (type == kVector && chance(40)) return line(name + fill({".zx = $v.xy;", ".wyx += $v.xyz;"}, 2));
    line(format("{} = {};", name, expression(type, 2)));
  }

  void effect() {
    if (const std::string text = chance(50) ? call({}, 2) : ""; !text.empty()) return line(text + ";");
    line(
        fill({"trace = trace * 31u + $u;", "trace = trace * 31u + $u;", "atomicAdd(totals[$3], $u);",
              "atomicMax(totals[3], $u);", "trace += atomicXor(words[ID * 8u + $8], $u);", "quads[ID * 2u + $2] = $v;"},
             2));
  }

  /// Empty where there is nowhere to go.
  std::string jump() {
    if (breakable_ && chance(45)) return "break;";
    if (in_loop_ && chance(70)) return "continue;";
    if (result_) return format("return {};", expression(*result_, 1));
    return may_leave_main_ && chance(40) ? "{ results[ID] = trace; return; }" : "";
  }

  /// Folds the variables from `first` on into the trace, so that what was computed matters, and forgets them.
  void leave_scope(size_t first) {
    constexpr std::string_view kDigests[] = {"{0}", "uint({0})", "({0}.x ^ {0}.y * 3u) + {0}.z - {0}.w",
                                             "{0}[0] + {0}[1] * 5u - ({0}[2] ^ {0}[3])",
                                             "{0}.a + {0}.v.y - {0}.c[0] + {0}.c[2] * 3u"};
    for (; variables_.size() > first; variables_.pop_back()) {
      const Variable& last = variables_.back();
      if (last.assignable && chance(depth_ <= 1 ? 85 : 45))
        line(format("trace = trace * 7u + {};", tepui::vformat(kDigests[last.type], fmt::make_format_args(last.name))));
    }
  }

  void block(uint32_t jump_percent) {
    const size_t outer = variables_.size();
    ++depth_;
    statement();
    for (uint32_t count = below(4); count > 0 && statements_left_ > 0; --count) statement();
    leave_scope(outer);
    if (const std::string text = chance(jump_percent) ? jump() : ""; !text.empty()) line(text);
    --depth_;
  }

  void branch() {
    line(fill({"if ($b) {"}, 2));
    block(35);
    if (chance(50)) {
      line("} else {");
      block(20);
    }
    line("}");
  }

  void choose() {
    line(fill({"switch ($u % 6u) {", "switch ($u & 7u) {"}, 2));
    const bool was_breakable = std::exchange(breakable_, true);
    const uint32_t cases = 2 + below(3);
    const uint32_t default_at = below(cases + 1);
    const uint32_t first = below(6);
    for (uint32_t index = 0; index < cases; ++index) {
      const uint32_t value = (first + index * 5) % 6;
      line(index == default_at ? "default: {"
                               : format("case {}u: {}{{", value, index == 0 && chance(30) ? "case 7u: " : ""));
      block(25);
      line(chance(65) ? "} break;" : "}");
    }
    breakable_ = was_breakable;
    line("}");
  }

  void loop() {
    // In the first two parts, @ is the counter. Each runs at most 8 times.
    struct Form {
      const char* head;
      const char* tail;
      const char* counter;
    };
    const Form form = pick<Form>({
        {"for (uint @ = 0u; @ < $s; ++@) {", "}", "@"},
        {"for (uint @ = 0u; @ < 4u; ++@) {", "}", "@"},
        {"for (uint @ = 0u; @ < ($u & 7u); ++@) {", "}", "@"},
        {"for (uint @ = $u & 7u; @ != 0u; --@) {", "}", "@"},
        {"for (uint @ = $s; @ <= 9u && $b; @ += 3u) {", "}", "@"},
        {"for (int @ = int($s); @ >= -2; @ -= 2) {", "}", "uint(@)"},
        {"for (uint @ = 4294967293u; @ != 3u; @ += 2u) {", "}", "@"},
        {"for (uint @ = 1u; @ < 20u; @ *= 2u, trace += $u) {", "}", "@"},
        {"for (float @ = 0.0; @ < 2.0; @ += 0.5) {", "}", "uint(@ * 2.0)"},
        {"{ uint @ = 0u; while (true) { if (@++ >= ($u & 3u) + 1u) break;", "}}", "@"},
        {"{ uint @ = 0u; do {", "} while (++@ < 5u && $b); }", "@"},
        {"do {", "} while (false);", "0u"},
    });
    const std::string name = fresh("i");
    const auto instantiate = [&](std::string_view pattern) {
      std::string text = expand(pattern, 1);
      for (size_t at = text.find('@'); at != std::string::npos; at = text.find('@')) text.replace(at, 1, name);
      return text;
    };
    const std::array<bool, 2> outer = {std::exchange(breakable_, true), std::exchange(in_loop_, true)};
    repetitions_ *= 5;
    most_repetitions_ = std::max(most_repetitions_, repetitions_);
    line(instantiate(form.head));
    variables_.insert(variables_.end(), 2, {instantiate(form.counter), kUint, false});  // Twice as likely as another.
    block(6);
    variables_.resize(variables_.size() - 2);
    line(instantiate(form.tail));
    repetitions_ /= 5;
    breakable_ = outer[0];
    in_loop_ = outer[1];
  }

  void statement() {
    const bool may_nest = --statements_left_ > 0 && depth_ < kMaxDepth;
    const uint32_t choice = below(may_nest ? 100 : 60);
    if (choice < 10) return declare(any_type());
    if (choice < 38) return assign();
    if (choice < 50) return effect();
    if (choice < 60) {
      const std::string text = jump();
      return text.empty() ? assign() : line(fill({"if ($b) "}, 2) + text);
    }
    if (choice < 76) return branch();
    if (choice < 82 || repetitions_ * 5 > kMaxRepetitions) return choose();
    loop();
  }

  void statements(int count) {
    for (statements_left_ = count; statements_left_ > 0;) statement();
  }

  void function() {
    Function made = {fresh("f"), chance(60) ? kUint : any_type()};
    const size_t globals = variables_.size();
    std::string parameters;
    for (uint32_t count = below(4); count > 0; --count) {
      const Type type = any_type();
      const bool inout = chance(30);
      made.parameters.emplace_back(type, inout);
      variables_.push_back({fresh("p"), type});
      parameters += format("{}{}{} {}", parameters.empty() ? "" : ", ", inout ? "inout " : "", kTypeNames[type],
                           variables_.back().name);
    }
    line(format("{} {}({}) {{", kTypeNames[made.result], made.name, parameters));
    result_ = made.result;
    most_repetitions_ = 1;
    calls_left_ = 1;
    ++depth_;
    statements(2 + static_cast<int>(below(6)));
    --depth_;
    line(format("return {}; }}", expression(made.result, 2)));
    variables_.resize(globals);
    made.repetitions = most_repetitions_;
    functions_.push_back(made);
  }

  void main() {
    line("void main() { scratch[LANE] = ID;");
    result_ = std::nullopt;
    calls_left_ = 3;
    ++depth_;
    for (uint32_t count = 2 + below(3); count > 0; --count) declare(any_type());
    if (chance(25)) {
      statements(2 + static_cast<int>(below(6)));
      line(format("barrier(); trace += scratch[(LANE + {}u) % {}u]; barrier();", 1 + below(9), group_size_));
    }
    may_leave_main_ = true;
    statements(5 + static_cast<int>(below(14)));
    leave_scope(0);
    --depth_;
    line("results[ID] = trace + scratch[LANE]; }");
  }

  std::mt19937 random_;
  std::string text_;
  uint32_t names_ = 0;
  uint32_t group_size_ = 1;
  uint32_t uniform_percent_ = 0;
  std::vector<Variable> variables_;
  std::vector<Function> functions_;

  // Where the next statement is.
  int depth_ = 0;
  int statements_left_ = 0;
  uint32_t calls_left_ = 0;
  uint32_t repetitions_ = 1;
  uint32_t most_repetitions_ = 1;
  std::optional<Type> result_;
  bool breakable_ = false;
  bool in_loop_ = false;
  bool may_leave_main_ = false;
};

}  // namespace

std::string generate_program(uint32_t seed) { return Generator(seed).program(); }

runtime::Job generate_job(uint32_t seed) {
  std::mt19937 random(~seed);
  const auto words = [&](size_t count) {
    runtime::Bytes bytes(count * sizeof(uint32_t));
    for (size_t index = 0; index < count; ++index) {
      const auto bits = static_cast<uint32_t>(random());
      const uint32_t word = random() % 2 == 0 ? bits % 8 : bits;
      std::memcpy(&bytes[index * sizeof word], &word, sizeof word);
    }
    return bytes;
  };
  runtime::Job job = {.groups = {kGroups, 1, 1}, .push_constants = words(4), .threads = 1, .timeout_seconds = 60};
  for (const uint32_t count : {128U, kMaxInvocations * kOwnWords, kMaxInvocations * 4, 4 + kMaxInvocations})
    job.buffers.push_back({runtime::Slot{0, static_cast<uint32_t>(job.buffers.size())}, words(count)});
  return job;
}

}  // namespace tepui::test
