#include "cpu/cooperative_matrices.hpp"

#include <algorithm>
#include <numeric>

#include "ir/newer_enumerants.hpp"
#include "legalize/cooperative_matrices.hpp"
#include "passes/pipeline.hpp"
#include "wave/entry_point.hpp"

namespace tepui::cpu {

void lower_cooperative_matrices(ir::Module& module, passes::Options& options, uint32_t subgroup_size) {
  if (!module.has_capability(ir::newer::kCooperativeMatrix)) return;

  // A length follows from the sizes of the matrix and the workgroup, and other constants may follow from the length.
  passes::keep_one_entry_point(module, options);
  passes::specialize(module, {.specializations = options.specializations,
                              .new_defaults = options.new_defaults,
                              .freeze_spec_constants = true});
  // Vulkan wants full subgroups. Where the last is not, the matrices are spread over fewer lanes.
  const auto [x, y, z] = wave::workgroup_size(module);
  const legalize::MatrixLanes lanes = {.in_subgroup = subgroup_size, .sharing = std::gcd(x * y * z, subgroup_size)};
  legalize::fix_cooperative_matrix_lengths(module, lanes.sharing);

  // One operation is about to become hundreds, so a loop is not unrolled yet merely for looking small.
  passes::Options first_run = options;
  first_run.costs = {.flat = true, .unroll_indexing_size = options.costs.unroll_indexing_size};
  passes::optimize(module, first_run);
  passes::Runner(module, options).run(kCooperativeMatrices, [&] {
    legalize::expand_cooperative_matrices(module, lanes);
  });

  // Lanes now read what other lanes stored, with no barrier between, which that pass does not expect. It would also
  // keep the elements of a right operand from one product to the next, where loading them again is cheaper.
  options.disabled.emplace_back(passes::kMemory.step.name);
}

}  // namespace tepui::cpu
