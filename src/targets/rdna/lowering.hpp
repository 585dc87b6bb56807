// Lowers a shader to wave code for RDNA2: wave::Lowering, and what this hardware has besides.
#pragma once

#include <set>

#include "analyses/locations.hpp"
#include "targets/rdna/intrinsics.hpp"
#include "targets/rdna/isa.hpp"
#include "targets/rdna/shader.hpp"
#include "wave/lowering.hpp"

namespace tepui::rdna {

/// A larger local variable goes to scratch: in registers, an indexed access costs two instructions for each element.
inline constexpr uint32_t kMaxWordsOfVariable = 64;

using wave::Parts;
using wave::Pointer;
using wave::Scalar;

/// Replaces the entry point's code. Needs what wave::lower() needs.
Shader lower(ir::Module& module, uint32_t wave_size);

/// `op` is TargetValue, TargetQuery, TargetConvergent or TargetEffect.
Scalar intrinsic(wave::Scalars& scalars, ir::Op op, Intrinsic which, ir::Type type, List<Scalar> operands,
                 ir::Words parameters = {}, uint32_t largest = UINT32_MAX);
/// Its result has the type of its first source.
Scalar vector_instruction(Mnemonic mnemonic, List<Scalar> sources);
/// For wave::Scalars::native.
Scalar native_arithmetic(ir::Op op, Scalar a, Scalar b, Scalar c);

class Lowering : public wave::Lowering {
 public:
  Lowering(ir::Module& module, uint32_t wave_size, bool is_fragment);
  Shader finish();

 private:
  /// One word of a fragment shader's input or output.
  struct Component {
    uint32_t location = 0, index = 0;
    wave::Format format;
    bool is_built_in = false, is_flat = false;
    PixelInput barycentrics = PixelInput::PerspectiveCentre;
  };
  /// What Pointer::target_variable names. Offsets into the first two kinds count words.
  struct Variable {
    enum class Kind : uint8_t { Cells, Input, Helper, Descriptors, Texel };

    Kind kind;
    std::vector<ir::Cell> cells;
    std::vector<Component> components;  ///< Of an input, or of an output, which is in cells.
    size_t first_binding = 0;           ///< Descriptors: the image's, and then any sampler's.
    Type image_type;                    ///< Texel, like `coordinates`.
    std::vector<Scalar> coordinates;
  };
  /// An open construct whose exits go past its own end, to where the exit after that end leads.
  struct Shortcut {
    Value header, target;
    std::vector<Value> inputs;  ///< For the target's phis. Some may be the construct's own phis.
  };
  /// The operands of an image instruction, by meaning.
  struct ImageOperands {
    Scalar bias, level, sample, least_level;
    Parts x_gradient, y_gradient, offset, offsets;
  };
  /// An Intrinsic::Image.
  struct ImageAccess {
    Mnemonic mnemonic;
    Dimension dimension;
    Scalar image, sampler;
    uint32_t modifiers = 0, component = 0;
    std::vector<Scalar> data, addresses;
  };

  // lower.cpp
  void enter() override;
  Value control(Value at) override;
  Parts instruction(Value at) override;
  std::optional<Parts> synchronization(const Inst& inst);
  uint32_t atomic_semantics(const Inst& atomic);
  void fence(uint32_t scope, uint32_t semantics, bool acquires);
  void pin(List<Scalar> loaded);
  Scalar access(ir::Op op, Type type, const Pointer& pointer, uint32_t bytes, List<Scalar> values,
                wave::AtomicOperation operation) override;
  Parts built_in(const Inst& variable) override;
  Scalar local_id(uint32_t axis);
  Scalar local_index() override;
  Scalar scan_lanes(const wave::Scan& how, Scalar x) override;
  Scalar scan_lane_by_lane(const wave::Scan& how, Scalar x);
  uint32_t decoration(const Inst& target, spv::Decoration which, uint32_t otherwise = 0) const;

  // lower_exits.cpp
  void open_shortcut(Value header);
  void close_shortcut(Value header);
  Shortcut follow(const Inst& exit) const;
  void take_exit(const Inst& exit);

  // lower_variables.cpp
  Pointer declare(const Inst& variable, Value source) override;
  Pointer add_variable(Type pointee, Variable variable);
  Variable& variable_of(const Pointer& pointer) { return variables_[pointer.target_variable - 1]; }
  Pointer declare_cells(const Inst& variable);
  Pointer declare_descriptors(const Inst& variable);
  void find_carried_cells(Value loop);
  void ration_registers();
  Pointer pointer(Value source) override;
  Scalar pointer_bits(const Pointer& pointer) override;
  void advance(Pointer& pointer, Scalar index, uint32_t stride) override;
  Pointer offset_address(const Inst& chain);
  Parts in_each_buffer(Pointer pointer, Type result, const std::function<Parts(const Pointer&)>& access) override;
  Parts load(const Pointer& pointer) override;
  Parts load_words(const Pointer& pointer, size_t count, const std::function<Scalar(uint32_t word)>& read);
  void store(const Pointer& pointer, Parts parts) override;

  // lower_halves.cpp
  std::optional<Parts> packed_arithmetic(const Inst& inst);
  bool holds_halves(Type type) const;
  void append_phi_input(Value phi, Value input);
  ir::Values edge_values(Value marker, uint32_t edge) override;
  void bind_phis(Value marker, ir::Values words) override;

  // lower_images.cpp
  ImageShape shape_of_image(Type type) const;
  std::optional<Parts> image_instruction(Value at);
  ImageOperands image_operands(const Inst& inst);
  Parts emit_image(ir::Op op, Type type, ImageAccess access);
  Parts texel_result(Type type, Parts texel);
  Parts sample(const Inst& inst);
  void project_onto_cube(std::vector<Scalar>& coordinates, std::vector<Scalar>& gradients);
  ImageAccess texel_access(Type image_type, Scalar image, Parts coordinates, const ImageOperands& operands);
  Parts read_texel(const Inst& inst);
  void write_texel(const Inst& inst);
  Parts query_image(const Inst& inst);
  Scalar access_texel(ir::Op op, Type type, const Pointer& pointer, List<Scalar> values,
                      wave::AtomicOperation operation);

  // lower_fragment.cpp
  void enter_fragment();
  std::optional<Pointer> declare_varying(const Inst& variable);
  void add_components(const analyses::VaryingPart& part, std::vector<Component>& components);
  Parts fragment_built_in(spv::BuiltIn which);
  Scalar pixel_input(PixelInput input, Type type, uint32_t index = 0);
  Scalar read_input(const Component& component, std::optional<PixelInput> at, Parts offset);
  std::optional<Parts> fragment_instruction(Value at);
  Scalar derivative(Scalar x, bool along_y, bool is_fine);
  Scalar is_helper();
  void discard();
  void leave() override;

  Shader shader_;
  std::vector<Variable> variables_;
  std::vector<Shortcut> shortcuts_;  ///< From the outermost in.
  uint32_t words_in_cells_ = 0;
  std::set<Value> crowded_out_;  ///< Small local variables that go to scratch.
  bool descriptors_may_diverge_ = false;
  ir::Sharing sharing_ = ir::Sharing::None;  ///< Of the instruction being lowered.
  ir::Cell is_kept_;                         ///< The pixel has been neither discarded nor demoted.
};

/// On lowered code.
void share_negations(const ir::Module& module, ir::Code& code);

}  // namespace tepui::rdna
