// Runs TGSI text with virglrenderer on the Mesa driver that GALLIUM_DRIVER names, with no GPU and no display. It is a
// program of its own because the Vulkan driver of the other tests may bring another LLVM, and because bad TGSI can
// crash the library.
//
// It reads commands from standard input, one to a line, and any failure ends it:
//   shader STAGE FILE                   STAGE is VERT, FRAG or COMP; the next three bind to this one
//   buffer SLOT FILE                    FILE gets the buffer's contents back after a dispatch
//   constants SLOT FILE
//   texture SLOT FILE WIDTH HEIGHT      RGBA8, filtered and repeated
//   attributes COUNT FILE               each vertex is COUNT vec4s
//   dispatch X Y Z
//   draw VERTICES FILE WIDTH HEIGHT     triangles, by Vulkan's conventions, to RGBA32F pixels in FILE
//   link                                only compiles the vertex and fragment shaders
//   folder PATH                         where the files of the commands that follow are
//   finish                              forgets all that is bound, and prints the line "finished"
#include <sys/uio.h>
#include <unistd.h>

#include <bit>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

extern "C" {
#include <virgl/virglrenderer.h>
}

// The library's header only declares this.
struct virgl_box {  // NOLINT(readability-identifier-naming)
  uint32_t x, y, z, w, h, d;
};

namespace {

// Numbers from the virgl protocol.
enum Command : uint8_t {
  CreateObject = 1,
  BindObject = 2,
  SetViewport = 4,
  SetFramebuffer = 5,
  SetVertexBuffers = 6,
  Clear = 7,
  Draw = 8,
  SetSamplerViews = 10,
  SetConstantBuffer = 12,
  BindSamplerStates = 18,
  SetUniformBuffer = 27,
  BindShader = 31,
  SetShaderBuffers = 34,
  MemoryBarrier = 36,
  LaunchGrid = 37,
  LinkShader = 52,
};
enum Object : uint8_t {
  NoObject,
  Blend,
  Rasterizer,
  DepthStencil,
  Shader,
  VertexElements,
  SamplerView,
  Sampler,
  Surface
};
enum Stage : uint8_t { Vertex = 0, Fragment = 1, Compute = 5 };
enum Format : uint8_t { Rgba32Float = 31, R8 = 64, Rgba8 = 67 };
enum Usage : uint16_t { Rendered = 1 << 1, Sampled = 1 << 3, Vertices = 1 << 4, Uniform = 1 << 6, Storage = 1 << 14 };

constexpr uint32_t kContext = 1, kTexture2D = 2, kTriangles = 4, kColourBuffer = 1 << 2;
constexpr uint32_t kSharedBytes = 32768;  // TGSI cannot state it.
constexpr uint32_t kVec4Bytes = 16;

using Words = std::vector<uint32_t>;

template <class T>
T next() {
  T value = {};
  if (!(std::cin >> value)) throw std::runtime_error("a command is cut short");
  return value;
}

std::string read_file(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(in), {}};
}

Words with_bytes(Words words, const std::string& bytes) {
  const size_t start = words.size();
  words.resize(start + (bytes.size() + 3) / 4);
  std::memcpy(words.data() + start, bytes.data(), bytes.size());
  return words;
}

uint32_t bits(float value) { return std::bit_cast<uint32_t>(value); }

// The library reports many failures, such as GLSL that does not compile, only in its log.
bool has_logged = false;

void require(int status) {
  if (status != 0 || has_logged) throw std::runtime_error("virglrenderer failed");
}

class Renderer {
 public:
  Renderer() {
    setenv("LIBGL_ALWAYS_SOFTWARE", "1", 1);
    virgl_set_debug_callback([](const char*, va_list) {});
    callbacks_.version = 1;
    callbacks_.write_fence = [](void*, uint32_t) {};
    require(virgl_renderer_init(this, VIRGL_RENDERER_USE_EGL | VIRGL_RENDERER_USE_SURFACELESS, &callbacks_));
    require(virgl_renderer_context_create(kContext, 4, "test"));
    virgl_set_debug_callback([](const char* pattern, va_list arguments) {
      has_logged = true;
      std::vfprintf(stderr, pattern, arguments);
    });
  }

