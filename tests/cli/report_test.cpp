// `tepui report`: its text, and its page in headless Chromium.
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "cli/program.hpp"
#include "report/hills.hpp"

namespace tepui::test {
namespace {

// The lines of these are counted in the tests.
constexpr std::string_view kNoise = R"(// </script><script>document.title = "broken"</script> <!--
float layers(vec4 seed, uint count) {
  vec4 low = sin(seed), high = cos(seed * 3.0);
  for (uint octave = 0; octave < count; ++octave) {
    low = low * high.yzwx + seed; // <img src=x onerror="document.title = 'broken'"> &amp;
    high = sqrt(high + low.wxyz);
  }
  return dot(low, high);
}
)";

constexpr std::string_view kLayered = R"(#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require
#include "<i>noise&.glsl"
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint rounds; vec4 data[]; };
layout(constant_id = 0) const uint kTaps = 3;
void main() {
  uint id = gl_GlobalInvocationID.x;
  vec4 kept = data[id];
  float total = layers(data[id + 64], rounds);
  for (uint tap = 0; tap < kTaps; ++tap)
    total += exp2(data[id + 128 * tap].x);
  int left = 5;
  [[dont_unroll]] while (left-- > 0)
    total = fract(total * 1.7);
  if (total > 0.5)
    data[id] = kept * total;
}
)";

class ReportCommand : public Program {
 protected:
  ReportCommand() {
    write("<i>noise&.glsl", kNoise);
    write("a.comp", kLayered);
  }

  nlohmann::json rows_of(const std::string& page) const {
    const std::string text = read(page), opening = "id=\"data\">";
    const size_t start = text.find(opening) + opening.size();
    return nlohmann::json::parse(text.substr(start, text.find("</script>", start) - start))["rows"];
  }

  /// Runs `script` after the page's own, and gives what it passed to `say`. `row(list, text)` finds one that is shown.
  std::string probe(const std::string& page, std::string_view script) const {
    constexpr std::string_view kProbe = R"(<pre id="said"></pre><script>
      const say = text => byId("said").append(text + "\n");
      const all = selector => [...document.querySelectorAll(selector)];
      const row = (list, text) => all(`#${list} .row`).find(each => each.textContent.includes(text));
      try { )";
    write("probe.html", read(page) + std::string(kProbe) + std::string(script) + "} catch (e) { say(e); }</script>");
    const Ended run = shell(format(
        "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync {} --user-data-dir=profile --window-size=1400,1200 --dump-dom "
        "\"file://$SCRATCH/probe.html\"",
        geteuid() == 0 ? "--no-sandbox" : ""));
    EXPECT_EQ(run.status, 0) << run.messages;
    const size_t start = run.output.find("<pre id=\"said\">");
    return start == std::string::npos ? "" : run.output.substr(start, run.output.find("</pre>", start) - start);
  }
};

TEST_F(ReportCommand, PutsThePeakOnItsLineWithTheVariablesLiveThere) {
  for (const char* target : {"gfx1030", "x86-64 --lanes 8"}) {
    const std::string text = output_of(format("report a.comp -t {}", target));
    const size_t start = text.find("Peak pressure");
    const std::string peak = text.substr(start, text.find("Peak pressure", start + 1) - start);
    EXPECT_TRUE(contains(peak, "<i>noise&.glsl:3 in layers:  vec4 low = sin(seed), high = cos(seed * 3.0);"));
    EXPECT_TRUE(contains(peak, "inlined at a.comp:11 in main"));
    for (const char* holder : {"4  seed\n", "4  low\n", "4  kept (main)\n"}) EXPECT_TRUE(contains(peak, holder));
  }
}

TEST(Hills, AreTopsWithARealDipBetweenThem) {
  const std::vector<uint32_t> pressure = {2, 20, 18, 20, 19, 5, 12, 12, 3, 40, 36, 39, 30, 35, 0};
  EXPECT_EQ(report::hill_tops(pressure), (std::vector<size_t>{9, 13, 1, 6}));
  EXPECT_EQ(report::hill_tops({}), std::vector<size_t>());
}

TEST_F(ReportCommand, ListsEachHillOnceAndSaysWhoseTheFiguresAre) {
  write("b.comp", R"(#version 450
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Data { uint rounds; mat4 m[]; };
    void main() {
      uint id = gl_GlobalInvocationID.x;
      mat4 a = m[id], b = m[id + 64];
      for (uint i = 0; i < rounds; ++i) { a = a * b; b = b * a; }
      m[id] = a;
      barrier();
      mat4 c = m[id ^ 1];
      for (uint i = 0; i < rounds; ++i) c = c * 2 + transpose(c);
      m[id + 128] = c;
    })");
  const std::string text = output_of("report b.comp");
  const std::string hills = text.substr(0, text.find("Peak pressure on SGPRs"));
  EXPECT_TRUE(contains(hills, "b.comp:7 in main"));
  EXPECT_TRUE(contains(hills, "b.comp:11 in main"));
  for (const char* slope : {"b.comp:6 in main", "b.comp:8 in main"})
    EXPECT_EQ(hills.find(slope), std::string::npos) << hills;
  EXPECT_TRUE(contains(text, "Tepui's own code, and not a driver's"));
}

