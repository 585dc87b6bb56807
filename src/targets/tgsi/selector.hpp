// Instruction selection: one forward walk over the entry point, whose state the select_*.cpp files share.
//
// Needs one function, no open specialization constants, and what legalization and prepare() leave.
// Linear in the scalars that it makes.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "graphics/image_forms.hpp"
#include "ir/module.hpp"
#include "targets/tgsi/bindings.hpp"
#include "targets/tgsi/builder.hpp"
#include "targets/tgsi/exits.hpp"
#include "targets/tgsi/varyings.hpp"

namespace tepui::tgsi {

/// Rewrites in the IR what TGSI has no opcode for and is better written there. Returns whether there was any.
bool prepare(ir::Module& module, ir::Code& code);

struct Selection {
  Function function;
  std::string bindings;
  std::vector<std::string> warnings;
};

class Selector {
 public:
  explicit Selector(const ir::Module& module);
  Selection run();

 private:
  using Inst = ir::Inst;
  using Value = ir::Value;
  using Type = ir::Type;

  enum class Space : uint8_t {
    Array,  ///< Each scalar or vector has a row, here and in the next two.
    Input,
    Output,    ///< One that is read or indexed has an array too, like such an input.
    Constant,  ///< Laid out by decorations, like a Buffer.
    Buffer,
    Shared,  ///< Packed words, unless it is a block.
    Descriptor,
  };
  enum class Layout : uint8_t { Rows, Words, Decorated };

  /// A multiple of a number that is known only at run time.
  struct Term {
    Component index;
    uint32_t stride;
    Handle<Term> next;
  };

  struct Pointer {
    Space space = Space::Array;
    Layout layout = Layout::Rows;
    bool picks_descriptor = false;  ///< The pointee is an array of them.
    Type pointee;
    Descriptor descriptor;          ///< Its variable is that of any pointer.
    std::optional<uint32_t> array;  ///< In Function::arrays.
    Handle<Term> terms;
    uint32_t displacement = 0;
    uint64_t reach = 0;                          ///< The most that the terms add while the indices are in range.
    uint32_t column_stride = 0, row_stride = 0;  ///< Inside a decorated matrix.
    Component component;                         ///< In rows, an index at run time into the pointee, a vector.
    Components texel;                            ///< Coordinates, for an atomic on an image.
  };

  struct Texture {
    Descriptor image, sampler;
    Type type;  ///< Of the image.
  };

  struct Selected {
    Components components;
    Handle<Pointer> pointer;
    Handle<Texture> texture;
  };

  struct Open {
    Value header;
    uint32_t block = 0;  ///< Of an If, the one that branches; of a Loop, its header.
    bool is_inverted = false;
    std::vector<uint32_t> exits;
    std::vector<Component> results;  ///< Exit by exit.
  };

  struct Size {
    uint64_t components = 0, rows = 0;  ///< Saturated.
  };

  // select.cpp
  std::vector<Value> survey_variables();
  void declare_stage();
  Selected& selected(Value value) { return value.is_local() ? locals_[value.index()] : globals_[value.index()]; }
  Type type_of(Value value) const { return value.is_local() ? code_[value].type : module_[value].type; }
  Components components(Value value);
  Components operand(const Inst& inst, size_t index);
  uint32_t constant_operand(const Inst& inst, size_t index) const;
  Size size_of(Type type);
  /// How much of `type` comes before its element `index`.
  Size start_of(Type type, uint32_t index);
  void flatten(Value global, std::vector<Component>& into);
  void instruction(Value at);
  std::optional<Components> composite(const Inst& inst);

  // select_control.cpp
  void control(Value at);
  void emit(Opcode opcode, Component source = {});
  void enter_block(uint32_t from);
  void begin_construct(Value at);
  void append_edge_values(Value at, std::vector<Component>& values);
  void leave(Value at);
  void end_construct(Value at);
  void join(const Open& open, Value end);
  void demote(Value at);

  // select_arithmetic.cpp
  std::optional<Components> arithmetic(const Inst& inst);
  std::optional<Components> integer_formula(const Inst& inst);
  std::optional<Components> float_formula(const Inst& inst);
  std::optional<Components> comparison(const Inst& inst);

  // select_functions.cpp
  std::optional<Components> linear_algebra(const Inst& inst);
  std::optional<Components> packing(const Inst& inst);
  std::optional<Components> two_results(const Inst& inst);

  // select_memory.cpp
  bool address(Value at);
  std::optional<Components> memory(const Inst& inst);
  void declare(Value variable);
  Pointer pointer(Value value);
  Pointer step(Pointer pointer, Component index, uint32_t addend = 0);
  Pointer member(Pointer pointer, uint32_t index);
  void for_each_vector(const Pointer& pointer, const std::function<void(const Pointer&, uint32_t length)>& visit);
  Component sum_terms(const Pointer& pointer, uint32_t unit, Component start);
  Component byte_address(const Pointer& pointer);
  ResourceId resource_of(const Pointer& pointer);
  Instruction array_move(const Pointer& pointer);
  static Lanes columns(const Pointer& pointer, uint32_t length);
  void forget(const Pointer& whole);
  Components load(const Pointer& pointer);
  Components load_vector(const Pointer& pointer, uint32_t length);
  Components load_constants(const Pointer& pointer, uint32_t length);
  void store(const Pointer& pointer, Components value);
  void store_vector(const Pointer& pointer, Components value);
  void store_output(const Pointer& pointer, Components value);
  Components atomic(const Inst& inst, Opcode opcode);
  void memory_barrier(uint32_t semantics, uint32_t scope);

  // select_images.cpp
  bool handle(Value at);
  std::optional<Components> image(const Inst& inst);
  Texture texture(Value value);
  ResourceId image_resource(const Texture& texture, bool reads);
  ResourceId sampler_resource(const Texture& texture, bool compares = false);
  Components sample(const Inst& inst, const graphics::ImageForm& form);
  Components access_texel(const Inst& inst, const graphics::ImageForm& form);
  Components query(const Inst& inst);

  const ir::Module& module_;
  const ir::Code& code_;
  Selection selection_;
  Function& function_ = selection_.function;
  Builder builder_{function_};
  std::vector<Selected> locals_, globals_;
  Table<Handle<Pointer>, Pointer> pointers_;
  Table<Handle<Term>, Term> terms_;
  Table<Handle<Texture>, Texture> textures_;
  Table<Type, Size> sizes_;

  /// Each global variable with the outermost instruction that first mentions it, in that order.
  std::vector<std::pair<Value, Value>> first_uses_;
  std::vector<bool> needs_array_;  ///< Of the globals: inputs and outputs that are indexed, outputs that are read.
  Bindings bindings_;
  Varyings varyings_;
  Exits exits_;

  std::vector<Open> open_;
  uint32_t vector_count_ = 0;
  Value last_convergent_;  ///< Found when it is first needed.
  uint64_t shared_bytes_ = 0;
  /// The address arithmetic of the current block, by index, stride and addend.
  std::map<std::array<uint64_t, 3>, Component> sums_;
};

}  // namespace tepui::tgsi
