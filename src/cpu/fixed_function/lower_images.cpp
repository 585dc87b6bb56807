// Replaces image instructions with accesses to buffers: takes their operands apart, traces each image and sampler back
// to its variable, and has texels.hpp and sampler.hpp write the code. Linear.
//
// Outside an image, a read gives zeros, and a write or an atomic does nothing.
#include <algorithm>

#include "cpu/fixed_function/sampler.hpp"
#include "graphics/image_forms.hpp"

namespace tepui::cpu {
namespace {

using graphics::ImageForm, graphics::ImageOperands, graphics::ImageType;
using ir::Op;
using ir::Value;
using Action = ImageForm::Action;
using Mask = spv::ImageOperandsMask;

/// Variables' descriptors are numbered in this order.
struct DescriptorOrder {
  bool is_unsized;
  uint32_t set, binding, count;
  friend auto operator<=>(const DescriptorOrder&, const DescriptorOrder&) = default;
};

/// What the caller knows, with the format that a storage image declares if the caller knows none. The two should be
/// the same, but GPUs go by the bound one, and so real shaders get away with declaring another.
KnownWords known_words(const ImageBinding& binding, const GraphicsOptions& options) {
  KnownWords known = options.known ? options.known(binding) : KnownWords();
  constexpr size_t kFormatWords = sizeof(FormatWords) / sizeof(uint32_t);
  bool knows_format = true;
  for (size_t word = 0; word < kFormatWords; ++word) knows_format &= known.is_known.test(word);
  if (knows_format || !binding.format) return known;
  const KnownWords declared = KnownWords::all_of({.image = {.format = format_words(*binding.format)}});
  for (size_t word = 0; word < kFormatWords; ++word) {
    known.values[word] = declared.values[word];
    known.is_known.set(word);
  }
  return known;
}

DescriptorPlace place_in_table(const ImageBinding& binding) {
  constexpr uint32_t kBytes = sizeof(Descriptor);
  return {.offset = binding.first * kBytes, .stride = binding.stride * kBytes};
}

class ImageLowering {
 public:
  ImageLowering(ir::Module& module, const GraphicsOptions& options, std::vector<ImageBinding>& bindings)
      : context_(module),
        module_(module),
        source_(context_.source),
        reports_outside_(options.reports_outside),
        is_of_draw_(options.lower_stage != nullptr),
        bindings_(bindings),
        handles_(source_.size()) {
    context_.marks_precision = options.marks_precision;
    find_variables();
    for (const ImageBinding& binding : bindings_)
      descriptors_.push_back({.binding = binding,
                              .known = known_words(binding, options),
                              .place = options.place ? options.place(binding) : place_in_table(binding)});
  }

  void run() {
    while (const Value at = context_.rewriter.next()) {
      inst_ = &source_[at];
      const ImageForm* form = graphics::image_form_of(inst_->op);
      options_ = form ? ImageOperands(*inst_, *form) : ImageOperands();
      if (form)
        context_.rewriter.bind(at, lower(*form));
      else if (has_handle(inst_->operands()) || has_handle(context_.rewriter.edge_values(at)))
        lower_other_use(at);
      else
        context_.rewriter.copy(at);
    }
    context_.finish();
  }

 private:
  static constexpr uint32_t kNoVariable = UINT32_MAX;

  /// One descriptor of a variable.
  struct Reference {
    uint32_t variable = kNoVariable;  ///< In bindings_.
    Scalar element;
  };
  /// What a pointer to an image or a sampler, or one of those, stands for. A combined one is both.
  struct Handle {
    Reference image, sampler;
    explicit operator bool() const { return image.variable != kNoVariable; }
  };

  [[noreturn]] void refuse(std::string_view complaint) const {
    fail("{}{} {}", module_.prefix(inst_->location), ir::name_of(inst_->op), complaint);
  }

  // Variables.

