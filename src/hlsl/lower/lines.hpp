// Debug information: the text of the source files, and the line of each instruction.
#pragma once

#include <map>
#include <string_view>

#include "hlsl/tree/options.hpp"
#include "ir/module.hpp"
#include "source/sources.hpp"

namespace tepui::hlsl::lowering {

class Lines {
 public:
  /// Declares the module's sources.
  Lines(ir::Module& module, const Options& options, const source::Sources& sources);

  /// None without debug information.
  ir::Location locate(source::Position position);

 private:
  ir::Value file_named(std::string_view name);
  void declare_text(const source::File& file, uint32_t version);

  ir::Module& module_;
  const source::Sources& sources_;
  bool is_wanted_;
  std::map<std::string_view, ir::Value> files_;
  std::map<source::Position, ir::Location> locations_;
};

}  // namespace tepui::hlsl::lowering
