#include "analyses/reflection.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "analyses/call_graph.hpp"
#include "analyses/locations.hpp"
#include "ir/module.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace tepui::analyses {
namespace {

using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;
using spv::Decoration;
using spv::StorageClass;

constexpr uint32_t kMaxLocations = 256;

// The literals of Op::TypeImage.
enum ImageLiteral : uint8_t { kDim, kDepth, kArrayed, kMultisampled, kSampled, kFormat };

uint32_t first_or(std::optional<ir::Words> literals, uint32_t otherwise) {
  return literals && !literals->empty() ? literals->front() : otherwise;
}

/// Which globals a function and those that it calls mention, by index.
std::vector<bool> used_globals(const ir::Module& module, Value entry) {
  std::vector<bool> used(module.globals.size());
  for (std::vector<Value> pending = {entry}; !pending.empty();) {
    const ir::Function& function = module.function(pending.back());
    pending.pop_back();
    for (const Inst& inst : function.code) {
      if (inst.op == Op::DebugInfo) continue;
      for (const Value operand : inst.operands()) {
        if (!operand.is_global() || used[operand.index()]) continue;
        used[operand.index()] = true;
        if (module[operand].op == Op::Function) pending.push_back(operand);
      }
    }
  }
  return used;
}

std::string prefix_of(ScalarType scalar) {
  constexpr std::string_view kLetters = "buifu";  // By ScalarKind.
  const char letter = kLetters[static_cast<size_t>(scalar.kind)];
  if (scalar.bytes != 4) return letter == 'f' && scalar.bytes == 8 ? "d" : format("{}{}", letter, scalar.bytes * 8);
  return letter == 'f' ? "" : std::string(1, letter);
}

class Reflector {
 public:
  explicit Reflector(const ir::Module& module) : module_(module) {}

  Reflection reflect(const Inst& entry) && {
    const auto model = spv::ExecutionModel(entry.literal(0));
    result_.entry_name = ir::decode_string(entry.literals().subspan(1));
    if (model == spv::ExecutionModel::GLCompute) result_.stage = Stage::Compute;
    if (model == spv::ExecutionModel::Fragment) result_.stage = Stage::Fragment;
    find_workgroup_size(entry.operand(0));

    const std::vector<bool> used = used_globals(module_, entry.operand(0));
    for (const Value global : module_.global_values())
      if (module_[global].op == Op::Variable || module_[global].op == Op::UntypedVariableKHR)
        add_variable(global, used[global.index()]);
    std::ranges::stable_sort(result_.resources, {},
                             [](const Resource& each) { return std::pair(each.set, each.binding); });

    if (result_.stage == Stage::Fragment)
      for (const Value variable : entry.operands().subspan(1)) add_varying(module_[variable]);

    // Addresses may form cycles and long chains, so what they point to is laid out last.
    while (!pointers_.empty()) {
      const auto [address, pointee] = pointers_.back();
      pointers_.pop_back();
      const LayoutId layout = lay_out(pointee, {});
      result_.layouts[address].element = layout;
    }
    return std::move(result_);
  }

 private:
  /// What a struct's member says of the matrices in it.
  struct MatrixLayout {
    uint32_t stride = 0;
    bool row_major = false;
  };

  uint32_t constant_or_default(Value value) const {
    if (module_[value].op == Op::SpecConstant) return module_[value].literal(0);
    return static_cast<uint32_t>(module_.scalar_bits(value).value_or(1));
  }

  void find_workgroup_size(Value function) {
    for (const Inst& mode : module_.preamble)
      if (mode.op == Op::ExecutionMode && mode.operand(0) == function &&
          spv::ExecutionMode(mode.literal(0)) == spv::ExecutionMode::LocalSize)
        result_.workgroup_size = {mode.literal(1), mode.literal(2), mode.literal(3)};
    const ir::Values sizes = workgroup_size_operands(module_, function);
    for (size_t axis = 0; axis < sizes.size(); ++axis) result_.workgroup_size[axis] = constant_or_default(sizes[axis]);
  }

