// All the invocations of a workgroup walk the tree in lockstep, under a mask. That is Vulkan's maximal reconvergence:
// invocations part at a branch and meet again at its end, at the end of a loop's body, after a loop, and after a call.
// Since programs have no races, lockstep also gives what any other schedule gives, and a barrier has nothing to do.
#include "generated/evaluate.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "generated/operations.hpp"

namespace tepui::generated {
namespace {

/// Memory holds this until it is written.
constexpr Number kUnwritten = 0xBAD0'5EED'F00D'CAFE;
constexpr uint32_t kMaxIterations = 20000;

Number after_atomic(Expression::AtomicKind kind, Scalar scalar, Number old, Number operand, Number replacement) {
  switch (kind) {
    case Expression::Add: return fit(old + operand, scalar);
    case Expression::Min: return is_less(operand, old, scalar) ? operand : old;
    case Expression::Max: return is_less(old, operand, scalar) ? operand : old;
    case Expression::BitAnd: return old & operand;
    case Expression::BitOr: return old | operand;
    case Expression::BitXor: return old ^ operand;
    case Expression::Exchange: return operand;
    case Expression::CompareSwap: break;
  }
  return old == operand ? replacement : old;
}

class Evaluator {
 public:
  Evaluator(const Program& program, uint32_t subgroup_size)
      : program_(program), lanes_(program.grid.lanes()), group_{.grid = program.grid, .subgroup_size = subgroup_size} {
    for (const Variable& variable : program.variables) result_.contents.push_back(variable.contents);
  }

  Evaluation run() {
    for (group_.number = 0; group_.number < program_.grid.groups; ++group_.number) {
      start_group();
      execute(program_.globals);
      call(program_.functions.back());
    }
    if (program_.colour) collect_colours(*program_.colour);
    return std::move(result_);
  }

 private:
  /// Some scalars of a variable, or of a value that was computed, for each lane.
  struct Place {
    std::vector<Number>* memory = nullptr;
    std::shared_ptr<std::vector<Number>> temporary;
    bool is_resource = false;
    bool is_indexed = false;
    std::vector<size_t> starts;     ///< For each lane.
    std::vector<uint32_t> scalars;  ///< Counted from the start.
  };

  template <class Action>
  void for_active(Action action) const {
    for (uint32_t lane = 0; lane < lanes_; ++lane)
      if (group_.active[lane]) action(lane);
  }

  void start_group() {
    for (size_t index = 0; index < program_.variables.size(); ++index) {
      const Variable& variable = program_.variables[index];
      if (variable.storage == Storage::Invocation)
        result_.contents[index].assign(size_t{variable.type->size} * lanes_, kUnwritten);
      if (variable.storage == Storage::Shared)
        result_.contents[index].assign(variable.type->size, program_.has(kZeroedShared) ? 0 : kUnwritten);
    }
    const Grid& grid = program_.grid;
    for (uint32_t lane = 0; lane < lanes_; ++lane) {
      group_.active[lane] = true;
      group_.helpers[lane] = grid.x_of(lane) >= grid.width || grid.y_of(lane) >= grid.height;
    }
  }

  void collect_colours(VariableId colour) {
    group_.active &= ~group_.helpers;
    const Values colours = load(whole(colour));
    result_.colours.resize(lanes_);
    for_active([&](uint32_t lane) {
      for (uint32_t channel = 0; channel < colours.size; ++channel)
        result_.colours[lane].push_back(colours.at(lane, channel));
    });
  }

  // Places

  Values blank(const Type& type) const {
    const uint32_t size = type ? type->size : 0;
    return {size, std::vector<Number>(size_t{size} * lanes_)};
  }

  static void cover(Place& place, const Type& type) {
    place.scalars.resize(type->size);
    std::iota(place.scalars.begin(), place.scalars.end(), 0);
  }

  Place start_of(VariableId id) {
    const Variable& variable = program_[id];
    Place place = {.memory = &result_.contents[static_cast<size_t>(variable.alias.value_or(id))],
                   .is_resource = variable.storage != Storage::Invocation,
                   .starts = std::vector<size_t>(lanes_)};
    if (!place.is_resource) for_active([&](uint32_t lane) { place.starts[lane] = size_t{lane} * variable.type->size; });
    return place;
  }

  Place whole(VariableId id) {
    Place place = start_of(id);
    cover(place, program_[id].type);
    return place;
  }