  void add_variable(Value variable) {
    ImageBinding binding{.name = module_.name(module_[variable])};
    ir::Type type = module_.pointee(module_[variable].type);
    if (module_[type].op == Op::TypeArray || module_[type].op == Op::TypeRuntimeArray) {
      binding.count = module_.element_count(type);
      type = module_.element_type(type, 0);
    }
    if (module_[type].op == Op::TypeSampledImage) type = as_type(module_[type].operand(0));
    const ir::Inst& declared = module_[type];
    if (declared.op != Op::TypeImage && declared.op != Op::TypeSampler) return;

    auto number = [&](spv::Decoration which) {
      const std::optional<ir::Words> words = module_.decoration(module_[variable], which);
      return words ? words->front() : 0;
    };
    binding.set = number(spv::Decoration::DescriptorSet);
    binding.binding = number(spv::Decoration::Binding);
    binding.has_image = declared.op == Op::TypeImage;
    ImageShape shape;
    if (binding.has_image) {
      const ImageType image(module_, type);
      shape = shape_of(image, binding.name);
      shape.is_coherent = image.is_storage && module_.is_volatile(variable);
      binding.is_integer = !shape.is_float;
      binding.is_storage = image.is_storage;
      if (image.is_storage) binding.format = graphics::texel_format_from_spirv(image.format);
    }

    variables_[variable.index()] = static_cast<uint32_t>(bindings_.size());
    bindings_.push_back(std::move(binding));
    shapes_.push_back(shape);
  }

  ImageShape shape_of(const ImageType& type, std::string_view name) const {
    const bool is_subpass = is_of_draw_ && type.dim == spv::Dim::SubpassData;
    const spv::Dim dim = is_subpass ? spv::Dim::Dim2D : type.dim;
    if (dim > spv::Dim::Cube && dim != spv::Dim::Buffer)
      fail("'{}': {} images are not supported", name, ir::name_of(ir::OperandKind::Dim, static_cast<uint32_t>(dim)));
    if (type.texel.bits == 64) fail("'{}': 64-bit images are not supported", name);
    uint32_t dimensions = 1;
    if (dim == spv::Dim::Dim2D || dim == spv::Dim::Cube) dimensions = 2;
    if (dim == spv::Dim::Dim3D) dimensions = 3;
    return {.dimensions = dimensions,
            .is_cube = dim == spv::Dim::Cube,
            .is_arrayed = type.is_arrayed,
            .is_multisampled = type.is_multisampled,
            .is_subpass = is_subpass,
            .is_float = type.texel.kind == ir::Kind::Float,
            .is_signed = type.texel.is_signed};
  }

  void find_variables() {
    variables_.resize(module_.globals.size(), kNoVariable);
    for (const ir::Inst& inst : source_) {
      for (const Value operand : inst.operands())
        if (inst.op != Op::DebugInfo && operand.is_global() && module_[operand].op == Op::Variable &&
            variables_[operand.index()] == kNoVariable &&
            module_.storage_class(module_[operand].type) == spv::StorageClass::UniformConstant)
          add_variable(operand);
    }
    number_descriptors();
  }

  /// Variables that alias share their descriptors. The arrays that have no size come after all others, interleaved.
  void number_descriptors() {
    std::map<DescriptorOrder, uint32_t> firsts;
    auto key = [](const ImageBinding& of) {
      return DescriptorOrder{.is_unsized = of.count == 0, .set = of.set, .binding = of.binding, .count = of.count};
    };
    for (const ImageBinding& binding : bindings_) firsts.emplace(key(binding), 0);
    uint32_t next = 0, unsized = 0;
    for (auto& [place, first] : firsts) {
      if (uint64_t{next} + place.count >= kMaxDescriptors)
        fail("there are more than {} images and samplers", kMaxDescriptors);
      first = next;
      next += std::max(place.count, 1U);
      if (place.is_unsized) ++unsized;
    }
    for (ImageBinding& binding : bindings_) {
      binding.first = firsts[key(binding)];
      binding.stride = binding.count == 0 ? unsized : 1;
    }
  }

