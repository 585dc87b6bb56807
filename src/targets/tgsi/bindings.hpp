// Gives descriptors their TGSI slots, declares those that are used, and says which it chose.
//
// Storage buffer N of set 0 is BUFFER[N], uniform buffer N is CONST[N + 1], and the push constants are CONST[0]. If a
// buffer is in another set, in an array or past the last slot, all get dense slots in order of set and binding. Storage
// images, and pairs of an image and a sampler, are numbered as they are met.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "ir/module.hpp"
#include "targets/tgsi/function.hpp"

namespace tepui::tgsi {

/// A variable with a descriptor, or one element of an array of them.
struct Descriptor {
  ir::Value variable;
  uint32_t element = 0;

  friend auto operator<=>(Descriptor, Descriptor) = default;
};

class Bindings {
 public:
  /// `variables` are the globals that the code mentions.
  Bindings(const ir::Module& module, std::span<const ir::Value> variables, Function& function);

  bool is_storage_buffer(ir::Value variable) const;

  ResourceId buffer(Descriptor descriptor);
  ResourceId shared_memory();
  /// Notes that the first `rows` of it are read.
  uint8_t constant_slot(Descriptor descriptor, uint32_t rows);
  /// `target` and `format` as TGSI writes them.
  ResourceId image(Descriptor descriptor, std::string_view target, std::string_view format);
  ResourceId sampler(Descriptor image, Descriptor sampler, std::string_view target, std::string_view type);

  /// Appends the declarations to the function, and the limits of virglrenderer's that they pass to `warnings`. Returns
  /// a line for each slot.
  std::string finish(std::vector<std::string>& warnings);

 private:
  using Place = std::pair<uint32_t, uint32_t>;  // set, binding
  struct Constants {
    Descriptor descriptor;
    uint32_t rows = 0;
  };

  Place place_of(ir::Value variable) const;
  std::string describe(Descriptor descriptor) const;
  uint32_t slot_of(Descriptor descriptor) const;
  bool is_coherent(Descriptor descriptor) const;

  const ir::Module& module_;
  Function& function_;
  const bool has_memory_model_;
  std::map<std::pair<bool, Place>, uint32_t> first_slots_;  ///< By whether it is a storage buffer.
  std::map<uint32_t, ResourceId> buffers_;
  std::map<uint32_t, Constants> constants_;
  std::map<Descriptor, ResourceId> images_;
  std::map<std::tuple<Descriptor, Descriptor, std::string>, ResourceId> samplers_;
  ResourceId shared_memory_;
  std::string declarations_, report_;
};

}  // namespace tepui::tgsi
