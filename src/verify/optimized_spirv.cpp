#include "verify/optimized_spirv.hpp"

#include <algorithm>
#include <cmath>

namespace tepui::verify {
namespace {

constexpr uint32_t kRunsWithHalves = 4;
constexpr uint32_t kRunsWithGarbage = 6;

bool has_relaxed_values(const ir::Module& flat) {
  const auto is_relaxed = [](const ir::Inst& inst) { return has(inst.flags, ir::Flags::RelaxedPrecision); };
  return std::ranges::any_of(flat.functions.front().code, is_relaxed);
}

class OptimizedCheck {
 public:
  OptimizedCheck(Spread& source, TestedShader& optimized)
      : source_(source), optimized_(optimized), outputs_(source.outputs()) {}

  std::optional<std::string> check() {
    const auto [trace, got] = run({});
    if (trace.fault && source_.may_fault()) return std::nullopt;
    if (trace.fault) return format("in Tepui's SPIR-V, and not in the unoptimized shader, {}", trace.fault->text);
    for (const OutputCell& cell : outputs_.differences(source_.usual(), got)) {
      if (!source_.explain(cell, value(cell, source_.usual()), value(cell, got), true))
        return describe(cell, value(cell, got), "");
    }
    std::optional<std::string> complaint;
    if (trace.undefined != 0)
      complaint = with_freedoms(Freedom::Undefined, kRunsWithGarbage, " with garbage for undefined results");
    if (!complaint && has_relaxed_values(optimized_.flat()))
      complaint =
          with_freedoms(Freedom::Rounding | Freedom::Precision, kRunsWithHalves, " with mediump floats as halves");
    return complaint;
  }

 private:
  /// A right optimization may change what a freedom does in one run, as when regrouped halves send a comparison the
  /// other way. So a value is wrong only if it is wrong in every run.
  std::optional<std::string> with_freedoms(Freedom freedoms, uint32_t runs, std::string_view how) {
    std::vector<Contents> results = {run(Variation::flushing(freedoms, 0)).second};
    const std::vector<OutputCell> cells = outputs_.differences(source_.usual(), results.front());
    for (uint32_t number = 1; number < runs && !cells.empty(); ++number)
      results.push_back(run(Variation::flushing(freedoms, number)).second);
    for (const OutputCell& cell : cells) {
      const data::Number usual = value(cell, source_.usual());
      const auto is_right = [&](const Contents& got) {
        return is_same(usual, value(cell, got)) ||
               (has(freedoms, Freedom::Precision) && source_.halves_may_give(cell, value(cell, got)));
      };
      const auto is_excused = [&](const Contents& got) {
        return source_.explain(cell, usual, value(cell, got), true).has_value();
      };
      if (std::ranges::none_of(results, is_right) && std::ranges::none_of(results, is_excused))
        return describe(cell, value(cell, results.front()), how);
    }
    return std::nullopt;
  }

  data::Number value(const OutputCell& cell, const Contents& contents) const {
    return outputs_.value_of(cell, contents[cell.resource]);
  }

  std::pair<Trace, Contents> run(Variation variation) {
    Program::Options options = source_.options();
    options.marks_precision = has(variation.freedoms, Freedom::Precision);
    runtime::Job job = source_.job();
    // Both arms of an If may now run, and the marks of precision are steps too.
    const Limit limit = {32 * source_.trace().work + 1'000'000};
    Trace trace = interpret(optimized_.program(job, options), source_.reflection(), job, limit, variation);
    return {std::move(trace), contents_of(std::move(job))};
  }

  std::string describe(const OutputCell& cell, data::Number got, std::string_view how) const {
    return format("{} is {} in Tepui's SPIR-V, and {} unoptimized, when both are interpreted{}", outputs_.name_of(cell),
                  data::text_of(cell.type, got), data::text_of(cell.type, value(cell, source_.usual())), how);
  }

  Spread& source_;
  TestedShader& optimized_;
  const Outputs& outputs_;
};

}  // namespace

std::optional<std::string> check_optimized(Spread& source, TestedShader& optimized) {
  if (source.trace().fault) return std::nullopt;
  return OptimizedCheck(source, optimized).check();
}

}  // namespace tepui::verify
