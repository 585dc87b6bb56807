#include "generated/job.hpp"

#include <bit>
#include <cstring>
#include <span>

#include "generated/layout.hpp"
#include "generated/resources.hpp"
#include "support/format.hpp"

namespace tepui::generated {
namespace {

using runtime::Bytes;

/// The bits of a whole number that a half can hold.
uint64_t half_bits(int64_t number) {
  if (number == 0) return 0;
  constexpr uint32_t kDroppedDigits = 23 - 10, kBiasDifference = 127 - 15;
  const uint32_t single = std::bit_cast<uint32_t>(static_cast<float>(std::abs(number)));
  return ((single >> kDroppedDigits) - (kBiasDifference << 10)) | (number < 0 ? 0x8000 : 0);
}

uint64_t encoded(Number number, Scalar scalar) {
  const auto whole = static_cast<int64_t>(number);
  if (scalar == Scalar::F16) return half_bits(whole);
  if (scalar == Scalar::F32) return std::bit_cast<uint32_t>(static_cast<float>(whole));
  if (scalar == Scalar::F64) return std::bit_cast<uint64_t>(static_cast<double>(whole));
  return number & (UINT64_MAX >> (64 - bits_of(scalar)));
}

/// A buffer ends with a whole row of 16 bytes, since a device may read all of one.
Placement placement_of(const Variable& variable) {
  Placement placement = place_scalars(variable.type, variable.layout);
  placement.bytes = (placement.bytes + 15) / 16 * 16;
  return placement;
}

Placement plane_placement(const Program& program, uint32_t plane) {
  Placement placement = {.bytes = plane_width(plane) * plane_height(plane) * 4};
  for (uint32_t id = 0; id < program.grid.invocations(); ++id)
    placement.fields.push_back({Scalar::U32, (id / kPlaneRow * plane_width(plane) + id % kPlaneRow) * 4});
  return placement;
}

std::span<const Number> plane_contents(const Program& program, std::span<const Number> planes, uint32_t plane) {
  return planes.subspan(size_t{plane} * program.grid.invocations());
}

Bytes bytes_of(const Placement& placement, std::span<const Number> numbers) {
  Bytes bytes(placement.bytes);
  for (size_t index = 0; index < placement.fields.size(); ++index) {
    const Field field = placement.fields[index];
    const uint64_t bits = encoded(numbers[index], field.scalar);
    std::memcpy(&bytes[field.offset], &bits, bits_of(field.scalar) / 8);
  }
  return bytes;
}

Bytes bytes_of(const std::vector<uint32_t>& words) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(words));
  return {bytes.begin(), bytes.end()};
}

bool has_own_buffer(const Variable& variable) {
  return (variable.storage == Storage::Buffer || variable.storage == Storage::Uniform) && !variable.alias;
}

Bytes list_bytes(uint32_t list) {
  std::vector<uint32_t> words = {0};
  for (uint32_t index = 0; index < list_length(list); ++index) words.push_back(list_item(list, index));
  return bytes_of(words);
}

void add_planes(const Program& program, const Variable& planes, runtime::Job& job) {
  for (uint32_t plane = 0; plane < kPlaneCount; ++plane)
    job.images.push_back(
        {.bind_point = {0, kPlanesBinding, plane},
         .format = runtime::TexelFormat::R32Uint,
         .width = plane_width(plane),
         .height = plane_height(plane),
         .texels = bytes_of(plane_placement(program, plane), plane_contents(program, planes.contents, plane))});
}

void add_pictures(runtime::Job& job) {
  for (uint32_t picture = 0; picture < kPictureCount; ++picture) {
    std::vector<uint32_t> texels;
    for (uint32_t level = 0; level < kPictureLevels; ++level)
      for (uint32_t y = 0; y < picture_side(level); ++y)
        for (uint32_t x = 0; x < picture_side(level); ++x) texels.push_back(picture_texel(picture, level, x, y));
    const runtime::BindPoint bind_point = {0, kPicturesBinding, picture};
    job.images.push_back({.bind_point = bind_point,
                          .format = runtime::TexelFormat::R32Uint,
                          .width = picture_side(0),
                          .height = picture_side(0),
                          .levels = kPictureLevels,
                          .texels = bytes_of(texels)});
    job.samplers.push_back(
        {.bind_point = bind_point, .filter = runtime::Filter::Nearest, .mip_filter = runtime::Filter::Nearest});
  }
}

