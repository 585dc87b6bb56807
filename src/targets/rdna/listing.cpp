// What a report shows of this target: the text of the code, its registers, and what limits its occupancy.
#include "targets/rdna/occupancy.hpp"
#include "targets/rdna/target.hpp"

namespace tepui::rdna {
namespace {

using targets::Figure;
using targets::Listing;

/// A resource limits the waves if having all that one could wish of the others would give no more.
Figure occupancy_figure(const Kernel& kernel, const Occupancy& occupancy) {
  constexpr uint32_t kMost = Occupancy::kMaxWaves, kSharedGranule = 1024;
  const wave::Interface& interface = kernel.shader.interface;
  const uint32_t by_vgprs = occupancy.waves_by_vgprs(kernel.vgprs), by_shared = occupancy.waves_by_shared();
  const uint32_t by_workgroup = occupancy.in_whole_workgroups(kMost);
  std::string limits;
  if (kernel.waves == kMost) {
    limits = "the hardware's cap";
  } else if (kernel.waves == by_workgroup) {
    limits = "the workgroup size";
  } else {
    if (kernel.waves == occupancy.in_whole_workgroups(by_vgprs)) limits = "VGPRs";
    if (kernel.waves == by_shared) limits += limits.empty() ? "shared memory" : " and shared memory";
  }
  Figure figure = {"Occupancy", format("{} of {} waves per SIMD", kernel.waves, kMost), {"limited by " + limits}};
  if (kernel.waves == kMost) return figure;
  if (!kernel.shader.is_fragment)
    figure.notes.push_back(format("VGPRs allow {}, shared memory ({} bytes) {}, the workgroup size ({}) {}", by_vgprs,
                                  interface.shared_size, by_shared, interface.invocations(), by_workgroup));
  if (kernel.waves == by_workgroup) return figure;

  uint32_t vgprs = kernel.vgprs;
  while (occupancy.in_whole_workgroups(occupancy.waves_by_vgprs(vgprs)) <= kernel.waves) --vgprs;
  Shader smaller = kernel.shader;
  uint32_t& shared = smaller.interface.shared_size;
  const Occupancy better(smaller, 0);
  while (better.waves_by_shared() <= kernel.waves) shared = (shared - 1) / kSharedGranule * kSharedGranule;
  std::string needs = vgprs < kernel.vgprs ? format("{} VGPRs", vgprs) : "";
  if (shared < interface.shared_size)
    needs += format("{}{} bytes of shared memory", needs.empty() ? "" : " and ", shared);
  figure.notes.push_back(format("{} would give {} waves", needs, better.waves(vgprs)));
  return figure;
}

std::vector<Listing::Line> lines_of(const Kernel& kernel) {
  std::vector<Listing::Line> lines;
  for (const Instruction& instruction : kernel.instructions)
    lines.push_back({.text = to_string(instruction),
                     .is_label = instruction.mnemonic == Mnemonic::label,
                     .instruction = instruction.origin.index});
  // A wait belongs to the instruction that needs it.
  for (size_t line = lines.size(); line-- > 1;)
    if (Listing::Line& before = lines[line - 1]; before.instruction == machine::kNone && !before.is_label)
      before.instruction = lines[line].instruction;
  return lines;
}

}  // namespace

Listing list_code(ir::Module& module, const targets::Options& options) {
  Listing listing;
  targets::Options watched = options;
  watched.allocation.trace = &listing.trace;
  const Kernel kernel = compile_shader(module, watched);
  const Occupancy occupancy(kernel.shader, options.max_vgprs);
  listing.lanes = options.wave_size;
  listing.variant = format("wave{}", options.wave_size);
  listing.lines = lines_of(kernel);
  listing.banks = {{"SGPRs", kernel.sgprs, Field::kVcc}, {"VGPRs", kernel.vgprs, occupancy.limit()}};
  listing.instructions = kernel.instruction_count;
  listing.code_bytes = 4 * kernel.code.size();
  listing.figures = {occupancy_figure(kernel, occupancy)};
  if (const uint32_t arrays = kernel.shader.interface.private_size; kernel.scratch_bytes != 0)
    listing.figures.push_back({"Scratch",
                               format("{} bytes", kernel.scratch_bytes),
                               {format("{} for local arrays, {} for spills", arrays, kernel.scratch_bytes - arrays)}});
  return listing;
}

}  // namespace tepui::rdna
