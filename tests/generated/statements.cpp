// Makes the statements and functions of a random program. What they compute is folded into a variable called the trace,
// which each invocation stores at its end, so that a wrong value or a wrong path shows in the results.
#include "generated/statements.hpp"

#include <algorithm>
#include <utility>

#include "generated/expressions.hpp"
#include "support/format.hpp"

namespace tepui::generated {
namespace {

constexpr int kMaxNesting = 4;
constexpr uint32_t kUsualTrips = 4;

Statement assigned(Expression target, Expression value, Statement::Kind kind = Statement::Assign) {
  return {kind, {std::move(target), std::move(value)}};
}

Statement guarded(Expression condition, Block body) {
  return {Statement::If, {std::move(condition)}, {std::move(body), {}}};
}
Statement nested(Block body) { return {Statement::Nested, {}, {std::move(body)}}; }
Expression never() { return applied("(ZERO != 0u)", bool_type()); }
Expression less_than(Expression left, Expression right) {
  return applied("(#0 < #1)", bool_type(), {std::move(left), std::move(right)});
}

class Statements {
 public:
  explicit Statements(Draft& draft)
      : draft_(draft), program_(draft.program), random_(draft.random), values_(draft, scope_) {}

  void add_code() {
    global_trace_ = declare(program_.globals, "trace", uint_constant(1));
    for (uint32_t count = random_.below(3); count > 0; --count)
      declare(program_.globals, "g", values_.any_constant(draft_.any_type()));
    for (uint32_t count = random_.below(3); count > 0; --count) add_function();
    if (program_.has(kSubgroups | kQuads | kFragment | kBarriers))
      for (uint32_t count = random_.below(3); count > 0; --count) add_early_exit_function();
    add_main();
  }

 private:
  // Simple statements

  VariableId declare(Block& block, std::string_view prefix, Expression value) {
    const VariableId variable = draft_.add_variable(prefix, value.type);
    block.push_back(assigned(values_.named(variable), std::move(value), Statement::Declare));
    scope_.variables.push_back({variable});
    return variable;
  }

  Statement traced(Expression value) {
    const Expression trace = values_.named(trace_);
    const Expression scaled = applied("~(#0 * #1)", uint_type(), {trace, uint_constant(31)});
    return assigned(trace, applied("~(#0 + #1)", uint_type(), {scaled, values_.digest(std::move(value))}));
  }

  /// A swap makes phis that depend on each other.
  std::optional<Statement> swap() {
    const Visible first = scope_.variables[random_.below(scope_.variables.size())];
    const std::optional<Expression> second = values_.place_of_type(program_[first.variable].type);
    if (!first.is_assignable || !second) return std::nullopt;
    Block block;
    const VariableId kept = declare(block, "t", values_.named(first.variable));
    scope_.variables.pop_back();
    block.push_back(assigned(values_.named(first.variable), *second));
    block.push_back(assigned(*second, values_.named(kept)));
    return nested(block);
  }

  Statement assignment() {
    if (random_.chance(10))
      if (const std::optional<Statement> swapped = swap()) return *swapped;
    const Expression target = values_.place();
    const Expression value = values_.any(target.type, target.type->size == 1 ? 3 : 2);
    const bool can_combine = target.type->is_basic() && is_in(target.type->scalar, kIntegers);
    if (!can_combine || target.kind == Expression::Texel) return assigned(target, value);
    return assigned(target, value, random_.pick({Statement::Assign, Statement::AddTo, Statement::XorInto}));
  }

  /// Keeps the result of a call or an atomic, if it has one.
  void perform(Block& block, Expression effect) {
    if (!effect.type || random_.chance(15)) return block.push_back({Statement::Evaluate, {std::move(effect)}});
    const VariableId result = declare(block, "r", std::move(effect));
    block.push_back(traced(values_.named(result)));
  }

  void call(Block& block, const Callee& callee) {
    if (scope_.is_pure && !callee.is_pure) return;
    if (const std::optional<Expression> called = values_.call(callee, 2)) perform(block, *called);
  }

