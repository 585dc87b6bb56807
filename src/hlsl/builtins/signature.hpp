// What the checker asks of a built-in function or method, and what it is told.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hlsl/tree/options.hpp"
#include "hlsl/tree/tree.hpp"

namespace tepui::hlsl::builtins {

/// A type, or else a number.
struct TemplateArgument {
  const Type* type = nullptr;
  int64_t number = 0;
  MatrixOrder order = MatrixOrder::ColumnMajor;

  bool operator==(const TemplateArgument&) const = default;
};

struct Request {
  Types& types;
  const Options& options;
  std::string_view name;  ///< With its namespace, as in "vk::RawBufferLoad".
  /// Before any conversion, so they may have literal types. An Enum has become its integer.
  List<const Expression*> arguments;
  List<TemplateArgument> template_arguments;
};

enum class Passing : uint8_t {
  Value,
  Out,
  InOut,
  Reference,  ///< The place itself, which must have the parameter's type, as the target of an atomic does.
};

struct Parameter {
  const Type* type = nullptr;  ///< Never a literal type.
  Passing passing = Passing::Value;
};

/// One built-in, made to fit a call. The checker converts each argument, and reports those that it cannot.
struct Signature {
  const BuiltinFunction* function = nullptr;
  const BuiltinMethod* method = nullptr;
  const Type* result = nullptr;
  std::vector<Parameter> parameters;  ///< One for each argument. A method's object is not among them.
  bool gives_place = false;           ///< A method whose result may be assigned.
};

/// The signature, or else why there is none.
struct Match {
  std::optional<Signature> signature;
  std::string problem;                  ///< Empty for "no overload takes these arguments".
  std::vector<std::string> candidates;  ///< As they would be declared.
};

}  // namespace tepui::hlsl::builtins