  Handle handle_of(Value old) {
    if (old.is_local()) return handles_[old.index()];
    if (!old || variables_[old.index()] == kNoVariable) return {};
    const Reference whole{.variable = variables_[old.index()], .element = context_.word(0)};
    return {whole, whole};
  }

  bool has_handle(ir::Values old) {
    return std::ranges::any_of(old, [&](Value value) { return bool(handle_of(value)); });
  }

  Handle traced(Value old) {
    const Handle handle = handle_of(old);
    if (!handle) refuse("uses an image or a sampler that cannot be traced to one variable");
    return handle;
  }

  Image image_of(Value old) {
    const auto [variable, element] = traced(old).image;
    if (!bindings_[variable].has_image) refuse("needs an image");
    ImageShape shape = shapes_[variable];
    if (options_.has_any(Mask::SignExtend)) shape.is_signed = true;
    if (options_.has_any(Mask::ZeroExtend)) shape.is_signed = false;
    if (options_.has_any(Mask::NonPrivateTexel | Mask::VolatileTexel)) shape.is_coherent = true;
    return {context_, descriptors_[variable], element, shape};
  }

  void lower_other_use(Value at) {
    Handle& result = handles_[at.index()];
    switch (inst_->op) {
      case Op::DebugInfo: return;
      case Op::Load:
      case Op::CopyObject:
      case Op::Image:
      case Op::ImageTexelPointer: result = traced(inst_->operand(0)); return;
      case Op::SampledImage: result = {traced(inst_->operand(0)).image, traced(inst_->operand(1)).sampler}; return;
      case Op::AccessChain:
      case Op::InBoundsAccessChain:
        result = traced(inst_->operand(0));
        if (inst_->operand_count > 1) result.image.element = result.sampler.element = words(inst_->operand(1), 1)[0];
        return;
      default:
        if (is(inst_->op, ir::Trait::Control))
          refuse("carries an image or a sampler into a phi, which is not supported");
        if (!is_atomic(inst_->op)) refuse("is not supported on an image or a sampler");
        context_.rewriter.bind(at, lower_atomic());
    }
  }

  // Operands.

  Vector components(Value old, size_t at_least, ir::Type type) {
    if (handle_of(old)) refuse("has an image where a number belongs");
    const Vector parts = context_.split(context_.rewriter.map(old));
    if (parts.size() < at_least || parts[0].type() != type) refuse("has an operand of the wrong type");
    return parts;
  }
  Vector words(Value old, size_t at_least) { return components(old, at_least, context_.scalars.word_type); }
  Vector floats(Value old, size_t at_least) { return components(old, at_least, context_.scalars.float_type); }

  Position position_of(const ImageShape& shape, Value coordinate) {
    const bool is_layered = shape.is_arrayed || shape.is_cube;
    const Vector parts = words(coordinate, shape.dimensions + (is_layered ? 1 : 0));
    return {.texel = make_vector(shape.dimensions, [&](size_t axis) { return parts[axis]; }),
            .layer = is_layered ? parts[shape.dimensions] : Scalar(),
            .level = context_.word(0)};
  }

  /// Vulkan requires the coordinate of a subpass image to be zero. A draw with views has no layers.
  Position position_of_fragment() {
    const Vector centre = context_.built_in(spv::BuiltIn::FragCoord, 2);
    return {.texel = make_vector(2, [&](size_t axis) { return to_word(as_float(centre[axis])); }),
            .layer = context_.built_in(spv::BuiltIn::Layer, 1)[0] + context_.built_in(spv::BuiltIn::ViewIndex, 1)[0],
            .level = context_.word(0)};
  }