TEST_F(ReportCommand, GivesEachLoopsFate) {
  const std::string text = output_of("report a.comp");
  EXPECT_TRUE(contains(text, "++octave) {\n    unknown trip count, not unrolled (inlined at a.comp:11): none"));
  EXPECT_TRUE(contains(text, "a.comp:12 in main:  for (uint tap = 0; tap < kTaps; ++tap)\n    3 trips, unrolled: "));
  EXPECT_TRUE(contains(
      text, "a.comp:15 in main:  [[dont_unroll]] while (left-- > 0)\n    5 trips, not unrolled: it is marked"));
  const std::string longer = output_of("report a.comp --spec kTaps=100 -t tgsi");
  EXPECT_TRUE(contains(longer, "100 trips, not unrolled: unrolled size"));
  EXPECT_TRUE(contains(longer, "is over the limit of"));
  for (const char* target : {"x86-64", "gfx1030"})
    EXPECT_TRUE(contains(output_of(format("report a.comp --spec kTaps=100 -t {}", target)),
                         "100 trips, partly unrolled: each"));
  EXPECT_TRUE(contains(output_of("report a.comp -O0"), "not unrolled: the unroller is switched off"));
  for (const char* target : {"tgsi", "spirv"})
    EXPECT_TRUE(contains(output_of(format("report a.comp -t {}", target)), "5 trips, not unrolled: it is marked"));
}

TEST_F(ReportCommand, SaysWhatLimitsOccupancy) {
  write("b.comp", R"(#version 450
    layout(local_size_x = SIZE) in;
    layout(binding = 0) buffer Data { vec4 data[]; };
    shared uint tile[WORDS];
    void main() {
      uint id = gl_LocalInvocationIndex;
      vec4 rows[ROWS];
      for (int i = 0; i < ROWS; ++i) rows[i] = data[id + 64 * i];
      tile[id] = id;
      barrier();
      for (int i = 0; i < ROWS; ++i) data[tile[id ^ 1] + 64 * i] = rows[i];
    })");
  const auto report = [&](int size, int words, int rows, std::string_view more = "") {
    return output_of(format("report b.comp -DSIZE={} -DWORDS={} -DROWS={} {}", size, words, rows, more));
  };
  EXPECT_TRUE(contains(report(64, 64, 1), "16 of 16 waves per SIMD (limited by the hardware's cap)"));
  EXPECT_TRUE(contains(report(64, 4096, 1), "4 of 16 waves per SIMD (limited by shared memory)"));
  EXPECT_TRUE(contains(report(64, 4096, 1), "12288 bytes of shared memory would give 5 waves"));
  EXPECT_TRUE(contains(report(768, 768, 1), "12 of 16 waves per SIMD (limited by the workgroup size)"));
  EXPECT_TRUE(contains(report(64, 64, 21), "10 of 16 waves per SIMD (limited by VGPRs)"));
  EXPECT_TRUE(contains(report(64, 64, 21), "80 VGPRs would give 12 waves"));
  const std::string spilling = report(64, 64, 21, "--max-vgprs 48");
  EXPECT_TRUE(contains(spilling, "84  rows\n"));
  EXPECT_TRUE(contains(spilling.substr(spilling.find("Spilled from VGPRs")), "  rows (main)\n"));
}

TEST_F(ReportCommand, ReadsSpirvWithAndWithoutLines) {
  output_of("compile a.comp -O0 -g -o lines.spv");
  output_of("compile a.comp -O0 -o bare.spv");
  EXPECT_TRUE(contains(output_of("report lines.spv"),
                       "<i>noise&.glsl:3 in layers:  vec4 low = sin(seed), high = cos(seed * 3.0);"));
  const std::string bare = output_of("report bare.spv");
  for (const char* part : {"4  kept (main)\n", "inlined at IR:", "3 trips, unrolled", "glslang -g"})
    EXPECT_TRUE(contains(bare, part));

  // Only NonSemantic.Shader.DebugInfo.100 gives these lines, and the variable's name.
  ASSERT_EQ(shell("grep -v 'OpName.*\"sum\"' \"$EXAMPLES/../tests/passes/debugged.spvasm\" > d.spvasm").status, 0);
  const std::string debugged = output_of("report d.spvasm");
  for (const char* part : {"debugged.comp:9 in scale", "debugged.comp:14 in main", "does not hold the text"})
    EXPECT_TRUE(contains(debugged, part));
  output_of("report d.spvasm -o d.html");
  EXPECT_TRUE(contains(read("d.html"), R"(["sum","main"])"));
}

