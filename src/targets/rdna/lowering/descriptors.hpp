// Lists the shader's descriptors, and gives each its entries in the table among the kernel's arguments. The value of an
// image or a sampler is the index of its entry.
#pragma once

#include <deque>

#include "targets/rdna/lowering/emit.hpp"
#include "targets/rdna/shader.hpp"

namespace tepui::rdna::lowering {

/// For an image or a sampled image. It fails for any other type, and for an image that this target does not support.
ImageShape shape_of_image(const ir::Module& module, ir::Type type);

class DescriptorTable {
 public:
  DescriptorTable(wave::Context& context, std::vector<Binding>& bindings) : context_(context), bindings_(bindings) {}

  /// Declares an image, a sampler or an array of them. The pointer's `buffer` is the index into the array.
  Pointer declare_images(const ir::Inst& variable);
  /// Lists a buffer that the common lowering has just given its entries. `pointer` is the variable's.
  void list_buffer(const ir::Inst& variable, const Pointer& pointer, const wave::BufferBinding& buffer);

 private:
  /// A variable of images or samplers. A load gives the indices of their entries.
  class Entries final : public wave::TargetVariable {
   public:
    explicit Entries(wave::ValueMap& values) : values_(values) {}

    void add(const Binding& binding) { runs_.push_back({.first = binding.first, .step = binding.entries_each()}); }
    Parts load(const Pointer& pointer) override;

   private:
    /// The entries of one binding, for all the elements of the array.
    struct Run {
      uint32_t first = 0;
      uint32_t step = 0;
    };

    wave::ValueMap& values_;
    FixedVector<Run, 2> runs_;  ///< A sampled image has the image's and then the sampler's.
  };

  const Binding& add_binding(const ir::Inst& variable, Binding binding);

  wave::Context& context_;
  std::vector<Binding>& bindings_;
  std::deque<Entries> variables_;  ///< Pointers refer to these, so they must not move.
};

}  // namespace tepui::rdna::lowering
