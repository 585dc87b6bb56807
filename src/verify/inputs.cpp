// A scheme tells parameters (what is outside arrays with no length) from data. Parameters tend to be sizes, strides and
// flags, so they are small. Data may be indices or packed bits.
#include "verify/inputs.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <set>

#include "cpu/fixed_function/lower.hpp"
#include "data/images.hpp"
#include "ir/module.hpp"
#include "ir/numbers.hpp"
#include "support/error.hpp"
#include "support/system/system_paths.hpp"
#include "verify/program.hpp"

namespace tepui::verify {
namespace {

constexpr uint64_t kMaxArrayBytes = 1 << 20, kMaxBlockBytes = 4 << 20;
constexpr uint32_t kMaxElementsBound = 64;
constexpr size_t kMaxAddresses = 32;

struct Scheme {
  enum class Data : uint8_t { Zeros, Small, Counting, Bits };

  uint32_t least, most;  ///< Of an integer parameter.
  Data data;
  double low, high;  ///< Of a float.
  bool is_exact;     ///< Floats are sixteenths, so that most sums and products need no rounding.
  uint32_t elements_per_invocation;
};

constexpr Scheme kSchemes[] = {
    {1, 8, Scheme::Data::Small, 0.05, 1, false, 64},  {32, 32, Scheme::Data::Bits, -1, 1, false, 64},
    {1, 1, Scheme::Data::Counting, 0.1, 2, true, 64}, {0, 2, Scheme::Data::Bits, -1, 1, true, 64},
    {4, 4, Scheme::Data::Small, -2, 2, false, 1},     {16, 16, Scheme::Data::Counting, 0.05, 1, false, 16},
    {0, 0, Scheme::Data::Small, 0.5, 8, false, 16},   {256, 256, Scheme::Data::Small, 0.05, 1, true, 64},
    {2, 2, Scheme::Data::Zeros, 0.05, 1, false, 64},  {0, 64, Scheme::Data::Bits, -4, 4, false, 4},
};

void store_integer(analyses::ScalarType type, uint64_t value, std::byte* place) {
  std::memcpy(place, &value, type.bytes);
}

bool takes_mipmaps(const analyses::Resource& resource) {
  return (resource.kind == analyses::ResourceKind::SampledImage || resource.has_sampler()) && !resource.image.cube;
}

/// What the shader's instructions say of its images.
struct ImageUse {
  bool chooses_levels = false;  ///< From derivatives, which devices do each in its own way.
  std::set<std::pair<uint32_t, uint32_t>> comparing_samplers;

  explicit ImageUse(const ir::Module& flat) {
    bool compares = false;
    for (const ir::Inst& inst : flat.functions.front().code) {
      const std::string_view name = name_of(inst.op);
      chooses_levels |=
          name.ends_with("ImplicitLod") || inst.op == ir::Op::ImageQueryLod ||
          (name.ends_with("ExplicitLod") && (inst.literal(0) & uint32_t(spv::ImageOperandsMask::Grad)) != 0);
      compares |= name.find("Dref") != std::string_view::npos;
    }
    if (!compares) return;
    ir::Module copy = flat;
    for (const cpu::ImageBinding& binding : cpu::lower_graphics(copy).images)
      if (binding.compares) comparing_samplers.emplace(binding.set, binding.binding);
  }
};

class InputMaker {
 public:
  InputMaker(const ir::Module& flat, const analyses::Reflection& reflection, const ImageUse& use, runtime::Job shape,
             const Scheme& scheme, uint64_t seed)
      : reflection_(reflection),
        use_(use),
        scheme_(scheme),
        seed_(seed),
        random_(mix(seed, &scheme - kSchemes)),
        job_(std::move(shape)),
        has_addresses_(flat.has_capability(spv::Capability::PhysicalStorageBufferAddresses)) {
    invocations_ = job_.target ? uint64_t{job_.target->width} * job_.target->height : 1;
    for (size_t axis = 0; axis < 3 && !job_.target; ++axis)
      invocations_ = std::min(invocations_ * job_.groups[axis], kMaxBlockBytes) * reflection.workgroup_size[axis];
  }