TEST_F(ReportCommand, ShowsTheCodeThatCompileMakes) {
  for (const char* arguments : {"a.comp -t gfx1030 --wave 64 --max-vgprs 12", "a.comp -t x86-64",
                                "$EXAMPLES/tepuis.frag -t gfx1030", "$EXAMPLES/tepuis.frag -t x86-64"}) {
    output_of(format("report {} -o a.html", arguments));
    std::string assembly = output_of(format("compile {} -S", arguments)), rows;
    std::erase(assembly, '\t');
    uint32_t divergent = 0;
    for (const nlohmann::json& row : rows_of("a.html")) {
      rows += row[0].get<std::string>() + "\n";
      divergent += row[2] == 2 ? 1 : 0;
    }
    const auto has_all_rows = [&](const char* before, const char* after) {
      return assembly.find(before + rows + after) != std::string::npos;
    };
    EXPECT_TRUE(has_all_rows("main:\n", ".size main") || has_all_rows("noprefix\n", ".Lpool:")) << arguments;
    EXPECT_NE(divergent, 0U) << arguments;
  }
}

TEST_F(ReportCommand, RefusesClearly) {
  write("a.html", "old");
  const Ended run = shell("PATH=/nowhere \"$TEPUI\" report a.comp -o a.html");
  EXPECT_EQ(run.status, 1);
  EXPECT_TRUE(contains(run.messages, "Install Graphviz"));
  EXPECT_EQ(read("a.html"), "old");
  EXPECT_TRUE(fails("report a.comp -o a.comp", "would replace its shader"));
  EXPECT_TRUE(fails("report a.comp a.comp", "one shader", 2));
}

TEST_F(ReportCommand, ThePageLinksBothWaysAndKeepsMarkupAsText) {
  ASSERT_EQ(shell(R"("$TEPUI" compile a.comp -O0 -g -S | sed 's|"kept"$|"<u>\x1b[2J"|' > '<b>.spvasm')").status, 0);
  EXPECT_TRUE(contains(output_of("report '<b>.spvasm'"), "4  <u>?[2J (main)\n"));
  output_of("report '<b>.spvasm' -o a.html");
  const std::string said = probe("a.html", R"js(
    say("title " + document.title);
    say("details " + byId("details").textContent);
    say("line " + row("source", "onerror").querySelector(".text").textContent);
    row("source", "high = sqrt").click();
    say("to code " + all("#code .chosen").filter(each => each.textContent.includes("v_sqrt_f32")).length);
    row("source", "float total = layers").click();
    say("through the call " + row("code", "v_sin_f32").className);
    row("code", "v_cos_f32").click();
    say("to source " + all("#source .linked .number").map(each => each.textContent));
    say("chosen " + all("#source .chosen .text").map(each => each.textContent.trim()));
    say("divergent " + all("#source .divergent.row .text").map(each => each.textContent.trim()));
    row("source", "if (total > 0.5)").click();
    say("marked " + row("code", "s_cbranch_execz").classList.contains("divergent"));
    const canvas = byId("pressure"), pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    say("plotted " + (pixels.data.filter(each => each).length > 10000));
    document.querySelector("[data-tab=ranges]").click();
    say("range " + row("ranges", "<u>").title);
    say("graphs " + [all("#cfg .node").length - data.blocks.length, all("#tree .edge").length - data.blocks.length]);
    byId("cfg-0").dispatchEvent(new Event("click"));
    say("entry " + all("#code .current .number")[0].textContent);
    say("injected " + all("img, u, h1 b, .list i, td i, aside i").length);)js");
  for (const char* part :
       {"title &lt;b&gt;.spvasm - Tepui report\n", "4 &lt;u&gt;",
        "&lt;i&gt;noise&amp;.glsl:", "// &lt;img src=x onerror=\"document.title = 'broken'\"&gt; &amp;amp;\n",
        "to code 4\n", "through the call row linked\n", "to source 11,3\n",
        "chosen vec4 low = sin(seed), high = cos(seed * 3.0);\n", "divergent if (total &gt; 0.5)\n", "marked true\n",
        "plotted true\n", "(main): up to 4 registers\n", "graphs 0,-1\n", "entry B0\n", "injected 0\n"})
    EXPECT_TRUE(contains(said, part));
}

TEST_F(ReportCommand, ALargePageStaysSmallInTheBrowser) {
  std::string shader = "#version 450\nlayout(local_size_x = 64) in;\nlayout(binding = 0) buffer B { uint v[]; };\n";
  shader += "void main() {\nuint id = gl_GlobalInvocationID.x;\n";
  for (int line = 0; line < 320; ++line) shader += format("if (v[id] > {0}) v[id + {0}] = id;\n", line);
  write("large.comp", shader + "v[id] = bitfieldReverse(v[id]);\n}\n");
  output_of("report large.comp -o large.html");
  const std::string said = probe("large.html", R"(
    say(byId("graph-limit").textContent);
    byId("find-code").value = "v_bfrev";
    byId("find-code").dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}));
    say("found " + all("#source .chosen .number")[0].textContent);
    say("few elements " + (all(".row").length < 300));)");
  for (const char* part : {"Only the first 600 of", "found 326\n", "few elements true\n"})
    EXPECT_TRUE(contains(said, part));
}

}  // namespace
}  // namespace tepui::test
