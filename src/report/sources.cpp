// Source text comes only from the module, never from the files that it names. Linear in the module.
#include "report/sources.hpp"

#include <algorithm>

#include "ir/text.hpp"
#include "support/text.hpp"

namespace tepui::report {
namespace {

constexpr auto kDebugSourceContinued = ir::DebugOp(102);
constexpr size_t kMaxFrames = 12;

std::string string_of(const ir::Module& module, ir::Value string) {
  return module[string].op == ir::Op::String ? ir::decode_string(module[string].literals()) : "";
}

template <class Visit>
void for_each_line(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    visit(text.substr(0, end != 0 && text[end - 1] == '\r' ? end - 1 : end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

struct LineDirective {
  uint32_t number;
  std::string_view file;
};

std::optional<LineDirective> line_directive(std::string_view line) {
  if (line = trim(line); !line.starts_with('#')) return std::nullopt;
  const std::vector<std::string_view> words = split(line.substr(1), " \t");
  const auto number = words.size() > 1 && words[0] == "line" ? parse_number<uint32_t>(words[1]) : std::nullopt;
  if (!number) return std::nullopt;
  const size_t open = line.find('"'), close = line.rfind('"');
  return LineDirective{*number, open == close ? "" : line.substr(open + 1, close - open - 1)};
}

}  // namespace

std::string function_name(const ir::Module& module, ir::Value function) {
  std::string name = module.name(module[function]);
  name = name.substr(0, name.find('('));
  for (const std::string_view prefix : {"@", "src."})  // glslang's and DXC's, for an HLSL entry function
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  return name.empty() ? format("function {}", module.function_index(function)) : name;
}

Sources::Sources(ir::Module& module, Report& report) : module_(module), report_(report) {
  read_texts();
  for (const ir::Function& function : module.functions)
    for (const ir::Inst& inst : function.code) report.has_lines = report.has_lines || line_of(inst.location);
  if (report.has_lines) {
    for (ir::Function& function : module.functions) locate(function);
    if (std::ranges::all_of(report.files, [](const SourceFile& file) { return file.lines.empty(); }))
      report.remarks.emplace_back("The input has line numbers, but does not hold the text of its source.");
  } else {
    locate_in_listing();
    report.remarks = {
        "The input has no line information, so lines are those of its IR, which the page shows.",
        "For source lines, report on the GLSL or HLSL, or make SPIR-V with glslang -g, glslc -g or dxc -Zi."};
  }
  owners_ = complete_names(module);
  module.is_traced = true;
}

uint32_t Sources::file_named(const std::string& name) {
  const auto [entry, is_new] = files_.try_emplace(name, static_cast<uint32_t>(report_.files.size()));
  if (is_new) report_.files.push_back({name.empty() ? report_.input : name});
  return entry->second;
}

/// The lines go where `#line` sends them, since that is what the locations say.
void Sources::add_text(const std::string& name, std::string_view text) {
  uint32_t file = file_named(name), number = 1;
  for_each_line(text, [&](std::string_view line) {
    const std::optional<LineDirective> directive = line_directive(line);
    if (!directive) return void(report_.files[file].lines[number++] = line);
    const bool stays = directive->file.empty() || file_named(std::string(directive->file)) == file;
    auto& lines = report_.files[file].lines;
    if (stays && directive->number == 1) lines.clear();  // what came before is a tool's preamble
    if (!stays) file = file_named(std::string(directive->file));
    number = directive->number;
  });
}

void Sources::read_texts() {
  std::vector<std::pair<std::string, std::string>> texts;
  for (const ir::Inst& inst : module_.preamble) {
    if (inst.op == ir::Op::Source && inst.operand_count != 0 && inst.literal_count > 2)
      texts.emplace_back(string_of(module_, inst.operand(0)), ir::decode_string(inst.literals().subspan(2)));
    if (inst.op == ir::Op::SourceContinued && !texts.empty()) texts.back().second += ir::decode_string(inst.literals());
  }
  for (const ir::Inst& inst : module_.globals) {
    if (is_debug(inst, ir::DebugOp::Source) && inst.operand_count > 2)
      texts.emplace_back(string_of(module_, inst.operand(1)), string_of(module_, inst.operand(2)));
    if (is_debug(inst, kDebugSourceContinued) && inst.operand_count > 1 && !texts.empty())
      texts.back().second += string_of(module_, inst.operand(1));
  }
  for (const auto& [name, text] : texts) add_text(name, text);
}

std::optional<Sources::Line> Sources::line_of(ir::Location location) {
  if (!location) return std::nullopt;
  const ir::Place& place = module_.places[location];
  ir::Value file = place.file;
  uint32_t line = place.line;
  if (const ir::Value source = place.debug_line[0]; source && module_[source].operand_count > 1) {
    file = module_[source].operand(1);
    line = static_cast<uint32_t>(module_.scalar_bits(place.debug_line[1]).value_or(0));
  }
  if (!file || line == 0) return std::nullopt;
  return Line(file_named(string_of(module_, file)), line);
}

ir::Location Sources::add_location(ir::Location like, Frame frame) {
  const ir::Location added = module_.places.add(like ? ir::Place(module_.places[like]) : ir::Place());
  frames_.resize(module_.places.size());
  frames_[added] = std::move(frame);
  return added;
}

/// An instruction without a line takes the last one before it, or else the function's first.
void Sources::locate(ir::Function& function) {
  const std::string name = function_name(module_, function.id);
  const auto first =
      std::ranges::find_if(function.code, [&](const ir::Inst& inst) { return line_of(inst.location).has_value(); });
  Line line = first != function.code.end() ? *line_of(first->location) : Line(file_named("(no lines)"), 0);
  ir::Location old, current;
  for (ir::Inst& inst : function.code) {
    if (!current || inst.location != old) {
      line = line_of(old = inst.location).value_or(line);
      current = add_location(old, {line.first, line.second, name});
    }
    inst.location = inst.op == ir::Op::Loop ? loops_.emplace_back(add_location(old, frames_[current])) : current;
  }
}

/// The IR's text has a line for each instruction, after one for its function.
void Sources::locate_in_listing() {
  files_.clear();
  report_.files = {{"IR"}};
  std::vector<uint32_t> starts;
  uint32_t number = 0;
  for_each_line(ir::print(module_), [&](std::string_view line) {
    report_.files[0].lines[++number] = line;
    if (line.starts_with("function ")) starts.push_back(number);
  });
  for (ir::Function& function : module_.functions) {
    const std::string name = function_name(module_, function.id);
    number = starts.at(module_.function_index(function.id));
    report_.files[0].lines[number] += "    ; " + name;
    for (ir::Inst& inst : function.code) {
      inst.location = add_location(inst.location, {0, ++number, name});
      if (inst.op == ir::Op::Loop) loops_.push_back(inst.location);
    }
  }
}

ir::Location Sources::original(ir::Location location) const {
  while (location && module_.places[location].copy_of) location = module_.places[location].copy_of;
  return location;
}

PlaceId Sources::place(ir::Location location) {
  if (!location) return {};
  if (const auto known = known_places_.find(location); known != known_places_.end()) return known->second;
  std::vector<ir::Location> stack;
  for (std::vector<ir::Location> pending{location}; !pending.empty() && stack.size() < kMaxFrames;) {
    const ir::Location next = pending.back();
    pending.pop_back();
    if (const ir::Place& place = module_.places[next]; place.copy_of)
      pending.insert(pending.end(), {place.call, place.copy_of});
    else
      stack.push_back(next);
  }
  const auto [entry, is_new] = places_.try_emplace(stack, report_.places.size());
  if (is_new) {
    Place& place = report_.places.emplace_back();
    for (const ir::Location each : stack) place.push_back(frames_.at(each.index()));
  }
  return known_places_[location] = entry->second;
}

VariableId Sources::variable(const ir::Inst& value) {
  const ir::Note note = module_.name_note(value);
  const std::string name = module_.name({.notes = note});
  if (name.empty()) return {};
  const auto owner = owners_.find(note);
  const std::string function = owner == owners_.end() ? "" : owner->second;
  const auto [entry, is_new] = variables_.try_emplace({name, function}, report_.variables.size());
  if (is_new) report_.variables.push_back({name, function});
  return entry->second;
}

}  // namespace tepui::report
