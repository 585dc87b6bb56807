// Lowers a shader, and turns its code into steps whose registers are numbered by linear scan.
#include "verify/program.hpp"

#include <algorithm>

#include "runtime/graphics_job.hpp"
#include "verify/checked_lowering.hpp"
#include "verify/marks.hpp"
#include "wave/entry_point.hpp"
#include "wave/legalization.hpp"

namespace tepui::verify {
namespace {

using ir::Op;

constexpr uint64_t kMaxStateBytes = 256 << 20;

constexpr std::pair<Op, Op> kOpenDerivatives[] = {
    {Op::DPdx, Op::DPdxCoarse}, {Op::DPdy, Op::DPdyCoarse}, {Op::Fwidth, Op::FwidthCoarse}};

/// The CPU starts outputs at zero, which Vulkan does not promise.
void leave_outputs_undefined(ir::Module& module) {
  for (const ir::Value global : module.global_values()) {
    const ir::Inst variable = module[global];
    if (variable.op != Op::Variable || variable.operand_count != 0) continue;
    if (module.storage_class(variable.type) != spv::StorageClass::Output) continue;
    const ir::Value copy =
        module.add_global(variable, {module.undef(module.pointee(variable.type))}, variable.literals());
    module.globals[global] = std::exchange(module.globals[copy], {});
  }
}

class StepBuilder {
 public:
  explicit StepBuilder(Program& program)
      : program_(program), code_(program.module.functions.front().code), last_use_(code_.size()), uses_(code_.size()) {
    program.steps.resize(code_.size());
  }

  void run() {
    find_structure();
    assign_registers();
    for (const ir::Value at : code_.positions()) fill(at);
  }

 private:
  Step& step(ir::Value at) { return program_.steps[at.index()]; }

  ir::Edge edge_at(ir::Value at) const {
    const Op op = code_[at].op;
    return op == Op::Loop || op == Op::Exit || op == Op::Repeat ? code_.edge(at) : ir::Edge();
  }

  /// A value that a loop uses and does not define lives to that loop's end.
  void use(ir::Value value, ir::Value at) {
    if (!value.is_local()) return;
    const auto loop = std::ranges::upper_bound(loops_, value);
    last_use_[value.index()] =
        std::max(last_use_[value.index()], (loop == loops_.end() ? at : code_[*loop].link).index());
    ++uses_[value.index()];
  }

  void find_structure() {
    std::vector<std::vector<ir::Value>> markers(1);  // For each open region, those that want to know its end.
    const auto close_region = [&](size_t end) {
      for (const ir::Value marker : markers.back()) step(marker).region_end = static_cast<uint32_t>(end);
      markers.pop_back();
    };
    for (const ir::Value at : code_.positions()) {
      const ir::Inst& inst = code_[at];
      if (inst.op == Op::Phi) continue;
      for (const ir::Value operand : inst.operands()) use(operand, at);
      const ir::Edge edge = edge_at(at);
      for (const ir::Value phi : edge.phis) {
        use(code_[phi].operand(edge.index), at);
        last_use_[phi.index()] = std::max({last_use_[phi.index()], phi.index(), at.index()});
      }
      if (inst.op == Op::Else || inst.op == Op::End) close_region(at.index());
      if (inst.op == Op::Loop) loops_.push_back(at);
      if (inst.op == Op::End && code_[inst.link].op == Op::Loop) loops_.pop_back();
      if (!is(inst.op, ir::Trait::Control)) continue;
      step(at).depth = ir::opens_construct(inst.op) ? static_cast<uint32_t>(markers.size()) : step(inst.link).depth;
      program_.depth = std::max(program_.depth, step(at).depth);
      if (ir::opens_construct(inst.op) || inst.op == Op::Else) markers.emplace_back();
      markers.back().push_back(at);
    }
    close_region(code_.size());
  }

  /// A phi has its register from its first edge on.
  void assign_registers() {
    std::vector<std::vector<uint32_t>> expiring(code_.size());
    std::vector<uint32_t> unused;
    std::vector<bool> assigned(code_.size());
    const auto assign = [&](ir::Value value) {
      if (assigned[value.index()]) return;
      assigned[value.index()] = true;
      if (unused.empty()) unused.push_back(program_.registers++);
      step(value).out = unused.back();
      unused.pop_back();
      expiring[std::max(last_use_[value.index()], value.index())].push_back(step(value).out);
    };
    for (const ir::Value at : code_.positions()) {
      for (const ir::Value phi : edge_at(at).phis) assign(phi);
      if (code_[at].type) assign(at);
      unused.insert(unused.end(), expiring[at.index()].begin(), expiring[at.index()].end());
    }
  }

