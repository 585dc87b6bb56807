#include "frontend/misfolded_constants.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "frontend/survey.hpp"
#include "frontend/tokens.hpp"
#include "frontend/words.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tepui::frontend {
namespace {

using Probe = FoldingProbes::Probe;
using ProbeKind = FoldingProbes::Kind;

// A message names its probe by the line. Each has two, since old versions of GLSL count from the line after `#line`.
constexpr size_t kFirstProbeLine = 1'000'000'000, kLinesForProbe = 2;

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool names_matrix(Token word) {
  return std::ranges::any_of(std::initializer_list<Token>{"mat", "dmat", "f16mat", "f32mat", "f64mat"},
                             [&](Token stem) {
                               return word.starts_with(stem) && word.size() > stem.size() &&
                                      word.find_first_not_of("234x", stem.size()) == Token::npos;
                             });
}

/// A layout qualifier may be in either case.
bool is_constant_id(Token word) {
  return std::ranges::equal(word, Token("constant_id"),
                            [](char given, char lower) { return given == lower || given + ('a' - 'A') == lower; });
}

/// Whether an extension brings arithmetic on integers of 8, 16 or 64 bits.
bool may_have_sized_integers(std::string_view text) {
  return contains(text, "GL_EXT_shader_explicit_arithmetic_types") || contains(text, "_gpu_shader_int") ||
         contains(text, "GL_NV_gpu_shader5");
}

/// Finds the places to probe, from the shape of the tokens alone.
class ProbeFinder {
 public:
  explicit ProbeFinder(std::string_view code) : code_(code), tokens_(code) {}

  std::vector<Probe> run() {
    const bool checks_calls = may_have_sized_integers(code_);
    const bool checks_lists = may_have_rows_of_matrices();
    for (size_t at = 1; at < tokens_.size(); ++at) {
      const Token token = tokens_[at];
      if (checks_calls && (token == "abs" || token == "sign") && tokens_.is_call(at))
        add_expression(token == "abs" ? ProbeKind::Abs : ProbeKind::Sign, at, at + 1);
      if (names_matrix(token)) find_constructor(at);
      if (checks_lists && token == "=" && tokens_[at + 1] == "{") find_list(at);
      if (is_constant_id(token)) find_defaults(at);
    }
    return std::move(probes_);
  }

 private:
  size_t position_of(size_t at) const { return static_cast<size_t>(tokens_[at].data() - code_.data()); }

  /// Whether a statement has a matrix type and then two lengths.
  bool may_have_rows_of_matrices() const {
    bool follows_matrix = false;
    size_t lengths = 0;
    for (size_t at = 0; at < tokens_.size() && lengths < 2; ++at) {
      follows_matrix = names_matrix(tokens_[at]) || (follows_matrix && tokens_[at] != ";");
      lengths = follows_matrix ? lengths + (tokens_[at] == "[" ? 1 : 0) : 0;
    }
    return lengths == 2;
  }

  void add_expression(ProbeKind kind, size_t first, size_t open) {
    const size_t close = tokens_.partner(open);
    probes_.push_back({.kind = kind,
                       .subject = tokens_.text(first, close),
                       .operand = tokens_.text(open, close),
                       .position = position_of(first)});
  }

  /// Such as `mat2[1][2](row)`.
  void find_constructor(size_t type) {
    size_t open = type + 1, lengths = 0;
    for (; tokens_[open] == "["; open = tokens_.partner(open) + 1) ++lengths;
    if (lengths > 1 && tokens_[open] == "(" && tokens_.end_of_item(open + 1) == tokens_.partner(open))
      add_expression(ProbeKind::Constructor, type, open);
  }

  /// Such as `name[1][2] = {...}`. An empty list gives zeros, and rightly.
  void find_list(size_t equals) {
    const size_t close = tokens_.partner(equals + 1);
    size_t name = equals - 1;
    while (tokens_[name] == "]") name = tokens_.partner(name) - 1;
    if (close > equals + 2)
      probes_.push_back(
          {.kind = ProbeKind::List, .subject = tokens_[name], .operand = {}, .position = position_of(close) + 1});
  }

