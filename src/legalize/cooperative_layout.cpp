#include "legalize/cooperative_layout.hpp"

namespace tepui::legalize {
namespace {

/// Every operation is spelt out for each slot, so the code of a product grows with the cube of this.
constexpr uint64_t kMaxMatrixSide = 128;

/// The operands of the type.
enum MatrixParameter : uint8_t { kComponentType, kMatrixScope, kRows, kColumns };

}  // namespace

CooperativeLayout cooperative_layout(const ir::Module& module, ir::Type type, uint32_t lanes) {
  if (!is_cooperative_matrix(module, type)) fail("an operand is not a cooperative matrix");
  const ir::Inst& declaration = module[type];
  const auto parameter = [&](MatrixParameter which) { return module.scalar_bits(declaration.operand(which)); };
  if (parameter(kMatrixScope) != static_cast<uint64_t>(spv::Scope::Subgroup))
    fail("this target supports cooperative matrices in the scope of a subgroup only");

  const ir::Type component = as_type(declaration.operand(kComponentType));
  const ir::Shape shape = module.shape(component);
  if (shape.length != 1 || shape.kind == ir::Kind::Bool)
    fail("this target supports cooperative matrices of integers and IEEE floats only");

  const uint64_t rows = parameter(kRows).value_or(0);
  const uint64_t columns = parameter(kColumns).value_or(0);
  if (rows == 0 || columns == 0 || rows > kMaxMatrixSide || columns > kMaxMatrixSide)
    fail("a cooperative matrix is {}x{}; each side must be from 1 to the limit of {}", rows, columns, kMaxMatrixSide);
  return {.component = component,
          .rows = static_cast<uint32_t>(rows),
          .columns = static_cast<uint32_t>(columns),
          .lanes = lanes};
}

}  // namespace tepui::legalize
