#include "graphics/context.hpp"

#include <algorithm>

namespace tepui::graphics {
namespace {

using ir::Op;
using spv::Decoration;
using spv::StorageClass;

using ValueVector = FixedVector<ir::Value, 5>;

ValueVector values_of(const Vector& vector) {
  ValueVector values;
  for (const Scalar component : vector) values.push_back(component.value());
  return values;
}

Vector scalars_of(wave::Scalars& scalars, ir::Values values) {
  return make_vector(values.size(), [&](size_t i) { return Scalar(scalars, values[i]); });
}

StorageClass storage_of(const BufferView& view) {
  return view.read_only ? StorageClass::Uniform : StorageClass::StorageBuffer;
}

}  // namespace

Vector choose(Scalar condition, const std::function<Vector()>& then, const std::function<Vector()>& otherwise) {
  ir::Builder& builder = condition.scalars().builder();
  if (const std::optional<bool> known = builder.known(condition.value())) return *known ? then() : otherwise();
  const ir::Label label = builder.begin_if(condition.value());
  builder.exit(label, values_of(then()));
  builder.begin_else();
  builder.exit(label, values_of(otherwise()));
  return scalars_of(condition.scalars(), builder.end());
}

void when(Scalar condition, const std::function<void()>& then) {
  auto arm = [&] {
    then();
    return Vector();
  };
  choose(condition, arm, [] { return Vector(); });
}

Vector repeat(Scalar count, bool unroll, Vector state, const std::function<Vector(Scalar, const Vector&)>& body) {
  wave::Scalars& scalars = count.scalars();
  if (const std::optional<uint64_t> trips = count.constant(); trips && (unroll || *trips == 1)) {
    for (uint32_t i = 0; i < *trips; ++i) state = body(scalars.word(i), state);
    return state;
  }
  ir::Builder& builder = scalars.builder();
  ValueVector carried = values_of(state);
  carried.push_back(scalars.word(0).value());
  constexpr auto kDontUnroll = static_cast<uint32_t>(spv::LoopControlMask::DontUnroll);
  const ir::Label loop = builder.begin_loop(carried, {}, {kDontUnroll});
  const Scalar index(scalars, builder.loop_parameters().back());
  carried = values_of(body(index, scalars_of(scalars, builder.loop_parameters().first(state.size()))));

  const ir::Label test = builder.begin_if((index + 1 < count).value());
  builder.exit(test);
  builder.begin_else();
  builder.exit(loop, carried);
  builder.end();
  carried.push_back((index + 1).value());
  builder.repeat(carried);
  return scalars_of(scalars, builder.end());
}

Context::Context(ir::Module& target)
    : module(target),
      source(target.functions.front().code),
      builder(target, ir::Builder::Mode::Simplify, 2 * source.size()),
      rewriter(source, builder),
      scalars(builder) {}

void Context::finish() {
  ir::Function& function = module.functions.front();
  function.code = builder.finish();

  std::vector<ir::Value> interface = {function.id};
  std::vector<bool> listed(module.globals.size());
  for (const ir::Inst& inst : function.code) {
    for (const ir::Value operand : inst.operands()) {
      if (!operand.is_global() || module[operand].op != Op::Variable || listed[operand.index()]) continue;
      listed[operand.index()] = true;
      interface.push_back(operand);
    }
  }
  ir::Code preamble;
  for (const ir::Inst& inst : module.preamble)
    preamble.add(inst, inst.op == Op::EntryPoint ? ir::Values(interface) : inst.operands(), inst.literals());
  module.preamble = std::move(preamble);
}

Vector Context::split(ir::Value value) {
  const ir::Shape shape = builder.shape_of(value);
  if (shape.kind != ir::Kind::Int && shape.kind != ir::Kind::Float) fail("an operand is not a number or a vector");
  return make_vector(shape.length, [&](size_t i) {
    const Scalar part = scalar(shape.length == 1 ? value : builder.extract(value, static_cast<uint32_t>(i)));
    if (shape.kind == ir::Kind::Float)
      return shape.bits == 32 ? part : scalars.emit(Op::FConvert, scalars.float_type, {part});
    return shape.bits == 32 ? as_word(part)
                            : scalars.emit(shape.is_signed ? Op::SConvert : Op::UConvert, scalars.word_type, {part});
  });
}

ir::Value Context::join(ir::Type type, const Vector& components) {
  const ir::Shape shape = module.shape(type);
  if (shape.length == 0 || shape.kind == ir::Kind::Bool || shape.length > components.size())
    fail("a result has the wrong type");
  ValueVector parts;
  for (size_t i = 0; i < shape.length; ++i) {
    const bool is_float = shape.kind == ir::Kind::Float;
    const Scalar part = is_float ? as_float(components[i]) : as_word(components[i]);
    const Op op = shape.bits == 32  ? Op::Bitcast
                  : is_float        ? Op::FConvert
                  : shape.is_signed ? Op::SConvert
                                    : Op::UConvert;
    parts.push_back(part.type() == shape.component ? part.value() : builder.emit(op, shape.component, {part.value()}));
  }
  return shape.length == 1 ? parts[0] : builder.emit(Op::CompositeConstruct, type, parts);
}

ir::Value Context::add_variable(StorageClass storage, ir::Type type,
                                List<std::pair<Decoration, uint32_t>> decorations) {
  ir::Inst variable{.op = Op::Variable, .type = module.pointer_type(storage, type)};
  for (const auto& [decoration, value] : decorations)
    module.annotate(variable, Op::Decorate, {}, {static_cast<uint32_t>(decoration), value});
  return module.add_global(variable, {}, {static_cast<uint32_t>(storage)});
}

ir::Value Context::variable_for(const BufferView& view) {
  ir::Value& variable = views_[view];
  if (variable) return variable;
  const ir::Shape shape = module.shape(view.element);
  ir::Inst array{.op = Op::TypeRuntimeArray}, block{.op = Op::TypeStruct};
  module.annotate(array, Op::Decorate, {},
                  {static_cast<uint32_t>(Decoration::ArrayStride),
                   view.stride != 0 ? view.stride : shape.bits / 8U * shape.length});
  module.annotate(block, Op::Decorate, {}, {static_cast<uint32_t>(Decoration::Block)});
  module.annotate(block, Op::MemberDecorate, {}, {0, static_cast<uint32_t>(Decoration::Offset), 0});
  if (view.is_coherent)
    module.annotate(block, Op::MemberDecorate, {}, {0, static_cast<uint32_t>(Decoration::Coherent)});
  ir::Value type = module.add_global(block, {module.add_global(array, {as_value(view.element)}, {})}, {});
  if (view.count == 0) type = module.add_global({.op = Op::TypeRuntimeArray}, {type}, {});
  if (view.count > 1) type = module.add_global({.op = Op::TypeArray}, {type, module.uint_constant(view.count)}, {});
  return variable = add_variable(storage_of(view), as_type(type),
                                 {{Decoration::DescriptorSet, view.set}, {Decoration::Binding, view.binding}});
}

ir::Value Context::pointer(const BufferView& view, Scalar index, Scalar buffer) {
  const ir::Type type = module.pointer_type(storage_of(view), view.element);
  const ir::Value variable = variable_for(view), member = word(0).value();
  if (view.count == 1) return builder.emit(Op::AccessChain, type, {variable, member, index.value()});
  return builder.emit(Op::AccessChain, type, {variable, buffer.value(), member, index.value()}, {},
                      ir::Flags::NonUniform);
}

ir::Value Context::load(ir::Value pointer) {
  return builder.emit(Op::Load, module.pointee(builder.type_of(pointer)), {pointer});
}

Scalar Context::length(const BufferView& view) {
  return scalar(builder.emit(Op::ArrayLength, scalars.word_type, {variable_for(view)}, {0}));
}

Vector Context::built_in(spv::BuiltIn which, uint32_t length) {
  ir::Value& variable = built_ins_[which];
  if (!variable)
    variable =
        add_variable(StorageClass::Input, words_type(length), {{Decoration::BuiltIn, static_cast<uint32_t>(which)}});
  return split(load(variable));
}

}  // namespace tepui::graphics
