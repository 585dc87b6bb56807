// The inputs or the outputs of one stage that have locations, and which of their parts its code touches. It is for
// link_stages.hpp.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analyses/locations.hpp"
#include "ir/memory.hpp"

namespace tepui::passes {

/// Counts the words of all locations: four times the location, plus the component.
using VaryingWord = uint64_t;

class Varyings {
 public:
  /// A scalar or a vector.
  struct Part : analyses::VaryingPart {
    ir::Value variable;
    std::vector<uint32_t> indices;  ///< That lead to it, after that of the vertex if there is one.
    bool is_relaxed = false;
    bool is_read = false;  ///< Or used in any other way than as the target of a plain store.

    VaryingWord first_word() const { return VaryingWord{location} * analyses::kWordsInLocation + component; }
  };

  struct Variable {
    size_t first_part = 0, part_count = 0;
    ir::Type type;            ///< For one vertex.
    bool is_arrayed = false;  ///< It has an element for each vertex or primitive.
    bool is_read = false;
    bool is_only_loaded_and_stored = true;
  };

  /// The parts that a pointer may reach.
  struct Reach {
    size_t first_part = 0, part_count = 0;
    bool is_exact = false;  ///< It points to that one part, or to its `component`.
    std::optional<uint32_t> component;
  };

  /// `module` has one entry point. Linear.
  Varyings(const ir::Module& module, spv::StorageClass storage);

  /// None for a pointer to anything else.
  std::optional<Reach> reach_of(const ir::Code& code, ir::Value pointer) const;

  std::vector<Part> parts;
  std::map<ir::Value, Variable> variables;
  /// False if some variable's place is not known, as where its length is a specialization constant.
  bool is_complete = true;

 private:
  void add_variable(spv::ExecutionModel stage, ir::Value global);
  void number_parts(ir::Type type, std::vector<uint32_t>& indices, bool is_relaxed, size_t& next);
  size_t count_parts(ir::Type type) const;
  void note_uses(const ir::Code& code);

  const ir::Module& module_;
};

inline bool is_plain_store(const ir::Inst& inst) {
  return inst.op == ir::Op::Store && ir::is_plain_access(inst.literals());
}

}  // namespace tepui::passes