  Position accessed_position(const ImageShape& shape) {
    Position position = shape.is_subpass ? position_of_fragment() : position_of(shape, inst_->operand(1));
    if (options_.lod) position.level = words(options_.lod, 1)[0];
    if (options_.sample && shape.is_multisampled) position.sample = words(options_.sample, 1)[0];
    if (const Value offset = options_.offset)
      for (size_t axis = 0; axis < shape.dimensions; ++axis)
        position.texel[axis] = position.texel[axis] + words(offset, shape.dimensions)[axis];
    return position;
  }

  Lookup lookup_of(const ImageShape& shape, const ImageForm& form) {
    const size_t axes = shape.is_cube ? 3 : shape.dimensions;
    const bool has_layer = shape.is_arrayed && form.action != Action::QueryLod;
    const Vector given = floats(inst_->operand(1), axes + (has_layer || form.projects ? 1 : 0));
    auto project = [&](Scalar x) { return form.projects ? x / given[axes] : x; };
    auto number = [&](Value old) { return old ? floats(old, 1)[0] : Scalar(); };
    auto offset = [&](Value old) {
      return make_vector(shape.dimensions, [&](size_t axis) { return to_float(words(old, shape.dimensions)[axis]); });
    };

    Lookup lookup{.coordinate = make_vector(axes, [&](size_t axis) { return project(given[axis]); }),
                  .layer = has_layer ? given[axes] : Scalar(),
                  .offset = options_.offset ? offset(options_.offset) : Vector(),
                  .reference = form.compares ? project(floats(inst_->operand(2), 1)[0]) : Scalar(),
                  .lod = number(options_.lod),
                  .bias = number(options_.bias),
                  .min_lod = number(options_.min_lod)};
    if (const Value offsets = options_.four_offsets) {
      if (!module_.is_constant(offsets) || module_.element_count(module_[offsets].type) != 4)
        refuse("needs four constant offsets");
      for (uint32_t i = 0; i < 4; ++i) lookup.offsets[i] = offset(module_.constant_element(offsets, i));
    }
    if (options_.dx) {
      lookup.dx = floats(options_.dx, axes);
      lookup.dy = floats(options_.dy, axes);
    } else if (!lookup.lod && form.action != Action::Gather) {
      lookup.dx = make_vector(axes, [&](size_t axis) { return apply(Op::DPdx, lookup.coordinate[axis]); });
      lookup.dy = make_vector(axes, [&](size_t axis) { return apply(Op::DPdy, lookup.coordinate[axis]); });
    }
    return lookup;
  }

  // Instructions.

  Vector lower_sampling(const Image& image, const ImageForm& form) {
    const auto [variable, element] = traced(inst_->operand(0)).sampler;
    const DescriptorView sampler(context_, descriptors_[variable], element);
    const Lookup lookup = lookup_of(image.shape(), form);
    bindings_[variable].compares |= form.compares;
    if (form.compares && !image.shape().is_float) refuse("needs an image of floats");
    if (form.action == Action::Sample) return sample(image, sampler, lookup);
    if (form.action == Action::QueryLod) return query_lod(image, sampler, lookup);

    const std::optional<uint64_t> component = form.compares ? 0 : words(inst_->operand(2), 1)[0].constant();
    if (!component || *component >= kChannels || image.shape().dimensions != 2)
      refuse("needs a constant component of a 2D image");
    if (options_.has_any(Mask::Offsets) || lookup.lod || lookup.bias) refuse("is not supported with these operands");
    return gather(image, sampler, lookup, static_cast<uint32_t>(*component));
  }

  Vector lower_query(const Image& image, const ImageForm& form) {
    if (form.action == Action::Levels) return vector_of({image.levels()});
    if (form.action == Action::Samples) return vector_of({image.samples()});
    Vector size = image.extent(form.required_operands > 1 ? words(inst_->operand(1), 1)[0] : context_.word(0));
    if (image.shape().is_arrayed)
      size.push_back(image.shape().is_cube ? apply(Op::UDiv, image.layers(), kCubeFaces) : image.layers());
    return size;
  }