  void own_atomic(Block& block) {
    const Expression place = values_.atomic_place();
    Expression atomic = {
        .kind = Expression::Atomic, .type = place.type, .operands = {place, values_.any(place.type, 1)}};
    atomic.atomic = Expression::AtomicKind(random_.below(Expression::CompareSwap + 1));
    if (atomic.atomic == Expression::CompareSwap) atomic.operands.push_back(values_.any(place.type, 0));
    perform(block, atomic);
  }

  Statement common_atomic() {
    const VariableId totals =
        program_.has(kBarriers) && random_.chance(65) ? draft_.memory.tally : draft_.memory.totals;
    const uint32_t index = random_.below(draft_.total_atomics.size());
    const Expression place = member(values_.named(totals), index);
    Expression atomic = {
        .kind = Expression::Atomic, .type = place.type, .operands = {place, values_.any(place.type, 2)}};
    atomic.atomic = draft_.total_atomics[index];
    return {Statement::Evaluate, {atomic}};
  }

  /// Reads what other invocations wrote.
  Statement exchange() {
    Block reads;
    for (uint32_t count = random_.between(1, 2); count > 0; --count) reads.push_back(traced(values_.foreign_memory()));
    return {Statement::Fenced, {}, {reads}};
  }

  void effect(Block& block) {
    if (!scope_.callees.empty() && random_.chance(35))
      return call(block, scope_.callees[random_.below(scope_.callees.size())]);
    if (program_.has(kWaits) && random_.chance(25))
      return block.push_back({random_.pick({Statement::WaitOnAtomic, Statement::WaitOnVolatile})});
    if (!scope_.is_pure) {
      if (program_.has(kBarriers) && random_.chance(35)) return block.push_back(exchange());
      if (random_.chance(25)) return block.push_back(common_atomic());
      if (random_.chance(20)) return own_atomic(block);
    }
    const Type type = draft_.any_basic_type();
    const std::optional<Expression> convergent = random_.chance(70) ? values_.convergent(type, 2) : std::nullopt;
    block.push_back(traced(convergent ? *convergent : values_.any_uint(2)));
  }

  // Exits

  Block stores_of_results() {
    Block block = {assigned(values_.own_result(), values_.named(trace_))};
    if (program_.colour) {
      const Expression colour = values_.named(*program_.colour);
      block.push_back(assigned(colour, values_.any(colour.type, 1)));
    }
    return block;
  }

  Statement return_statement() {
    if (!result_) return {Statement::Return};
    const Expression value = values_.any(result_, 1);
    // A pure function has a trace of its own, which only its result can show.
    if (!scope_.is_pure || !same(result_, uint_type())) return {Statement::Return, {value}};
    return {Statement::Return, {applied("(#0 ^ #1)", result_, {value, values_.named(trace_)})}};
  }

  std::optional<Statement> jump() {
    if (is_breakable_ && random_.chance(45)) return Statement{Statement::Break};
    if (is_in_loop_ && random_.chance(70)) return Statement{Statement::Continue};
    if (program_.has(kFragment) && !scope_.is_pure && random_.chance(50))
      return Statement{program_.has(kDemote) && random_.chance(80) ? Statement::Demote : Statement::Discard};
    if (!is_main_) return return_statement();
    if (random_.chance(60)) return std::nullopt;
    Block block = stores_of_results();
    block.push_back({Statement::Return});
    return nested(block);
  }

  Statement guarded_jump() {
    const std::optional<Statement> exit = jump();
    if (!exit) return assignment();
    return guarded(random_.chance(30) ? never() : values_.any(bool_type(), 2), {*exit});
  }

  // Constructs

  /// Folds most of the variables from `first` on into the trace, and forgets them.
  void leave_scope(Block& block, size_t first) {
    for (; scope_.variables.size() > first; scope_.variables.pop_back())
      if (random_.chance(nesting_ == 0 ? 90 : 60))
        block.push_back(traced(values_.named(scope_.variables.back().variable)));
  }

  Block inner_block(uint32_t jump_percent) {
    Block block;
    const size_t outer = scope_.variables.size();
    ++nesting_;
    add_statement(block);
    for (uint32_t count = random_.below(3); count > 0 && statements_left_ > 0; --count) add_statement(block);
    leave_scope(block, outer);
    --nesting_;
    if (const std::optional<Statement> exit = random_.chance(jump_percent) ? jump() : std::nullopt)
      block.push_back(*exit);
    return block;
  }

