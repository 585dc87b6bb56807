#include "hlsl/builtins/methods.hpp"

#include <algorithm>

#include "hlsl/builtins/method_table.hpp"

namespace tepui::hlsl::builtins {
namespace {

constexpr uint32_t kFirstModelToSampleIntegers = 67;

struct RoleInfo {
  std::string_view name;
  Basic basic = Basic::Uint;
  bool is_output = false;
  bool is_optional = false;
};

constexpr RoleInfo role_info(Role role) {
  switch (role) {
    case Role::Sampler:
    case Role::ComparisonSampler:
    case Role::AnySampler: return {.name = "s"};
    case Role::Location:
    case Role::Direction: return {.name = "location", .basic = Basic::Float};
    case Role::Texel: return {.name = "location", .basic = Basic::Int};
    case Role::SampleIndex: return {.name = "sampleIndex", .basic = Basic::Int};
    case Role::Reference: return {.name = "compareValue", .basic = Basic::Float};
    case Role::Bias: return {.name = "bias", .basic = Basic::Float};
    case Role::Level: return {.name = "lod", .basic = Basic::Float};
    case Role::GradientX: return {.name = "ddx", .basic = Basic::Float};
    case Role::GradientY: return {.name = "ddy", .basic = Basic::Float};
    case Role::Offset: return {.name = "offset", .basic = Basic::Int, .is_optional = true};
    case Role::Offset1: return {.name = "offset1", .basic = Basic::Int};
    case Role::Offset2: return {.name = "offset2", .basic = Basic::Int};
    case Role::Offset3: return {.name = "offset3", .basic = Basic::Int};
    case Role::Offset4: return {.name = "offset4", .basic = Basic::Int};
    case Role::Clamp: return {.name = "clamp", .basic = Basic::Float, .is_optional = true};
    case Role::Status: return {.name = "status", .is_output = true, .is_optional = true};
    case Role::MipLevel: return {.name = "mipLevel"};
    case Role::Width: return {.name = "width", .is_output = true};
    case Role::Height: return {.name = "height", .is_output = true};
    case Role::Depth: return {.name = "depth", .is_output = true};
    case Role::Layers: return {.name = "elements", .is_output = true};
    case Role::Levels: return {.name = "levels", .is_output = true};
    case Role::Samples: return {.name = "samples", .is_output = true};
    case Role::Count: return {.name = "count", .is_output = true};
    case Role::Stride: return {.name = "stride", .is_output = true};
    case Role::Index: return {.name = "index"};
    case Role::Address: return {.name = "byteOffset"};
    case Role::Element:
    case Role::Value: return {.name = "value"};
    case Role::Compare: return {.name = "compare"};
    case Role::Original: return {.name = "original", .is_output = true, .is_optional = true};
    case Role::Scene: return {.name = "scene"};
    case Role::RayFlags: return {.name = "flags"};
    case Role::InstanceMask: return {.name = "mask"};
    case Role::Ray: return {.name = "ray"};
    case Role::Distance: return {.name = "t", .basic = Basic::Float};
    case Role::Source: return {.name = "address", .basic = Basic::Uint64};
    case Role::None: break;
  }
  return {};
}

bool receives(const ObjectInfo& object, Receiver receiver) {
  const bool is_cube = object.dim == spv::Dim::Cube;
  const bool is_flat = object.dim == spv::Dim::Dim2D;
  const bool is_sized = object.is_image() && !object.is_subpass_input();
  const bool is_structured = object.family == Family::StructuredBuffer;
  const bool is_indexed = is_structured && !object.has(ObjectTraits::Append | ObjectTraits::Consume);
  switch (receiver) {
    case Receiver::Sampled: return object.has_levels();
    case Receiver::Compared: return object.has_levels() && object.dim != spv::Dim::Dim3D;
    case Receiver::Gathered: return object.has_levels() && (is_flat || is_cube);
    case Receiver::GatheredFlat: return object.has_levels() && is_flat;
    case Receiver::Loaded: return is_sized && !is_cube;
    case Receiver::Sized: return is_sized;
    case Receiver::Mipped: return object.has_levels() && !is_cube;
    case Receiver::Multisampled: return is_sized && object.has(ObjectTraits::Multisampled);
    case Receiver::Subpass: return object.is_subpass_input();
    case Receiver::Structured: return is_structured;
    case Receiver::Indexed: return is_indexed;
    case Receiver::Counted: return is_indexed && object.has(ObjectTraits::Counter);
    case Receiver::Appended: return object.has(ObjectTraits::Append);
    case Receiver::Consumed: return object.has(ObjectTraits::Consume);
    case Receiver::Bytes: return object.family == Family::ByteAddressBuffer;
    case Receiver::WritableBytes:
      return object.family == Family::ByteAddressBuffer && object.has(ObjectTraits::Writable);
    case Receiver::Stream: return object.family == Family::Stream;
    case Receiver::RayQuery: return object.family == Family::RayQuery;
    case Receiver::Pointer: return object.family == Family::BufferPointer;
  }
  return false;
}

bool has_role(const ObjectInfo& object, Role role) {
  switch (role) {
    case Role::None: return false;
    case Role::Sampler:
    case Role::ComparisonSampler:
    case Role::AnySampler: return object.family != Family::SampledTexture;
    case Role::Offset:
      return object.dim != spv::Dim::Cube && object.dim != spv::Dim::Buffer && !object.has(ObjectTraits::Writable);
    case Role::SampleIndex:
    case Role::Samples: return object.has(ObjectTraits::Multisampled);
    case Role::Height: return object.dimensions() > 1;
    case Role::Depth: return object.dim == spv::Dim::Dim3D;
    case Role::Layers: return object.has(ObjectTraits::Arrayed);
    default: return true;
  }
}

/// A plain literal such as 42 counts as unsigned, as it does in DXC.
bool compares_as_signed(const Expression& value) {
  if (value.type->basic == Basic::LiteralInt && value.kind == ExpressionKind::Constant)
    return static_cast<int64_t>(value.bits) < 0;
  return value.type->is_numeric() && info(value.type->basic).is_signed;
}

/// One row, tried on one call.
class MethodFit {
 public:
  MethodFit(const BuiltinMethod& method, const Type* object, const Request& request)
      : method_(method), object_(object), request_(request), roles_(roles_of(method, *object->object)) {}