  uint32_t register_of(ir::Value value) {
    if (value.is_local()) return step(value).out;
    const auto [place, is_new] = constants_.emplace(value, program_.registers);
    if (is_new) program_.constants.emplace_back(program_.registers++, program_.module.scalar_bits(value).value_or(0));
    return place->second;
  }

  void fill(ir::Value at) {
    const ir::Module& module = program_.module;
    const ir::Inst& inst = code_[at];
    Step& made = step(at);
    made.inst = &inst;
    if (inst.op == Op::Phi) return;
    TEPUI_ASSERT(inst.operand_count <= made.in.size());
    for (size_t i = 0; i < inst.operand_count; ++i) made.in[i] = register_of(inst.operand(i));
    if (inst.type) made.result = module.shape(inst.type);
    if (inst.operand_count != 0) made.input = module.shape(ir::definition(module, code_, inst.operand(0)).type);
    const ir::Edge edge = edge_at(at);
    for (const ir::Value phi : edge.phis)
      made.phis.emplace_back(step(phi).out, register_of(code_[phi].operand(edge.index)));
    if (inst.op == Op::WaveStore) program_.smallest_store = std::min(program_.smallest_store, ir::Access(inst).bytes);

    // A texel is loaded wherever its coordinates lead, and dropped afterwards if they were outside the image.
    const ir::Value chosen = inst.op == Op::Select ? inst.operand(1) : ir::Value();
    if (chosen.is_local() && code_[chosen].op == Op::WaveLoad && uses_[chosen.index()] == 1 && inst.operand(0) < chosen)
      step(chosen).wanted = made.in[0];
  }

  Program& program_;
  const ir::Code& code_;
  std::vector<uint32_t> last_use_, uses_;
  std::vector<ir::Value> loops_;  ///< Those that are open.
  std::map<ir::Value, uint32_t> constants_;
};

}  // namespace

uint32_t Program::bound_elements(const ir::Inst& variable) const {
  const auto number = [&](spv::Decoration which) {
    const std::optional<ir::Words> words = module.decoration(variable, which);
    return words ? words->front() : 0;
  };
  const auto found = bound_elements_.find({number(spv::Decoration::DescriptorSet), number(spv::Decoration::Binding)});
  return found != bound_elements_.end() ? found->second : kUnsizedElementsBound;
}

Program::Program(ir::Module flat, const runtime::Job& job, Options options)
    : checks_nans(options.checks_nans), module(std::move(flat)) {
  const auto count_element = [&](runtime::BindPoint at) {
    uint32_t& count = bound_elements_[{at.set, at.binding}];
    count = std::max(count, at.element + 1);
  };
  for (const runtime::Buffer& buffer : job.buffers) {
    if (buffer.bind_point) count_element(*buffer.bind_point);
    most_elements = std::max(most_elements, static_cast<uint32_t>(buffer.bytes.size()));
  }
  for (const runtime::Image& image : job.images) count_element(image.bind_point);
  for (const runtime::Sampler& sampler : job.samplers) count_element(sampler.bind_point);
  wave::check_entry_point(module, job.target ? spv::ExecutionModel::Fragment : spv::ExecutionModel::GLCompute);
  module.float_mode = ir::FloatMode::Exact;
  sees_subgroups = std::ranges::any_of(module.preamble, [](const ir::Inst& inst) {
    if (inst.op != ir::Op::Capability) return false;
    const std::string name = name_of(ir::OperandKind::Capability, inst.literal(0));
    return name.starts_with("GroupNonUniform") || name.starts_with("Subgroup");
  });
  for (ir::Inst& inst : module.functions.front().code) {
    for (const auto& [open, coarse] : kOpenDerivatives) {
      has_open_derivatives |= inst.op == open;
      if (options.coarse_derivatives && inst.op == open) inst.op = coarse;
    }
  }
  add_marks(*this);
  own_globals = module.globals.size();
  if (cpu::needs_graphics_lowering(module)) {
    leave_outputs_undefined(module);
    cpu::GraphicsOptions lowering = {.known = [&](const auto& binding) { return runtime::describe(job, binding); },
                                     .marks_precision = options.marks_precision};
    if (job.target)
      lowering.picture = {
          .formats = job.target->formats, .inputs = job.target->inputs, .input_reach = options.input_reach};
    graphics = cpu::lower_graphics(module, lowering);
  }
  legalize::run(module, {}, wave::kLegalization);
  interface = lower_with_checks(*this, options);
  StepBuilder(*this).run();
  if ((interface.private_size + uint64_t{8} * registers) * interface.subgroups() * options.lanes > kMaxStateBytes)
    fail("a workgroup's variables take more than {} MiB", kMaxStateBytes >> 20);
}

}  // namespace tepui::verify
