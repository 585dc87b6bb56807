// Spells out the geometric functions, by the formulas of the GLSL specification. What is left is Dot, and operations
// that work component by component. Linear.
#include "legalize/formula.hpp"
#include "legalize/legalize.hpp"
#include "legalize/replace.hpp"

namespace tepui::legalize {
namespace {

using ir::Op;
using ir::Value;

bool is_geometric(Op op) {
  return op == Op::Length || op == Op::Distance || op == Op::Normalize || op == Op::Cross || op == Op::FaceForward ||
         op == Op::Reflect || op == Op::Refract;
}

Value length(const Formula& f, Value x) {
  if (f.builder().shape_of(x).length == 1) return f.apply(Op::FAbs, {x});
  return f.apply(Op::Sqrt, {f.dot(x, x)});
}

Value normalize(const Formula& f, Value x) { return f.multiply(x, f.apply(Op::InverseSqrt, {f.dot(x, x)})); }

Value face_forward(const Formula& f, Value normal, Value incident, Value reference) {
  const Value cosine = f.dot(reference, incident);
  return f.if_negative(cosine, normal, f.negate(normal));
}

Value reflect(const Formula& f, Value incident, Value normal) {
  const Value cosine = f.dot(normal, incident);
  const Value twice = f.multiply(cosine, f.constant(cosine, 2));
  return f.subtract(incident, f.multiply(normal, twice));
}

/// The ratio of the indices of refraction may have another width than the vectors.
Value refract(const Formula& f, Value incident, Value normal, Value ratio) {
  const Value cosine = f.dot(normal, incident);
  const Value eta = f.convert(ratio, f.builder().type_of(cosine));
  const Value one = f.constant(cosine, 1);
  const Value eta_squared = f.multiply(eta, eta);
  const Value sine_squared = f.subtract(one, f.multiply(cosine, cosine));
  // This is the squared cosine of the refracted ray. It is negative where all of the light is reflected.
  const Value k = f.subtract(one, f.multiply(eta_squared, sine_squared));
  const Value scaled_cosine = f.multiply(eta, cosine);
  const Value along_normal = f.add(scaled_cosine, f.apply(Op::Sqrt, {k}));
  const Value scaled_incident = f.multiply(incident, eta);
  const Value refracted = f.subtract(scaled_incident, f.multiply(normal, along_normal));
  return f.if_negative(k, f.constant(refracted, 0), refracted);
}

Value geometric_formula(const Formula& f, Op op, ir::Values x) {
  switch (op) {
    case Op::Length: return length(f, x[0]);
    case Op::Distance: return length(f, f.subtract(x[0], x[1]));
    case Op::Normalize: return normalize(f, x[0]);
    case Op::Cross: return f.cross(x[0], x[1]);
    case Op::FaceForward: return face_forward(f, x[0], x[1], x[2]);
    case Op::Reflect: return reflect(f, x[0], x[1]);
    default: return refract(f, x[0], x[1], x[2]);
  }
}

Value replace_geometric(ir::Builder& builder, const ir::Inst& inst, ir::Values operands) {
  const Formula f(builder, inst);
  FixedVector<Value, 3> widened;
  for (const Value operand : operands) widened.push_back(f.widen(operand));
  return f.convert(geometric_formula(f, inst.op, widened), inst.type);
}

}  // namespace

bool expand_geometry(ir::Module& module, ir::Code& code, const passes::CostModel& /*costs*/) {
  const auto is_illegal = [&](const ir::Inst& inst) {
    return is_geometric(inst.op) && has_plain_operands(module, code, inst);
  };
  return replace_each(module, code, is_illegal, replace_geometric);
}

}  // namespace tepui::legalize
