// The variables and pointers that RDNA2 treats in its own way: small local arrays, which stay in registers and are
// indexed by selects; descriptors; and device addresses, which are real ones.
#include <algorithm>
#include <numeric>
#include <queue>

#include "analyses/variable_ranges.hpp"
#include "ir/memory.hpp"
#include "support/limits.hpp"
#include "targets/rdna/lowering.hpp"

namespace tepui::rdna {
namespace {

using ir::Op;
using spv::Decoration;
using spv::StorageClass;

// Each of these regions is followed by its coherent twin.
constexpr uint32_t kBufferRegion = 0, kGlobalRegion = 2;

/// At one time. Each holds a register.
constexpr uint32_t kMaxWordsInCells = 192;
constexpr uint32_t kMaxEntries = 60'000;
/// An access out of range is sent just past its variable, and may be this wide.
constexpr uint32_t kWidestAccess = 16;

/// Calls `visit(word, condition)` for each of `count` words that may be the one `index` words after the pointer.
template <class Visit>
void for_each_candidate(const Pointer& pointer, uint32_t index, size_t count, Visit visit) {
  const uint32_t fixed = pointer.displacement + index;
  const uint32_t unit = std::max(pointer.offset_unit, 1U);
  if (const auto offset = pointer.offset.constant()) {
    if (const auto word = static_cast<uint32_t>(*offset * unit + fixed); word < count)
      visit(word, pointer.offset.scalars().truth(true));
    return;
  }
  for (uint64_t word = fixed, steps = 0; word < count; word += unit, ++steps)
    visit(static_cast<uint32_t>(word), equal(pointer.offset, static_cast<double>(steps)));
}

}  // namespace

Pointer Lowering::add_variable(Type pointee, Variable variable) {
  variables_.push_back(std::move(variable));
  return {.pointee = pointee,
          .buffer = scalars_.word(0),
          .offset = scalars_.word(0),
          .word_stride = 1,
          .target_variable = static_cast<uint32_t>(variables_.size())};
}

/// A sweep over the live ranges of the small local variables, of which the earlier ones get the registers.
void Lowering::ration_registers() {
  const auto words_of = [&](const Inst& inst) {
    const uint64_t words = inst.op == Op::Variable ? measure(module_.pointee(inst.type)).words : 0;
    return words <= kMaxWordsOfVariable ? words : 0;
  };
  uint64_t wanted = words_in_cells_;
  for (const Inst& inst : source_) wanted += words_of(inst);
  if (wanted <= kMaxWordsInCells) return;

  std::vector<analyses::VariableRange> variables = analyses::find_variable_ranges(module_, source_);
  std::ranges::stable_sort(variables, {}, [](const analyses::VariableRange& each) { return each.whole().first; });
  using Ending = std::pair<uint32_t, uint64_t>;  // a position, and the words that are free after it
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> live;
  uint64_t used = words_in_cells_;
  for (const analyses::VariableRange& each : variables) {
    for (; !live.empty() && live.top().first < each.whole().first; live.pop()) used -= live.top().second;
    const uint64_t words = words_of(source_[each.variable]);
    if (used + words > kMaxWordsInCells) {
      crowded_out_.insert(each.variable);
      continue;
    }
    used += words;
    live.emplace(each.whole().last, words);
  }
}

Pointer Lowering::declare(const Inst& variable, Value source) {
  const StorageClass storage = module_.storage_class(variable.type);
  if (storage == StorageClass::UniformConstant) return declare_descriptors(variable);
  if (shader_.is_fragment)
    if (const std::optional<Pointer> varying = declare_varying(variable)) return *varying;
  if (ir::is_private(storage) && !(source.is_global() && module_.is_read_only(source) && variable.operand_count != 0)) {
    const uint64_t words = measure(module_.pointee(variable.type)).words;
    const bool has_room =
        source.is_global() ? words_in_cells_ + words <= kMaxWordsInCells : !crowded_out_.contains(source);
    if (words <= kMaxWordsOfVariable && has_room) {
      words_in_cells_ += static_cast<uint32_t>(words);
      return declare_cells(variable);
    }
  }

  const size_t known_buffers = interface_.buffers.size();
  Pointer pointer = wave::Lowering::declare(variable, source);
  if (interface_.regions[pointer.region].space == wave::Space::Private) interface_.private_size += kWidestAccess;
  if (pointer.region == kBufferRegion && pointer.input.size() == 0) pointer.region += module_.is_volatile(source);
  if (interface_.buffers.size() > known_buffers) {
    const wave::BufferBinding& added = interface_.buffers.back();
    const Type block = pointer.buffer_count ? module_.element_type(pointer.pointee, 0) : pointer.pointee;
    const bool is_storage =
        storage == StorageClass::StorageBuffer || module_.decoration(module_[block], Decoration::BufferBlock);
    shader_.bindings.push_back(
        {Binding::Kind::Buffer, added.name, added.set, added.binding, added.first, added.count, is_storage});
  }
  if (interface_.bound_buffer_count > kMaxEntries) fail("the shader has too many descriptors");
  return pointer;
}

Pointer Lowering::declare_cells(const Inst& variable) {
  Variable added = {Variable::Kind::Cells};
  const Type pointee = module_.pointee(variable.type);
  for (const wave::Format format : formats(pointee)) {
    const ir::Cells::Traits traits = {.type = format.bits == 64 ? scalars_.word_type : carrier(format),
                                      .name = module_.is_traced ? module_.name_note(variable) : ir::Note()};
    if (format.bits == 64) added.cells.push_back(builder_.add_cell(traits));
    added.cells.push_back(builder_.add_cell(traits));
  }
  const Pointer pointer = add_variable(pointee, std::move(added));
  if (variable.operand_count != 0) store(pointer, operand(variable, 0));
  return pointer;
}

/// The pointer's `buffer` is the index into the array.
Pointer Lowering::declare_descriptors(const Inst& variable) {
  Pointer pointer = add_variable(module_.pointee(variable.type),
                                 {.kind = Variable::Kind::Descriptors, .first_binding = shader_.bindings.size()});
  Type type = pointer.pointee;
  if (const Op op = module_[type].op; op == Op::TypeArray || op == Op::TypeRuntimeArray) {
    pointer.buffer_count =
        op == Op::TypeArray ? std::max(module_.element_count(type), 1U) : limits::kUnsizedDescriptors;
    type = module_.element_type(type, 0);
  }
  const Op op = module_[type].op;
  if (op != Op::TypeImage && op != Op::TypeSampler && op != Op::TypeSampledImage)
    fail("'{}': this target does not support a descriptor of Op{}", module_.name(variable), name_of(op));

  const auto add = [&](Binding::Kind kind, bool is_storage, const ImageShape& shape) {
    const Binding& added = shader_.bindings.emplace_back(
        Binding{kind, module_.name(variable), decoration(variable, Decoration::DescriptorSet),
                decoration(variable, Decoration::Binding), interface_.bound_buffer_count,
                std::max(pointer.buffer_count, 1U), is_storage, shape});
    if (added.first + uint64_t{added.count} * added.entries_each() > kMaxEntries)
      fail("the shader has too many descriptors");
    interface_.bound_buffer_count += added.count * added.entries_each();
  };
  const ImageShape shape = op == Op::TypeSampler ? ImageShape() : shape_of_image(type);
  if (op != Op::TypeSampler)
    add(shape.is_buffer ? Binding::Kind::TexelBuffer : Binding::Kind::Image,
        op == Op::TypeImage && module_[type].literal(4) == 2, shape);
  if (op != Op::TypeImage && !shape.is_buffer) add(Binding::Kind::Sampler, false, {});
  return pointer;
}

void Lowering::find_carried_cells(Value loop) {
  carried_.clear();
  if (words_in_cells_ == 0 && !shader_.is_fragment) return;
  std::vector<bool> is_written(variables_.size());
  bool demotes = false;
  for (const Value at : ir::Range{loop, source_[loop].link}) {
    const Inst& inst = source_[at];
    demotes |= inst.op == Op::DemoteToHelperInvocation;
    const bool writes_second = inst.op == Op::Modf || inst.op == Op::Frexp;
    if (inst.op != Op::Store && inst.op != Op::CopyMemory && !writes_second) continue;
    Value root = ir::root_of(source_, inst.operand(writes_second));
    while (root.is_local() && source_[root].op == Op::CopyObject) root = ir::root_of(source_, source_[root].operand(0));
    if (const Pointer* written = lowered(root).pointer; written && written->target_variable)
      is_written[written->target_variable - 1] = true;
  }
  if (demotes) carried_.push_back(is_kept_);
  for (size_t i = 0; i < variables_.size(); ++i)
    if (is_written[i]) carried_.insert(carried_.end(), variables_[i].cells.begin(), variables_[i].cells.end());
}

Pointer Lowering::pointer(Value source) {
  const Type type = type_of(source);
  Pointer result;
  if (!lowered(source).pointer && type && module_.pointee(type) &&
      module_.storage_class(type) == StorageClass::PhysicalStorageBuffer) {
    result = {.pointee = module_.pointee(type), .buffer = parts(source)[0], .offset = scalars_.word(0)};
    result.region = kGlobalRegion + module_.is_volatile(result.pointee);
  } else {
    result = wave::Lowering::pointer(source);
  }
  if (sharing_ != ir::Sharing::None && result.region <= kGlobalRegion) result.region |= 1;
  return result;
}

Scalar Lowering::pointer_bits(const Pointer& pointer) {
  if (!pointer.buffer.is_double()) return wave::Lowering::pointer_bits(pointer);
  return integer(Op::IAdd, 64, pointer.buffer, resize(pointer.offset + pointer.displacement, 32, 64, false));
}

/// A variable in registers is reached by comparing the offset with each value that it may have. So an index stays
/// whole, since its terms may wrap around, and the offset counts in the largest unit that divides all the strides.
void Lowering::advance(Pointer& pointer, Scalar index, uint32_t stride) {
  if (!pointer.target_variable || index.constant()) return wave::Lowering::advance(pointer, index, stride);
  const uint32_t unit = std::gcd(pointer.offset_unit, stride);
  const uint32_t old_units = pointer.offset_unit / unit, units = stride / unit;
  pointer.offset = pointer.offset * old_units + index * units;
  pointer.offset_unit = unit;
}

/// A PtrAccessChain's first index may be negative, so it goes into the 64 bits.
Pointer Lowering::offset_address(const Inst& chain) {
  Pointer result = pointer(chain.operand(0));
  const uint32_t stride = decoration(module_[type_of(chain.operand(0))], Decoration::ArrayStride);
  if (stride == 0) fail("the pointer's type has no ArrayStride");
  const Scalar index = resize(operand(chain, 1)[0], format_of(type_of(chain.operand(1))).bits, 64, true);
  result.buffer =
      integer(Op::IAdd, 64, result.buffer, integer(Op::IMul, 64, index, integer_constant(scalars_, 64, stride)));
  for (size_t next = 2; next < chain.operand_count; ++next) {
    const bool is_struct = module_[result.pointee].op == Op::TypeStruct;
    result = is_struct ? member(result, constant_operand(chain, next)) : step(result, word_operand(chain, next, true));
  }
  return result;
}

/// Vulkan requires all invocations to name one descriptor, unless the shader declares otherwise.
Parts Lowering::in_each_buffer(Pointer pointer, Type result, const std::function<Parts(const Pointer&)>& access) {
  if (pointer.buffer_count == 0 && (pointer.buffer.is_double() || !descriptors_may_diverge_)) return access(pointer);
  return wave::Lowering::in_each_buffer(pointer, result, access);
}

/// `read` gives one of the variable's `count` words.
Parts Lowering::load_words(const Pointer& pointer, size_t count, const std::function<Scalar(uint32_t)>& read) {
  std::vector<Value> words;
  const auto add = [&](Type type) {
    Scalar result;
    for_each_candidate(pointer, static_cast<uint32_t>(words.size()), count, [&](uint32_t word, Scalar condition) {
      if (const Scalar candidate = read(word); candidate.type() == type)
        result = result ? select(condition, candidate, result) : candidate;
    });
    words.push_back((result ? result : scalars_.constant(type, 0)).value());
  };
  for (const wave::Format format : formats(pointer.pointee)) {
    if (format.bits == 64) add(scalars_.word_type);
    add(format.bits == 64 ? scalars_.word_type : carrier(format));
  }
  ir::Values all = words;
  return from_words(pointer.pointee, all);
}

Parts Lowering::load(const Pointer& pointer) {
  if (!pointer.target_variable) return wave::Lowering::load(pointer);
  const Variable& variable = variable_of(pointer);
  switch (variable.kind) {
    case Variable::Kind::Cells:
      return load_words(pointer, variable.cells.size(),
                        [&](uint32_t word) { return Scalar(scalars_, builder_.get(variable.cells[word])); });
    case Variable::Kind::Input:
      return load_words(pointer, variable.components.size(),
                        [&](uint32_t word) { return read_input(variable.components[word], {}, {}); });
    case Variable::Kind::Helper: return list({is_helper()});
    case Variable::Kind::Texel: return wave::Lowering::load(pointer);
    default: break;
  }
  const size_t each =
      measure(pointer.buffer_count ? module_.element_type(pointer.pointee, 0) : pointer.pointee).scalars;
  return generate(formats(pointer.pointee).size(), [&](size_t i) {
    const Binding& image = shader_.bindings[variable.first_binding];
    const Binding& binding = image.image.is_buffer ? image : shader_.bindings[variable.first_binding + i % each];
    const size_t element = i / each;
    return (pointer.buffer + static_cast<double>(element)) * binding.entries_each() + binding.first;
  });
}

void Lowering::store(const Pointer& pointer, Parts parts) {
  if (!pointer.target_variable || variable_of(pointer).kind == Variable::Kind::Texel)
    return wave::Lowering::store(pointer, parts);
  const Variable& variable = variable_of(pointer);
  if (variable.kind != Variable::Kind::Cells) fail("the memory is read-only");
  std::vector<Value> words;
  append_words(parts, words);
  for (uint32_t i = 0; i < words.size(); ++i) {
    for_each_candidate(pointer, i, variable.cells.size(), [&](uint32_t word, Scalar condition) {
      const Scalar fresh(scalars_, words[i]), old(scalars_, builder_.get(variable.cells[word]));
      if (old.type() != fresh.type()) return;
      builder_.set(variable.cells[word],
                   (module_.is_undef(old.value()) ? fresh : select(condition, fresh, old)).value());
    });
  }
}

}  // namespace tepui::rdna
