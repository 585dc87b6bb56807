#include "driver/execution/conversion.hpp"

#include <map>

#include "ir/text.hpp"
#include "runtime/host/pipeline.hpp"
#include "support/error.hpp"
#include "writer/writer.hpp"

namespace tepui::driver {
namespace {

using graphics::TexelFormat;
using Way = ConvertTexels::Source;

constexpr uint32_t kGroupWidth = 32, kGroupHeight = 8;

/// It lacks the code that makes %texel from %from, and %result from %texel.
constexpr char kConversionShader[] = R"(version 1.3
Capability Shader
Capability StorageImageWriteWithoutFormat
MemoryModel Logical GLSL450
EntryPoint @main @id GLCompute "main"
ExecutionMode @main LocalSize {width} {height} 1
@id = Variable Input*u32x3 Input [ Decorate BuiltIn GlobalInvocationId ]
@Mapping = TypeStruct u32x3 u32x3 f32x3 f32x3 [ Decorate Block ] [ MemberDecorate 0 Offset 0 ] {offsets}
@mapping = Variable PushConstant*@Mapping PushConstant
@Source = TypeImage {type} {dimension} 0 {arrayed} 0 1 Unknown
@Sampled = TypeSampledImage @Source
@source = Variable UniformConstant*@Sampled UniformConstant [ Decorate DescriptorSet 0 ] [ Decorate Binding 0 ]
@Target = TypeImage {type} 3D 0 0 0 2 Unknown
@target = Variable UniformConstant*@Target UniformConstant [ Decorate DescriptorSet 0 ] [ Decorate Binding 1 ]
@Main = TypeFunction void
@main = Function void @Main None

function @main
  %id = Load u32x3 @id
  %mapping = Load @Mapping @mapping
  %corner = CompositeExtract u32x3 %mapping 0
  %extent = CompositeExtract u32x3 %mapping 1
  %start = CompositeExtract f32x3 %mapping 2
  %step = CompositeExtract f32x3 %mapping 3
  %within = ULessThan boolx3 %id %extent
  %inside = All bool %within
  %test = If %inside
    %index = ConvertUToF f32x3 %id
    %centre = FAdd f32x3 %index f32x3(0.5,0.5,0.5)
    %from = Fma f32x3 %centre %step %start
    %source = Load @Sampled @source
{read}{encode}    %to = IAdd u32x3 %corner %id
    %target = Load @Target @target
    ImageWrite %target %to %result
    Exit %test
  Else
    Exit %test
  End
  Return
)";
constexpr char kMappingOffsets[] =
    "[ MemberDecorate 1 Offset 16 ] [ MemberDecorate 2 Offset 32 ] [ MemberDecorate 3 Offset 48 ]";

constexpr char kSampleTexel[] = "%texel = ImageSampleExplicitLod {}x4 %source %from f32(0) Lod\n";

constexpr char kAverageSamples[] = R"(
  %image = Image @Source %source
  %origin = ConvertFToU u32x3 %start
  %pixel = IAdd u32x3 %origin %id
  %at0 = IMul u32x3 %pixel u32x3(1,1,4)
  %at1 = IAdd u32x3 %at0 u32x3(0,0,1)
  %at2 = IAdd u32x3 %at0 u32x3(0,0,2)
  %at3 = IAdd u32x3 %at0 u32x3(0,0,3)
  %sample0 = ImageFetch f32x4 %image %at0
  %sample1 = ImageFetch f32x4 %image %at1
  %sample2 = ImageFetch f32x4 %image %at2
  %sample3 = ImageFetch f32x4 %image %at3
  %first = FAdd f32x4 %sample0 %sample1
  %second = FAdd f32x4 %sample2 %sample3
  %sum = FAdd f32x4 %first %second
  %texel = VectorTimesScalar f32x4 %sum f32(0.25)
)";

constexpr char kKeepTexel[] = "%result = CopyObject {}x4 %texel\n";

/// A store to an image leaves the curve of sRGB to the shader.
constexpr char kEncodeSrgb[] = R"(
  %is_low = FOrdLessThanEqual boolx4 %texel f32x4(0.0031308,0.0031308,0.0031308,0.0031308)
  %low = VectorTimesScalar f32x4 %texel f32(12.92)
  %root = Pow f32x4 %texel f32x4(0.41666667,0.41666667,0.41666667,0.41666667)
  %high = Fma f32x4 %root f32x4(1.055,1.055,1.055,1.055) f32x4(-0.055,-0.055,-0.055,-0.055)
  %curved = Select f32x4 %is_low %low %high
  %result = VectorShuffle f32x4 %curved %texel 0 1 2 7
)";