  Statement branch() {
    if (random_.chance(2)) return ladder();
    const Expression condition = random_.chance(30) ? values_.varying_condition() : values_.any(bool_type(), 2);
    return {Statement::If, {condition}, {inner_block(25), random_.chance(45) ? inner_block(15) : Block()}};
  }

  /// A long chain of `else if`. Targets treat deep nesting otherwise than shallow.
  Statement ladder() {
    Block declaration;
    const Expression selector = values_.named(declare(declaration, "s", values_.any_uint(1)));
    const uint32_t arms = random_.between(17, 22);
    Block chain;
    for (uint32_t arm = 0; arm < arms; ++arm) {
      const Expression target = values_.place();
      Block body = {assigned(target, values_.any_constant(target.type))};
      if (random_.chance(25)) body = {traced(values_.any_uint(1))};
      if (const std::optional<Statement> exit = random_.chance(10) ? jump() : std::nullopt) body.push_back(*exit);
      const Expression place = applied("(#0 % #1)", uint_type(), {selector, uint_constant(arms + 4)});
      chain = {{Statement::If, {less_than(place, uint_constant(arms - arm))}, {body, chain}}};
    }
    scope_.variables.pop_back();
    return nested({declaration[0], chain[0]});
  }

  Statement choice() {
    constexpr uint32_t kSelectors = 6;
    Statement result = {Statement::Switch,
                        {applied("(#0 % #1)", uint_type(), {values_.any_uint(1), uint_constant(kSelectors)})}};
    const bool was_breakable = std::exchange(is_breakable_, true);
    const uint32_t cases = random_.between(2, 4);
    const uint32_t default_case = random_.below(cases + 1);
    const uint32_t first_label = random_.below(kSelectors);
    for (uint32_t index = 0; index < cases; ++index) {
      std::vector<uint32_t>& labels = result.labels.emplace_back();
      if (index != default_case) labels.push_back((first_label + kSelectors - index) % kSelectors);
      if (index != default_case && index == 0 && random_.chance(30)) labels.push_back((first_label + 1) % kSelectors);
      result.blocks.push_back(inner_block(20));
      if (random_.chance(65)) result.blocks.back().push_back({Statement::Break});
    }
    is_breakable_ = was_breakable;
    return result;
  }

  /// A counter's first value, the test that keeps its loop going, and its next value.
  struct Counting {
    Expression first, test, next;
  };

  /// No loop runs more than 8 times, since nothing else assigns its counter.
  Counting any_counting(const Expression& counter) {
    const Type type = counter.type;
    const auto number = [&](int64_t value) { return constant(type, fit(Number(value), type->scalar)); };
    const auto plus = [&](int64_t step) { return applied("~(#0 + #1)", type, {counter, number(step)}); };
    const auto differs_from = [&](int64_t end) { return applied("(#0 != #1)", bool_type(), {counter, number(end)}); };
    const bool is_integer = is_in(type->scalar, kIntegers);
    const auto at_most = [&](int64_t mask) { return applied("(#0 & #1)", type, {values_.any(type, 1), number(mask)}); };
    switch (random_.below(is_integer ? 8 : 4)) {
      case 0:
      case 1: return {number(0), less_than(counter, number(random_.below(6))), plus(1)};
      case 2: return {number(-3), differs_from(3), plus(2)};  // An unsigned counter wraps around.
      case 3: return {number(1), less_than(counter, number(20)), applied("~(#0 * #1)", type, {counter, number(3)})};
      case 4: return {at_most(7), differs_from(0), plus(-1)};
      case 5: return {at_most(7), applied("(#0 >= #1)", bool_type(), {counter, number(2)}), plus(-2)};
      default: return {number(0), less_than(counter, at_most(random_.pick({3, 7}))), plus(1)};
    }
  }