  Value result_of(const Image& image, Vector texel) {
    if (image.shape().is_float && has(inst_->flags, ir::Flags::RelaxedPrecision))
      for (Scalar& channel : texel) channel = context_.mark(channel, Precision::Relaxed);
    return context_.join(inst_->type, texel);
  }

  Scalar check_inside(const Image& image, const Position& position) {
    const Scalar inside = image.contains(position);
    if (!reports_outside_) return inside;
    const BufferView report = {
        .binding = graphics::kOutsideImageBinding, .element = context_.scalars.word_type, .read_only = false};
    // A null descriptor has no levels, and may be accessed anywhere.
    when(~inside & (image.levels() > 0),
         [&] { context_.store(context_.pointer(report, context_.word(0)), context_.word(0).value()); });
    return inside;
  }

  Value lower(const ImageForm& form) {
    const Image image = image_of(inst_->operand(0));
    if (form.action <= Action::QueryLod) return result_of(image, lower_sampling(image, form));
    if (form.action >= Action::Size) return context_.join(inst_->type, lower_query(image, form));

    const Position position = accessed_position(image.shape());
    const Scalar inside = check_inside(image, position);
    if (form.action == Action::Read) {
      const Vector texel = image.read(position, inside);
      return result_of(image, inst_->op == Op::ImageFetch ? image.swizzled(texel) : texel);
    }
    if (!bindings_[traced(inst_->operand(0)).image.variable].is_storage) refuse("needs a storage image");
    Vector texel = image.shape().is_float ? floats(inst_->operand(2), 1) : words(inst_->operand(2), 1);
    while (texel.size() < kChannels) texel.push_back(texel[0].like(0));
    when(inside, [&] { image.write(position, texel); });
    return {};
  }

  Value lower_atomic() {
    const Value old_pointer = inst_->operand(0);
    if (!old_pointer.is_local() || source_[old_pointer].op != Op::ImageTexelPointer ||
        has_handle(inst_->operands().subspan(1)))
      refuse("needs a texel pointer");
    const ir::Type type = module_.pointee(source_[old_pointer].type);
    if (!type || module_.shape(type).bits != 32 || !bindings_[traced(old_pointer).image.variable].is_storage)
      refuse("needs a storage image with 32-bit texels");
    const Image image = image_of(old_pointer);
    Position position = position_of(image.shape(), source_[old_pointer].operand(1));
    if (image.shape().is_multisampled) position.sample = words(source_[old_pointer].operand(2), 1)[0];
    auto result = [&](Value value) { return inst_->type ? vector_of({context_.scalar(value)}) : Vector(); };
    auto update = [&] {
      std::vector<Value> operands = {image.pointer(position, type)};
      for (const Value operand : inst_->operands().subspan(1)) operands.push_back(context_.rewriter.map(operand));
      return result(context_.builder.emit(inst_->op, inst_->type, operands, inst_->literals()));
    };
    const Vector old = choose(check_inside(image, position), update, [&] { return result(module_.constant(type, 0)); });
    return old.empty() ? Value() : old[0].value();
  }

  ImageContext context_;
  ir::Module& module_;
  const ir::Code& source_;
  const bool reports_outside_, is_of_draw_;
  std::vector<ImageBinding>& bindings_;
  std::vector<ImageShape> shapes_;               ///< For each binding.
  std::vector<DescriptorVariable> descriptors_;  ///< For each binding.
  std::vector<uint32_t> variables_;              ///< For each global, its index among the bindings.
  std::vector<Handle> handles_;                  ///< For each instruction.
  const ir::Inst* inst_ = nullptr;               ///< The instruction being lowered.
  ImageOperands options_;                        ///< Its optional operands.
};

}  // namespace

std::vector<ImageBinding> lower_images(ir::Module& module, const GraphicsOptions& options) {
  std::vector<ImageBinding> bindings;
  ImageLowering(module, options, bindings).run();
  return bindings;
}

}  // namespace tepui::cpu
