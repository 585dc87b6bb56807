#include "x86/harness.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "frontend/frontend.hpp"
#include "passes/pipeline.hpp"
#include "reader/reader.hpp"
#include "runtime/host/pages.hpp"

namespace tepui::test {
namespace {

constexpr size_t kPage = 4096;
constexpr std::byte kCanary{0xa5};

class Guarded {
 public:
  explicit Guarded(size_t size) : room_((size / kPage + 2) * kPage), pages_(room_ + kPage), size_(size) {
    std::fill_n(pages_.data(), room_, kCanary);
    EXPECT_EQ(mprotect(pages_.data() + room_, kPage, PROT_NONE), 0);
  }
  std::byte* data() const { return pages_.data() + room_ - size_; }
  bool is_intact() const { return std::count(pages_.data(), data(), kCanary) == data() - pages_.data(); }

 private:
  size_t room_;
  runtime::host::Pages pages_;
  size_t size_;
};

}  // namespace

std::vector<uint32_t> spirv_of(const std::string& glsl) {
  std::string source = "#version 460\n";
  for (const char* extension :
       {"EXT_shader_explicit_arithmetic_types", "EXT_scalar_block_layout", "EXT_nonuniform_qualifier",
        "EXT_buffer_reference2", "EXT_shared_memory_block", "EXT_null_initializer", "EXT_shader_atomic_int64",
        "EXT_shader_atomic_float", "KHR_shader_subgroup_arithmetic", "KHR_shader_subgroup_ballot",
        "KHR_shader_subgroup_clustered", "KHR_shader_subgroup_quad", "KHR_shader_subgroup_shuffle_relative"})
    source += format("#extension GL_{} : enable\n", extension);
  return frontend::compile_source(source + glsl, "test.comp").words;
}

cpu::Kernel compile(std::span<const uint32_t> spirv, const Mode& mode, x86::Foresight foresight) {
  ir::Module module = reader::read(spirv);
  const passes::Options options = {.level = mode.level, .costs = x86::cost_model()};
  passes::optimize(module, options);
  if (mode.is_tuned) foresight = [](const ir::Module&, const wave::Interface&) { return cpu::KnownDispatch(); };
  return x86::compile(module, options,
                      {.lanes = mode.lanes,
                       .with_assembly = true,
                       .allocation = {.check = true, .max_registers = mode.max_registers},
                       .tunes_for = foresight});
}

TEPUI_CALLS_GENERATED_CODE void run(const cpu::Kernel& kernel, uint32_t groups, List<Bytes> buffers, uint32_t rows) {
  const wave::Interface& interface = kernel.interface;
  const runtime::host::Pages storage(sizeof(cpu::Arguments) +
                                     sizeof(cpu::BufferEntry) * (cpu::first_address_entry(interface) + buffers.size()));
  auto* arguments =
      new (storage.data()) cpu::Arguments{.groups = {groups, rows, 1}, .address_count = uint32_t(buffers.size())};
  auto* table = reinterpret_cast<cpu::BufferEntry*>(arguments + 1);
  std::vector<Guarded> copies;
  for (size_t i = 0; i < buffers.size(); ++i) {
    const cpu::BufferEntry entry = {copies.emplace_back(buffers[i].span.size()).data(), buffers[i].span.size()};
    std::ranges::copy(buffers[i].span, copies.back().data());
    table[cpu::first_address_entry(interface) + i] = entry;
    for (const wave::BufferBinding& binding : interface.buffers)
      if (i - binding.binding < binding.count) table[binding.first + i - binding.binding] = entry;
  }

  const Guarded workspace(kernel.workspace_size);
  const runtime::host::Pages code = runtime::host::Pages::executable(kernel.code);
  reinterpret_cast<cpu::EntryPoint>(code.data())(arguments, workspace.data(), 0, uint64_t{groups} * rows);
  EXPECT_TRUE(workspace.is_intact());
  for (size_t i = 0; i < buffers.size(); ++i) {
    EXPECT_TRUE(copies[i].is_intact()) << "buffer " << i;
    std::copy_n(copies[i].data(), buffers[i].span.size(), buffers[i].span.begin());
  }
}

}  // namespace tepui::test