  bool takes_count() const {
    const size_t given = request_.arguments.size();
    return given == roles_.size() || (given < roles_.size() && is_optional(roles_[given]));
  }

  /// Why the method cannot be called even with the right number of arguments, if there is a reason.
  std::string problem() const {
    const List<TemplateArgument> given = request_.template_arguments;
    if (method_.data.form == MethodData::Form::Deduced) {
      if (given.size() > 1 || (given.size() == 1 && given[0].type == nullptr))
        return format("'{}' takes one template argument, which is a type", method_.name);
      const Type* const type = data();
      if (type->kind == TypeKind::String || type->kind == TypeKind::Void || request_.types.holds_object(type))
        return format("a byte-address buffer holds numbers, and cannot hold a '{}'", describe(type));
    } else if (!given.empty() && method_.kind != MethodKind::MakePointer) {
      return format("'{}' is not a template", method_.name);
    }
    if (method_.kind != MethodKind::Sample || is_float(object_->element->basic)) return {};
    if (std::ranges::count(roles_, Role::Reference) != 0)
      return format("'{}' compares floats, and cannot be used on a '{}'", method_.name, describe(object_));
    if (request_.options.shader_model < kFirstModelToSampleIntegers)
      return format("'{}' on a '{}' needs shader model 6.7", method_.name, describe(object_));
    return {};
  }

  Signature signature() const {
    Signature made = {.method = &method_, .result = result(), .gives_place = method_.kind == MethodKind::Dereference};
    for (size_t i = 0; i < request_.arguments.size(); ++i) {
      const Passing passing = role_info(roles_[i]).is_output ? Passing::Out : Passing::Value;
      made.parameters.push_back({.type = parameter(roles_[i]), .passing = passing});
    }
    return made;
  }

  std::string declaration() const {
    std::string text = format("{} {}(", describe(result()), method_.name);
    size_t brackets = 0;
    for (size_t i = 0; i < roles_.size(); ++i) {
      const RoleInfo role = role_info(roles_[i]);
      if (is_optional(roles_[i])) {
        text += '[';
        ++brackets;
      }
      text += format("{}{}{} {}", i == 0 ? "" : ", ", role.is_output ? "out " : "", describe(parameter(roles_[i])),
                     role.name);
    }
    return text + std::string(brackets, ']') + ')';
  }

 private:
  bool is_optional(Role role) const {
    const bool exchanges = method_.op == ir::Op::AtomicExchange || method_.op == ir::Op::AtomicCompareExchange;
    return role_info(role).is_optional && !exchanges;
  }

  /// Null if the call has no argument in this role.
  const Expression* argument(Role role) const {
    const auto at = static_cast<size_t>(std::ranges::find(roles_, role) - roles_.begin());
    return at < std::min(roles_.size(), request_.arguments.size()) ? request_.arguments[at] : nullptr;
  }
  const Type* written(Role role) const { return argument(role) != nullptr ? argument(role)->type : nullptr; }

  const Type* named(std::string_view name) const { return request_.types.object(&object_named(name), nullptr); }

  const Type* deduced() const {
    Types& types = request_.types;
    if (!request_.template_arguments.empty() && request_.template_arguments[0].type != nullptr)
      return request_.template_arguments[0].type;
    const Type* const value = written(Role::Value);
    if (value == nullptr) return types.single(Basic::Uint);
    if (shows_contents(value)) return value->element;
    return value->is_numeric() ? types.with_basic(value, concrete(value->basic)) : value;
  }