  Statement loop() {
    const Type type = random_.chance(65) ? uint_type() : basic_type(draft_.any_scalar(kNumeric).value());
    const Expression counter = values_.named(draft_.add_variable("i", type));
    const bool was_breakable = std::exchange(is_breakable_, true);
    const bool was_in_loop = std::exchange(is_in_loop_, true);
    scope_.repetitions *= kUsualTrips;
    scope_.most_repetitions = std::max(scope_.most_repetitions, scope_.repetitions);
    auto [first, test, next] = any_counting(counter);
    scope_.variables.insert(scope_.variables.end(), 2, {counter.variable, false});  // It is twice as likely as another.

    // The other forms step before their first test, which only a counter that counts up from 0 is sure to survive.
    const bool starts_at_zero = first.kind == Expression::Constant && first.number == 0;
    if (random_.chance(15)) test = {Expression::And, bool_type(), {test, values_.any(bool_type(), 1)}};
    Statement result = {Statement::For, {test}, {inner_block(6), {assigned(counter, next)}}};
    Block& body = result.blocks[0];
    Block& steps = result.blocks[1];
    if (random_.chance(10)) {
      steps.push_back(traced(values_.any_uint(1)));
    } else if (starts_at_zero && random_.chance(25)) {
      result.kind = Statement::DoWhile;
    } else if (starts_at_zero && random_.chance(25)) {
      body.insert(body.begin(), {guarded(applied("(!#0)", bool_type(), {test}), {{Statement::Break}}), steps[0]});
      steps.clear();
      result.expressions[0] = constant(bool_type(), 1);
    } else if (random_.chance(10)) {
      result = {Statement::DoWhile, {constant(bool_type(), 0)}, {body, {}}};
    }

    scope_.variables.resize(scope_.variables.size() - 2);
    scope_.repetitions /= kUsualTrips;
    is_breakable_ = was_breakable;
    is_in_loop_ = was_in_loop;
    return nested({assigned(counter, first, Statement::Declare), result});
  }

  void add_statement(Block& block) {
    const bool may_nest = --statements_left_ > 0 && nesting_ < kMaxNesting;
    const uint32_t percentile = random_.below(may_nest ? 100 : 64);
    if (percentile < 10)
      declare(block, "v", values_.any(draft_.any_type(), 2));
    else if (percentile < 32)
      block.push_back(assignment());
    else if (percentile < 55)
      effect(block);
    else if (percentile < 64)
      block.push_back(guarded_jump());
    else if (percentile < 79)
      block.push_back(branch());
    else if (percentile < 84 || scope_.repetitions * kUsualTrips > kMaxRepetitions)
      block.push_back(choice());
    else
      block.push_back(loop());
  }

  void add_statements(Block& block, uint32_t count) {
    for (statements_left_ = static_cast<int>(count); statements_left_ > 0;) add_statement(block);
  }

  // Functions

  Function begin_function(Type result, bool is_pure, uint32_t calls) {
    globals_ = scope_.variables;
    for (Visible& global : scope_.variables) global.is_assignable = !is_pure;
    scope_.is_pure = is_pure;
    scope_.calls_left = calls;
    scope_.most_repetitions = 1;
    trace_ = global_trace_;
    result_ = result;
    return {format("f{}", program_.functions.size()), std::move(result)};
  }

  Expression add_parameter(Function& function, const Type& type, bool is_inout) {
    function.parameters.push_back({draft_.add_variable("p", type), is_inout});
    scope_.variables.push_back({function.parameters.back().variable});
    return values_.named(function.parameters.back().variable);
  }

  void end_function(Function function) {
    scope_.variables = globals_;
    scope_.callees.push_back({FunctionId(program_.functions.size()), scope_.is_pure, scope_.most_repetitions});
    program_.functions.push_back(std::move(function));
  }

  void add_function() {
    const bool is_pure = random_.chance(45);
    const Type result = random_.chance(60) ? uint_type() : draft_.any_type();
    Function function = begin_function(is_pure || random_.chance(80) ? result : nullptr, is_pure, 1);
    for (uint32_t count = random_.below(4); count > 0; --count) {
      const Type type = draft_.any_type();
      add_parameter(function, type, !is_pure && random_.chance(40));
    }
    if (is_pure) trace_ = declare(function.body, "trace", uint_constant(1));
    add_statements(function.body, random_.between(2, 5));
    if (result_) function.body.push_back(return_statement());
    end_function(std::move(function));
  }

