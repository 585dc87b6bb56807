// MIMG: takes an instruction's address registers apart for the texture unit, and packs the channels that it asks for.
#include <cmath>

#include "runtime/emulator/texture_unit.hpp"
#include "runtime/emulator/transfer.hpp"
#include "support/arithmetic.hpp"
#include "support/error.hpp"

namespace tepui::emulator::images {
namespace {

using In = const Instruction&;
using graphics::Texel;

constexpr Field kFurtherWords = {2, 1}, kShape = {5, 3}, kChannels = {11, 8};
constexpr Field kAddress = {39, 32}, kData = {47, 40}, kResource = {52, 48}, kSampler = {57, 53};

struct ShapeInfo {
  unsigned axes;
  bool layered;
};
constexpr ShapeInfo kShapes[] = {{1, false}, {2, false}, {3, false}, {2, true}, {1, true}, {2, true}};

// A sampling opcode has the source of its level of detail in bits 2:0, and then these.
constexpr uint16_t kCompares = 0x08, kOffsets = 0x10, kSample = 0x20, kGather = 0x40;

struct LevelSource {
  std::string_view suffix;
  bool implicit = false, derivatives = false, level = false, bias = false, clamp = false;
};
constexpr LevelSource kLevelSources[] = {
    {.suffix = "", .implicit = true},
    {.suffix = "_cl", .implicit = true, .clamp = true},
    {.suffix = "_d", .derivatives = true},
    {.suffix = "_d_cl", .derivatives = true, .clamp = true},
    {.suffix = "_l", .level = true},
    {.suffix = "_b", .implicit = true, .bias = true},
    {.suffix = "_b_cl", .implicit = true, .bias = true, .clamp = true},
    {.suffix = "_lz"},
};

/// One instruction's image and address registers.
class ImageOperation {
 public:
  ImageOperation(Wave& wave, In instruction) : wave_(wave), instruction_(instruction) {
    for (const unsigned flag : {12, 15, 16, 17, 62, 63}) {
      // Unnormalized coordinates mean nothing without a sampler.
      if (instruction.flag(flag) && (flag != 12 || instruction.operation->opcode >= kSample))
        fail("unorm, r128, tfe, lwe, a16 and d16 are not supported");
    }
    if (instruction[kShape] >= std::size(kShapes)) fail("multisampled images are not supported");
    shape = kShapes[instruction[kShape]];
    if (std::optional<ImageView> view = ImageView::from(wave.scalars(4 * instruction[kResource], 8))) {
      const ShapeInfo actual = kShapes[static_cast<unsigned>(view->shape)];
      if (actual.axes != shape.axes) fail("dim does not suit the image");
      is_cube = static_cast<Shape>(instruction[kShape]) == Shape::Cube;
      unit.emplace(wave.memory, std::move(*view));
    }
  }

  /// The next address register, or zeros if the instruction has no such operand.
  Lanes take(bool present = true) {
    if (!present) return {};
    const unsigned index = taken_++, scattered = 4 * instruction_[kFurtherWords];
    if (index == 0 || scattered == 0) return wave_.vector(instruction_[kAddress] + index);
    if (index > scattered) fail("there are too few address registers");
    return wave_.vector(instruction_.image_addresses[index - 1]);
  }

  std::array<Lanes, 3> take_axes(bool present = true) {
    return {take(present), take(present && shape.axes > 1), take(present && shape.axes > 2)};
  }

  /// Gives each active lane the channels in `mask` of its `texel(lane)`, or zeros if there is no image.
  template <class Function>
  void deliver(Queue queue, unsigned mask, Function texel) {
    wave_.issue(queue);
    LoadDestination destination(wave_, instruction_[kData], {static_cast<uint8_t>(4 * std::popcount(mask))}, queue);
    for (const unsigned lane : wave_.active_lanes()) {
      const Texel channels = unit ? texel(lane) : Texel();
      Payload payload = {};
      unsigned count = 0;
      for (const unsigned channel : SetBits(mask)) payload[count++] = channels[channel];
      destination.set(lane, payload);
    }
  }

  ShapeInfo shape = {};
  bool is_cube = false;
  std::optional<TextureUnit> unit;

 private:
  Wave& wave_;
  In instruction_;
  unsigned taken_ = 0;
};

// Without a sampler

/// Whole-number coordinates.
struct Texels {
  Texels(ImageOperation& operation, bool has_level)
      : axes(operation.take_axes()),
        layers(operation.take(operation.shape.layered)),
        levels(operation.take(has_level)) {}