  const Type* data() const {
    Types& types = request_.types;
    const MethodData wanted = method_.data;
    switch (wanted.form) {
      case MethodData::Form::Void: return types.void_type();
      case MethodData::Form::Fixed:
        if (wanted.rows > 1) return types.matrix(wanted.basic, wanted.rows, wanted.columns);
        return types.single_or_vector(wanted.basic, wanted.columns);
      case MethodData::Form::Element: return object_->element;
      case MethodData::Form::FourOfElement: return types.vector(object_->element->basic, 4);
      case MethodData::Form::Deduced: return deduced();
      case MethodData::Form::Slices: return types.object(&object_named("Slices"), object_);
      case MethodData::Form::Object: return object_;
      case MethodData::Form::Integer: break;
    }
    const Expression* const value = argument(Role::Value);
    if (value == nullptr || !compares_as_signed(*value)) return types.single(wanted.basic);
    return types.single(wanted.basic == Basic::Uint ? Basic::Int : Basic::Int64);
  }

  const Type* result() const {
    return std::ranges::count(roles_, Role::Value) != 0 ? request_.types.void_type() : data();
  }

  const Type* parameter(Role role) const {
    Types& types = request_.types;
    const ObjectInfo& object = *object_->object;
    const Basic basic = role_info(role).basic;
    switch (role) {
      case Role::Sampler: return named("SamplerState");
      case Role::ComparisonSampler: return named("SamplerComparisonState");
      case Role::AnySampler:
        return written(role) == named("SamplerComparisonState") ? written(role) : named("SamplerState");
      case Role::Scene: return named("RaytracingAccelerationStructure");
      case Role::Ray: return ray_description(types);
      case Role::Location: return types.single_or_vector(basic, object.coordinates());
      case Role::Texel: return types.single_or_vector(basic, object.coordinates() + (object.has_levels() ? 1 : 0));
      case Role::Direction:
      case Role::GradientX:
      case Role::GradientY:
      case Role::Offset:
      case Role::Offset1:
      case Role::Offset2:
      case Role::Offset3:
      case Role::Offset4: return types.single_or_vector(basic, object.dimensions());
      case Role::Element: return object_->element;
      case Role::Value:
      case Role::Compare:
      case Role::Original: return data();
      case Role::Source: return written(role) == object_ ? object_ : types.single(basic);
      default: return types.single(basic);
    }
  }

  const BuiltinMethod& method_;
  const Type* object_;
  const Request& request_;
  Roles roles_;
};

std::string missing_method_problem(const Type* object, std::string_view name) {
  if (receives(*object->object, Receiver::Gathered)) {
    if (name == "GatherCmpGreen" || name == "GatherCmpBlue" || name == "GatherCmpAlpha")
      return format("'{}' is not supported: Vulkan compares only the red component", name);
    if (name == "GatherRaw") return "'GatherRaw' is not supported: Vulkan has no gather of raw texels";
  }
  return format("no member named '{}' in '{}'", name, describe(object));
}

Match subscript(const Type* index, const Type* result, bool is_writable = false) {
  return {.signature = Signature{.result = result, .parameters = {{.type = index}}, .gives_place = is_writable}};
}

}  // namespace

Roles roles_of(const BuiltinMethod& method, const ObjectInfo& object) {
  Roles roles;
  for (const Role role : method.roles)
    if (has_role(object, role)) roles.push_back(role);
  return roles;
}

bool is_property(const Type* object, std::string_view name) {
  return std::ranges::any_of(method_table::kMethods, [&](const BuiltinMethod& method) {
    return method.kind == MethodKind::Slices && method.name == name && receives(*object->object, method.receiver);
  });
}

Match match_method(const Type* object, const Request& request) {
  Match match;
  for (const BuiltinMethod& method : method_table::kMethods) {
    if (method.name != request.name || !receives(*object->object, method.receiver)) continue;
    const MethodFit fit(method, object, request);
    if (!fit.takes_count()) {
      match.candidates.push_back(fit.declaration());
      continue;
    }
    std::string problem = fit.problem();
    if (!problem.empty()) return {.problem = std::move(problem)};
    return {.signature = fit.signature()};
  }
  if (match.candidates.empty()) match.problem = missing_method_problem(object, request.name);
  return match;
}

Match match_subscript(const Type* object, const Request& request) {
  Types& types = request.types;
  const Type* const index = types.single(Basic::Uint);
  const Type* const whole = object->object->family == Family::Slice ? object->element : object;
  const ObjectInfo& row = *whole->object;
  const bool is_writable = row.has(ObjectTraits::Writable);
  if (receives(row, Receiver::Loaded))
    return subscript(types.single_or_vector(Basic::Uint, row.coordinates()), whole->element, is_writable);
  if (receives(row, Receiver::Indexed)) return subscript(index, object->element, is_writable);
  switch (row.family) {
    case Family::InputPatch:
    case Family::OutputPatch: return subscript(index, object->element);
    case Family::Slices: return subscript(index, types.object(&object_named("Slice"), object->element));
    case Family::ResourceHeap:
    case Family::SamplerHeap: return subscript(index, types.object(&object_named("HeapElement"), object));
    default: return {.problem = format("a '{}' has no subscript operator", describe(object))};
  }
}

}  // namespace tepui::hlsl::builtins