const Bytes& buffer_at(const runtime::Job& job, uint32_t binding) {
  return std::ranges::find(job.buffers, runtime::BindPoint{0, binding}, &runtime::Buffer::bind_point)->bytes;
}

/// Vulkan lets a zero lose its sign, so either sign is right.
std::string difference_in(const std::string& name, const Placement& placement, std::span<const Number> expected,
                          Bytes bytes) {
  for (size_t index = 0; index < placement.fields.size(); ++index) {
    const Field field = placement.fields[index];
    const uint32_t width = bits_of(field.scalar);
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[field.offset], width / 8);
    std::memset(&bytes[field.offset], 0, width / 8);
    if (is_in(field.scalar, kFloats) && bits == uint64_t{1} << (width - 1)) bits = 0;
    if (const uint64_t wanted = encoded(expected[index], field.scalar); bits != wanted)
      return format("the results differ: scalar {} of {} is {:#x}, not {:#x}", index, name, bits, wanted);
  }
  return bytes == Bytes(bytes.size()) ? "" : format("the results differ: the padding of {} was written", name);
}

std::string difference_in_picture(const Grid& grid, const Evaluation& expected, const runtime::Target& target) {
  for (uint32_t lane = 0; lane < grid.lanes(); ++lane) {
    const uint32_t x = grid.x_of(lane), y = grid.y_of(lane);
    if (x >= grid.width || y >= grid.height) continue;
    std::array<float, 4> wanted = {0, 0, 0, 1};
    std::ranges::transform(expected.colours[lane], wanted.begin(), [](Number each) { return float(int64_t(each)); });
    if (target.pixels.at(size_t{y} * grid.width + x) != wanted)
      return format("the results differ: pixel ({}, {})", x, y);
  }
  return "";
}

}  // namespace

runtime::Job job_of(const Program& program, bool is_gate_open) {
  runtime::Job job = {.groups = {program.grid.groups, 1, 1}, .threads = 1};
  if (program.grid.is_picture) job.target = {program.grid.width, program.grid.height};
  for (const Variable& variable : program.variables) {
    if (has_own_buffer(variable))
      job.buffers.push_back(
          {runtime::BindPoint{0, variable.binding}, bytes_of(placement_of(variable), variable.contents)});
    if (variable.storage == Storage::Push) job.push_constants = bytes_of(placement_of(variable), variable.contents);
    if (variable.storage == Storage::Planes && program.has(kImages)) add_planes(program, variable, job);
  }
  if (program.has(kImages)) add_pictures(job);
  if (program.has(kWaits))
    job.buffers.push_back({runtime::BindPoint{0, kGateBinding}, bytes_of({is_gate_open ? 1U : 0U})});
  if (program.has(kBufferArrays))
    for (uint32_t list = 0; list < kListCount; ++list)
      job.buffers.push_back({runtime::BindPoint{0, kListsBinding, list}, list_bytes(list)});
  return job;
}

std::string first_difference(const Program& program, const Evaluation& expected, const runtime::Job& job) {
  std::string difference;
  for (size_t index = 0; index < program.variables.size() && difference.empty(); ++index) {
    const Variable& variable = program.variables[index];
    const std::vector<Number>& contents = expected.contents[index];
    if (has_own_buffer(variable))
      difference = difference_in(variable.name, placement_of(variable), contents, buffer_at(job, variable.binding));
    if (variable.storage != Storage::Planes || !program.has(kImages)) continue;
    for (uint32_t plane = 0; plane < kPlaneCount && difference.empty(); ++plane)
      difference = difference_in(format("plane {}", plane), plane_placement(program, plane),
                                 plane_contents(program, contents, plane), job.images[plane].texels);
  }
  if (!difference.empty()) return difference;
  if (program.has(kBufferArrays) && buffer_at(job, kListsBinding) != list_bytes(0))
    return "a descriptor past the end of its array was used";
  return job.target ? difference_in_picture(program.grid, expected, *job.target) : "";
}

}  // namespace tepui::generated