  TextureUnit::Position position(unsigned lane) const { return {axes[0][lane], axes[1][lane], axes[2][lane]}; }

  /// Null outside the image.
  std::byte* to_write(Wave& wave, const ImageOperation& operation, unsigned lane) const {
    const auto address =
        operation.unit ? operation.unit->address_of(position(lane), layers[lane], levels[lane]) : std::nullopt;
    return address ? wave.memory.write(*address, layout_of(operation.unit->layout().format).bytes()) : nullptr;
  }

  std::array<Lanes, 3> axes;
  Lanes layers, levels;
};

template <bool kHasLevel>
void load(Wave& wave, In instruction) {
  ImageOperation operation(wave, instruction);
  const Texels texels(operation, kHasLevel);
  operation.deliver(Queue::Load, instruction[kChannels], [&](unsigned lane) {
    return operation.unit->load(texels.position(lane), texels.layers[lane], texels.levels[lane]);
  });
}

template <bool kHasLevel>
void store(Wave& wave, In instruction) {
  ImageOperation operation(wave, instruction);
  const Texels texels(operation, kHasLevel);
  const StoreData data(wave, instruction[kData], {static_cast<uint8_t>(4 * std::popcount(instruction[kChannels]))});
  for (const unsigned lane : wave.active_lanes()) {
    Texel texel = {};
    unsigned count = 0;
    for (const unsigned channel : SetBits(instruction[kChannels])) texel[channel] = data.of(lane)[count++];
    if (std::byte* place = texels.to_write(wave, operation, lane))
      encode_texel(operation.unit->layout().format, texel, place);
  }
}

void atomic(Wave& wave, In instruction) {
  const Transfer& transfer = instruction.operation->transfer;
  ImageOperation operation(wave, instruction);
  if (instruction[kChannels] != (transfer.has_extra ? 3 : 1) ||
      (operation.unit && layout_of(operation.unit->layout().format).bytes() != 4))
    fail("only texels of 32 bits are supported");
  const Texels texels(operation, false);
  const StoreData data(wave, instruction[kData], {static_cast<uint8_t>(transfer.has_extra ? 8 : 4)});
  const auto apply = [&](unsigned lane) {
    std::byte* place = texels.to_write(wave, operation, lane);
    return place != nullptr ? update(place, transfer, data.of(lane)[0], data.of(lane)[1]) : Payload();
  };
  if (instruction.flag(13)) return operation.deliver(Queue::Load, 1, apply);
  for (const unsigned lane : wave.active_lanes()) apply(lane);
}

void get_size(Wave& wave, In instruction) {
  ImageOperation operation(wave, instruction);
  const Lanes levels = operation.take();
  operation.deliver(Queue::Load, instruction[kChannels], [&](unsigned lane) {
    const runtime::Image& image = operation.unit->layout();
    Texel size = {0, 0, 0, image.levels};
    if (levels[lane] >= image.levels) return size;
    std::ranges::copy(image.extent_of(levels[lane]), size.begin());
    if (operation.shape.layered) size[operation.shape.axes] = image.layers;
    return size;
  });
}

// With a sampler

/// A sampling instruction's address registers, in their order.
class Lookups {
 public:
  Lookups(ImageOperation& operation, unsigned opcode)
      : operation_(operation),
        source_(kLevelSources[opcode % 8]),
        compares_((opcode & kCompares) != 0),
        offsets_(operation.take((opcode & kOffsets) != 0)),
        biases_(operation.take(source_.bias)),
        references_(operation.take(compares_)),
        dx_(operation.take_axes(source_.derivatives)),
        dy_(operation.take_axes(source_.derivatives)),
        coordinates_(operation.take_axes()),
        layers_(operation.take(operation.shape.layered && opcode != kGetLod)),
        levels_(operation.take(source_.level || source_.clamp)) {}

  static constexpr uint16_t kGetLod = 0x60;

  Lookup of(unsigned lane) const {
    Lookup lookup = {.coordinate = floats(coordinates_, lane), .layer = layer(lane), .lod = lod(lane)};
    for (unsigned axis = 0; axis < operation_.shape.axes; ++axis) {
      lookup.offset[axis] = Field{8 * axis + 5, 8 * axis}.signed_of(offsets_[lane]);
      if (operation_.is_cube) lookup.coordinate[axis] -= 1;
    }
    if (compares_) lookup.reference = from_bits<float>(references_[lane]);
    return lookup;
  }

