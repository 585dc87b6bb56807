// The functions of the module. An HLSL function has one instance for each entry point that reaches it, and for each way
// in which its arguments are passed: a reference has the type of the memory that it points to, and a global place, such
// as a resource, is built into the instance. So every call is well typed, and most resources never become values.
//
// A call only puts its instance on a list, so a long chain of calls needs no recursion.
#pragma once

#include <deque>
#include <map>
#include <tuple>

#include "hlsl/lower/context.hpp"
#include "hlsl/lower/parameter_uses.hpp"

namespace tepui::hlsl::lowering {

class Instances {
 public:
  explicit Instances(Context& context) : context_(context), uses_(context.unit) {}

  /// A function's header.
  ir::Value declare(std::string_view name, ir::Type result, List<ir::Type> parameters = {},
                    List<Decoration> decorations = {});
  /// As call() of context.hpp.
  Value call(const Function& function, List<Place> arguments);
  void add_export(const Function& function);
  /// Lowers the instances that have been asked for, and those that they call. Later calls get new ones.
  void lower_all();

  ParameterUses::Use use_of(const Function& function, const Variable& parameter) {
    return uses_.of(function, parameter);
  }
  /// Whether an `in` parameter can stand for this place, which then need not be loaded.
  bool can_stand_for(const Place& place);

 private:
  enum class Passing : uint8_t { ByValue, ByPointer, BuiltIn };
  struct Parameter {
    Passing passing = Passing::ByValue;
    ir::Type type;  ///< In the IR, unless it is built in.
    Place place;    ///< What is built in. For a pointer, all but the pointer.
  };
  struct Instance {
    const Function* function = nullptr;
    std::vector<Parameter> parameters;
    ir::Value id;
    bool is_exported = false;
  };
  /// Only looked up, so the order of addresses has no effect.
  using ParameterKey = std::tuple<ir::Type, ir::Value, const Access*, Layout, MatrixOrder, uint32_t>;

  bool is_reference(const Variable& parameter);
  ir::Value instance_of(const Function& function, std::vector<Parameter> parameters);
  ir::Value add(Instance instance);
  void lower(const Instance& instance);

  Context& context_;
  ParameterUses uses_;
  std::map<std::pair<uint32_t, std::vector<ParameterKey>>, ir::Value> known_;
  std::deque<Instance> instances_;
  size_t lowered_ = 0;
};

/// Whether any function may use it.
inline bool is_global(const Place& place) {
  return place.access ? place.access->is_global() : place.pointer.is_global();
}

}  // namespace tepui::hlsl::lowering