std::string conversion_shader(TexelFormat destination, Way way) {
  const graphics::TexelLayout& layout = layout_of(destination);
  std::string_view type = "f32";
  if (layout.is_integer()) type = layout.encoding == graphics::Encoding::Sint ? "i32" : "u32";
  const bool is_srgb = layout.encoding == graphics::Encoding::Srgb;
  const bool is_layered = way == Way::WithinSlice;
  return fmt::format(kConversionShader, fmt::arg("width", kGroupWidth), fmt::arg("height", kGroupHeight),
                     fmt::arg("offsets", kMappingOffsets), fmt::arg("type", type),
                     fmt::arg("dimension", is_layered ? "2D" : "3D"), fmt::arg("arrayed", is_layered ? 1 : 0),
                     fmt::arg("read", way == Way::MeanOfSamples ? kAverageSamples : format(kSampleTexel, type)),
                     fmt::arg("encode", is_srgb ? kEncodeSrgb : format(kKeepTexel, type)));
}

class ConversionPipelines {
 public:
  /// It is never destroyed, since a queue may still be running when the process exits.
  static ConversionPipelines& of_process() {
    static auto* const pipelines = new ConversionPipelines;
    return *pipelines;
  }

  const runtime::host::Pipeline& find(TexelFormat source, TexelFormat destination, Way way) {
    const std::lock_guard lock(mutex_);
    auto& pipeline = pipelines_[{source, destination, way}];
    if (pipeline) return *pipeline;

    using runtime::host::DescriptorKind;
    const runtime::host::BindingLayout bindings[] = {{.binding = 0, .kind = DescriptorKind::Image},
                                                     {.binding = 1, .kind = DescriptorKind::Image}};
    const runtime::host::SetLayout layout(bindings);
    const runtime::host::SetLayout* const sets[] = {&layout};
    ir::Module module = ir::parse(conversion_shader(destination, way));
    const std::vector<uint32_t> spirv = writer::write(module).words;
    pipeline = std::make_unique<runtime::host::Pipeline>(
        runtime::host::PipelineDescription{.name = "blit", .spirv = spirv, .sets = sets});
    return *pipeline;
  }

 private:
  std::mutex mutex_;
  std::map<std::tuple<TexelFormat, TexelFormat, Way>, std::unique_ptr<runtime::host::Pipeline>> pipelines_;
};

/// The format that moves texels of this size with no change.
TexelFormat raw_format(uint32_t bytes) {
  constexpr TexelFormat kBySize[] = {TexelFormat::R8Uint, TexelFormat::R16Uint, TexelFormat::R32Uint,
                                     TexelFormat::Rg32Uint, TexelFormat::Rgba32Uint};
  return kBySize[std::countr_zero(bytes)];
}

void describe_grid(runtime::host::ImageDescriptor& descriptor, const TexelGrid& grid, TexelFormat read_as) {
  const graphics::ImageLayout layout = {.format = read_as, .extent = grid.extent};
  // The shader's type of image decides whether the slices count as a depth or as layers.
  const graphics::ImageWords words = image_words(layout, {.format = read_as, .layers = grid.extent[2]});
  runtime::host::write_image(reinterpret_cast<std::byte*>(&descriptor), words, {grid.texels, layout.size()});
}

}  // namespace

void ConvertTexels::run(Context& context) const {
  const bool keeps_bits = way == Way::Nearest && source.format == destination.format;
  const TexelFormat from = keeps_bits ? raw_format(layout_of(source.format).bytes()) : source.format;
  const TexelFormat to = keeps_bits ? from : destination.format;

  alignas(runtime::host::kSetAlignment) std::array<runtime::host::ImageDescriptor, 2> descriptors = {};
  describe_grid(descriptors[0], source, from);
  describe_grid(descriptors[1], destination, to);
  const graphics::Filter filter = way == Way::Nearest ? graphics::Filter::Nearest : graphics::Filter::Linear;
  constexpr graphics::Wrap kClamp = graphics::Wrap::ClampToEdge;
  descriptors[0].words.sampler = graphics::sampler_words(
      {.mag_filter = filter, .min_filter = filter, .wrap = {kClamp, kClamp, kClamp}, .is_unnormalized = true});

  Mapping constants = mapping;
  if (way == Way::WithinSlice) constants.start[2] -= 0.5F;  // A layer is at a whole number, and a slice between two.
  const runtime::host::BoundSet set = {.memory = std::as_bytes(std::span(descriptors))};
  const auto [width, height, slices] = mapping.extent;
  if (width == 0 || height == 0 || slices == 0) return;
  ConversionPipelines::of_process()
      .find(from, to, way)
      .dispatch(
          {.groups = {(width + kGroupWidth - 1) / kGroupWidth, (height + kGroupHeight - 1) / kGroupHeight, slices},
           .sets = {&set, 1},
           .push_constants = std::as_bytes(std::span(&constants, 1)),
           .threads = context.settings.threads});
}

}  // namespace tepui::driver