  void perform(const std::string& command) {
    if (command == "shader") return shader();
    if (command == "buffer") return buffer();
    if (command == "constants") return constants();
    if (command == "texture") return texture();
    if (command == "attributes") return attributes();
    if (command == "dispatch") return dispatch();
    if (command == "draw") return draw();
    if (command == "link") return submit(LinkShader, shaders_);
    if (command == "folder") return folder();
    if (command == "finish") return finish();
    throw std::runtime_error("no command " + command);
  }

 private:
  struct Resource {
    uint32_t handle;
    virgl_box box;
    std::string path, bytes;
  };

  static void submit(Command command, Words payload, Object object = NoObject) {
    payload.insert(payload.begin(), uint32_t{command} | uint32_t{object} << 8 | uint32_t(payload.size()) << 16);
    require(virgl_renderer_submit_cmd(payload.data(), kContext, static_cast<int>(payload.size())));
  }

  uint32_t create(Object object, Words payload) {
    payload.insert(payload.begin(), ++last_handle_);
    submit(CreateObject, payload, object);
    return last_handle_;
  }
  void bind(Object object, const Words& payload) { submit(BindObject, {create(object, payload)}, object); }

  Resource upload(Usage usage, Format format, const std::string& path, std::string bytes, uint32_t width,
                  uint32_t height) {
    virgl_renderer_resource_create_args arguments = {
        ++last_handle_, format == R8 ? 0 : kTexture2D, format, usage, width, height, 1, 1};
    require(virgl_renderer_resource_create(&arguments, nullptr, 0));
    virgl_renderer_ctx_attach_resource(kContext, static_cast<int>(last_handle_));
    Resource resource = {last_handle_, {0, 0, 0, width, height, 1}, path, std::move(bytes)};
    iovec data = {resource.bytes.data(), resource.bytes.size()};
    require(virgl_renderer_transfer_write_iov(resource.handle, kContext, 0, 0, 0, &resource.box, 0, &data, 1));
    return resource;
  }
  Resource upload_buffer(Usage usage, const std::string& path) {
    const std::string bytes = read_file(path);
    return upload(usage, R8, path, bytes, static_cast<uint32_t>(bytes.size()), 1);
  }

  static void download(Resource& resource) {
    iovec data = {resource.bytes.data(), resource.bytes.size()};
    require(virgl_renderer_transfer_read_iov(resource.handle, kContext, 0, 0, 0, &resource.box, 0, &data, 1));
    if (!(std::ofstream(resource.path, std::ios::binary) << resource.bytes).flush())
      throw std::runtime_error("cannot write " + resource.path);
  }

  static void folder() {
    std::string path;
    std::getline(std::cin >> std::ws, path);
    if (chdir(path.c_str()) != 0) throw std::runtime_error("cannot enter " + path);
  }

  void finish() {
    virgl_renderer_context_destroy(kContext);
    for (; last_handle_ > 0; --last_handle_) virgl_renderer_resource_unref(last_handle_);
    require(virgl_renderer_context_create(kContext, 4, "test"));
    shaders_.assign(shaders_.size(), 0);
    buffers_.clear();
    std::cout << "finished" << std::endl;
  }

  void shader() {
    constexpr uint32_t kChunkBytes = 128 * 1024, kContinued = 1U << 31;
    const auto name = next<std::string>();
    stage_ = name == "VERT" ? Vertex : name == "FRAG" ? Fragment : Compute;
    const std::string text = read_file(next<std::string>()) + '\0';
    const auto size = static_cast<uint32_t>(text.size());
    shaders_[stage_] = ++last_handle_;
    for (uint32_t offset = 0; offset < size; offset += kChunkBytes) {
      const Words header = {last_handle_, stage_, offset == 0 ? size : offset | kContinued, size + 16,
                            stage_ == Compute ? kSharedBytes : 0};
      submit(CreateObject, with_bytes(header, text.substr(offset, kChunkBytes)), Shader);
    }
    submit(BindShader, {last_handle_, stage_});
  }