  /// Such as `constant_id = 1) const int name = other;`. A default without a name in it needs no probe.
  void find_defaults(size_t qualifier) {
    if (tokens_[qualifier + 1] != "=") return;
    size_t equals = tokens_.end_of_item(qualifier);
    while (tokens_[equals] == ",") equals = tokens_.end_of_item(equals + 1);
    if (tokens_[equals] != ")" || tokens_[tokens_.partner(equals) - 1] != "layout") return;
    while (equals < tokens_.size() && tokens_[equals] != "=" && tokens_[equals] != ";" && tokens_[equals] != "{")
      equals = tokens_[equals] == "(" ? tokens_.partner(equals) : equals + 1;
    if (tokens_[equals] != "=") return;
    size_t first = equals + 1;
    while (tokens_[first] == "{") ++first;
    const size_t end = tokens_.end_of_item(first);
    bool has_name = false;
    for (size_t at = first; at < end; ++at)
      has_name = has_name || (is_name(tokens_[at]) && tokens_[at] != "true" && tokens_[at] != "false");
    size_t semicolon = end;
    while (semicolon < tokens_.size() && tokens_[semicolon] != ";") ++semicolon;
    if (has_name && semicolon < tokens_.size())
      probes_.push_back({.kind = ProbeKind::Default,
                         .subject = tokens_[equals - 1],
                         .operand = tokens_.text(first, end - 1),
                         .position = position_of(semicolon) + 1});
  }

  std::string_view code_;
  BracketedTokens tokens_;
  std::vector<Probe> probes_;
};

/// What is true of a call or a constructor that was folded wrongly. Its first half spares a NaN. Constants are equal
/// only if they hold the same type, and `max` gives the type that `sign` should have.
std::string symptom_of(const Probe& probe) {
  if (probe.kind == ProbeKind::Abs) return format("{0} == {0} && {0} != max({0}, -{0})", probe.subject);
  if (probe.kind == ProbeKind::Sign) return format("{0} == {0} && {0} != max({0}, {0})", probe.subject);
  return format("{1} == {1} && {0}[0] != {1}", probe.subject, probe.operand);
}

/// Whether a type, as glslang spells it, holds an array of one array of several matrices.
bool has_one_row_of_matrices(std::string_view type) {
  bool follows_one = false, is_one_row = false;
  for (const std::string_view word : split(type, " ")) {
    if (word == "matrix" && is_one_row) return true;
    if (word.ends_with("-element")) {
      is_one_row = is_one_row || (follows_one && word != "1-element");
      follows_one = word == "1-element";
    } else if (word.ends_with(",") || word.ends_with("{")) {  // A struct's member begins.
      follows_one = is_one_row = false;
    }
  }
  return false;
}

bool shows_fault(ProbeKind kind, std::string_view message) {
  if (kind != ProbeKind::List && kind != ProbeKind::Default) return contains(message, "vector index out of range");
  constexpr std::string_view kBeforeType = "takes an operand of type ";
  const size_t at = message.find(kBeforeType);
  if (at == std::string_view::npos) return false;
  const std::string_view type = trim(message.substr(at + kBeforeType.size()));
  const bool is_folded = type.starts_with("const ") && !type.starts_with("const (read only)");
  if (kind == ProbeKind::Default) return !is_folded;
  const bool is_cut_short = !type.ends_with("conversion)");
  return is_folded && (has_one_row_of_matrices(type) || is_cut_short);
}

std::string explanation_of(const Probe& probe) {
  if (probe.kind == ProbeKind::Default)
    return format("'{}' has a constant_id, so its default cannot come from another specialization constant",
                  probe.subject);
  if (probe.kind == ProbeKind::Constructor || probe.kind == ProbeKind::List) return std::string(kMisfoldedArray);
  const bool is_abs = probe.kind == ProbeKind::Abs;
  return format("glslang folds {}() of a constant integer of 8, 16 or 64 bits wrongly: write {}",
                is_abs ? "abs" : "sign", is_abs ? "max(x, -x)" : "clamp(x, -1, 1)");
}

}  // namespace

