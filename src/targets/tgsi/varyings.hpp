// A stage's inputs and outputs as IN, OUT and SV registers, which are declared as they are used. A variable is seen as
// rows, one for each scalar or vector in it. Location N is GENERIC[N], a vertex shader's IN[N], or COLOR[N].
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyses/locations.hpp"
#include "ir/module.hpp"
#include "targets/tgsi/builder.hpp"

namespace tepui::tgsi {

class Varyings {
 public:
  Varyings(const ir::Module& module, const ir::Code& code, Function& function, Builder& builder);

  spv::ExecutionModel stage() const { return stage_; }

  Components read(ir::Value variable, uint32_t row);
  /// Writes the row's components from `first` on, but for those that are undefined.
  void write(ir::Value variable, uint32_t row, uint32_t first, Components value);
  /// Appends the declarations to the function.
  void finish();

 private:
  struct Row : analyses::VaryingPart {
    uint32_t length = 0;
    bool is_integer = false;
  };

  std::vector<Row> lay_out(const ir::Inst& variable) const;
  const Row& row_of(ir::Value variable, uint32_t row);
  void count_distances(const ir::Code& code);
  Components registers(File file, uint32_t index, uint32_t first, uint32_t count);
  Components input(const std::string& semantic, uint32_t first, uint32_t count);
  Components system_value(std::string_view semantic, uint32_t count);
  Components read_built_in(const Row& row);
  std::pair<std::string, uint32_t> output_of(const Row& row);

  const ir::Module& module_;
  Function& function_;
  Builder& builder_;
  spv::ExecutionModel stage_ = spv::ExecutionModel::Max;
  std::map<ir::Value, std::vector<Row>> rows_;
  std::map<std::string, uint32_t> inputs_, outputs_, system_values_;  ///< By semantic.
  std::set<uint32_t> attributes_;
  std::set<std::string> invariant_outputs_;
  uint32_t clip_distances_ = 0, cull_distances_ = 0;  ///< Of the arrays that are used.
};

}  // namespace tepui::tgsi
