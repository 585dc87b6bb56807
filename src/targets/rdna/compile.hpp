// The gfx1030 target: from an optimized module to machine code. docs/gfx1030.md describes it.
#pragma once

#include "graphics/printing.hpp"
#include "machine/allocate.hpp"
#include "passes/runner.hpp"
#include "targets/rdna/isa.hpp"
#include "targets/rdna/shader.hpp"

namespace tepui::rdna {

inline constexpr passes::Step kLowerPrinting = passes::required("lower-printing");
inline constexpr passes::Step kLower = passes::required("lower"), kShareNegations = {"share-negations"},
                              kSelect = passes::required("select"), kSchedule = passes::rewriting("schedule"),
                              kAllocate = passes::required("allocate"), kExpand = passes::required("expand"),
                              kTidy = passes::rewriting("tidy"), kFuseTests = passes::rewriting("fuse-tests"),
                              kEmit = passes::required("emit");
/// These are parts of other steps, so they can be switched off but are not timed or printed after by themselves.
inline constexpr passes::Step kMergeAccesses = passes::rewriting("merge-accesses"),
                              kClauses = passes::rewriting("clauses");
inline constexpr passes::Step kSteps[] = {kLowerPrinting, kLower,  kShareNegations, kMergeAccesses, kSelect,  kSchedule,
                                          kAllocate,      kExpand, kTidy,           kFuseTests,     kClauses, kEmit};

struct Options {
  uint32_t wave_size = 32;
  uint32_t max_vgprs = 0;  ///< 0 for as many as a workgroup can have.
  machine::AllocationOptions allocation;
};

struct Kernel {
  Shader shader;
  graphics::Printing printing;
  Instructions instructions;
  std::vector<uint32_t> code;
  std::vector<uint32_t> offsets_after_fences;
  uint32_t vgprs = 0, sgprs = 0, scratch_bytes = 0;
  uint32_t waves = 0;  ///< That fit a SIMD at once.
  uint32_t instruction_count = 0, spills = 0, copies = 0;
};

passes::CostModel cost_model();
/// Needs a module that was optimized with cost_model().
Kernel compile(ir::Module& module, const passes::Options& pass_options, const Options& options);

/// An HSA code object.
std::string code_object(const Kernel& kernel);
/// Text that llvm-mc assembles to the same code, descriptor and metadata.
std::string assembly_file(const Kernel& kernel);

}  // namespace tepui::rdna