  runtime::Job run() {
    for (const analyses::Resource& resource : reflection_.resources) {
      if (!resource.used || &resource != &resource_at(reflection_, {resource.set, resource.binding})) continue;
      if (resource.kind >= analyses::ResourceKind::InputAttachment || resource.image.multisampled)
        fail("a resource of type {} cannot be bound", resource.type_name);
      const uint32_t count = resource.count == 0 ? kUnsizedElementsBound : std::min(resource.count, kMaxElementsBound);
      for (uint32_t element = 0; element < count; ++element) add(resource, {resource.set, resource.binding, element});
    }
    if (reflection_.push_constants && reflection_.push_constants->used)
      job_.push_constants = make_block(reflection_.push_constants->layout, std::nullopt, 0);
    for (size_t i = 0; i < pointees_.size(); ++i) {
      job_.addresses[i].pointee = job_.buffers.size();
      job_.buffers.push_back({std::nullopt, make_pointee(pointees_[i])});
    }
    return std::move(job_);
  }

 private:
  using ScalarKind = analyses::ScalarKind;

  void add(const analyses::Resource& resource, runtime::BindPoint bind_point) {
    if (resource.is_buffer()) {
      uint64_t size = 0;  // Enough for each variable at this binding.
      for (const analyses::Resource& alias : reflection_.resources)
        if (alias.used && alias.is_buffer() && alias.set == bind_point.set && alias.binding == bind_point.binding)
          size = std::max(size, size_of(alias.layout));
      job_.buffers.push_back({bind_point, make_block(resource.layout, job_.buffers.size(), size)});
    }
    if (resource.has_image()) job_.images.push_back(make_image(resource, bind_point));
    if (resource.has_sampler()) job_.samplers.push_back(make_sampler(resource, bind_point));
  }

  /// Of a huge block, only the start is bound.
  uint64_t size_of(analyses::LayoutId layout) const {
    const uint64_t fixed = reflection_.layouts[layout].size;
    if (fixed >= kMaxBlockBytes) return kMaxBlockBytes;
    const auto array = data::runtime_array_of(reflection_.layouts, layout);
    if (!array) return (fixed + 15) / 16 * 16;
    const uint64_t stride = std::max(reflection_.layouts[array->first].stride, 1U);
    const uint64_t wanted = std::max<uint64_t>(invocations_, 64) * scheme_.elements_per_invocation;
    const uint64_t count = std::min(wanted, std::max(kMaxArrayBytes / stride, invocations_));
    return array->second + stride * std::clamp<uint64_t>(kMaxBlockBytes / stride, 1, count);
  }

  void fill_scalar(analyses::ScalarType type, bool is_data, std::byte* place) {
    using enum Scheme::Data;
    if (type.kind == ScalarKind::Address) return;
    if (type.kind == ScalarKind::Float) {
      const double value = random_.between(scheme_.low, scheme_.high);
      return data::store_number(type, scheme_.is_exact ? std::round(value * 16) / 16 : value, place);
    }
    if (!is_data) return store_integer(type, scheme_.least + random_.below(scheme_.most - scheme_.least + 1), place);
    if (scheme_.data == Bits || type.bytes < 4) return store_integer(type, random_.next(), place);
    store_integer(type, scheme_.data == Small ? random_.below(8) : scheme_.data == Counting ? counter_++ : 0, place);
  }

