// A shader module: its functions, and the types, constants, variables and notes that they share.
#pragma once

#include <array>
#include <optional>
#include <spirv/unified1/spirv.hpp11>
#include <string>
#include <vector>

#include "ir/code.hpp"
#include "ir/value_table.hpp"

namespace tepui::ir {

enum class Kind : uint8_t { Other, Bool, Int, Float };

/// What is asked of a type all the time.
struct Shape {
  Kind kind = Kind::Other;  ///< Of a scalar, or of a vector of up to four components.
  uint8_t bits = 0;         ///< Of such a component; 1 for a Boolean.
  uint8_t length = 0;       ///< Their number; 0 for Kind::Other.
  bool is_signed = false;
  bool storage_only = false;  ///< Holds 8- or 16-bit numbers that the module's capabilities let it only move.
  bool is_handle = false;     ///< An image, a sampler, a logical pointer or the like: never a phi's type in SPIR-V.
  bool holds_handle = false;  ///< That, or an aggregate with one inside.
  uint8_t depth = 0;          ///< Of nesting.
  Type component;             ///< A vector's; a scalar is its own.
};

struct FlagDecoration {
  Flags flag;
  spv::Decoration decoration;
};
constexpr FlagDecoration kFlagDecorations[] = {{Flags::RelaxedPrecision, spv::Decoration::RelaxedPrecision},
                                               {Flags::NoContraction, spv::Decoration::NoContraction},
                                               {Flags::NonUniform, spv::Decoration::NonUniform}};

/// Where an instruction came from.
struct Place {
  Value file;  ///< With the line and column, the operands of OpLine.
  uint32_t line = 0, column = 0;
  std::array<Value, 5> debug_line;  ///< The operands of DebugLine.
  Value scope, inlined_at;          ///< The operands of DebugScope.
  Location copy_of, call;           ///< For inlined code of a traced module: its place in the callee, and the call's.
};

/// Instruction numbers that the sets of debug information have in common. Op::DebugInfo has the set as its first
/// operand and the number as its first literal. In a set that has literal operands, debug_literal_mask() comes next.
enum class DebugOp : uint32_t {
  InfoNone = 0,
  GlobalVariable = 18,
  Function = 20,
  Scope = 23,
  NoScope = 24,
  InlinedAt = 25,
  Declare = 28,
  Value = 29,
  Source = 35,
  FunctionDefinition = 101,
  Line = 103,
  NoLine = 104,
};
inline bool is_debug(const Inst& inst, DebugOp op) {
  return inst.op == Op::DebugInfo && inst.literal(0) == static_cast<uint32_t>(op);
}

/// How far float arithmetic may be rewritten, by the module's execution modes and decorations.
enum class FloatMode : uint8_t {
  Fast,         ///< As Vulkan allows by default.
  Contracting,  ///< Only where IEEE 754 gives the same bits, except that a product may be fused with a sum.
  Exact,        ///< Only where IEEE 754 gives the same bits.
  Opaque,       ///< Not at all: rounding or denormals are not the host's.
};

/// How memory can change while an invocation runs, with no barrier to say so.
enum class Sharing : uint8_t {
  None,
  Coherent,  ///< Any read may see another invocation's write.
  Volatile,  ///< The same, and each access must take place.
};

/// An If or a Switch that a pass replaced by one of its arms, which are numbered from 0.
struct DecidedBranch {
  Location location;
  uint32_t arm;
};

/// The numbers that algebraic rules name.
constexpr int kLeastNumber = -1, kGreatestNumber = 2;

/// Whether undecorated globals with this opcode are interned.
inline bool is_shared(Op op) {
  return op == Op::Constant || op == Op::ConstantTrue || op == Op::ConstantFalse || op == Op::ConstantComposite ||
         op == Op::ConstantNull || op == Op::Undef || op == Op::ExtInstImport ||
         (is(op, Trait::DeclaresType) && op != Op::TypeStruct);
}

struct Function {
  Value id;   ///< A global Op::Function, whose type is the return type.
  Code code;  ///< Starts with the FunctionParameters.
};

class Module {
 public:
  uint32_t version = 0x10000;
  /// Capabilities, extensions, the memory model, entry points, execution modes and sources. Add through declare().
  Code preamble;
  /// Types, constants, variables, strings and functions' headers, each after what it uses (but for pointers to a
  /// later struct, and debug information). A removed one is a Nop. Add through add_global() or intern().
  Code globals;
  /// The nodes of all lists of notes: Names and decorations without their target, linked by Inst::notes.
  Code annotations;
  std::vector<Function> functions;
  Table<Location, Place> places;
  FloatMode float_mode = FloatMode::Fast;
  /// For a report: values take the names of the variables that hold them, and inlined code remembers its call. This
  /// changes notes and places, and never the code.
  bool is_traced = false;
  /// Where set, gets an entry for each branch that is decided. It is for passes::ConvergenceCheck.
  std::vector<DecidedBranch>* decided_branches = nullptr;

