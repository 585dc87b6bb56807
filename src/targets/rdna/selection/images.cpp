#include "targets/rdna/selection/images.hpp"

#include <algorithm>
#include <bit>

#include "targets/rdna/intrinsics.hpp"

namespace tepui::rdna::selection {
namespace {

using enum Mnemonic;

/// The parameters of an Intrinsic::Image.
struct ImageParameters {
  Mnemonic mnemonic;
  uint16_t modifiers;
  uint32_t dimension, data_count;

  explicit ImageParameters(const Inst& inst)
      : mnemonic(Mnemonic(parameter(inst, 0))),
        modifiers(static_cast<uint16_t>(parameter(inst, 1))),
        dimension(parameter(inst, 2)),
        data_count(parameter(inst, 3)) {}

  bool is_buffer() const { return info(mnemonic).format == Format::Mubuf; }
};

uint32_t gathered_component(const Inst& gather) { return parameter(gather, 4); }

}  // namespace

Source ImageSelector::access(Value at) {
  const Inst& inst = survey_[at];
  const ImageParameters image(inst);
  const Sources sources = sources_of(inst);
  const uint32_t components = components_of(at);
  const auto count = static_cast<uint32_t>(std::popcount(components));

  Mnemonic mnemonic = image.mnemonic;
  if (mnemonic == buffer_load_format_xyzw) mnemonic = buffer_load_format_x + (count - 1);
  Extras extras = {.modifiers = image.modifiers};
  if (image.is_buffer()) {
    extras.modifiers |= modifier::kIndexed;
  } else {
    extras.immediate = image.dimension;
    extras.control = mnemonic == image_gather4 ? 1U << gathered_component(inst) : components;
  }

  const bool is_store = !inst.type;
  if (is_store) {
    writer_.append(mnemonic, {}, sources, extras);
    return {};
  }
  if (image.data_count != 0) return memory_.atomic_in_place(at, mnemonic, sources, extras);

  // Only the load of a storage image counts as an effect, since only those can change.
  if (inst.op != Op::TargetEffect) extras.control |= kReadsConstants;
  const Source texel = writer_.fresh(kVectorBank, count);
  writer_.append(mnemonic, {texel}, sources, extras);
  const Tuple words = writer_.split(texel);
  std::array<Source, 4>& by_component = texels_[at.index()];
  for (uint32_t i = 0, next = 0; i < by_component.size(); ++i)
    if (components >> i & 1) by_component[i] = words[next++];
  return texel;
}

/// Gives the sources in the order that isa.hpp lists for Mubuf or for Mimg.
ImageSelector::Sources ImageSelector::sources_of(const Inst& inst) {
  const ImageParameters image(inst);
  const Value entry = inst.operand(0), sampler_entry = inst.operand(1);
  const ir::Values words = inst.operands().subspan(2);
  Tuple data, addresses;
  for (const Value word : words.first(image.data_count)) data.push_back(writer_.to_vector(values_.get(word)));
  for (const Value word : words.subspan(image.data_count)) addresses.push_back(writer_.to_vector(values_.get(word)));

  Sources sources;
  if (image.is_buffer()) {
    sources.push_back(arguments_.descriptor(entry, kBufferWords));
    sources.push_back(addresses[0]);
  } else {
    sources.push_back(arguments_.descriptor(entry, kImageWords));
    sources.push_back(takes_sampler(image.mnemonic) ? arguments_.descriptor(sampler_entry, kSamplerWords)
                                                    : Source::absent());
  }
  sources.push_back(data.empty() ? Source::absent() : writer_.collect(data, kVectorBank));
  if (image.is_buffer()) return sources;

  if (addresses.size() > kMaxScatteredAddresses) {
    sources.push_back(writer_.collect(addresses, kVectorBank));
  } else {
    for (const Source& address : addresses) sources.push_back(address);
  }
  return sources;
}

/// Gives a bit for each component that the instruction loads or stores.
uint32_t ImageSelector::components_of(Value at) const {
  const ImageParameters image(survey_[at]);
  if (image.mnemonic == image_gather4) return 0b1111;
  if (image.data_count != 0) return (1U << image.data_count) - 1;
  const uint32_t used = std::max<uint32_t>(survey_.uses(at).components, 1);
  // A texel buffer's load can leave out only the last components.
  return image.is_buffer() ? (1U << std::bit_width(used)) - 1 : used;
}

}  // namespace tepui::rdna::selection
