#include "targets/tgsi/exits.hpp"

#include <algorithm>

namespace tepui::tgsi {

using ir::Op;
using ir::Value;

Exits::Exits(const ir::Code& code, Function& function) {
  find_breaks(code);
  add_flags(code, function);
}

const Exits::Loop* Exits::loop(Value header) const {
  const auto found = loops_.find(header);
  return found == loops_.end() ? nullptr : &found->second;
}

const Component* Exits::break_at(Value exit) const {
  const auto found = breaks_.find(exit);
  return found == breaks_.end() ? nullptr : &found->second;
}

void Exits::find_breaks(const ir::Code& code) {
  // For each open construct, the outermost whose end is reached by running off its region. None in a loop.
  std::vector<Value> reaches = {Value()};
  for (const Value at : code.positions()) {
    const ir::Inst& inst = code[at];
    if (inst.op == Op::Loop) {
      loops_[at];
      reaches.emplace_back();
    } else if (ir::opens_construct(inst.op)) {
      reaches.push_back(reaches.back() && code[inst.link.next()].op == Op::Unreachable ? reaches.back() : at);
    } else if (inst.op == Op::End) {
      reaches.pop_back();
    } else if (inst.op == Op::Exit && (!reaches.back() || inst.link < reaches.back())) {
      breaks_[at];
      loops_[inst.link];
    }
  }
}

void Exits::add_flags(const ir::Code& code, Function& function) {
  std::vector<Value> open;
  std::map<std::pair<Value, Value>, Component> flags;  // by a loop that is crossed, and the target
  for (const Value at : code.positions()) {
    const ir::Inst& inst = code[at];
    if (ir::opens_construct(inst.op) && loop(at)) open.push_back(at);
    if (inst.op == Op::End && loop(inst.link)) open.pop_back();
    if (inst.op != Op::Exit || !break_at(at) || open.back() == inst.link) continue;
    const auto outermost = std::ranges::upper_bound(open, inst.link);
    Component flag = flags.contains({*outermost, inst.link}) ? flags[{*outermost, inst.link}] : Component();
    if (!flag) loops_[*outermost].cleared.push_back(flag = function.add_variable());
    for (auto crossed = open.end(); crossed != outermost && flags.try_emplace({*--crossed, inst.link}, flag).second;)
      loops_[*crossed].tested.push_back(flag);
    breaks_[at] = flag;
  }
}

}  // namespace tepui::tgsi
