// The style sheet of the report's page.
// clang-format off
R"css(
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --panel: #fff; --ink: #1d2430; --faint: #6b7585; --rule: #dde1e8;
  --vector: #2f6fde; --scalar: #1a9873; --divergent: #d9660b; --spill: #cc2f4f; --loop: #8150d0;
  --chosen: #ffe9a3; --linked: #fff6d6; --hover: #eef2f8;
  --mono: 12px/18px ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
  --gutter: 220px;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14171c; --panel: #1c2027; --ink: #dfe4ec; --faint: #8d97a8; --rule: #313844;
    --vector: #6ba1ff; --scalar: #43c79f; --divergent: #f59b4c; --spill: #ff6f8b; --loop: #b693f5;
    --chosen: #5c4c14; --linked: #38321c; --hover: #262c36;
  }
}
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body {
  margin: 0; padding: 12px 16px; height: 100vh; min-height: 620px; display: flex; flex-direction: column; gap: 8px;
  background: var(--page); color: var(--ink); font: 13px/1.4 system-ui, "Segoe UI", Helvetica, Arial, sans-serif;
}
header { display: flex; align-items: baseline; gap: 12px; white-space: nowrap; }
h1 { margin: 0; font-size: 18px; overflow: hidden; text-overflow: ellipsis; }
#target, .brand, small, .faint, #status { color: var(--faint); font-weight: normal; }
.brand { margin-left: auto; }

.figure, #plot, section { background: var(--panel); border: 1px solid var(--rule); border-radius: 6px; }
#figures { display: flex; flex-wrap: wrap; gap: 8px; }
.figure { flex: 1 1 auto; padding: 6px 12px; }
.figure b { display: block; font-size: 17px; }
.figure small { display: block; font-size: 12px; }
#remarks:empty, #graph-limit:empty { display: none; }
#remarks, #graph-limit { margin: 0; padding: 4px 12px; border-radius: 6px; background: var(--linked); }

/* The plot and the live ranges share their horizontal axis. */
#plot { display: flex; flex: none; height: 124px; overflow-y: scroll; scrollbar-color: transparent transparent; }
#legend { width: var(--gutter); flex: none; padding: 8px 12px; }
#legend div { cursor: pointer; white-space: nowrap; }
#legend i { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px; }
#pressure { flex: 1; min-width: 0; cursor: crosshair; }

nav { display: flex; align-items: center; gap: 4px; }
nav button { padding: 4px 12px; border: 0; border-radius: 6px; background: none; color: inherit; font: inherit; cursor: pointer; }
nav button:hover { background: var(--rule); }
nav button.open { background: var(--ink); color: var(--panel); }
#status { margin-left: auto; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
main { flex: 1; min-height: 0; }
section { height: 100%; overflow: auto; }
#tab-code, #tab-ranges { display: flex; overflow: hidden; }
#tab-graphs { display: grid; grid-template: auto minmax(0, 1fr) / 1fr 1fr; overflow: hidden; }
#graph-limit { grid-column: span 2; border-radius: 0; }
#tab-graphs .pane { grid-row: 2; }
.pane { flex: 1; min-width: 0; display: flex; flex-direction: column; }
#tab-code .pane:first-child { flex: 1.3; }
.pane + .pane, aside { border-left: 1px solid var(--rule); }
h2 { display: flex; align-items: center; justify-content: space-between; flex: none; height: 32px; margin: 0; padding: 0 12px;
     border-bottom: 1px solid var(--rule); font-size: 13px; }
input { width: 140px; padding: 2px 6px; border: 1px solid var(--rule); border-radius: 4px; background: none; color: inherit; font: inherit; }
input.missing { border-color: var(--spill); }

.list { flex: 1; position: relative; overflow: auto; font: var(--mono); }
#ranges { overflow: hidden scroll; }
.window { position: absolute; left: 0; min-width: 100%; }
.row { display: flex; height: 18px; white-space: pre; tab-size: 4; cursor: pointer; }
.row > * { flex: none; }
.row:hover, tr.link:hover, aside .link:hover { background: var(--hover); }
.row.linked { background: var(--linked); }
.row.chosen { background: var(--chosen); }
.row.current { box-shadow: inset 3px 0 var(--ink); }
.row.title { padding-left: 12px; background: var(--page); font-weight: bold; cursor: default; }
.row.idle .text, .row.label .text { color: var(--faint); }
.number { width: 52px; padding-right: 8px; color: var(--faint); text-align: right; }
.heat { width: 38px; margin-right: 10px; padding-right: 4px; text-align: right; color: var(--faint); font-size: 11px;
        background: linear-gradient(to left, color-mix(in srgb, var(--vector) 26%, transparent) var(--share, 0%), transparent 0); }
.heat.peak { color: var(--ink); font-weight: bold; }
#code .row:not(.label) .text { padding-left: 14px; }
.tag { position: sticky; right: 4px; background: var(--panel);
       height: 14px; margin: 2px 0 0 10px; padding: 0 6px; border: 1px solid; border-radius: 7px; font: 10px/12px system-ui, sans-serif; }
.tag.divergent, .row.divergent .text { color: var(--divergent); }
.tag.spill, .tag.reload { color: var(--spill); }
.tag.loop { color: var(--loop); }
#source .row.divergent .text { color: inherit; }
#source .row.divergent .number { color: var(--divergent); font-weight: bold; }
.holder { width: var(--gutter); padding: 0 12px; overflow: hidden; text-overflow: ellipsis; }
#ranges .window { width: 100%; }
#ranges canvas { flex: 1; min-width: 0; height: 18px; }

aside { width: 290px; flex: none; padding: 0 0 12px; overflow: auto; }
aside h3 { margin: 10px 12px 2px; font-size: 13px; }
aside h3::first-letter { text-transform: uppercase; }
aside p { margin: 0; padding: 1px 12px; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
aside .amount { display: inline-block; width: 30px; margin: 0 8px 0 -38px; text-align: right; font-weight: bold; }
aside .held { padding-left: 44px; }
.link { cursor: pointer; }
section > p.faint { margin: 12px; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 5px 12px; border-bottom: 1px solid var(--rule); text-align: left; vertical-align: top; }
th { position: sticky; top: 0; background: var(--panel); }
td:not(:last-child) { white-space: nowrap; max-width: 34vw; overflow: hidden; text-overflow: ellipsis; }
td code { display: block; overflow: hidden; text-overflow: ellipsis; color: var(--faint); font: var(--mono); }

.drawing { flex: 1; padding: 12px; overflow: auto; }
.drawing svg { display: block; margin: auto; }
.drawing .node { cursor: pointer; }
.drawing .node path { fill: var(--panel); stroke: var(--faint); }
.drawing .node.divergent path { stroke: var(--divergent); stroke-width: 2; }
.drawing .node.chosen path { fill: var(--chosen); }
.drawing text { fill: var(--ink); }
.drawing .edge path { stroke: var(--faint); }
.drawing .edge polygon { fill: var(--faint); stroke: var(--faint); }
)css"
