#include "generated/draft.hpp"

#include "generated/resources.hpp"
#include "support/format.hpp"

namespace tepui::generated {

Draft::Draft(uint32_t seed) : random(seed) {
  choose_features();
  choose_grid();
  program.wrap = random.pick({1U, 3U, 100U, 0x10000000U, 0x3FFFFFFFU, 0x7FFFFFFFU, 0x80000000U, 0xFFFFFFFEU});
  choose_types();
  add_resources();
}

void Draft::choose_features() {
  const auto maybe = [&](uint32_t percent, Features features) {
    if (random.chance(percent)) program.features |= features;
  };
  constexpr uint32_t kPlainPercent = 12;  // These keep to what every target takes.
  const bool is_plain = random.chance(kPlainPercent);
  program.features = is_plain || random.chance(75) ? kCompute : kFragment;
  if (program.has(kCompute)) maybe(45, kBarriers);
  maybe(30, kMediump);
  if (!is_plain) {
    if (program.has(kCompute)) maybe(70, kSubgroups);
    if (program.has(kFragment)) maybe(65, kDemote);
    if (program.has(kBarriers)) maybe(25, kZeroedShared);
    maybe(35, kQuads);
    maybe(40, kNarrowTypes);
    maybe(40, kWideTypes);
    maybe(25, program.has(kFragment) ? kImages | kImplicitLevels : kImages);
    maybe(20, kBufferArrays);
    maybe(15, kWaits);
    maybe(20, kDenormals);
    maybe(20, random.pick({kFastMathMode, kFastMathDefault}));
    maybe(20, kMaximalReconvergence);
  }
  // SPIR-V 1.0 has other buffers and selects, and before 1.6 `discard` is another instruction.
  if (program.has(kFastMathMode | kFastMathDefault | kMaximalReconvergence | kZeroedShared) || random.chance(30))
    program.environment = "vulkan1.3";
  else
    program.environment = program.has(kSubgroups | kQuads | kNarrowTypes | kWaits) ? "vulkan1.1" : "vulkan1.0";
}

void Draft::choose_grid() {
  Grid& grid = program.grid;
  if (program.has(kFragment)) {
    grid = {
        .width = random.pick({2U, 3U, 4U, 7U, 8U, 10U}), .height = random.pick({1U, 2U, 4U, 5U}), .is_picture = true};
    return;
  }
  grid = random.pick<Grid>(
      {{1}, {4}, {5}, {8}, {8}, {12}, {16}, {4, 4}, {24}, {32}, {32}, {8, 5}, {47}, {64}, {72}, {96}});
  grid.groups = grid.lanes() <= 32 ? 2 : 1;
}

void Draft::choose_types() {
  scalars_ = {Scalar::U32, Scalar::U32, Scalar::U32, Scalar::I32, Scalar::F32};
  for (int count = 0; count < 3; ++count) {
    if (program.has(kNarrowTypes))
      scalars_.push_back(random.pick({Scalar::U8, Scalar::I8, Scalar::U16, Scalar::I16, Scalar::F16}));
    if (program.has(kWideTypes)) scalars_.push_back(random.pick({Scalar::U64, Scalar::I64, Scalar::F64}));
  }
  for (uint32_t index = 0; index < 2; ++index) {
    std::vector<Type> members(random.between(2, 4));
    for (Type& member : members) member = any_member_type(9);
    // S1 is never a part of a value. glslang's code for copying from a buffer is invalid where a Boolean lies deeper.
    if (index == 1 && random.chance(40)) members[random.below(members.size())] = bool_type();
    program.structs.push_back(struct_type(format("S{}", index), members));
    aggregates_.push_back(program.structs.back());
  }
  for (int count = 0; count < 2; ++count) {
    const Type element = any_member_type(6);
    // A few are too large for a target to keep in registers.
    const uint32_t length = random.chance(4) ? 66 / element->size + 1 : random.pick({2U, 3U, 3U, 4U, 5U});
    aggregates_.push_back(array_type(element, length));
  }
}

std::optional<Scalar> Draft::any_scalar(Scalars among) {
  std::vector<Scalar> allowed;
  for (const Scalar scalar : scalars_)
    if (is_in(scalar, among)) allowed.push_back(scalar);
  if (is_in(Scalar::Bool, among)) allowed.push_back(Scalar::Bool);
  if (allowed.empty()) return std::nullopt;
  return allowed[random.below(allowed.size())];
}

Type Draft::any_basic_type() {
  const Scalar scalar = any_scalar(kNumeric | kBool).value();
  return basic_type(scalar, scalar == Scalar::Bool ? 1 : random.pick({1U, 1U, 1U, 1U, 2U, 3U, 4U}));
}

Type Draft::any_aggregate() { return aggregates_[random.below(aggregates_.size())]; }
Type Draft::any_type() { return random.chance(30) ? any_aggregate() : any_basic_type(); }

Type Draft::any_member_type(uint32_t most_scalars) {
  Type type = any_basic_type();
  const uint32_t count = random.between(2, 3);
  if (random.chance(12))
    type = matrix_type(count, random.between(2, 4));
  else if (random.chance(15) && !aggregates_.empty())
    type = aggregates_[0];
  else if (random.chance(20))
    type = array_type(type, count);
  return type->size <= most_scalars && !holds(type, bool_type()) ? type : any_member_type(most_scalars);
}

Number Draft::any_number(Scalar scalar) {
  if (scalar == Scalar::Bool || random.chance(50)) return fit(random.below(9), scalar);
  if (is_in(scalar, kFloats)) return Number{random.below(2 * kFloatLimit + 1)} - kFloatLimit;
  const Number top_bit = Number{1} << (bits_of(scalar) - 1);
  if (random.chance(60)) return fit(random.bits(), scalar);
  return fit(random.pick<Number>({15, 16, 31, 32, 64, 255, 0xFFFFFFFF, top_bit - 1, top_bit, UINT64_MAX}), scalar);
}

VariableId Draft::add_variable(std::string_view prefix, Type type) {
  program.variables.push_back({format("{}{}", prefix, program.variables.size()), std::move(type)});
  return VariableId(program.variables.size() - 1);
}

void Draft::fill(const Type& type, std::vector<Number>& contents) {
  if (type->shape == Shape::Scalar) contents.push_back(any_number(type->scalar));
  for (const Type& part : type->parts) fill(part, contents);
}

VariableId Draft::add_resource(Variable variable) {
  if (variable.storage != Storage::Shared && !variable.alias) fill(variable.type, variable.contents);
  program.variables.push_back(std::move(variable));
  return VariableId(program.variables.size() - 1);
}

Layout Draft::any_layout() {
  return {random.pick({Layout::Std140, Layout::Std430, Layout::Packed}), random.chance(40)};
}

/// A word comes before each 64-bit member, so that it needs padding.
Type Draft::totals_type() {
  std::vector<Type> members;
  for (uint32_t index = 0; index < 4; ++index) {
    const bool is_wide = program.has(kWideTypes) && index % 2 == 1;
    const bool is_signed = random.chance(30);
    if (is_wide)
      members.push_back(basic_type(is_signed ? Scalar::I64 : Scalar::U64));
    else
      members.push_back(basic_type(is_signed ? Scalar::I32 : Scalar::U32));
    total_atomics.push_back(random.pick({Expression::Add, Expression::Add, Expression::Add, Expression::Min,
                                         Expression::Max, Expression::BitAnd, Expression::BitOr, Expression::BitXor}));
  }
  return program.structs.emplace_back(struct_type("Totals", members));
}

void Draft::add_resources() {
  const uint32_t invocations = program.grid.invocations();
  const auto words = [](uint32_t count) { return array_type(uint_type(), count); };
  const auto add_array = [&](const char* name, Type type, uint32_t binding, const char* qualifier) {
    return add_resource({.name = name,
                         .type = std::move(type),
                         .storage = Storage::Buffer,
                         .binding = binding,
                         .qualifier = qualifier,
                         .is_unsized = true});
  };
  const char* coherent = program.has(kBarriers) && random.chance(50) ? "coherent " : "";

  const Type push = struct_type("Push", {uint_type(), uint_type(), basic_type(Scalar::U32, 4), any_member_type(4)});
  program.structs.push_back(push);
  memory.push = add_resource({.name = "push", .type = push, .storage = Storage::Push});
  program.variables.back().contents[0] = 0;
  program.variables.back().contents[1] = 0 - program.wrap;

  memory.inputs = add_array("inputs", words(kMaxInvocations), 0, "readonly ");
  memory.words = add_array("words", words(invocations * kOwnWords), 1, coherent);
  memory.quads = add_resource({.name = "quads",
                               .type = array_type(basic_type(Scalar::U32, 4), invocations * kOwnWords / 4),
                               .storage = Storage::Buffer,
                               .binding = 1,
                               .qualifier = coherent,
                               .is_unsized = true,
                               .alias = memory.words});
  memory.columns = add_array("columns", words(invocations * kOwnColumns), 2, "");
  memory.results = add_array("results", words(invocations), 3, "");
  memory.records = add_array("records", array_type(program.structs[random.below(2)], invocations), 4, coherent);
  program.variables.back().layout = any_layout();
  memory.parameters = add_resource({.name = "parameters",
                                    .type = array_type(aggregates_[random.below(3)], 2),
                                    .storage = random.pick({Storage::Uniform, Storage::Buffer}),
                                    .binding = 5,
                                    .layout = any_layout()});
  const Type totals = totals_type();
  memory.totals = add_resource({.name = "totals", .type = totals, .storage = Storage::Buffer, .binding = 6});
  memory.planes =
      add_resource({.name = "planes", .type = array_type(words(invocations), kPlaneCount), .storage = Storage::Planes});

  const Type cell = random.chance(50) ? uint_type() : program.structs[0];
  memory.cells =
      add_resource({.name = "cells", .type = array_type(cell, program.grid.lanes()), .storage = Storage::Shared});
  memory.tally = add_resource({.name = "tally", .type = totals, .storage = Storage::Shared});
  if (program.has(kFragment)) {
    program.colour = VariableId(program.variables.size());
    program.variables.push_back({"colour", basic_type(Scalar::F32, 4)});
  }
}

}  // namespace tepui::generated
