// The capabilities and extensions that the module declares. Each is declared once, however often it is asked for.
//
// Nobody needs to ask for those of 16- and 64-bit numbers, of their storage, or of non-uniform indexing.
#pragma once

#include <string_view>
#include <vector>

#include "hlsl/lower/reporter.hpp"
#include "hlsl/tree/options.hpp"
#include "ir/module.hpp"

namespace tepui::hlsl::lowering {

class Features {
 public:
  Features(ir::Module& module, const Options& options, const Reporter& reporter)
      : module_(module), options_(options), reporter_(reporter) {}

  /// Its extension has to be asked for apart.
  void require(spv::Capability capability);
  void require(spv::Capability capability, std::string_view extension);
  /// Does nothing if the module's version of SPIR-V has taken it in. It is an error if the options do not allow it.
  void require_extension(std::string_view extension);
  /// Whether require_extension() would succeed.
  bool allows(std::string_view extension) const;
  /// Whether the options name it, or the module's version of SPIR-V has taken it in. This is for an extension that
  /// changes the code, which DXC does not use unasked.
  bool is_asked_for(std::string_view extension) const;
  /// It is an error, which names `what`, if the target is older than Vulkan 1.`minor`.
  void require_vulkan(uint32_t minor, std::string_view what) const;

 private:
  bool is_in_core(std::string_view extension) const;

  ir::Module& module_;
  const Options& options_;
  const Reporter& reporter_;
  std::vector<std::string> extensions_;
};

}  // namespace tepui::hlsl::lowering