  void buffer() {
    const auto slot = next<uint32_t>();
    const Resource& added = buffers_.emplace_back(upload_buffer(Storage, next<std::string>()));
    submit(SetShaderBuffers, {stage_, slot, 0, added.box.w, added.handle});
  }

  void constants() {
    const auto slot = next<uint32_t>();
    const auto path = next<std::string>();
    if (slot == 0) return submit(SetConstantBuffer, with_bytes({stage_, 0}, read_file(path)));
    const Resource added = upload_buffer(Uniform, path);
    submit(SetUniformBuffer, {stage_, slot, 0, added.box.w, added.handle});
  }

  void texture() {
    constexpr uint32_t kIdentitySwizzle = 1 << 3 | 2 << 6 | 3 << 9, kLinearWithoutLevels = 1 << 9 | 2 << 11 | 1 << 13;
    const auto slot = next<uint32_t>();
    const auto path = next<std::string>();
    const auto width = next<uint32_t>();
    const Resource added = upload(Sampled, Rgba8, path, read_file(path), width, next<uint32_t>());
    submit(SetSamplerViews,
           {stage_, slot, create(SamplerView, {added.handle, Rgba8 | kTexture2D << 24, 0, 0, kIdentitySwizzle})});
    submit(BindSamplerStates, {stage_, slot, create(Sampler, {kLinearWithoutLevels, 0, 0, 0, 0, 0, 0, 0})});
  }

  void attributes() {
    const auto count = next<uint32_t>();
    Words elements;
    for (uint32_t index = 0; index < count; ++index)
      elements.insert(elements.end(), {index * kVec4Bytes, 0, 0, Rgba32Float});
    bind(VertexElements, elements);
    submit(SetVertexBuffers, {count * kVec4Bytes, 0, upload_buffer(Vertices, next<std::string>()).handle});
  }

  void dispatch() {
    submit(LaunchGrid, {0, 0, 0, next<uint32_t>(), next<uint32_t>(), next<uint32_t>(), 0, 0});
    submit(MemoryBarrier, {~0U});
    for (Resource& each : buffers_) download(each);
  }

  void draw() {
    constexpr uint32_t kWriteAll = 0xfU << 27;
    constexpr uint32_t kDepthClip = 1 << 1, kHalfZ = 1 << 2, kFrontCounterClockwise = 1 << 15,
                       kHalfPixelCentre = 1 << 29;
    const auto vertices = next<uint32_t>();
    const auto path = next<std::string>();
    const auto width = next<uint32_t>(), height = next<uint32_t>();
    Resource target =
        upload(Rendered, Rgba32Float, path, std::string(size_t{width} * height * kVec4Bytes, 0), width, height);
    submit(SetFramebuffer, {1, 0, create(Surface, {target.handle, Rgba32Float, 0, 0})});
    bind(Blend, {0, 0, kWriteAll, 0, 0, 0, 0, 0, 0, 0});
    bind(DepthStencil, {0, 0, 0, 0});
    bind(Rasterizer,
         {kDepthClip | kHalfZ | kFrontCounterClockwise | kHalfPixelCentre, bits(1), 0, 0, bits(1), 0, 0, 0});
    const uint32_t half_width = bits(static_cast<float>(width) / 2), half_height = bits(static_cast<float>(height) / 2);
    submit(SetViewport, {0, half_width, half_height, bits(1), half_width, half_height, 0});
    submit(Clear, {kColourBuffer, 0, 0, 0, bits(1), 0, 0, 0});
    submit(Draw, {0, vertices, kTriangles, 0, 1, 0, 0, 0, 0, 0, vertices - 1, 0});
    download(target);
  }

  virgl_renderer_callbacks callbacks_ = {};
  uint32_t last_handle_ = 0;
  Stage stage_ = Compute;
  Words shaders_ = Words(Compute + 1);
  std::vector<Resource> buffers_;
};

}  // namespace

int main() {
  try {
    Renderer renderer;
    for (std::string command; std::cin >> command;) renderer.perform(command);
  } catch (const std::exception& error) {
    std::cerr << "virglrun: " << error.what() << '\n';
    std::_Exit(EXIT_FAILURE);
  }
  std::_Exit(EXIT_SUCCESS);  // llvmpipe's threads are still running.
}
