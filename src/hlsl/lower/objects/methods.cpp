// Sends each use of an object to the file that lowers it.
#include <algorithm>

#include "hlsl/lower/interface/stage_operations.hpp"
#include "hlsl/lower/objects/forms.hpp"
#include "hlsl/lower/objects/method_call.hpp"

namespace tepui::hlsl::lowering {
namespace {

/// `texture.mips` or `texture.sample`, and then the same with its first subscript. Only a subscript can follow.
class SliceAccess : public Access {
 public:
  SliceAccess(Place image, Value slice) : image_(std::move(image)), slice_(slice) {}

  Value load(Context& context) const override {
    context.reporter.abandon("a texture's 'mips' or 'sample' needs two subscripts");
  }

  Place subscript(Context& context, Value index) const {
    if (slice_.id) return texel_place(context, image_, index, slice_);
    return {.type = context.unit.types.object(&builtins::object_named("Slice"), image_.type),
            .access = std::make_shared<SliceAccess>(image_, index)};
  }

 private:
  Place image_;
  Value slice_;
};

Place control_point(Context& context, Place patch, Value index) {
  const Type* const array = context.unit.types.array(patch.type->element, patch.type->count);
  if (patch.access == nullptr || patch.access->is_global()) {
    patch.type = array;
    return element(context, patch, index);
  }
  const Value points = {.type = array, .id = load(context, patch).id};
  return element(context, constant_place(points), index);
}

bool has_semantic(const Declared& declared, std::string_view lower_case) {
  const auto folded = [](char letter) { return static_cast<char>(std::tolower(static_cast<unsigned char>(letter))); };
  if (std::ranges::equal(declared.semantic, lower_case, {}, folded)) return true;
  return declared.type->kind == TypeKind::Struct &&
         std::ranges::any_of(declared.type->structure->fields,
                             [&](const Field& member) { return has_semantic(member, lower_case); });
}

struct InterlockRow {
  std::string_view input;  ///< The semantic that asks for it. The last row is the default.
  spv::Capability capability;
  spv::ExecutionMode mode;
};
constexpr InterlockRow kInterlocks[] = {
    {"sv_shadingrate", spv::Capability::FragmentShaderShadingRateInterlockEXT,
     spv::ExecutionMode::ShadingRateInterlockOrderedEXT},
    {"sv_sampleindex", spv::Capability::FragmentShaderSampleInterlockEXT,
     spv::ExecutionMode::SampleInterlockOrderedEXT},
    {"", spv::Capability::FragmentShaderPixelInterlockEXT, spv::ExecutionMode::PixelInterlockOrderedEXT},
};

void refuse_status(Context& context, const MethodCall& call) {
  if (call.has(Role::Status))
    context.reporter.abandon("'{}' with a status is not supported on a '{}': Vulkan gives one only for images",
                             call.method().name, describe(call.object().type));
}

/// Empty for a method that gives nothing.
Value method_value(Context& context, const MethodCall& call) {
  const Place& object = call.object();
  switch (call.method().kind) {
    case MethodKind::Sample: return sample_image(context, call);
    case MethodKind::Gather: return gather_image(context, call);
    case MethodKind::LevelOfDetail: return query_level_of_detail(context, call);
    case MethodKind::LoadTexel: return load_texel(context, call);
    case MethodKind::SamplePosition: return query_sample_position(context, call);
    case MethodKind::LoadElement:
      refuse_status(context, call);
      return load(context, buffer_element(context, object, call.value(Role::Index)));
    case MethodKind::IncrementCounter: return step_counter(context, object, true);
    case MethodKind::DecrementCounter: return step_counter(context, object, false);
    case MethodKind::ConsumeElement:
      return load(context, buffer_element(context, object, step_counter(context, object, false)));
    case MethodKind::LoadBytes: refuse_status(context, call); return load_bytes(context, call);
    case MethodKind::Query: return query_ray(context, call);
    case MethodKind::ImageDimensions: query_image_dimensions(context, call); break;
    case MethodKind::BufferDimensions: query_buffer_dimensions(context, call); break;
    case MethodKind::AppendElement: {
      const Value appended = call.value(Role::Element);
      store(context, buffer_element(context, object, step_counter(context, object, true)), appended);
      break;
    }
    case MethodKind::StoreBytes: store_bytes(context, call); break;
    case MethodKind::Atomic: update_bytes_atomically(context, call); break;
    case MethodKind::AppendVertex: append_vertex(context, call.value(Role::Element)); break;
    case MethodKind::RestartStrip: restart_strip(context, object.type->element); break;
    case MethodKind::TraceInline: trace_inline(context, call); break;
    default: TEPUI_ASSERT(false);
  }
  return {.type = call.result()};
}

}  // namespace

const Argument* MethodCall::find(Role role) const {
  const auto at = static_cast<size_t>(std::ranges::find(roles_, role) - roles_.begin());
  // The object comes before the first role.
  return at < roles_.size() && at + 1 < call_.arguments.size() ? &call_.arguments[at + 1] : nullptr;
}

Value MethodCall::value(Role role) const { return has(role) ? value_of(context_, *find(role)) : Value(); }

void MethodCall::give(Role role, Value given) const {
  if (has(role)) store(context_, place(role), given);
}

Value value_of(Context& context, const Argument& argument) {
  return argument.value.id ? argument.value : load(context, argument.place);
}

void begin_access(Context& context, const Type* resource) {
  if (!resource->object->has(ObjectTraits::RasterizerOrdered)) return;
  if (context.entry().stage != Stage::Pixel)
    context.reporter.abandon("a '{}' can be accessed only by a pixel shader", describe(resource));
  const auto applies = [&](const InterlockRow& row) {
    return row.input.empty() ||
           std::ranges::any_of(context.entry().source->function->parameters,
                               [&](const Variable* parameter) { return has_semantic(*parameter, row.input); });
  };
  const InterlockRow& interlock = *std::ranges::find_if(kInterlocks, applies);
  context.features.require(interlock.capability, "SPV_EXT_fragment_shader_interlock");
  context.add_mode(interlock.mode);
  context.code.emit_raw(ir::Op::BeginInvocationInterlockEXT, {}, {});
}

Place lower_method(Context& context, const Call& call) {
  const Type* const result = call.expression.type;
  switch (call.expression.method->kind) {
    case MethodKind::MakePointer:
      return constant_place(convert_pointer(context, value_of(context, call.arguments[0]), result));
    case MethodKind::MakeQuery: return temporary(context, result);
    case MethodKind::Dereference: return pointer_target(context, value_of(context, call.arguments[0]));
    case MethodKind::Slices:
      return {.type = result, .access = std::make_shared<SliceAccess>(call.arguments[0].place, Value())};
    default: return constant_place(method_value(context, MethodCall(context, call)));
  }
}

Place lower_subscript(Context& context, const Call& call) {
  const Place& object = call.arguments[0].place;
  const Value index = call.arguments[1].value;
  switch (object.type->object->family) {
    case Family::StructuredBuffer: return buffer_element(context, object, index);
    case Family::InputPatch:
    case Family::OutputPatch: return control_point(context, object, index);
    case Family::ResourceHeap:
    case Family::SamplerHeap: return constant_place({.type = call.expression.type, .id = index.id});
    case Family::Slices:
    case Family::Slice:
      if (const auto* const slices = dynamic_cast<const SliceAccess*>(object.access.get()))
        return slices->subscript(context, index);
      context.reporter.abandon("a texture's 'mips' or 'sample' cannot be kept in a variable");
    default: return texel_place(context, object, index);
  }
}

Place lower_contents(Context& context, const Place& buffer) {
  const ir::Value block = descriptor(context, buffer);
  // A ConstantBuffer may also hold push constants or a shader record.
  const bool is_bound =
      context.module.storage_class(context.code.type_of(block)) == context.types.form(buffer.type).storage;
  return {.type = buffer.type->element,
          .pointer = block,
          .layout = is_bound ? contents_layout(context, *buffer.type->object) : storage_layout(context)};
}

Place convert_object(Context& context, const Place& object, const Type* to) {
  const Value value = load(context, object);
  const bool is_from_heap = value.type->kind == TypeKind::Object && value.type->object->family == Family::HeapElement;
  if (!is_from_heap) return constant_place(convert_pointer(context, value, to));
  const bool is_sampler_heap = value.type->element->object->family == Family::SamplerHeap;
  return heap_element(context, is_sampler_heap, to, {.type = context.unit.types.single(Basic::Uint), .id = value.id});
}

}  // namespace tepui::hlsl::lowering