  const Inst& operator[](Value global) const { return globals[global]; }
  const Inst& operator[](Type type) const { return globals[as_value(type)]; }
  const Inst& operator[](Note note) const { return annotations[Value::local(note.index())]; }
  Range global_values() const { return {Value::global(0), Value::global(globals.size())}; }

  void declare(Op op, Values operands, Words literals);
  bool has_capability(spv::Capability capability) const;

  Value add_global(const Inst& inst, Values operands, Words literals);
  /// Gives a type its definition late, after add_global() reserved its place.
  void define_type(Type type, const Inst& inst, Values operands, Words literals);
  /// The one global that is this undecorated expression. `notes` are for a new one.
  Value intern(const Expression& expression, Note notes = {});

  /// Keeps the order. After any other change to `functions`, call index_functions().
  Function& add_function(Value id, Code code);
  void index_functions();
  Function& function(Value id) { return functions[facts_[id.index()].function]; }
  const Function& function(Value id) const { return functions[facts_[id.index()].function]; }
  size_t function_index(Value id) const { return facts_[id.index()].function; }

  // Notes

  /// The notes of `target`, oldest first.
  std::vector<Note> notes(const Inst& target) const;
  /// Adds a Name or a decoration to `target`, which only needs its flags and notes.
  void annotate(Inst& target, Op op, Values operands, Words literals);
  /// The literals after the decoration's own.
  std::optional<Words> decoration(const Inst& target, spv::Decoration which) const;
  std::optional<Words> member_decoration(Type structure, uint32_t member, spv::Decoration which) const;
  /// Whether a function or a variable is exported to other modules or imported from one.
  bool is_linked(const Inst& global) const {
    return decoration(global, spv::Decoration::LinkageAttributes).has_value();
  }
  /// The code of an imported function is its parameters and an Unreachable.
  bool is_imported(const Inst& global) const {
    const std::optional<Words> linkage = decoration(global, spv::Decoration::LinkageAttributes);
    return linkage && spv::LinkageType(linkage->back()) == spv::LinkageType::Import;
  }
  /// A list that holds only the target's name, or none.
  Note name_note(const Inst& target) const;
  std::string name(const Inst& target) const;
  std::string member_name(Type structure, uint32_t member) const;
  /// "file:line", or empty if that is not known.
  std::string describe(Location location) const;
  /// The same for the start of a message: "file:line: ", or empty.
  std::string prefix(Location location) const;

  // Types

  Shape shape(Type type) const { return facts_[type.index()].shape; }
  /// Whether any such type was ever declared.
  bool has_cooperative_matrices() const { return has_cooperative_matrices_; }
  Type void_type() { return as_type(intern({Op::TypeVoid})); }
  Type bool_type() { return as_type(intern({Op::TypeBool})); }
  Type int_type(uint32_t bits, bool is_signed = false);
  Type float_type(uint32_t bits);
  /// `component` itself for a length of 1.
  Type vector_type(Type component, uint32_t length);
  Type pointer_type(spv::StorageClass storage, Type pointee);
  /// None for an untyped pointer, or a type that is no pointer.
  Type pointee(Type pointer) const {
    const Inst& inst = (*this)[pointer];
    return inst.op == Op::TypePointer && inst.operand_count == 1 ? as_type(inst.operand(0)) : Type();
  }
  spv::StorageClass storage_class(Type pointer) const { return spv::StorageClass((*this)[pointer].literal(0)); }
  bool is_pointer(Type type) const {
    return (*this)[type].op == Op::TypePointer || (*this)[type].op == Op::TypeUntypedPointerKHR;
  }
  /// Of a vector, matrix, array or struct. 0 if it is not fixed, or for any other type.
  uint32_t element_count(Type type) const;
  /// None if there is no such element. The index is checked for structs only.
  Type element_type(Type type, uint32_t index) const;

