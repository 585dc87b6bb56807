// Inputs and outputs as words, and where a stage puts those in its vertices. A number of 16 bits is widened to a word,
// and one of 64 bits takes two.
#pragma once

#include <set>

#include "analyses/locations.hpp"
#include "cpu/stages/records.hpp"
#include "cpu/stages/stage_shader.hpp"

namespace tepui::cpu::stages {

/// One word of an input or an output.
struct VaryingWord {
  spv::BuiltIn built_in = spv::BuiltIn::Max;  ///< Max if it has a location.
  uint32_t index = 0;  ///< Four for each location or element of a built-in array, and then the component.

  uint32_t location() const { return index / analyses::kWordsInLocation; }
  uint32_t component() const { return index % analyses::kWordsInLocation; }
  auto operator<=>(const VaryingWord&) const = default;
};

VaryingWord word_of(const analyses::VaryingPart& part, uint32_t word);

/// The layout of a stage's vertices, with the word that holds each output. Outputs that nothing needs have none.
struct Varyings {
  VertexLayout layout;
  std::map<VaryingWord, uint32_t> words;
};

/// What a geometry or fragment shader reads of the stage before it.
std::set<VaryingWord> words_read(const ir::Module& module);
/// For a vertex or geometry shader. The last of those also keeps what the renderer and transform feedback need.
Varyings lay_out_outputs(const ir::Module& module, const std::set<VaryingWord>& read_later, bool is_last);

/// A geometry shader's input is an array with an element for each vertex. This is the variable for one of those.
std::optional<ir::Inst> for_one_vertex(ir::Module& module, ir::Value input);

/// Gives the bits of a word, or none if the stage does not have that built-in.
using WordSource = std::function<Scalar(const analyses::VaryingPart& part, VaryingWord word)>;
/// The contents of an input. None if `source` has none.
ir::Value assemble_input(Context& context, const ir::Inst& variable, const WordSource& source);
/// What a word of an input with a location holds when a fragment shader is drawn over a whole picture. If the input is
/// flat, the plane is level.
graphics::InputPlane plane_in_picture(const ir::Module& module, const analyses::VaryingPart& part, VaryingWord word,
                                      const graphics::GivenInputs& given);
/// Calls `take` with the bits of each word of each output.
void for_each_output_word(
    StageShader& shader,
    const std::function<void(const analyses::VaryingPart& part, VaryingWord word, Scalar bits)>& take);
/// Stores the outputs as a vertex of kVerticesOutBinding. `start` is its vertex_start().
void store_vertex(StageShader& shader, const Varyings& varyings, Scalar start);

}  // namespace tepui::cpu::stages
