// The vertex stage: for each wave of vertices, fetch the attributes, run the shader and store its outputs.
#include "cpu/kernel.hpp"
#include "cpu/stages/bindings.hpp"
#include "cpu/stages/lower.hpp"

namespace tepui::cpu::stages {
namespace {

using graphics::VertexEncoding;
using graphics::VertexFormat;

class AttributeFetch {
 public:
  AttributeFetch(StageShader& shader, const graphics::VertexFetch& fetch, Scalar vertex)
      : shader_(shader),
        context_(shader.context()),
        fetch_(fetch),
        vertex_index_(shader.read(kVertexIndicesBinding, vertex)),
        instance_index_(shader.read(kInstanceIndicesBinding, vertex)) {}

  Vector identity() {
    return vector_of({vertex_index_, instance_index_, shader_.parameter(offsetof(VertexParameters, view))});
  }

  Scalar input_word(const analyses::VaryingPart& part, VaryingWord word) {
    switch (word.built_in) {
      case spv::BuiltIn::Max: return attribute_word(part, word);
      case spv::BuiltIn::VertexIndex: return vertex_index_;
      case spv::BuiltIn::InstanceIndex: return instance_index_;
      case spv::BuiltIn::BaseVertex: return shader_.parameter(offsetof(VertexParameters, base_vertex));
      case spv::BuiltIn::BaseInstance: return shader_.parameter(offsetof(VertexParameters, base_instance));
      case spv::BuiltIn::DrawIndex: return shader_.parameter(offsetof(VertexParameters, draw_index));
      case spv::BuiltIn::ViewIndex: return shader_.parameter(offsetof(VertexParameters, view));
      default: return {};
    }
  }

 private:
  Scalar attribute_word(const analyses::VaryingPart& part, VaryingWord word) {
    const uint32_t location = word.location();
    if (location >= graphics::kMaxVertexAttributes)
      fail("the vertex shader reads location {}, and there are {}", location, graphics::kMaxVertexAttributes);
    const VertexFormat& format = fetch_.formats[location];
    const uint32_t channel =
        format.swaps_red_and_blue && word.component() % 2 == 0 ? 2 - word.component() : word.component();
    if (format.bits[channel] == 0) {
      if (channel != 3) return context_.word(0);
      return context_.module.shape(part.type).kind == ir::Kind::Float ? context_.real(1) : context_.word(1);
    }
    auto [fetched, is_new] = fields_.try_emplace(location);
    if (is_new) fetched->second = load_fields(location, format);
    return decode(fetched->second[channel], format.bits[channel], format.encoding);
  }

  /// In bytes. An element that is not in the buffer gets one that reads as zeros.
  Scalar offset_of_element(uint32_t location) {
    const auto parameter = [&](size_t offset) {
      return shader_.parameter(offsetof(VertexParameters, streams) + location * sizeof(StreamParameters) + offset);
    };
    const Scalar divisor = parameter(offsetof(StreamParameters, divisor));
    const auto divided = [&] {
      const Scalar base = shader_.parameter(offsetof(VertexParameters, base_instance));
      return vector_of(
          {base + select(equal(divisor, 0), divisor, apply(ir::Op::UDiv, instance_index_ - base, max(divisor, 1)))});
    };
    const Scalar plain =
        select(parameter(offsetof(StreamParameters, is_per_instance)) > 0, instance_index_, vertex_index_);
    const Scalar element = choose(
        equal(divisor, 1), [&] { return vector_of({plain}); }, divided)[0];
    const Scalar offset = element * parameter(offsetof(StreamParameters, stride));
    return select(element < parameter(offsetof(StreamParameters, elements)), offset,
                  static_cast<double>(kMaxBufferBytes));
  }

  /// The bits of each channel. Whole words are loaded where the attribute is made of them.
  Vector load_fields(uint32_t location, const VertexFormat& format) {
    const auto channels =
        static_cast<uint32_t>(std::ranges::count_if(format.bits, [](uint8_t bits) { return bits != 0; }));
    const uint32_t total = uint32_t{format.bits[0]} + format.bits[1] + format.bits[2] + format.bits[3];
    const uint32_t unit = total % 32 == 0 ? 32 : format.bits[0];
    const ir::Type element = context_.module.vector_type(context_.module.int_type(unit), total / unit);
    const BufferView view = {.binding = kFirstStreamBinding + location, .element = element, .stride = 1};
    const Vector units = context_.split(context_.load(context_.pointer(view, offset_of_element(location))));
    Vector fields;
    for (uint32_t channel = 0, first_bit = 0; channel < channels; first_bit += format.bits[channel++])
      fields.push_back(units[first_bit / unit] >> (first_bit % unit) & (UINT32_MAX >> (32 - format.bits[channel])));
    return fields;
  }

  Scalar decode(Scalar field, uint32_t bits, VertexEncoding encoding) {
    const Scalar extended = shift_signed(field << (32 - bits), 32 - bits);
    const double largest = UINT32_MAX >> (32 - bits);
    switch (encoding) {
      case VertexEncoding::Uint: return field;
      case VertexEncoding::Sint: return extended;
      case VertexEncoding::Uscaled: return to_float(field);
      case VertexEncoding::Sscaled: return to_float(extended);
      case VertexEncoding::Unorm: return to_float(field) * (1 / largest);
      case VertexEncoding::Snorm: return max(to_float(extended) * (2 / (largest - 1)), -1);
      case VertexEncoding::Float: break;
    }
    if (bits == 32) return field;
    // A float of 10 or 11 bits is a half without its sign and its last bits.
    const Scalar half = bits == 16 ? field : field << (15 - bits);
    const ir::Type pair = context_.module.vector_type(context_.scalars.float_type, 2);
    return context_.split(context_.builder.emit(ir::Op::UnpackHalf2x16, pair, {half.value()}))[0];
  }

  StageShader& shader_;
  Context& context_;
  const graphics::VertexFetch& fetch_;
  Scalar vertex_index_, instance_index_;
  std::map<uint32_t, Vector> fields_;  ///< By location.
};

}  // namespace

void lower_vertex_stage(ir::Module& module, const graphics::VertexFetch& fetch, const Varyings& outputs,
                        bool is_checked) {
  const bool must_skip_spare_lanes = has_side_effects(module);
  Context context(module);
  StageShader shader(context, is_checked);
  const Scalar lane = context.built_in(spv::BuiltIn::LocalInvocationIndex, 1)[0];
  const Scalar count = shader.parameter(offsetof(VertexParameters, count));
  for_each_wave(count, [&](Scalar wave) {
    const Scalar vertex = wave * kLanes + lane;
    AttributeFetch attributes(shader, fetch, vertex);
    const WordSource source = [&](const analyses::VaryingPart& part, VaryingWord word) {
      return attributes.input_word(part, word);
    };
    for (const ir::Value input : shader.inputs())
      if (const ir::Value contents = assemble_input(context, module[input], source)) shader.give_input(input, contents);
    shader.identify(attributes.identity());
    shader.open_outputs();
    shader.copy_body_if(must_skip_spare_lanes ? vertex < count : context.scalars.truth(true));
    store_vertex(shader, outputs, wave * (kLanes * outputs.layout.words) + lane);
  });
  context.builder.emit(ir::Op::Return, {}, {});
  shader.finish(kLanes);
}

}  // namespace tepui::cpu::stages