FoldingProbes::FoldingProbes(std::string_view preprocessed) : preprocessed_(preprocessed), code_(preprocessed) {
  version_ = blank_placing_directives(code_);
  probes_ = ProbeFinder(code_).run();
}

std::string FoldingProbes::text() const {
  std::multimap<size_t, std::string> insertions;
  size_t bytes = 0;
  for (size_t number = 0; number < probes_.size(); ++number) {
    const Probe& probe = probes_[number];
    const std::string line = format("\n#line {}\n", kFirstProbeLine + kLinesForProbe * number);
    std::string text;
    if (probe.kind == ProbeKind::List) {
      // No `!` takes an aggregate, and the message spells the operand's type. So it is with `-` and a bool.
      text = format(", tepui_probe_{} = {}!\n#line 1\n{}", number, line, probe.subject);
    } else if (probe.kind == ProbeKind::Default) {
      text = format("bool tepui_probe_{0} = {1}-\n#line 1\n(({2}) == ({2}));", number, line, probe.operand);
    } else {
      // The index is out of range if the symptom is constant and true. The whole keeps the call's type and constness.
      text = format("(bvec2(true){}[\n#line 1\n2 * int({})] ? {} : ", line, symptom_of(probe), probe.subject);
      insertions.emplace(probe.position + probe.subject.size(), ")");
    }
    bytes += text.size();
    if (bytes > limits::kFileBytes / 4)
      fail("{}: error: calls of abs() and sign() are nested too deeply to check how glslang folds them",
           place_of_end(preprocessed_.substr(0, probe.position)));
    insertions.emplace(probe.position, std::move(text));
  }
  std::string result = version_;
  size_t copied = 0;
  for (const auto& [position, text] : insertions) {
    result.append(code_, copied, position - copied) += text;
    copied = position;
  }
  return result.append(code_, copied);
}

void FoldingProbes::check(std::string_view messages) const {
  for (const std::string_view message : split(messages, "\n")) {
    if (contains(message, "syntax error") || contains(message, "memory exhausted"))
      fail("cannot check how glslang folds this shader's constants: {}", message);
    constexpr std::string_view kPrefix = "ERROR: :";  // The text has no name.
    if (!message.starts_with(kPrefix)) continue;
    std::string_view rest = message.substr(kPrefix.size());
    const size_t line = parse_number<size_t>(take_token(rest)).value_or(0);
    if (line < kFirstProbeLine) continue;
    const Probe& probe = probes_.at((line - kFirstProbeLine) / kLinesForProbe);
    const auto position = static_cast<size_t>(probe.subject.data() - code_.data());
    if (shows_fault(probe.kind, rest))
      fail("{}: error: {}", place_of_end(preprocessed_.substr(0, position)), explanation_of(probe));
  }
}

std::optional<size_t> find_misfolded_array(std::span<const uint32_t> module) {
  using enum spv::Op;
  // `matrices` has the types of one matrix, and `rows` those of several. Arrays of one element may be around either.
  std::unordered_set<uint32_t> ones, matrices, rows, misfolded;
  std::optional<size_t> offset;
  for_each_instruction(module, [&](spv::Op opcode, std::span<const uint32_t> operands) {
    if (opcode == OpConstant && operands[2] == 1) ones.insert(operands[1]);
    if (opcode == OpTypeMatrix) matrices.insert(operands[0]);
    if (opcode == OpTypeArray && (matrices.contains(operands[1]) || rows.contains(operands[1]))) {
      const bool is_single = ones.contains(operands[2]);
      const bool is_of_rows = rows.contains(operands[1]);
      (is_single && !is_of_rows ? matrices : rows).insert(operands[0]);
      if (is_single && is_of_rows) misfolded.insert(operands[0]);
    }
    if (opcode == OpConstantComposite && !offset && misfolded.contains(operands[0]))
      offset = static_cast<size_t>(operands.data() - module.data()) - 1;
  });
  return offset;
}

}  // namespace tepui::frontend