  /// Moves each lane's start to the part of `type` that `index` names.
  void step_into(Place& place, const Type& type, const Expression& index) {
    const Values indices = value_of(index);
    place.is_indexed |= index.kind != Expression::Constant && type->shape != Shape::Vector;
    for_active([&](uint32_t lane) {
      if (indices.at(lane) >= type->count()) throw InvalidProgram("an index is out of range");
      place.starts[lane] += type->start_of(static_cast<uint32_t>(indices.at(lane)));
    });
  }

  /// Leaves the place's `scalars` empty.
  Place start_of(const Expression& expression) {
    Place place;
    if (expression.kind == Expression::Named) {
      place = start_of(expression.variable);
    } else if (expression.kind == Expression::Element) {
      place = start_of(expression.operands[0]);
      step_into(place, expression.operands[0].type, expression.operands[1]);
    } else if (expression.kind == Expression::Member) {
      place = start_of(expression.operands[0]);
      const uint32_t start = expression.operands[0].type->start_of(static_cast<uint32_t>(expression.number));
      for (size_t& each : place.starts) each += start;
    } else if (expression.kind == Expression::Texel) {
      place = start_of(expression.variable);
      step_into(place, program_[expression.variable].type, expression.operands[0]);
      for_active([&](uint32_t lane) { place.starts[lane] += size_t{group_.number} * lanes_ + lane; });
    } else {
      place.temporary = std::make_shared<std::vector<Number>>(value_of(expression).numbers);
      place.memory = place.temporary.get();
      for (uint32_t lane = 0; lane < lanes_; ++lane) place.starts.push_back(size_t{lane} * expression.type->size);
    }
    return place;
  }

  Place place_of(const Expression& expression) {
    const bool is_swizzle = expression.kind == Expression::Swizzle;
    Place place = start_of(is_swizzle ? expression.operands[0] : expression);
    if (is_swizzle)
      place.scalars = expression.components;
    else
      cover(place, expression.type);
    return place;
  }

  static Number read(const Place& place, uint32_t lane, uint32_t scalar) {
    const Number number = (*place.memory)[place.starts[lane] + place.scalars[scalar]];
    if (number == kUnwritten) throw InvalidProgram("a variable is read before it is written");
    return number;
  }

  void write(const Place& place, uint32_t lane, uint32_t scalar, Number number) const {
    if (place.is_resource && group_.helpers[lane]) return;
    (*place.memory)[place.starts[lane] + place.scalars[scalar]] = number;
  }

  Values load(const Place& place) const {
    Values values = {static_cast<uint32_t>(place.scalars.size()), std::vector<Number>(place.scalars.size() * lanes_)};
    for_active([&](uint32_t lane) {
      for (uint32_t scalar = 0; scalar < values.size; ++scalar) values.at(lane, scalar) = read(place, lane, scalar);
    });
    return values;
  }

  void store(const Place& place, const Values& values) {
    result_.has_indexed_store |= place.is_indexed && !place.is_resource;
    for_active([&](uint32_t lane) {
      for (uint32_t scalar = 0; scalar < values.size; ++scalar) write(place, lane, scalar, values.at(lane, scalar));
    });
  }

  // Expressions

  /// Copies `from` into the active lanes of `to`, from scalar `first` on.
  void copy_active(const Values& from, Values& to, uint32_t first = 0) const {
    for_active([&](uint32_t lane) {
      for (uint32_t scalar = 0; scalar < from.size; ++scalar) to.at(lane, first + scalar) = from.at(lane, scalar);
    });
  }

  Lanes lanes_where(const Values& conditions) const {
    Lanes lanes;
    for_active([&](uint32_t lane) { lanes[lane] = conditions.at(lane) != 0; });
    return lanes;
  }

  /// Replaces `result` in those lanes only.
  void evaluate_in(Lanes lanes, const Expression& expression, Values& result) {
    if (lanes.none()) return;
    const Lanes outer = std::exchange(group_.active, lanes);
    copy_active(value_of(expression), result);
    group_.active = outer;
  }

  Values short_circuit(const Expression& expression) {
    Values result = value_of(expression.operands[0]);
    const Lanes where_true = lanes_where(result);
    const Lanes where_false = group_.active & ~where_true;
    if (expression.kind == Expression::Choose) result = blank(expression.type);
    if (expression.kind != Expression::Or) evaluate_in(where_true, expression.operands[1], result);
    if (expression.kind != Expression::And) evaluate_in(where_false, expression.operands.back(), result);
    return result;
  }

