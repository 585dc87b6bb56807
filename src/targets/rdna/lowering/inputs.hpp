// What a fragment shader is given: attributes to interpolate, the VGPRs that it starts with, and its quad's values.
#pragma once

#include <deque>
#include <optional>

#include "targets/rdna/lowering/emit.hpp"
#include "targets/rdna/shader.hpp"

namespace tepui::rdna::lowering {

/// One word of a fragment shader's input or output.
struct VaryingWord {
  uint32_t location = 0;   ///< A built-in input has its spv::BuiltIn here, as an Attribute does.
  uint32_t component = 0;  ///< It passes 3 in a built-in array, which takes several attributes.
  wave::Format format;
  bool is_built_in = false;
  bool is_flat = false;
  PixelInput barycentrics = PixelInput::PerspectiveCentre;
};

/// The words of an Input or an Output variable that is no built-in.
std::vector<VaryingWord> words_of_varying(wave::Context& context, const ir::Inst& variable);

enum class Axis : uint8_t { X, Y };
/// A coarse derivative is the same in all four lanes of a quad.
Scalar derivative(Scalar x, Axis axis, bool is_fine);
Scalar derivative_magnitude(Scalar x, Axis axis, bool is_fine);

class FragmentInputs {
 public:
  /// It adds each attribute to `attributes` when that is first read.
  FragmentInputs(wave::Context& context, std::vector<Attribute>& attributes)
      : context_(context), attributes_(attributes) {}

  /// Gives none for a built-in that compute shaders have too.
  std::optional<Pointer> declare(const ir::Inst& variable);
  /// Lowers InterpolateAtCentroid or InterpolateAtOffset, whose first operand is `input`.
  Parts interpolate(const ir::Inst& inst, const Pointer& input);

 private:
  /// An input that comes in attributes. It is interpolated where it is loaded.
  class Variable final : public wave::TargetVariable {
   public:
    Variable(FragmentInputs& inputs, std::vector<VaryingWord> words) : inputs_(inputs), words_(std::move(words)) {}

    const std::vector<VaryingWord>& words() const { return words_; }
    Parts load(const Pointer& pointer) override;

   private:
    FragmentInputs& inputs_;
    std::vector<VaryingWord> words_;
  };

  Pointer add_variable(const ir::Inst& variable, std::vector<VaryingWord> words);
  Scalar pixel_input(PixelInput input, ir::Type type, uint32_t index = 0);
  Parts built_in(spv::BuiltIn which);
  uint32_t attribute_of(const VaryingWord& word);
  Scalar read(const VaryingWord& word, PixelInput barycentrics, Parts offset);

  wave::Context& context_;
  std::vector<Attribute>& attributes_;
  std::deque<Variable> variables_;  ///< Pointers refer to these, so they must not move.
};

}  // namespace tepui::rdna::lowering