  /// An optimizer likes to turn a small function's early exit into nested branches, and to copy what little follows
  /// into both. Where that is a convergent operation, the copies are reached by other invocations than the original:
  ///
  ///     T f(T p) { if (varying) { if (rarely) return c; p = p + k; } return convergent(p); }
  void add_early_exit_function() {
    const bool is_barrier = program_.has(kBarriers) && random_.chance(50);
    const Type type = program_.has(kFragment) ? basic_type(random_.pick({Scalar::F32, Scalar::U32}))
                                              : basic_type(draft_.any_scalar(kNumeric).value());
    std::optional<Expression> convergent = values_.convergent(type, 0);
    if (!is_barrier && !convergent) return;
    Function function = begin_function(is_barrier ? nullptr : type, !is_barrier, 0);
    const Expression parameter = add_parameter(function, type, false);

    const bool is_left_by_break = random_.chance(25);
    Statement exit = {is_left_by_break ? Statement::Break : Statement::Return};
    if (!is_left_by_break && result_) exit.expressions = {values_.any_constant(type)};
    Block arm = {guarded(random_.chance(65) ? never() : values_.any(bool_type(), 0), {exit})};
    if (is_barrier)
      arm.push_back(traced(parameter));
    else if (random_.chance(50))
      arm.push_back(assigned(parameter, values_.small_change(parameter)));
    function.body = {guarded(values_.varying_condition(), arm)};

    if (is_barrier) {
      function.body.push_back({Statement::Barrier});
    } else {
      const std::string_view signature = convergent->operation->signature;
      if (signature.starts_with("T T") || signature == "u u") convergent->operands[0] = parameter;
      function.body.push_back(assigned(parameter, *convergent));
    }
    if (is_left_by_break) function.body = {{Statement::DoWhile, {constant(bool_type(), 0)}, {function.body, {}}}};
    if (result_) function.body.push_back({Statement::Return, {parameter}});
    end_function(std::move(function));
  }

  void initialize_shared_memory(Block& block) {
    if (!program_.has(kCompute) || program_.has(kZeroedShared)) return;
    const Expression cell = values_.own_cell();
    block.push_back(
        assigned(cell, same(cell.type, uint_type()) ? applied("ID", cell.type) : values_.any_constant(cell.type)));
    if (!program_.has(kBarriers)) return;
    const Expression tally = values_.named(draft_.memory.tally);
    const Expression is_first = less_than(applied("LANE", uint_type()), uint_constant(1));
    block.push_back(
        {Statement::Fenced, {}, {{guarded(is_first, {assigned(tally, values_.any_constant(tally.type))})}}});
  }

  void add_main() {
    Function function = begin_function(nullptr, false, 2);
    function.name = "main";
    is_main_ = true;
    Block& body = function.body;
    initialize_shared_memory(body);
    if (random_.chance(70)) declare(body, "v", values_.any(draft_.any_aggregate(), 1));
    for (uint32_t count = random_.between(1, 2); count > 0; --count)
      declare(body, "v", values_.any(draft_.any_type(), 1));
    // Each function is called at least once, if its arguments can be found.
    for (const Callee& callee : scope_.callees) {
      add_statements(body, random_.below(3));
      ++scope_.calls_left;
      call(body, callee);
    }
    if (program_.has(kBarriers)) body.insert(body.end(), {common_atomic(), exchange()});
    add_statements(body, random_.between(4, 13));
    if (program_.has(kBarriers)) body.push_back(exchange());
    if (program_.has(kCompute)) body.push_back(traced(values_.own_cell()));
    leave_scope(body, 1);  // Variable 0 is the trace.
    body.push_back(nested(stores_of_results()));
    end_function(std::move(function));
  }

  Draft& draft_;
  Program& program_;
  Random& random_;
  Scope scope_;
  Expressions values_;
  VariableId global_trace_ = {};

  // These describe the function that is being made, and where its next statement goes.
  std::vector<Visible> globals_;
  VariableId trace_ = {};
  Type result_;
  bool is_main_ = false;
  bool is_breakable_ = false;
  bool is_in_loop_ = false;
  int nesting_ = 0;
  int statements_left_ = 0;
};

}  // namespace

void add_code(Draft& draft) { Statements(draft).add_code(); }

}  // namespace tepui::generated
