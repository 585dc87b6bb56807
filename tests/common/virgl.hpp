// Runs TGSI on virglrenderer, through tests/tgsi/virglrun. Resources are bound by the map that the compiler reports.
#pragma once

#include <cstdio>
#include <cstring>

#include "common/scratch.hpp"
#include "common/virgl_process.hpp"
#include "runtime/devices.hpp"
#include "runtime/job.hpp"
#include "support/text.hpp"

namespace tepui::test {

class Virgl {
 public:
  explicit Virgl(runtime::Job& job) : job_(job) {}

  void add_shader(const Compiled& compiled) {
    script_ += format("shader {} {}\n", compiled.output.substr(0, 4), file(compiled.output));
    for (const std::string_view line : split(compiled.bindings, "\n")) {
      const std::vector<std::string_view> words = split(line, "[]=: ");
      if (words[2] == "push") {
        add_constants(words[1], job_.push_constants, compiled.output);
        continue;
      }
      const runtime::BindPoint bind_point = {parse_number<uint32_t>(words[2]).value(),
                                             parse_number<uint32_t>(words[3]).value(),
                                             words.size() > 4 ? parse_number<uint32_t>(words[4]).value_or(0) : 0};
      if (words[0] == "SAMP") {
        const runtime::Image& image = find(job_.images, bind_point);
        script_ += format("texture {} {} {} {}\n", words[1], file(text_of(image.texels)), image.width, image.height);
      } else if (words[0] == "CONST") {
        add_constants(words[1], find(job_.buffers, bind_point).bytes, compiled.output);
      } else {
        runtime::Bytes& bytes = find(job_.buffers, bind_point).bytes;
        script_ += format("buffer {} {}\n", words[1], results_.emplace_back(file(text_of(bytes)), bytes).first);
      }
    }
  }

  void dispatch(std::string_view driver) {
    run(driver, format("dispatch {} {} {}\n", job_.groups[0], job_.groups[1], job_.groups[2]));
  }
  void link() { run("llvmpipe", "link\n"); }

  /// `attributes` has `count` vec4s for each vertex.
  void draw(std::span<const std::array<float, 4>> attributes, size_t count) {
    runtime::Target& target = job_.target.value();
    target.pixels.resize(size_t{target.width} * target.height);
    const std::string pixels = results_.emplace_back(file(""), std::as_writable_bytes(std::span(target.pixels))).first;
    script_ += format("attributes {} {}\n", count, file(text_of(std::as_bytes(attributes))));
    run("llvmpipe", format("draw {} {} {} {}\n", attributes.size() / count, pixels, target.width, target.height));
  }

 private:
  static std::string text_of(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }

  template <class Resource>
  static Resource& find(std::vector<Resource>& resources, runtime::BindPoint bind_point) {
    const auto found =
        std::ranges::find_if(resources, [&](const Resource& each) { return each.bind_point == bind_point; });
    return resources.at(static_cast<size_t>(found - resources.begin()));
  }

  /// Returns its name.
  std::string file(std::string_view contents) {
    std::string name = format("file{}", ++file_count_);
    scratch_.write(name, contents);
    return name;
  }

  /// The library reads all the rows that are declared.
  void add_constants(std::string_view slot, const runtime::Bytes& bytes, const std::string& tgsi) {
    const std::string declaration = format("DCL CONST[{}][0..", slot);
    std::string padded = text_of(bytes);
    padded.resize(16 * (std::stoul(tgsi.substr(tgsi.find(declaration) + declaration.size())) + 1));
    script_ += format("constants {} {}\n", slot, file(padded));
  }

  void run(std::string_view driver, const std::string& command) {
    VirglProcess::on(driver).perform(format("folder {}\n{}{}", scratch_.path(), script_, command));
    for (const auto& [name, bytes] : results_) {
      const std::string contents = scratch_.read(name);
      TEPUI_ASSERT(contents.size() == bytes.size());
      std::memcpy(bytes.data(), contents.data(), bytes.size());
    }
  }

  runtime::Job& job_;
  Scratch scratch_;
  std::string script_;
  size_t file_count_ = 0;
  std::vector<std::pair<std::string, std::span<std::byte>>> results_;
};

/// Runs a compute shader's TGSI, and returns the job with its results. Each of Mesa's software drivers has a fault that
/// the other lacks (see docs/tgsi.md), so a test names the one that must pass.
inline runtime::Job run_on_virgl(std::string_view gallium_driver, ir::Module module, const targets::Options& options,
                                 runtime::Job job) {
  Virgl virgl(job);
  virgl.add_shader(targets::named("tgsi").compile(module, options));
  virgl.dispatch(gallium_driver);
  return job;
}

inline bool agrees_on_virgl(std::string_view gallium_driver, ir::Module module, const targets::Options& options,
                            const runtime::Job& job, const runtime::Job& expected) {
  const runtime::Job result = run_on_virgl(gallium_driver, std::move(module), options, job);
  return std::ranges::equal(result.buffers, expected.buffers, {}, &runtime::Buffer::bytes, &runtime::Buffer::bytes);
}

/// Whether the module keeps to 32-bit types and has no subgroup operations.
inline bool fits_tgsi(const ir::Module& module) {
  return std::ranges::all_of(module.preamble, [](const ir::Inst& inst) {
    return inst.op != ir::Op::Capability || spv::Capability(inst.literal(0)) <= spv::Capability::Shader;
  });
}

}  // namespace tepui::test