  ScalarType scalar_of(Type type) const {
    const ir::Shape shape = module_.shape(type);
    if (shape.kind == ir::Kind::Bool || shape.kind == ir::Kind::Other) return {ScalarKind::Bool, 4};
    const ScalarKind integer = shape.is_signed ? ScalarKind::Sint : ScalarKind::Uint;
    return {shape.kind == ir::Kind::Float ? ScalarKind::Float : integer, std::max(shape.bits / 8U, 1U)};
  }

  LayoutId add_sequence(std::string name, LayoutId element, uint32_t count, uint32_t stride) {
    const uint64_t element_size = result_.layouts[element].size;
    if (stride == 0) stride = static_cast<uint32_t>(std::clamp<uint64_t>(element_size, 1, UINT32_MAX));
    constexpr uint64_t kHuge = uint64_t{1} << 60;  // Saturating keeps sums of sizes from wrapping.
    const uint64_t size =
        count == 0 ? 0 : std::min(std::min((count - uint64_t{1}) * stride, kHuge) + element_size, kHuge);
    return result_.layouts.add({Layout::Shape::Sequence, std::move(name), size, {}, element, count, stride});
  }

  LayoutId add_vector(Type type, uint32_t stride) {
    const LayoutId component = lay_out(module_.element_type(type, 0), {});
    const uint32_t count = module_.element_count(type);
    return add_sequence(name_of(result_.layouts[component].scalar, count, 1), component, count, stride);
  }

  LayoutId add_matrix(Type type, MatrixLayout matrix) {
    const Type column = module_.element_type(type, 0);
    const ScalarType scalar = scalar_of(column);
    const uint32_t columns = module_.element_count(type);
    const uint32_t rows = module_.element_count(column);
    return add_sequence(name_of(scalar, rows, columns), add_vector(column, matrix.row_major ? matrix.stride : 0),
                        columns, matrix.row_major ? scalar.bytes : matrix.stride);
  }

  LayoutId add_array(Type type, MatrixLayout matrix) {
    const Inst& inst = module_[type];
    const LayoutId element = lay_out(ir::as_type(inst.operand(0)), matrix);
    const uint32_t count = inst.op == Op::TypeArray ? constant_or_default(inst.operand(1)) : 0;
    std::string name = result_.layouts[element].name;
    name.insert(std::min(name.find('['), name.size()), count == 0 ? "[]" : format("[{}]", count));
    return add_sequence(name, element, count, first_or(module_.decoration(inst, Decoration::ArrayStride), 0));
  }

  LayoutId add_struct(Type type) {
    Layout layout = {Layout::Shape::Struct, module_.name(module_[type])};
    if (layout.name.empty()) layout.name = "struct";
    for (uint32_t index = 0; index < module_.element_count(type); ++index) {
      const auto decoration = [&](Decoration which) { return module_.member_decoration(type, index, which); };
      const std::string name = module_.member_name(type, index);
      const MatrixLayout matrix = {first_or(decoration(Decoration::MatrixStride), 0),
                                   decoration(Decoration::RowMajor).has_value()};
      const Layout::Member member = {name.empty() ? format("_{}", index) : name,
                                     first_or(decoration(Decoration::Offset), 0),
                                     lay_out(module_.element_type(type, index), matrix)};
      layout.size = std::max(layout.size, member.offset + result_.layouts[member.layout].size);
      layout.members.push_back(member);
    }
    return result_.layouts.add(std::move(layout));
  }

  LayoutId add_scalar(Type type) {
    const ScalarType scalar = module_.is_pointer(type) ? ScalarType{ScalarKind::Address, 8} : scalar_of(type);
    const LayoutId layout = result_.layouts.add({Layout::Shape::Scalar, name_of(scalar), scalar.bytes, scalar});
    if (const Type pointee = module_.pointee(type)) pointers_.emplace_back(layout, pointee);
    return layout;
  }