  // Constants

  /// Whether `value` is known when compiling: specialization constants and Undef are not.
  bool is_constant(Value value) const { return value.is_global() && facts_[value.index()].is_constant; }
  bool is_undef(Value value) const { return value.is_global() && globals[value].op == Op::Undef; }
  /// The bits of a constant scalar, zero-extended.
  std::optional<uint64_t> scalar_bits(Value value) const {
    if (!value.is_global() || !facts_[value.index()].is_scalar) return std::nullopt;
    return facts_[value.index()].bits;
  }
  /// The same for a vector whose components are all equal, too.
  std::optional<uint64_t> splat_bits(Value value) const {
    if (!value.is_global() || !facts_[value.index()].is_splat) return std::nullopt;
    return facts_[value.index()].bits;
  }
  /// For a constant with splat_bits(), a bit for each number from kLeastNumber to kGreatestNumber that it equals. True
  /// equals both 1 and -1.
  uint8_t small_numbers(Value splat) const { return facts_[splat.index()].small_numbers; }
  /// A scalar, or a vector with `bits` in each component. Excess bits are dropped.
  Value constant(Type type, uint64_t bits);
  Value float_constant(Type type, double value);
  Value bool_constant(bool value) { return constant(bool_type(), value ? 1 : 0); }
  Value uint_constant(uint32_t value) { return constant(int_type(32), value); }
  Value composite_constant(Type type, Values elements) { return intern({Op::ConstantComposite, type, elements}); }
  Value null_constant(Type type);
  Value undef(Type type) { return intern({Op::Undef, type}); }
  /// An element of a global composite, null or Undef; none for another global.
  Value constant_element(Value composite, uint32_t index);

  /// A Private variable that holds `constant` and is never written.
  Value constant_table(Value constant);

  // Variables

  /// Whether loads from this global variable always give the same value within one invocation.
  bool is_read_only(Value variable) const { return facts_[variable.index()].read_only; }
  /// For a Private variable that keeps its initializer.
  void set_read_only(Value variable) { facts_[variable.index()].read_only = true; }
  /// The strongest decoration of a global variable or a type, or of any of its members.
  Sharing sharing(Value global) const { return facts_[global.index()].sharing; }
  /// The same over all of the module.
  Sharing strongest_sharing() const { return strongest_sharing_; }
  /// Whether it is Coherent or Volatile, so that others may change it between two accesses.
  bool is_volatile(Value variable) const { return sharing(variable) != Sharing::None; }
  bool is_volatile(Type type) const { return is_volatile(as_value(type)); }

 private:
  struct Facts {
    Shape shape;
    uint32_t function = 0;
    uint64_t bits = 0;  // of a splat
    bool is_constant = false, is_splat = false, is_scalar = false, read_only = false;
    Sharing sharing = Sharing::None;
    uint8_t small_numbers = 0;
  };

  Facts derive_facts(const Inst& inst) const;
  Facts derive_constant(const Inst& inst) const;
  Shape derive_shape(Type type) const;
  bool derive_read_only(const Inst& variable) const;

  std::vector<Facts> facts_;
  std::vector<spv::Capability> capabilities_;  // The preamble may have thousands of entry points to search through.
  ValueTable interned_{128};
  Sharing strongest_sharing_ = Sharing::None;
  bool has_cooperative_matrices_ = false;
};

}  // namespace tepui::ir
