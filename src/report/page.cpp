// The report as a page. All of the user's text travels in one block of JSON, and the script puts it into the page only
// as text nodes. The script draws just the rows that are in view, so a long program costs little.
#include <nlohmann/json.hpp>

#include "report/graphs.hpp"
#include "report/report.hpp"
#include "support/format.hpp"

namespace tepui::report {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kStyle =
#include "report/page_style.inc"
    ;
constexpr std::string_view kScript =
#include "report/page_script.inc"
    ;

constexpr std::string_view kPage = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tepui report</title>
<style>{}</style>
</head>
<body>
<header><h1 id="input"></h1><span id="target"></span><span class="brand">Tepui report</span></header>
<div id="figures"></div>
<p id="remarks"></p>
<div id="plot" class="machine">
  <div id="legend"></div>
  <canvas id="pressure" title="Click to select, drag to zoom, double-click to zoom out"></canvas>
</div>
<nav>
  <button data-tab="code">Code</button>
  <button data-tab="ranges" class="machine">Live ranges</button>
  <button data-tab="loops">Loops</button>
  <button data-tab="spills" class="machine">Spills</button>
  <button data-tab="graphs" class="machine">Control flow</button>
  <span id="status"></span>
</nav>
<main>
<section id="tab-code">
  <div class="pane">
    <h2><span id="source-title"></span> <input id="find-source" type="search" placeholder="Find" aria-label="Find in the source"></h2>
    <div id="source" class="list"></div>
  </div>
  <div class="pane machine">
    <h2>Machine code <input id="find-code" type="search" placeholder="Find" aria-label="Find in the machine code"></h2>
    <div id="code" class="list"></div>
  </div>
  <aside id="details" class="machine"></aside>
</section>
<section id="tab-ranges"><div id="ranges" class="list"></div></section>
<section id="tab-loops"></section>
<section id="tab-spills"></section>
<section id="tab-graphs">
  <p id="graph-limit"></p>
  <div class="pane"><h2>Control-flow graph <small>orange blocks branch divergently; back edges are dashed</small></h2>
    <div class="drawing">{}</div></div>
  <div class="pane"><h2>Dominator tree</h2><div class="drawing">{}</div></div>
</section>
</main>
<script type="application/json" id="data">{}</script>
<script>{}</script>
</body>
</html>
)";

template <class Tag>
int64_t index_or_minus_one(Handle<Tag> handle) {
  return handle ? int64_t{handle.index()} : -1;
}

template <class Items, class Convert>
Json array_of(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json bank_data(const Bank& bank) {
  const auto range = [](const LiveRange& of) {
    return Json::array(
        {of.begin, of.end, of.registers, index_or_minus_one(of.variable), index_or_minus_one(of.definition)});
  };
  const auto spill = [](const Spill& of) {
    return Json::array({index_or_minus_one(of.variable), index_or_minus_one(of.definition), of.stores, of.reloads});
  };
  return {{"name", bank.name},
          {"used", bank.used},
          {"pressure", bank.pressure},
          {"ranges", array_of(bank.ranges, range)},
          {"spills", array_of(bank.spills, spill)}};
}

/// What there is much of is in arrays, in the order of its struct's members.
Json page_data(const Report& report, uint32_t drawn_blocks) {
  const auto file = [](const SourceFile& of) { return Json{{"name", of.name}, {"lines", of.lines}}; };
  const auto place = [](const Place& frames) {
    return array_of(frames, [](const Frame& of) { return Json::array({of.file, of.line, of.function}); });
  };
  const auto variable = [](const Variable& of) { return Json::array({of.name, of.function}); };
  const auto figure = [](const Figure& of) { return Json::array({of.label, of.value, of.notes}); };
  const auto loop = [](const Loop& of) {
    return Json::array({index_or_minus_one(of.place), of.trips, of.outcome, of.reason, of.copies});
  };
  const auto row = [](const Row& of) { return Json::array({of.text, index_or_minus_one(of.place), of.kind}); };
  const auto block = [](const Block& of) { return Json::array({of.begin, of.end}); };
  return {{"input", report.input},
          {"target", report.target},
          {"remarks", report.remarks},
          {"hasLines", report.has_lines},
          {"files", array_of(report.files, file)},
          {"places", array_of(report.places, place)},
          {"variables", array_of(report.variables, variable)},
          {"figures", array_of(report.figures, figure)},
          {"loops", array_of(report.loops, loop)},
          {"rows", array_of(report.rows, row)},
          {"banks", array_of(report.banks, bank_data)},
          {"divergent", array_of(report.divergent_branches, index_or_minus_one<PlaceIdTag>)},
          {"blocks", array_of(report.blocks, block)},
          {"drawnBlocks", drawn_blocks}};
}

/// Without a `<`, nothing in it can end its element.
std::string script_text(const Json& data) {
  std::string text;
  for (const char c : data.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    if (c == '<')
      text += "\\u003c";
    else
      text += c;
  }
  return text;
}

}  // namespace

std::string to_page(const Report& report) {
  const Drawings drawings = report.blocks.empty() ? Drawings() : draw_graphs(report);
  return format(kPage, kStyle, drawings.control_flow, drawings.dominators,
                script_text(page_data(report, drawings.blocks)), kScript);
}

}  // namespace tepui::report