  /// Recurses as deeply as types nest, which the IR limits.
  LayoutId lay_out(Type type, MatrixLayout matrix) {
    LayoutId& known = laid_out_[{type, matrix.stride, matrix.row_major}];
    if (known) return known;
    switch (module_[type].op) {
      case Op::TypeVector: return known = add_vector(type, 0);
      case Op::TypeMatrix: return known = add_matrix(type, matrix);
      case Op::TypeArray:
      case Op::TypeRuntimeArray: return known = add_array(type, matrix);
      case Op::TypeStruct: return known = add_struct(type);
      default: return known = add_scalar(type);
    }
  }

  void describe_image(const Inst& image, bool combined, Resource& resource) const {
    const auto dim = spv::Dim(image.literal(kDim));
    const bool storage = image.literal(kSampled) == 2;
    const ScalarType sampled = scalar_of(ir::as_type(image.operand(0)));
    resource.image = {.dimensions = dim == spv::Dim::Dim1D || dim == spv::Dim::Buffer ? 1U
                                    : dim == spv::Dim::Dim3D                          ? 3U
                                                                                      : 2U,
                      .cube = dim == spv::Dim::Cube,
                      .arrayed = image.literal(kArrayed) != 0,
                      .multisampled = image.literal(kMultisampled) != 0,
                      .depth = image.literal(kDepth) == 1,
                      .sampled = sampled.kind,
                      .format = image.literal(kFormat)};
    const ResourceKind readable = combined ? ResourceKind::CombinedImageSampler : ResourceKind::SampledImage;
    resource.kind = storage ? ResourceKind::StorageImage : readable;
    if (dim == spv::Dim::Buffer)
      resource.kind = storage ? ResourceKind::StorageTexelBuffer : ResourceKind::UniformTexelBuffer;

    constexpr std::string_view kDims[] = {"1D", "2D", "3D", "Cube", "2DRect", "Buffer"};
    if (image.literal(kDim) >= std::size(kDims)) {
      resource.kind = ResourceKind::InputAttachment;
      resource.type_name = "subpassInput";
      return;
    }
    const std::string_view noun = combined ? "sampler" : "texture";
    resource.type_name =
        format("{}{}{}{}{}{}", prefix_of(sampled), storage ? "image" : noun, kDims[image.literal(kDim)],
               resource.image.multisampled ? "MS" : "", resource.image.arrayed ? "Array" : "",
               resource.image.depth && combined ? "Shadow" : "");
  }

  void describe(Type type, StorageClass storage, Resource& resource) {
    const Inst& inst = module_[type];
    if (inst.op == Op::TypeImage) return describe_image(inst, false, resource);
    if (inst.op == Op::TypeSampledImage) return describe_image(module_[inst.operand(0)], true, resource);
    if (inst.op == Op::TypeSampler) {
      resource.kind = ResourceKind::Sampler;
      resource.type_name = "sampler";
    } else if (storage == StorageClass::UniformConstant) {
      resource.type_name = ir::name_of(inst.op);
    } else {
      const bool writable = storage == StorageClass::StorageBuffer || module_.decoration(inst, Decoration::BufferBlock);
      resource.kind = writable ? ResourceKind::StorageBuffer : ResourceKind::UniformBuffer;
      resource.layout = lay_out(type, {});
      resource.type_name = result_.layouts[resource.layout].name;
    }
  }