  runtime::Bytes make_block(analyses::LayoutId layout, std::optional<size_t> holder, uint64_t size) {
    constexpr uint64_t kMaxParameterBytes = 16 << 10;
    runtime::Bytes bytes(holder ? size : std::min(reflection_.layouts[layout].size, kMaxBlockBytes));
    const auto array = data::runtime_array_of(reflection_.layouts, layout);
    counter_ = 0;
    data::for_each_scalar(
        reflection_.layouts, layout, 0, bytes.size(), [&](uint64_t offset, analyses::ScalarType type) {
          const bool is_data = offset >= (array ? array->second : kMaxParameterBytes);
          const bool is_address =
              type.kind == ScalarKind::Address || (has_addresses_ && type == analyses::ScalarType{ScalarKind::Uint, 8});
          if (is_address && !is_data && pointees_.size() < kMaxAddresses) {
            job_.addresses.push_back({holder, offset});
            pointees_.push_back(reflection_.layouts[scalar_at(reflection_.layouts, layout, offset).layout].element);
          } else {
            fill_scalar(type, is_data, &bytes[offset]);
          }
          return true;
        });
    return bytes;
  }

  /// Shaders index a reference as if more of its kind followed, so words do.
  runtime::Bytes make_pointee(analyses::LayoutId layout) {
    const uint64_t typed = layout ? size_of(layout) : 0;
    runtime::Bytes bytes(std::max(
        typed,
        std::min(std::max<uint64_t>(invocations_, 64) * scheme_.elements_per_invocation * 16, kMaxArrayBytes / 4)));
    counter_ = 0;
    for (uint64_t offset = (typed + 3) / 4 * 4; offset + 4 <= bytes.size(); offset += 4)
      fill_scalar({}, true, &bytes[offset]);
    if (layout)
      data::for_each_scalar(reflection_.layouts, layout, 0, bytes.size(),
                            [&](uint64_t offset, analyses::ScalarType type) {
                              fill_scalar(type, true, &bytes[offset]);
                              return true;
                            });
    return bytes;
  }

  runtime::Image make_image(const analyses::Resource& resource, runtime::BindPoint bind_point) {
    const analyses::ImageShape& shape = resource.image;
    data::Extent extent = {32, 32, shape.arrayed ? 4U : 1U};
    if (shape.dimensions == 1) extent = {resource.is_texel_buffer() ? 4096U : 64U, shape.arrayed ? 4U : 1U, 1};
    if (shape.dimensions == 3) extent = {16, 16, 8};
    if (shape.cube) extent = {8, 8, shape.arrayed ? 12U : 6U};
    runtime::Image image = data::zero_image(resource, {.extent = extent});
    image.bind_point = bind_point;

    const uint32_t bytes = layout_of(image.format).bytes();
    counter_ = 0;
    for (size_t index = 0; index < image.texels.size() / bytes; ++index) {
      graphics::Texel texel = {};
      for (uint32_t& channel : texel) fill_scalar({shape.sampled, 4}, true, reinterpret_cast<std::byte*>(&channel));
      encode_texel(image.format, texel, &image.texels[index * bytes]);
      // Devices agree on filtering at a cube's corner only where its three texels are equal.
      const size_t last = image.width - 1;
      if (shape.cube && index != 0 && index % image.width % last == 0 && index / image.width % image.width % last == 0)
        std::copy_n(image.texels.begin(), bytes, &image.texels[index * bytes]);
    }
    if (takes_mipmaps(resource) && !use_.chooses_levels) data::add_mipmaps(image);
    return image;
  }

  /// The same in every scheme.
  runtime::Sampler make_sampler(const analyses::Resource& resource, runtime::BindPoint bind_point) const {
    using runtime::Wrap;
    constexpr Wrap kWraps[] = {Wrap::Repeat, Wrap::ClampToEdge, Wrap::MirroredRepeat};
    Random random(mix(seed_, uint64_t{bind_point.set} << 32 | bind_point.binding));
    runtime::Sampler sampler = data::default_sampler(resource);
    sampler.bind_point = bind_point;
    sampler.wrap = random.pick(kWraps);
    const bool may_meet_integers = resource.kind == analyses::ResourceKind::Sampler &&
                                   std::ranges::any_of(reflection_.resources, [](const analyses::Resource& each) {
                                     return each.used && each.kind == analyses::ResourceKind::SampledImage &&
                                            each.image.sampled != ScalarKind::Float;
                                   });
    if (may_meet_integers || random.below(4) == 0) sampler.filter = sampler.mip_filter = runtime::Filter::Nearest;
    if (use_.comparing_samplers.contains({bind_point.set, bind_point.binding}))
      sampler.compare = runtime::Compare::LessOrEqual;
    return sampler;
  }

