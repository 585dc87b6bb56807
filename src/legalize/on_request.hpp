// Passes that change a module's interface or its precision, and so run only where a flag of `tepui opt` asks for them.
// Each is one file, whose header says what it does.
#pragma once

#include "ir/module.hpp"

namespace tepui::legalize {

/// It must come before the optimizer, which would merge the loads.
void spread_volatile(ir::Module& module);

struct DescriptorSplitting {
  bool of_arrays = false;
  bool of_structs = false;
  bool keeps_unused = false;  ///< An element that nothing uses gets a variable too.
};

// These take a module that has been optimized, and leave unused globals for the optimizer to remove.
void split_descriptors(ir::Module& module, DescriptorSplitting splitting);
void split_combined_samplers(ir::Module& module);
void shorten_input_arrays(ir::Module& module);
void convert_relaxed_to_half(ir::Module& module);

}  // namespace tepui::legalize
