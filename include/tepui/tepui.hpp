// Tepui as a library: read a shader once, then compile or run it any number of times, from any threads.
//
//   Result<Shader> shader = Shader::from_file("blur.comp");
//   if (!shader) return report(shader.error().message);
//   Result<Compiled> wide = shader->compile({.specialization = {{0, "64"}}});
//
// Nothing here throws or prints. tepui.h offers the same to C.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tepui/interface.hpp"
#include "tepui/options.hpp"

namespace tepui {

/// Such as "0.1.0".
const char* version();

struct Error {
  std::string message;    ///< Lines of the form `place: error: cause`.
  bool internal = false;  ///< A bug in Tepui, not bad or unsupported input.
  bool stopped = false;   ///< A kernel was ended early, by its timeout or its StopSource.
};

/// A value, or the reason that there is none.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  const T& operator*() const { return std::get<T>(state_); }
  const T* operator->() const { return &std::get<T>(state_); }
  const Error& error() const { return std::get<Error>(state_); }

 private:
  std::variant<T, Error> state_;
};

struct Compiled {
  std::string output;                                             ///< The file's bytes, binary or text.
  std::vector<std::pair<std::string_view, uint64_t>> statistics;  ///< Such as `instructions`.
  /// For TGSI, a line for each slot, such as `BUFFER[0] = 1:3 'lights'` for binding 3 of set 1.
  std::string bindings;
  std::vector<std::string> warnings;
  std::string c_header;  ///< For x86-64, the declarations of the object's function and its arguments.
};

/// What a shader expects from whoever specializes and runs it.
struct Description {
  std::array<uint32_t, 3> workgroup_size = {1, 1, 1};
  std::vector<std::pair<std::string, uint32_t>> constants;  ///< The name and SpecId of each specialization constant.
  std::string text;                                         ///< The entry point and its resources, for people.
};

enum class Device : uint8_t { Cpu, Vulkan, Gfx1030 };

/// One run of a compute shader.
struct Dispatch {
  struct Buffer {
    /// A block, a variable or a member of a block, by name; `[SET:]BINDING`; or `push` for the push constants.
    std::string name;
    /// Written only if the shader can write there: by a kernel in place, and by `run` after it has succeeded.
    std::span<std::byte> bytes;
    /// For an image, whose `bytes` are its texels: its format and size, such as `rgba8,64x64`.
    std::string image = {};
    std::string sampler = {};  ///< Such as `nearest,clamp`. By default a sampler filters linearly and repeats.
  };

  Device device = Device::Cpu;
  std::array<uint32_t, 3> groups = {1, 1, 1};  ///< Give all three: a zero in any means no work.
  std::vector<Buffer> buffers;
  unsigned threads = 0;  ///< 0 for one on each core that the process may use.
  std::optional<double> timeout_seconds;
};

struct Finished {
  double run_ms = 0;
  std::string printed;  ///< By debugPrintfEXT.
  std::string warnings;
};

/// Lets another thread end a kernel's dispatches early, even endless ones. Copies share the request.
class StopSource {
 public:
  StopSource();

  /// Stops the dispatches that were given this source, and any that get it later. It does not wait for them, and it
  /// takes a lock, so it is not for a signal handler.
  void request() const;
  bool is_requested() const;

 private:
  friend class Kernel;
  struct State;

  std::shared_ptr<State> state_;
};

/// What a kernel takes under one name: enough for a binding to another language to check and pack its values.
struct Parameter {
  enum class Kind : uint8_t {
    Constants,  ///< Push constants or a uniform block, or a member of those.
    Buffer,     ///< A storage buffer.
    Image,      ///< With or without a sampler; or a texel buffer.
    Sampler,
  };

  Kind kind = Kind::Buffer;
  std::string resource;    ///< `push` or `SET:BINDING[ELEMENT]`: a name for the whole of what it is, or is a member of.
  bool is_member = false;  ///< Rather than that whole.
  uint64_t offset = 0;     ///< Of a member.
  uint64_t size = 0;       ///< To the end of the last scalar. An array with no size counts as empty.
  /// As it lies in memory: the axes of a vector or a matrix are the last dimensions of `array`, in the order in which
  /// the shader indexes them, and `name` has the lengths. Of an image, only the name and the scalar that it gives.
  Interface::Type type;
  bool takes_address = false;              ///< It is a member that gets the address of the memory given for it.
  std::optional<Interface::Type> pointee;  ///< What that address points to, if the shader says.
  bool may_write = false;                  ///< Whether the shader is allowed to write the memory.
  uint32_t image_dimensions = 0;           ///< Layers and a cube's faces count as one.
  std::string image_format;                ///< Such as `rgba8`, if the shader states one.
};

/// A compute shader that has been compiled for this machine's CPU. It never changes, copies share it, and it may
/// outlive its Shader.
class Kernel {
 public:
  const std::array<uint32_t, 3>& workgroup_size() const;

  /// Runs on the caller's memory, with no copy of any buffer or image, and returns when all workgroups have ended. The
  /// device must be the CPU. Any number of threads may dispatch at once.
  /// One that is stopped leaves in that memory what it had written by then.
  Result<Finished> dispatch(const Dispatch& dispatch, const StopSource* stop = nullptr) const;

  /// What `name`, as Dispatch::Buffer has it, stands for. Fails if the shader has nothing there.
  Result<Parameter> parameter(const std::string& name) const;

 private:
  friend class Shader;
  struct State;
  explicit Kernel(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// A module that has been read. It never changes, and copies share it.
class Shader {
 public:
  /// SPIR-V, its assembly text, GLSL or HLSL. `name` appears in messages, and stands for the file's name.
  static Result<Shader> from_memory(std::string_view contents, const std::string& name,
                                    const SourceOptions& options = {});
  static Result<Shader> from_file(const std::string& path, const SourceOptions& options = {});

  /// The front end's, as lines of the form `file:line: warning: ...`.
  const std::string& warnings() const;
  /// What `#include` read, sorted, each by the path that found it.
  const std::vector<std::string>& included_files() const;

  /// Sizes are those that follow from the specialization in `options`.
  Result<Description> describe(const CompileOptions& options = {}) const;
  /// All that the shader declares, used or not. An open specialization constant counts with its default in sizes.
  Result<Interface> reflect(const CompileOptions& options = {}) const;
  Result<Compiled> compile(const CompileOptions& options = {}) const;
  /// Compiles all the stages of one graphics pipeline together, and gives their outputs in the order of `stages`. What
  /// the next stage never reads goes, and constants and duplicates are passed through.
  static Result<std::vector<Compiled>> link(std::span<const Shader> stages, const CompileOptions& options = {});
  /// Compiles for the dispatch's device, whatever the target in `options`, and runs.
  Result<Finished> run(const Dispatch& dispatch, const CompileOptions& options = {}) const;
  /// Compiles for the CPU, whatever the target in `options`, to be dispatched many times.
  Result<Kernel> kernel(const CompileOptions& options = {}) const;

 private:
  struct State;
  explicit Shader(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace tepui
