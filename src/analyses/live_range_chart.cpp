// Draws the live ranges of variables as bars of text, under those of the loops.
#include <algorithm>

#include "analyses/variable_ranges.hpp"
#include "support/format.hpp"

namespace tepui::analyses {
namespace {

class Chart {
 public:
  Chart(const ir::Module& module, const ir::Code& code) : module_(module), code_(code) {}

  std::string draw() const {
    std::string text;
    for (const ir::Value at : code_.positions())
      if (code_[at].op == ir::Op::Loop)
        text += row("(loop)", {.first = at.index(), .last = code_[at].link.index() - 1}, '~');
    for (const VariableRange& variable : find_variable_ranges(module_, code_)) text += rows_of(variable);
    return text;
  }

 private:
  static constexpr size_t kColumns = 64;

  std::string rows_of(const VariableRange& variable) const {
    std::string name = module_.name(code_[variable.variable]);
    if (name.empty()) name = format("%{}", variable.variable.index());
    const LiveRange first = variable.components[0];
    if (std::ranges::all_of(variable.components, [&](LiveRange range) { return range == first; }))
      return row(name, first, '#');

    std::string text;
    for (size_t component = 0; component < variable.components.size(); ++component)
      text += row(name + '.' + "xyzw"[component], variable.components[component], '#');
    return text;
  }

  std::string row(const std::string& name, LiveRange range, char mark) const {
    std::string bar(std::min<size_t>(kColumns, code_.size()), '.');
    const auto column = [&](uint32_t position) { return position * bar.size() / code_.size(); };
    if (!range.empty()) std::fill(&bar[column(range.first)], &bar[column(range.last)] + 1, mark);
    return format("  {:<20} {}  {}\n", name, bar, describe(range));
  }

  std::string describe(LiveRange range) const {
    if (range.empty()) return "never written";
    const auto line = [&](uint32_t position) {
      const ir::Location location = code_[ir::Value::local(position)].location;
      return location ? module_.places[location].line : 0;
    };
    std::string text = format("{}-{}", range.first, range.last);
    if (line(range.first) != 0 && line(range.last) != 0)
      text += format(", lines {}-{}", line(range.first), line(range.last));
    return text;
  }

  const ir::Module& module_;
  const ir::Code& code_;
};

}  // namespace

std::string chart_live_ranges(const ir::Module& module) {
  std::string text;
  for (const ir::Function& function : module.functions)
    if (function.code.size() != 0)
      text += format("function {}\n{}", module.name(module[function.id]), Chart(module, function.code).draw());
  return text;
}

}  // namespace tepui::analyses