 private:
  static std::array<float, 3> floats(const std::array<Lanes, 3>& axes, unsigned lane) {
    return {from_bits<float>(axes[0][lane]), from_bits<float>(axes[1][lane]), from_bits<float>(axes[2][lane])};
  }

  /// A cube's is 8 times its index, plus the face.
  uint32_t layer(unsigned lane) const {
    const auto given =
        static_cast<uint32_t>(std::fmin(std::fmax(tepui::round_to_even(from_bits<float>(layers_[lane])), 0), 0x1p24F));
    const uint32_t layers = operation_.unit->layout().layers;
    if (!operation_.is_cube) return std::min(given, layers - 1);
    return std::min(given / 8, std::max(layers / 6, 1U) - 1) * 6 + std::min(given % 8, 5U);
  }

  /// The difference across the lane's quad, from whatever those lanes hold, active or not.
  std::array<float, 3> difference(unsigned lane, unsigned step) const {
    const unsigned corner = lane & ~3U;
    std::array<float, 3> from = floats(coordinates_, corner), to = floats(coordinates_, corner + step);
    if (operation_.is_cube) to = unfold_onto_face(layer(corner) % 6, layer(corner + step) % 6, to);
    return {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
  }

  float lod(unsigned lane) const {
    const auto given = from_bits<float>(levels_[lane]);
    if (!source_.implicit && !source_.derivatives) return given;
    const float computed = source_.implicit ? operation_.unit->level_of_detail(difference(lane, 1), difference(lane, 2))
                                            : operation_.unit->level_of_detail(floats(dx_, lane), floats(dy_, lane));
    const float biased = computed + from_bits<float>(biases_[lane]);
    return source_.clamp ? std::fmax(biased, given) : biased;
  }

  const ImageOperation& operation_;
  LevelSource source_;
  bool compares_;
  Lanes offsets_, biases_, references_;
  std::array<Lanes, 3> dx_, dy_, coordinates_;
  Lanes layers_, levels_;
};

void sample(Wave& wave, In instruction) {
  const unsigned opcode = instruction.operation->opcode, channels = instruction[kChannels];
  const bool gathers = opcode >= kGather && opcode != Lookups::kGetLod;
  if (gathers && std::popcount(channels) != 1) fail("dmask must name one channel");
  ImageOperation operation(wave, instruction);
  const runtime::Sampler sampler = sampler_from(wave.scalars(4 * instruction[kSampler], 4));
  if ((opcode & kCompares) != 0 && operation.unit && !sampler.compare) fail("the sampler has no comparison");
  const Lookups lookups(operation, opcode);
  operation.deliver(Queue::Sample, gathers ? 15 : channels, [&](unsigned lane) {
    const Lookup lookup = lookups.of(lane);
    if (opcode == Lookups::kGetLod)
      return Texel{to_bits(operation.unit->level_to_read(sampler, lookup.lod)), to_bits(lookup.lod)};
    return gathers ? operation.unit->gather(sampler, lookup, std::countr_zero(channels))
                   : operation.unit->sample(sampler, lookup, operation.shape.axes);
  });
}

constexpr Operation kOperations[] = {
    {Family::Mimg, 0x00, "image_load", load<false>},     {Family::Mimg, 0x01, "image_load_mip", load<true>},
    {Family::Mimg, 0x08, "image_store", store<false>},   {Family::Mimg, 0x09, "image_store_mip", store<true>},
    {Family::Mimg, 0x0e, "image_get_resinfo", get_size}, {Family::Mimg, Lookups::kGetLod, "image_get_lod", sample},
};

}  // namespace

void add_operations(OperationTable& table) {
  table.add(kOperations);
  for (const Atomic& operation : atomics()) {
    if (operation.image_opcode == 0) continue;
    table.add({.family = Family::Mimg,
               .opcode = operation.image_opcode,
               .execute = atomic,
               .transfer = operation.transfer(false)},
              format("image_atomic_{}", operation.name));
  }
  for (uint16_t opcode = kSample; opcode < Lookups::kGetLod; ++opcode) {
    const LevelSource& source = kLevelSources[opcode % 8];
    if (opcode >= kGather && source.derivatives) continue;
    table.add({Family::Mimg, opcode, "", sample},
              format("image_{}{}{}{}", opcode >= kGather ? "gather4" : "sample", (opcode & kCompares) != 0 ? "_c" : "",
                     source.suffix, (opcode & kOffsets) != 0 ? "_o" : ""));
  }
}

}  // namespace tepui::emulator::images
