// The way back from a module's instructions to the lines and variables of its source.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/report.hpp"

namespace tepui::report {

class Sources {
 public:
  /// Reads the files that the module holds, gives every instruction a location and every loop one of its own, and
  /// makes the module a traced one. Places and variables are added to `report` as they are asked for.
  Sources(ir::Module& module, Report& report);

  PlaceId place(ir::Location location);
  VariableId variable(const ir::Inst& value);

  /// The locations of the source's loops, in order.
  const std::vector<ir::Location>& loops() const { return loops_; }
  /// What inlining made `location` a copy of.
  ir::Location original(ir::Location location) const;

 private:
  using Line = std::pair<uint32_t, uint32_t>;  // a file, and a number

  uint32_t file_named(const std::string& name);
  void add_text(const std::string& name, std::string_view text);
  void read_texts();
  std::optional<Line> line_of(ir::Location location);
  ir::Location add_location(ir::Location like, Frame frame);
  void locate(ir::Function& function);
  void locate_in_listing();

  ir::Module& module_;
  Report& report_;
  std::map<std::string, uint32_t> files_;
  Table<ir::Location, Frame> frames_;
  std::vector<ir::Location> loops_;
  std::map<ir::Note, std::string> owners_;  ///< The function of each local name.
  std::map<std::vector<ir::Location>, PlaceId> places_;
  std::map<ir::Location, PlaceId> known_places_;
  std::map<std::pair<std::string, std::string>, VariableId> variables_;
};

/// As the source has it, without glslang's list of parameter types.
std::string function_name(const ir::Module& module, ir::Value function);

/// Names what front ends leave unnamed or misnamed. Returns the function that each local name belongs to. (names.cpp)
std::map<ir::Note, std::string> complete_names(ir::Module& module);

}  // namespace tepui::report
