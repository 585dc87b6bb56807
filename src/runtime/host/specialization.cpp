#include "runtime/host/specialization.hpp"

#include <algorithm>
#include <cstring>

namespace tepui::runtime::host {

void set_defaults(ir::Module& module, std::span<const Specialization> specializations) {
  for (const ir::Value global : module.global_values()) {
    const ir::Op op = module[global].op;
    if (op != ir::Op::SpecConstant && op != ir::Op::SpecConstantTrue && op != ir::Op::SpecConstantFalse) continue;
    const std::optional<ir::Words> id = module.decoration(module[global], spv::Decoration::SpecId);
    const auto given =
        id ? std::ranges::find(specializations, id->front(), &Specialization::id) : specializations.end();
    if (given == specializations.end() || given->bytes.empty()) continue;

    uint64_t bits = 0;
    std::memcpy(&bits, given->bytes.data(), std::min(given->bytes.size(), sizeof bits));
    if (op == ir::Op::SpecConstant) {
      const ir::Value constant = module.constant(module[global].type, bits);
      std::ranges::copy(module[constant].literals(), module.globals[global].literals().begin());
    } else {
      module.globals[global].op = bits != 0 ? ir::Op::SpecConstantTrue : ir::Op::SpecConstantFalse;
    }
  }
}

}  // namespace tepui::runtime::host