  const analyses::Reflection& reflection_;
  const ImageUse& use_;
  const Scheme& scheme_;
  uint64_t seed_;
  Random random_;
  runtime::Job job_;
  bool has_addresses_;
  uint64_t invocations_ = 0, counter_ = 0;
  std::vector<analyses::LayoutId> pointees_;  ///< For each of the job's addresses.
};

/// Calls `visit` with the type and the place of each float in a job's buffers and push constants.
template <class Visit>
void for_each_float(const analyses::Reflection& reflection, runtime::Job& job, Visit visit) {
  const Outputs outputs(reflection, job);
  const auto visit_block = [&](analyses::LayoutId layout, runtime::Bytes& bytes) {
    if (!layout) return;
    data::for_each_scalar(reflection.layouts, layout, 0, bytes.size(), [&](uint64_t offset, analyses::ScalarType type) {
      if (type.kind == analyses::ScalarKind::Float) visit(type, &bytes[offset]);
      return true;
    });
  };
  for (size_t index = 0; index < job.buffers.size(); ++index)
    visit_block(outputs.layout_of(index), job.buffers[index].bytes);
  if (!job.push_constants.empty()) visit_block(outputs.layout_of(std::nullopt), job.push_constants);
}

std::string number_of(runtime::BindPoint bind_point) {
  return format("{}:{}{}", bind_point.set, bind_point.binding,
                bind_point.element == 0 ? "" : format("[{}]", bind_point.element));
}

}  // namespace

std::vector<runtime::Job> make_inputs(const ir::Module& flat, const analyses::Reflection& reflection,
                                      const runtime::Job& shape, uint64_t seed) {
  const ImageUse use(flat);
  std::vector<runtime::Job> jobs;
  for (const Scheme& scheme : kSchemes) jobs.push_back(InputMaker(flat, reflection, use, shape, scheme, seed).run());
  return jobs;
}

void mutate_scalar(analyses::ScalarType type, std::byte* place, Random& random) {
  constexpr double kFloats[] = {0, 1, 0.5, -1, 2, 16, 32, 1.0 / 32};
  constexpr uint64_t kIntegers[] = {0, 0, 0, 1, 1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 1024, 0x10101010};
  if (type.kind == analyses::ScalarKind::Float)
    return data::store_number(type, random.below(2) == 0 ? random.pick(kFloats) : random.between(-1, 2), place);
  uint64_t old = 0;
  std::memcpy(&old, place, type.bytes);
  const uint64_t choice = random.below(8);
  store_integer(type,
                choice == 0   ? old ^ uint64_t{1} << random.below(uint64_t{8} * type.bytes)
                : choice == 1 ? random.below(40)
                              : random.pick(kIntegers),
                place);
}

void store_extreme(analyses::ScalarType type, std::byte* place, unsigned which, Random& random) {
  if (type.kind == analyses::ScalarKind::Float) {
    const double floats[kExtremes] = {0, random.between(-2, 0), 1, random.between(10, 200)};
    return data::store_number(type, floats[which], place);
  }
  const uint64_t integers[kExtremes] = {0, UINT64_MAX, 1, random.next()};
  store_integer(type, integers[which], place);
}

runtime::Job with_special_floats(const analyses::Reflection& reflection, runtime::Job job, Random& random) {
  constexpr double kSpecials[] = {INFINITY, -INFINITY, NAN, -0.0, 0};
  for_each_float(reflection, job, [&](analyses::ScalarType type, std::byte* place) {
    if (random.below(3) == 0) data::store_number(type, random.pick(kSpecials), place);
  });
  return job;
}

runtime::Job with_tiny_floats(const analyses::Reflection& reflection, runtime::Job job, Random& random) {
  for_each_float(reflection, job, [&](analyses::ScalarType type, std::byte* place) {
    const double least_normal = type.bytes == 8 ? 0x1p-1022 : type.bytes == 4 ? 0x1p-126 : 0x1p-14;
    data::store_number(type, least_normal * random.between(0.5, 1.5), place);
  });
  return job;
}

runtime::Job with_mipmaps(const analyses::Reflection& reflection, runtime::Job job) {
  for (runtime::Image& image : job.images)
    if (image.levels == 1 && takes_mipmaps(resource_at(reflection, image.bind_point))) data::add_mipmaps(image);
  return job;
}

std::vector<std::string> save_inputs(const analyses::Reflection& reflection, const runtime::Job& job,
                                     const std::string& folder) {
  std::vector<std::string> options, paths;
  std::vector<std::string_view> contents;
  const auto bind = [&](const std::string& name, std::string_view bytes) {
    paths.push_back(format("{}/{}.bin", folder, paths.size()));
    contents.push_back(bytes);
    options.insert(options.end(), {"--bind", name + "=" + paths.back()});
  };
  if (job.target)
    options = {"--size", format("{}x{}", job.target->width, job.target->height), "-o", folder + "/picture.npy"};
  else
    options = {"--groups", format("{},{},{}", job.groups[0], job.groups[1], job.groups[2])};
  for (const analyses::Varying& output : reflection.outputs)
    if (job.target && output.location != 0 && output.location < job.target->formats.size() &&
        output.first_component == 0)
      options.insert(options.end(), {"--save", format("out:{0}={1}/out{0}.npy", output.location, folder)});

  if (!job.push_constants.empty()) bind("push", bytes_of(job.push_constants));
  for (const runtime::Buffer& buffer : job.buffers)
    if (buffer.bind_point) bind(number_of(*buffer.bind_point), bytes_of(buffer.bytes));
  for (const runtime::Address& address : job.addresses)
    bind(Outputs(reflection, job).name_of(address.pointee), bytes_of(job.buffers[address.pointee].bytes));
  for (const runtime::Image& image : job.images) {
    const analyses::ImageShape& shape = resource_at(reflection, image.bind_point).image;
    data::Extent extent = image.extent_of(0);
    if (image.layers > 1) extent[shape.dimensions] = image.layers;
    options.insert(options.end(),
                   {"--image", format("{}={},{}x{}x{}{}", number_of(image.bind_point), layout_of(image.format).name,
                                      extent[0], extent[1], extent[2], image.levels > 1 ? ",mips" : "")});
    bind(number_of(image.bind_point), bytes_of(image.texels).substr(0, image.offset_of(1)));
  }
  for (const runtime::Sampler& sampler : job.samplers) {
    constexpr std::string_view kWraps[] = {"repeat", "mirror", "clamp"};
    options.insert(options.end(),
                   {"--sampler", format("{}={},{}{}", number_of(sampler.bind_point),
                                        sampler.filter == runtime::Filter::Linear ? "linear" : "nearest",
                                        kWraps[size_t(sampler.wrap)], sampler.compare ? ",lequal" : "")});
  }

  std::error_code error;
  if (std::filesystem::create_directories(system_path(folder), error); error)
    fail("cannot make {}: {}", folder, error.message());
  std::vector<OutputFile> files;
  for (size_t i = 0; i < paths.size(); ++i) files.push_back({paths[i], contents[i]});
  write_files(files);
  return options;
}

}  // namespace tepui::verify
