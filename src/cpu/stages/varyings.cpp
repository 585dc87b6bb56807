#include "cpu/stages/varyings.hpp"

#include "cpu/stages/bindings.hpp"

namespace tepui::cpu::stages {
namespace {

using analyses::VaryingPart;
using ir::Op;
using ir::Value;
using spv::BuiltIn;
using spv::Decoration;

bool is_part(const ir::Module& module, ir::Type type) {
  return module.shape(type).length != 0 || module.element_count(type) == 0;
}

size_t count_parts(const ir::Module& module, ir::Type type) {
  if (is_part(module, type)) return 1;
  size_t count = 0;
  for (uint32_t index = 0; index < module.element_count(type); ++index)
    count += count_parts(module, module.element_type(type, index));
  return count;
}

template <class Visit>
void for_each_word(const ir::Module& module, const VaryingPart& part, Visit visit) {
  for (uint32_t word = 0; word < analyses::words_of(module.shape(part.type)); ++word) visit(word_of(part, word));
}

bool is_geometry_shader(const ir::Module& module) {
  return execution_mode(module, spv::ExecutionMode::OutputVertices).has_value();
}

// Transform feedback

/// Finds which words of the outputs are captured, and gives each its place in a vertex.
class FeedbackLayout {
 public:
  FeedbackLayout(const ir::Module& module, std::function<uint32_t(VaryingWord)> place, VertexLayout& layout)
      : module_(module), place_(std::move(place)), layout_(layout) {}

  void add(const ir::Inst& variable) {
    const std::vector<VaryingPart> parts = analyses::lay_out_varying(module_, variable);
    Settings settings;
    read_settings(settings, [&](Decoration which) { return module_.decoration(variable, which); });
    std::span<const VaryingPart> rest = parts;
    add_members(module_.pointee(variable.type), settings, rest);
  }

 private:
  struct Settings {
    std::optional<uint32_t> buffer, stride, stream, offset;
  };

  template <class Find>
  static void read_settings(Settings& settings, Find find) {
    const std::pair<std::optional<uint32_t>&, Decoration> fields[] = {{settings.buffer, Decoration::XfbBuffer},
                                                                      {settings.stride, Decoration::XfbStride},
                                                                      {settings.stream, Decoration::Stream},
                                                                      {settings.offset, Decoration::Offset}};
    for (const auto& [field, decoration] : fields)
      if (const std::optional<ir::Words> words = find(decoration)) field = words->front();
  }

  /// Takes the parts of `type` from the front of `rest`. All that is within something with an offset is captured.
  void add_members(ir::Type type, Settings settings, std::span<const VaryingPart>& rest) {
    const Op op = module_[type].op;
    if (settings.offset || (op != Op::TypeStruct && op != Op::TypeArray)) {
      const size_t count = count_parts(module_, type);
      if (settings.offset && settings.buffer) capture(rest.first(count), settings);
      rest = rest.subspan(count);
      return;
    }
    const uint32_t count = module_.element_count(type);
    if (count == 0) rest = rest.subspan(1);
    for (uint32_t index = 0; index < count; ++index) {
      Settings inner = settings;
      // Each block of an array has a buffer of its own.
      if (op == Op::TypeArray && inner.buffer) *inner.buffer += index;
      if (op == Op::TypeStruct)
        read_settings(inner, [&](Decoration which) { return module_.member_decoration(type, index, which); });
      add_members(module_.element_type(type, index), inner, rest);
    }
  }

  void capture(std::span<const VaryingPart> parts, const Settings& settings) {
    const uint32_t buffer = *settings.buffer;
    if (buffer >= graphics::kMaxFeedbackBuffers)
      fail("transform feedback has {} buffers, and the shader uses number {}", graphics::kMaxFeedbackBuffers, buffer);
    FeedbackBuffer& described = layout_.feedback_buffers[buffer];
    described = {.stride = settings.stride.value_or(described.stride), .stream = settings.stream.value_or(0)};
    uint32_t offset = *settings.offset;
    for (const VaryingPart& part : parts) {
      if (module_.shape(part.type).bits < 32) fail("transform feedback cannot capture numbers of fewer than 32 bits");
      if (module_.shape(part.type).bits == 64) offset += offset % sizeof(uint64_t);
      for_each_word(module_, part, [&](VaryingWord word) {
        layout_.captured.push_back({.word = place_(word), .buffer = buffer, .offset = offset});
        offset += sizeof(uint32_t);
      });
    }
  }