  Values construct(const Expression& expression) {
    Values result = blank(expression.type);
    uint32_t filled = 0;
    for (const Expression& operand : expression.operands) {
      copy_active(value_of(operand), result, filled);
      filled += operand.type->size;
    }
    return result;
  }

  Values apply(const Expression& expression) {
    std::vector<Values> values;
    for (const Expression& operand : expression.operands) values.push_back(value_of(operand));
    Operands in = {group_, values, values.empty() ? Scalar::U32 : expression.operands[0].type->scalar};
    Values result = blank(expression.type);
    for_active([&](uint32_t lane) {
      in.lane = lane;
      for (in.component = 0; in.component < result.size; ++in.component)
        result.at(lane, in.component) = fit(expression.operation->evaluate(in), expression.type->scalar);
    });
    if (in.is_undefined || (expression.operation->is_convergent && may_be_split_))
      result_.undefined_expressions.insert(&expression);
    return result;
  }

  Values atomic(const Expression& expression) {
    const Place place = place_of(expression.operands[0]);
    const Values operand = value_of(expression.operands[1]);
    const Values replacement = value_of(expression.operands.back());
    Values old = blank(expression.type);
    for_active([&](uint32_t lane) {
      old.at(lane) = read(place, lane, 0);
      write(place, lane, 0,
            after_atomic(expression.atomic, expression.type->scalar, old.at(lane), operand.at(lane),
                         replacement.at(lane)));
    });
    return old;
  }

  Values call(const Function& function) {
    const Lanes outer_returned = std::exchange(returned_, {});
    Values outer_results = std::exchange(results_, blank(function.result));
    execute(function.body);
    if (function.result && group_.active.any()) throw InvalidProgram("a function returns no value");
    group_.active |= std::exchange(returned_, outer_returned);
    return std::exchange(results_, std::move(outer_results));
  }

  Values call(const Expression& expression) {
    const Function& function = program_[expression.function];
    std::vector<Place> places;
    std::vector<Values> arguments;
    for (const Expression& operand : expression.operands)
      arguments.push_back(load(places.emplace_back(place_of(operand))));
    for (size_t index = 0; index < arguments.size(); ++index)
      store(whole(function.parameters[index].variable), arguments[index]);
    Values results = call(function);
    for (size_t index = 0; index < arguments.size(); ++index)
      if (function.parameters[index].is_inout) store(places[index], load(whole(function.parameters[index].variable)));
    return results;
  }

  Values value_of(const Expression& expression) {
    switch (expression.kind) {
      case Expression::Constant: return {1, std::vector(lanes_, expression.number)};
      case Expression::Construct: return construct(expression);
      case Expression::Apply: return apply(expression);
      case Expression::Choose:
      case Expression::And:
      case Expression::Or: return short_circuit(expression);
      case Expression::Call: return call(expression);
      case Expression::Atomic:
        // A helper's atomic has no defined result.
        if ((group_.active & group_.helpers).any()) result_.undefined_expressions.insert(&expression);
        return atomic(expression);
      default: return load(place_of(expression));
    }
  }

  // Statements

  void assign(const Statement& statement) {
    Values values = value_of(statement.expressions[1]);
    const Place place = place_of(statement.expressions[0]);
    if (statement.kind == Statement::AddTo || statement.kind == Statement::XorInto) {
      const Values old = load(place);
      for (size_t index = 0; index < old.numbers.size(); ++index) {
        Number& number = values.numbers[index];
        number = statement.kind == Statement::AddTo ? old.numbers[index] + number : old.numbers[index] ^ number;
        number = fit(number, statement.expressions[0].type->scalar);
      }
    }
    store(place, values);
  }

  void branch(const Statement& statement) {
    const Lanes taken = lanes_where(value_of(statement.expressions[0]));
    const Lanes others = std::exchange(group_.active, taken) & ~taken;
    execute(statement.blocks[0]);
    const Lanes after_first_arm = std::exchange(group_.active, others);
    execute(statement.blocks[1]);
    group_.active |= after_first_arm;
  }

