// What all parts of lowering share. parts.hpp says what each of them does.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "hlsl/lower/emitter.hpp"
#include "hlsl/lower/features.hpp"
#include "hlsl/lower/places.hpp"
#include "hlsl/lower/reporter.hpp"
#include "hlsl/lower/stage_limits.hpp"
#include "hlsl/lower/type_map.hpp"

namespace tepui::hlsl::lowering {

class Interface;  // in interface/
class Instances;  // instances.hpp
class Lines;      // lines.hpp
class Variables;  // variables.hpp

/// An entry point of the module. The functions that it reaches are lowered for it alone.
struct Entry {
  const EntryPoint* source = nullptr;  ///< Null while a library's exports are lowered.
  ir::Value id;                        ///< Of its wrapper, which is the operand of its execution modes.
  // lower_entry_point() sets these three before anything else.
  Stage stage = Stage::Library;
  spv::ExecutionModel model = spv::ExecutionModel::GLCompute;
  std::string name;
  /// To be listed in its interface even if no code uses them. Those that it uses are added in the end.
  std::vector<ir::Value> variables;
  std::set<std::vector<uint32_t>> modes;  ///< Those that add_mode() has declared.
};

struct Context {
  Context(Unit& checked, const Options& given, const source::Sources& sources, source::Diagnostics& diagnostics);
  Context(const Context&) = delete;
  ~Context();

  /// The one that is being lowered.
  Entry& entry() { return entries.back(); }
  /// Gives it an execution mode, unless it has that one.
  void add_mode(spv::ExecutionMode mode, ir::Words literals = {});

  Unit& unit;
  const Options& options;
  Reporter reporter;
  ir::Module module;
  Features features;
  TypeMap types;
  Emitter code;
  std::deque<Entry> entries;
  /// Set by begin_module().
  std::shared_ptr<Interface> interface;
  /// The one struct of all buffers' counters. objects/ makes it when it is first needed.
  ir::Type counter_block;
  std::vector<Misplaced> misplaced;

  // Only for the files of this folder
  std::unique_ptr<Lines> lines;
  std::unique_ptr<Variables> variables;
  std::unique_ptr<Instances> instances;
};

/// For a wrapper: runs the initializers of the static variables.
void initialize_statics(Context& context);
/// For a wrapper: calls a function, with a place for each parameter. The function works on those of `out` and `inout`
/// parameters directly if they are pointers or global Accesses, and else on a copy. constant_place() passes a value.
Value call(Context& context, const Function& function, List<Place> arguments);
/// As the statement.
void discard(Context& context);
/// A global that is the constant or the specialization constant that a scalar expression gives, or else an error.
ir::Value global_constant(Context& context, const Expression& expression);

}  // namespace tepui::hlsl::lowering