  void add_variable(Value global, bool used) {
    const Inst& variable = module_[global];
    const StorageClass storage = module_.storage_class(variable.type);
    if (storage != StorageClass::UniformConstant && storage != StorageClass::Uniform &&
        storage != StorageClass::StorageBuffer && storage != StorageClass::PushConstant)
      return;
    Type type = module_.pointee(variable.type);
    if (!type && variable.operand_count != 0) type = ir::as_type(variable.operand(0));
    if (!type) return;

    Resource resource = {.name = module_.name(variable),
                         .set = first_or(module_.decoration(variable, Decoration::DescriptorSet), 0),
                         .binding = first_or(module_.decoration(variable, Decoration::Binding), 0),
                         .used = used,
                         .variable = global.index()};
    for (; module_[type].op == Op::TypeArray || module_[type].op == Op::TypeRuntimeArray;
         type = ir::as_type(module_[type].operand(0)))
      resource.count *= module_[type].op == Op::TypeArray ? constant_or_default(module_[type].operand(1)) : 0;
    describe(type, storage, resource);
    if (storage != StorageClass::PushConstant)
      result_.resources.push_back(std::move(resource));
    else if (used || !result_.push_constants)
      result_.push_constants = std::move(resource);
  }

  void add_varying(const Inst& variable) {
    if (variable.op != Op::Variable) return;
    const StorageClass storage = module_.storage_class(variable.type);
    if (storage != StorageClass::Input && storage != StorageClass::Output) return;
    std::vector<Varying>& varyings = storage == StorageClass::Input ? result_.inputs : result_.outputs;
    for (const VaryingPart& part : lay_out_varying(module_, variable)) {
      const uint32_t length = module_.shape(part.type).length;
      if (!part.has_location || length == 0) continue;
      if (varyings.size() >= size_t{kMaxLocations} * kWordsInLocation)
        fail("a stage's interface is past the limit of {} locations", kMaxLocations);
      varyings.push_back({.location = part.location,
                          .scalar = scalar_of(part.type),
                          .components = part.component + length,
                          .first_component = part.component,
                          .blend_index = part.blend_index,
                          .name = module_.name(variable)});
    }
  }

  const ir::Module& module_;
  Reflection result_;
  std::map<std::tuple<Type, uint32_t, bool>, LayoutId> laid_out_;
  std::vector<std::pair<LayoutId, Type>> pointers_;
};

}  // namespace

Reflection reflect(const ir::Module& module, std::string_view entry) {
  return reflect(module, find_entry_point(module, entry));
}

Reflection reflect(const ir::Module& module, const Inst& entry) { return Reflector(module).reflect(entry); }

ir::Values workgroup_size_operands(const ir::Module& module, Value function) {
  ir::Values sizes;
  for (const Inst& mode : module.preamble)
    if ((mode.op == Op::ExecutionMode || mode.op == Op::ExecutionModeId) && mode.operand(0) == function &&
        spv::ExecutionMode(mode.literal(0)) == spv::ExecutionMode::LocalSizeId)
      sizes = mode.operands().subspan(1);
  for (const Inst& global : module.globals)
    if (spv::BuiltIn(first_or(module.decoration(global, Decoration::BuiltIn), 0)) == spv::BuiltIn::WorkgroupSize &&
        global.op != Op::Variable)
      sizes = global.operands();
  return sizes.first(std::min<size_t>(sizes.size(), 3));
}

std::vector<SpecializationConstant> specialization_constants(const ir::Module& module) {
  std::vector<SpecializationConstant> constants;
  for (const Inst& global : module.globals)
    if (const auto id = module.decoration(global, Decoration::SpecId))
      constants.push_back({first_or(id, 0), module.name(global)});
  return constants;
}

std::string name_of(ScalarType scalar) {
  constexpr std::string_view kNames[] = {"bool", "uint", "int", "float", "address"};  // By ScalarKind.
  const std::string_view name = kNames[static_cast<size_t>(scalar.kind)];
  if (scalar.bytes == 4 || scalar.kind == ScalarKind::Address) return std::string(name);
  return name == "float" && scalar.bytes == 8 ? "double" : format("{}{}_t", name, scalar.bytes * 8);
}

std::string name_of(ScalarType scalar, uint32_t rows, uint32_t columns) {
  if (columns > 1) return format("{}mat{}{}", prefix_of(scalar), columns, rows == columns ? "" : format("x{}", rows));
  return rows > 1 ? format("{}vec{}", prefix_of(scalar), rows) : name_of(scalar);
}

}  // namespace tepui::analyses