  static bool selects(const Statement& statement, size_t block, Number selector) {
    const auto has_selector = [&](const std::vector<uint32_t>& labels) {
      return std::ranges::count(labels, selector) != 0;
    };
    if (statement.labels[block].empty()) return std::ranges::none_of(statement.labels, has_selector);
    return has_selector(statement.labels[block]);
  }

  void choose(const Statement& statement) {
    const Values selectors = value_of(statement.expressions[0]);
    const Lanes outer_broken = std::exchange(broken_, {});
    const bool outer_may_be_split = may_be_split_;
    Lanes waiting = std::exchange(group_.active, {});
    for (size_t block = 0; block < statement.blocks.size(); ++block) {
      for (uint32_t lane = 0; lane < lanes_; ++lane)
        if (waiting[lane] && selects(statement, block, selectors.at(lane))) group_.active[lane] = true;
      waiting &= ~group_.active;
      std::set<Number> present;
      for_active([&](uint32_t lane) { present.insert(selectors.at(lane)); });
      may_be_split_ = outer_may_be_split || present.size() > 1;
      execute(statement.blocks[block]);
    }
    may_be_split_ = outer_may_be_split;
    group_.active |= waiting | std::exchange(broken_, outer_broken);
  }

  void loop(const Statement& statement) {
    const Lanes outer_broken = std::exchange(broken_, {});
    const Lanes outer_continued = std::exchange(continued_, {});
    const Lanes entered = group_.active;
    for (bool is_tested = statement.kind == Statement::For; group_.active.any(); is_tested = true) {
      if (++iterations_ > kMaxIterations) throw InvalidProgram("a loop does not end");
      result_.has_divergent_loop |= group_.active != entered;
      if (is_tested) {
        const Lanes staying = lanes_where(value_of(statement.expressions[0]));
        broken_ |= std::exchange(group_.active, staying) & ~staying;
      }
      execute(statement.blocks[0]);
      group_.active |= std::exchange(continued_, {});
      execute(statement.blocks[1]);
    }
    group_.active = std::exchange(broken_, outer_broken);
    continued_ = outer_continued;
  }

  void barrier(const Statement& statement) {
    if (group_.active.count() != lanes_ || may_be_split_) result_.undefined_statements.insert(&statement);
  }

  void execute(const Statement& statement) {
    switch (statement.kind) {
      case Statement::Declare:
      case Statement::Assign:
      case Statement::AddTo:
      case Statement::XorInto: assign(statement); break;
      case Statement::Evaluate:
        if (statement.expressions[0].kind == Expression::Atomic)
          atomic(statement.expressions[0]);
        else
          value_of(statement.expressions[0]);
        break;
      case Statement::Nested: execute(statement.blocks[0]); break;
      case Statement::If: branch(statement); break;
      case Statement::Switch: choose(statement); break;
      case Statement::For:
      case Statement::DoWhile: loop(statement); break;
      case Statement::Break: broken_ |= std::exchange(group_.active, {}); break;
      case Statement::Continue: continued_ |= std::exchange(group_.active, {}); break;
      case Statement::Return:
        if (!statement.expressions.empty()) {
          const Values values = value_of(statement.expressions[0]);
          copy_active(values, results_);
        }
        returned_ |= std::exchange(group_.active, {});
        break;
      case Statement::Discard: group_.active.reset(); break;
      case Statement::Demote: group_.helpers |= group_.active; break;
      case Statement::Barrier: barrier(statement); break;
      case Statement::Fenced:
        barrier(statement);
        execute(statement.blocks[0]);
        break;
      case Statement::WaitOnAtomic:
      case Statement::WaitOnVolatile: result_.has_waited |= (group_.active & ~group_.helpers).any(); break;
    }
  }

  void execute(const Block& block) {
    for (const Statement& statement : block)
      if (group_.active.any()) execute(statement);
  }

  const Program& program_;
  uint32_t lanes_;
  Group group_;
  Evaluation result_;
  uint32_t iterations_ = 0;

  // The lanes that wait at the end of the innermost construct of each kind.
  Lanes broken_, continued_, returned_;
  Values results_;  ///< What the lanes in returned_ gave.
  /// The active lanes came to a case with different selectors. Vulkan does not say whether they run it together.
  bool may_be_split_ = false;
};

}  // namespace

Evaluation evaluate(const Program& program, uint32_t subgroup_size) { return Evaluator(program, subgroup_size).run(); }

}  // namespace tepui::generated