  const ir::Module& module_;
  std::function<uint32_t(VaryingWord)> place_;
  VertexLayout& layout_;
};

// What is written

/// The members of a block of built-ins are declared together, though most shaders write few of them.
std::set<VaryingWord> words_written(const ir::Module& module) {
  const ir::Code& code = module.functions.front().code;
  std::set<std::pair<Value, uint64_t>> members;
  std::set<Value> wholes;
  for (const ir::Inst& inst : code) {
    if (inst.op == Op::DebugInfo) continue;
    for (const Value operand : inst.operands()) {
      if (!operand.is_global() || module[operand].op != Op::Variable) continue;
      const bool picks_member = ir::is_access_chain(inst.op) && inst.operand_count > 1 &&
                                module[module.pointee(module[operand].type)].op == Op::TypeStruct;
      if (picks_member)
        members.emplace(operand, module.scalar_bits(inst.operand(1)).value_or(0));
      else
        wholes.insert(operand);
    }
  }
  std::set<VaryingWord> words;
  for (const Value variable : stage_variables(module, spv::StorageClass::Output)) {
    const std::vector<VaryingPart> parts = analyses::lay_out_varying(module, module[variable]);
    const auto add_parts = [&](size_t first, size_t count) {
      for (const VaryingPart& part : std::span(parts).subspan(first, count))
        for_each_word(module, part, [&](VaryingWord word) { words.insert(word); });
    };
    const ir::Type type = module.pointee(module[variable].type);
    if (wholes.contains(variable) || module[variable].operand_count != 0) {
      add_parts(0, parts.size());
      continue;
    }
    for (uint32_t member = 0, first = 0; member < module.element_count(type); ++member) {
      const auto count = static_cast<uint32_t>(count_parts(module, module.element_type(type, member)));
      if (members.contains({variable, member})) add_parts(first, count);
      first += count;
    }
  }
  return words;
}

// Values

Value assemble_part(Context& context, const VaryingPart& part, const WordSource& source) {
  const ir::Shape shape = context.module.shape(part.type);
  if (shape.length == 0) fail("an input has a type that is not supported");
  std::vector<Scalar> words;
  for_each_word(context.module, part, [&](VaryingWord word) { words.push_back(source(part, word)); });
  if (!words.front()) return {};
  if (shape.kind == ir::Kind::Bool) return (as_word(words.front()) > 0).value();
  if (shape.bits != 64) return context.join(part.type, Vector(words));
  std::vector<Value> components;
  for (size_t at = 0; at < words.size(); at += 2)
    components.push_back(context.builder.emit(
        Op::Bitcast, shape.component, {context.join(context.words_type(2), vector_of({words[at], words[at + 1]}))}));
  return components.size() == 1 ? components.front()
                                : context.builder.emit(Op::CompositeConstruct, part.type, components);
}

Value assemble_value(Context& context, ir::Type type, std::span<const VaryingPart>& rest, const WordSource& source) {
  if (is_part(context.module, type)) {
    const VaryingPart& part = rest.front();
    rest = rest.subspan(1);
    return assemble_part(context, part, source);
  }
  std::vector<Value> elements;
  for (uint32_t index = 0; index < context.module.element_count(type); ++index) {
    elements.push_back(assemble_value(context, context.module.element_type(type, index), rest, source));
    if (!elements.back()) return {};
  }
  return context.builder.emit(Op::CompositeConstruct, type, elements);
}

void split_words(Context& context, Value value, std::vector<Scalar>& words) {
  const ir::Type type = context.builder.type_of(value);
  const ir::Shape shape = context.module.shape(type);
  if (shape.length == 0 || (shape.bits == 64 && shape.length > 1)) {
    for (uint32_t index = 0; index < context.module.element_count(type); ++index)
      split_words(context, context.builder.extract(value, index), words);
    return;
  }
  if (shape.bits == 64) value = context.builder.emit(Op::Bitcast, context.words_type(2), {value});
  for (const Scalar word : context.split(value)) words.push_back(as_word(word));
}

}  // namespace

VaryingWord word_of(const VaryingPart& part, uint32_t word) {
  return {.built_in = part.built_in.value_or(BuiltIn::Max),
          .index = part.location * analyses::kWordsInLocation + part.component + word};
}

std::optional<ir::Inst> for_one_vertex(ir::Module& module, Value input) {
  ir::Inst variable = module[input];
  const ir::Type type = module.pointee(variable.type);
  if (module[type].op != Op::TypeArray) return std::nullopt;
  variable.type = module.pointer_type(spv::StorageClass::Input, module.element_type(type, 0));
  return variable;
}

std::set<VaryingWord> words_read(const ir::Module& shader) {
  // Finding one vertex's inputs adds types.
  std::optional<ir::Module> copy;
  if (is_geometry_shader(shader)) copy = shader;
  const ir::Module& module = copy ? *copy : shader;
  std::set<VaryingWord> words;
  for (const Value input : stage_variables(module, spv::StorageClass::Input)) {
    const std::optional<ir::Inst> variable = copy ? for_one_vertex(*copy, input) : module[input];
    if (!variable) continue;
    for (const VaryingPart& part : analyses::lay_out_varying(module, *variable))
      for_each_word(module, part, [&](VaryingWord word) { words.insert(word); });
  }
  return words;
}

Varyings lay_out_outputs(const ir::Module& module, const std::set<VaryingWord>& read_later, bool is_last) {
  const std::set<VaryingWord> written = words_written(module);
  Varyings varyings;
  VertexLayout& layout = varyings.layout;
  const auto place = [&](VaryingWord word) {
    return varyings.words.try_emplace(word, varyings.words.size()).first->second;
  };
  const auto place_if_written = [&](BuiltIn built_in) {
    return written.contains({built_in}) ? std::optional(place({built_in})) : std::nullopt;
  };
  const auto place_distances = [&](BuiltIn built_in, uint32_t& first, uint32_t& count) {
    first = static_cast<uint32_t>(varyings.words.size());
    for (; written.contains({built_in, count * analyses::kWordsInLocation}); ++count)
      place({built_in, count * analyses::kWordsInLocation});
  };
  for (uint32_t component = 0; component < 4; ++component) place({BuiltIn::Position, component});
  if (is_last) {
    place_distances(BuiltIn::ClipDistance, layout.first_clip_distance, layout.clip_distances);
    place_distances(BuiltIn::CullDistance, layout.first_cull_distance, layout.cull_distances);
    layout.point_size = place_if_written(BuiltIn::PointSize);
    layout.layer = place_if_written(BuiltIn::Layer);
    layout.viewport = place_if_written(BuiltIn::ViewportIndex);
    layout.primitive_id = place_if_written(BuiltIn::PrimitiveId);
  }
  for (const VaryingWord& word : read_later)
    if (written.contains(word)) place(word);
  if (is_last && execution_mode(module, spv::ExecutionMode::Xfb)) {
    FeedbackLayout feedback(module, place, layout);
    for (const ir::Inst& global : module.globals)
      if (global.op == Op::Variable && module.storage_class(global.type) == spv::StorageClass::Output)
        feedback.add(global);
  }
  layout.words = static_cast<uint32_t>(varyings.words.size());
  return varyings;
}

Value assemble_input(Context& context, const ir::Inst& variable, const WordSource& source) {
  const std::vector<VaryingPart> parts = analyses::lay_out_varying(context.module, variable);
  std::span<const VaryingPart> rest = parts;
  return assemble_value(context, context.module.pointee(variable.type), rest, source);
}

graphics::InputPlane plane_in_picture(const ir::Module& module, const VaryingPart& part, VaryingWord word,
                                      const graphics::GivenInputs& given) {
  const ir::Shape shape = module.shape(part.type);
  const bool is_float = shape.kind == ir::Kind::Float;
  if (shape.bits == 64) {  // Such an input is flat, so as floats it is (0, 0, 0, 1).
    constexpr uint32_t kLastWord = 7, kHighWordOfOne = std::bit_cast<uint64_t>(1.0) >> 32;
    return {.top_left = is_float && word == word_of(part, kLastWord) ? kHighWordOfOne : 0};
  }
  const graphics::InputPlane plane = graphics::input_plane(given, word.index, is_float);
  return part.interpolation == analyses::Interpolation::Flat ? graphics::InputPlane{.top_left = plane.top_left} : plane;
}

void for_each_output_word(StageShader& shader,
                          const std::function<void(const VaryingPart&, VaryingWord, Scalar)>& take) {
  Context& context = shader.context();
  for (const Value variable : shader.outputs()) {
    std::vector<Scalar> words;
    split_words(context, shader.contents_of(variable), words);
    size_t next = 0;
    for (const VaryingPart& part : analyses::lay_out_varying(context.module, context.module[variable]))
      for_each_word(context.module, part, [&](VaryingWord word) { take(part, word, words.at(next++)); });
  }
}

void store_vertex(StageShader& shader, const Varyings& varyings, Scalar start) {
  Context& context = shader.context();
  std::vector<Scalar> words(varyings.layout.words, context.word(0));
  for_each_output_word(shader, [&](const VaryingPart&, VaryingWord word, Scalar bits) {
    if (const auto place = varyings.words.find(word); place != varyings.words.end()) words[place->second] = bits;
  });
  for (uint32_t word = 0; word < words.size(); ++word)
    context.store(shader.pointer(kVerticesOutBinding, start + word * kLanes), words[word].value());
}

}  // namespace tepui::cpu::stages
