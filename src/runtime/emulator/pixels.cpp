#include "runtime/emulator/pixels.hpp"

#include "support/error.hpp"

namespace tepui::emulator {

std::array<uint32_t, 2> PixelWave::position(unsigned lane) const {
  const unsigned quad = lane / 4;
  return {left + quad % (kWidth / 2) * 2 + lane % 2, top + quad / (kWidth / 2) * 2 + lane / 2 % 2};
}

std::array<float, 2> PixelWave::barycentrics(unsigned lane) const {
  const auto [x, y] = position(lane);
  return {(static_cast<float>(x) + 0.5F) / static_cast<float>(target.width),
          (static_cast<float>(y) + 0.5F) / static_cast<float>(target.height)};
}

bool PixelWave::covers(unsigned lane) const {
  return position(lane)[0] < target.width && position(lane)[1] < target.height;
}

void PixelWave::refuse_helper_lanes(const Wave& wave) const {
  for (const unsigned lane : wave.active_lanes())
    if (!covers(lane)) fail("lane {} is active, and only helps its quad: exec must leave whole-quad mode first", lane);
}

void PixelWave::start(Wave& wave) {
  if (Field{6, 0}.of(kernel.pixel_inputs) == 0) fail("a fragment shader must enable a pair of barycentric coordinates");
  constexpr unsigned kPositionW = 11;
  if (kernel.is_strict && bit(kernel.pixel_inputs, kPositionW) && Field{3, 0}.of(kernel.pixel_inputs) == 0)
    fail("a fragment shader that enables the position's w must enable a perspective input");
  for (const graphics::TexelFormat format : target.formats)
    colours.emplace_back().fill(std::bit_cast<std::array<float, 4>>(graphics::background_of(format)));
  uint64_t exec = 0;
  for (unsigned lane = 0; lane < wave.size; ++lane) {
    exec |= uint64_t{covers(lane)} << lane;
    const auto [x, y] = position(lane);
    const uint32_t i = to_bits(barycentrics(lane)[0]), j = to_bits(barycentrics(lane)[1]), one = to_bits(1.0F);
    const auto centre = [](uint32_t pixel) { return to_bits(static_cast<float>(pixel) + 0.5F); };
    struct Input {
      unsigned count;
      std::array<uint32_t, 3> words;
    };
    const Input barycentric = {2, {i, j}};
    // By the bits of SPI_PS_INPUT_ADDR.
    // clang-format off
    const Input inputs[] = {
        barycentric, barycentric, barycentric, {3, {i, j, one}},            // perspective, and the pull model
        barycentric, barycentric, barycentric, {1, {0}},                    // linear, and stipple
        {1, {centre(x)}}, {1, {centre(y)}}, {1, {0}}, {1, {one}},           // position
        {1, {one}}, {1, {0}}, {1, {covers(lane)}}, {1, {y << 16 | x}}};     // facing, ancillary, coverage, pixel
    // clang-format on
    unsigned next = 0;
    for (const unsigned input : SetBits(kernel.pixel_inputs & 0xffff))
      for (unsigned word = 0; word < inputs[input].count; ++word)
        wave.initial_vector(next++)[lane] = inputs[input].words[word];
  }
  wave.set_mask(kExec, exec);
  wave.pixels = this;
}

}  // namespace tepui::emulator
