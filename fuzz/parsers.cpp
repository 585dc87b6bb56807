// The parsers of everything but modules. The first byte of an input is the letter of one in kParsers.
#include <algorithm>

#include "data/buffer_arrays.hpp"
#include "data/workspace.hpp"
#include "frontend/frontend.hpp"
#include "frontend/shadertoy.hpp"
#include "frontend/survey.hpp"
#include "ir/text.hpp"
#include "runtime/code_object_reflection.hpp"
#include "runtime/devices.hpp"
#include "runtime/emulator/emulator.hpp"
#include "runtime/emulator/instruction.hpp"
#include "runtime/emulator/metadata.hpp"
#include "runtime/printing.hpp"
#include "support/error.hpp"
#include "support/system/files.hpp"
#include "support/text.hpp"
#include "targets.hpp"

namespace tepui::fuzz {
namespace {

/// Something of each kind to bind or to specialize.
const ir::Module& shader() {
  static const ir::Module kModule = ir::parse(R"(version 1.5
Capability Shader
MemoryModel PhysicalStorageBuffer64 GLSL450
EntryPoint @main GLCompute "main"
@points = TypeRuntimeArray f32x3 [ Decorate ArrayStride 16 ]
@A = TypeStruct @points [ Name "A" ] [ MemberName 0 "points" ] [ MemberDecorate 0 Offset 0 ]
@row = TypeArray i16 u32(3) [ Decorate ArrayStride 2 ]
@rows = TypeRuntimeArray @row [ Decorate ArrayStride 8 ]
@B = TypeStruct u8 f64 @rows [ MemberDecorate 1 Offset 8 ] [ MemberDecorate 2 Offset 16 ]
@Bs = TypeArray @B u32(2)
@C = TypeStruct @rows
@P = TypeStruct PhysicalStorageBuffer*@C f16x2x3 u64 [ MemberDecorate 1 Offset 8 ] [ MemberDecorate 2 Offset 32 ]
@flat = TypeImage f32 2D 0 0 0 1 Unknown
@combined = TypeSampledImage @flat
@cube = TypeImage u32 Cube 0 1 0 2 R32ui
@volume = TypeImage i32 3D 0 0 0 1 Unknown
@line = TypeImage f32 Buffer 0 0 0 2 Rgba16f
@a = Variable StorageBuffer*@A StorageBuffer [ Name "a" ] [ Decorate Binding 0 ]
@b = Variable StorageBuffer*@Bs StorageBuffer [ Name "b" ] [ Decorate Binding 1 ]
@c = Variable Uniform*@C Uniform [ Name "c" ] [ Decorate DescriptorSet 1 ]
@p = Variable PushConstant*@P PushConstant [ Name "p" ]
@t = Variable UniformConstant*@combined UniformConstant [ Name "t" ] [ Decorate Binding 2 ]
@u = Variable UniformConstant*@cube UniformConstant [ Name "u" ] [ Decorate Binding 3 ]
@v = Variable UniformConstant*@volume UniformConstant [ Name "v" ] [ Decorate Binding 4 ]
@w = Variable UniformConstant*@line UniformConstant [ Name "w" ] [ Decorate Binding 5 ]
@s0 = SpecConstantTrue bool [ Decorate SpecId 0 ]
@s1 = SpecConstant i8 1 [ Decorate SpecId 1 ]
@s2 = SpecConstant u64 1 0 [ Decorate SpecId 2 ]
@s3 = SpecConstant f16 0 [ Decorate SpecId 3 ]
@s4 = SpecConstant f32 0 [ Decorate SpecId 4 ]
@void = TypeFunction void
@main = Function void @void None
function @main
Return
)");
  return kModule;
}

const analyses::Reflection& reflection() {
  static const analyses::Reflection kReflection = analyses::reflect(shader());
  return kReflection;
}

/// Takes a number below `count` from the front of the input.
size_t take_choice(std::string_view& bytes, size_t count) {
  if (bytes.empty()) fail("the input ends too soon");
  const size_t choice = static_cast<uint8_t>(bytes[0]) % count;
  bytes.remove_prefix(1);
  return choice;
}

void npy_file(std::string_view bytes) {
  const analyses::Resource& resource = reflection().resources[take_choice(bytes, reflection().resources.size())];
  const data::Array array = data::decode_npy(bytes);
  if (resource.has_image()) {
    runtime::Image image = data::image_from_array(resource, {}, array, false);
    data::add_mipmaps(image);
    data::encode_npy(data::array_from_image(image));
  } else if (data::converts_to(array, reflection().layouts, resource.layout)) {
    const std::string laid_out = data::lay_out_array(array, reflection().layouts, resource.layout);
    data::encode_npy(data::gather_array(std::as_bytes(std::span(laid_out)), reflection().layouts, resource.layout));
  }
}

/// The emulator interprets the code, and checks each of its accesses.
void code_object(std::string_view bytes) {
  const emulator::Kernel kernel = emulator::load_kernel(bytes);
  const analyses::Reflection resources = runtime::reflect(kernel);
  data::describe(resources);
  runtime::Job job = {.push_constants = runtime::Bytes(64), .threads = 1, .timeout_seconds = 0.01};
  if (kernel.is_fragment) job.target = {2, 2};
  data::Workspace workspace(resources, job);
  for (const analyses::Resource& resource : resources.resources)
    if (resource.kind != analyses::ResourceKind::Sampler)
      workspace.bind_zeros(format("{}:{}", resource.set, resource.binding), resource.is_buffer() ? "1024B" : "1");
  emulator::run(kernel, workspace.complete_job());
}

void metadata(std::string_view bytes) { emulator::parse_metadata(bytes); }

void machine_code(std::string_view bytes) {
  const std::vector<uint32_t> words = words_in(bytes);
  for (std::span<const uint32_t> rest = words; !rest.empty();) rest = rest.subspan(emulator::decode(rest).words);
}

/// Users may ask for gigabytes and get them, which a fuzzer would take for a fault.
bool asks_for_little(std::string_view size) {
  constexpr double kLittle = 4096;
  const std::optional<data::Extent> extent = data::parse_extent(size.substr(0, size.find_last_not_of('B') + 1));
  return parse_number<uint32_t>(size.substr(0, size.find_last_not_of('B') + 1)).value_or(0) <= kLittle &&
         (!extent || 1.0 * (*extent)[0] * (*extent)[1] * (*extent)[2] <= kLittle);
}

/// Lines of `VERB NAME=VALUE`, like the options of `tepui run`.
void run_options(std::string_view bytes) {
  constexpr uint64_t kNearOffset = 4096;
  data::Workspace workspace(reflection(), {});
  for (const std::string_view line : split(bytes, "\n")) {
    const size_t space = std::min(line.find(' '), line.size() - 1);
    const size_t equals = std::min(line.find('=', space), line.size());
    const std::string_view verb = line.substr(0, space);
    const std::string name(line.substr(space + 1, equals - space - 1));
    const std::string_view value = line.substr(std::min(equals + 1, line.size()));
    if (data::find_place(reflection(), name).offset > kNearOffset) continue;
    if (verb == "set") workspace.set(name, value);
    if (verb == "bind") workspace.bind_bytes(name, value);
    if (verb == "zeros" && asks_for_little(value)) workspace.bind_zeros(name, value);
    if (verb == "image" && std::ranges::all_of(split(value, ","), asks_for_little))
      workspace.configure_image(name, value);
    if (verb == "sampler") workspace.configure_sampler(name, value);
    if (verb == "print") workspace.print(name);
    if (verb == "save") workspace.save(name, "npy");
  }
  workspace.complete_job();
}

void specialization(std::string_view bytes) {
  constexpr size_t kConstants = 5;
  targets::Options options;
  const auto id = static_cast<uint32_t>(take_choice(bytes, kConstants));
  options.passes.specializations[id] = bytes;
  ir::Module module = shader();
  runtime::specialize(module, options);
}

void printf_format(std::string_view bytes) {
  const graphics::Message message = {std::string(bytes), {{false, 1}, {true, 2}, {false, 3}, {true, 1}}};
  const std::vector<uint32_t> buffer = {1, 0,          0,          0, 0, 0x80000000, 1, 0x7fefffff,
                                        0, 0xfff80000, 0x7f7fffff, 1, 0, 0,          0};
  runtime::format_records({.messages = {message}, .record_words = static_cast<uint32_t>(buffer.size() - 1)},
                          std::as_bytes(std::span(buffer)));
}

/// What is done to source text before glslang sees it.
void source_text(std::string_view bytes) {
  const std::string plain = frontend::plain_text(bytes, "x.frag");
  if (frontend::is_shadertoy(plain)) frontend::wrap_shadertoy(plain, "fuzzed.glsl", /*common=*/"");
  frontend::survey(plain);
}

struct Parser {
  char letter;
  void (*parse)(std::string_view);
};
constexpr Parser kParsers[] = {{'n', npy_file},    {'h', code_object},    {'m', metadata},      {'i', machine_code},
                               {'r', run_options}, {'c', specialization}, {'p', printf_format}, {'s', source_text}};

}  // namespace

void parsers(std::string_view bytes) {
  for (const Parser& parser : kParsers)
    if (bytes.starts_with(parser.letter)) parser.parse(bytes.substr(1));
}

}  // namespace tepui::fuzz
