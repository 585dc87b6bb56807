// Each case of the .tir files here is "== NAME: PASS...", a body (see ir_text.hpp), "--" and the code that the passes
// leave. TEPUI_BLESS=1 rewrites the expectations.
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <map>

#include "common/ir_text.hpp"
#include "ir/verify.hpp"
#include "legalize/for_spirv.hpp"
#include "legalize/legalize.hpp"
#include "passes/passes.hpp"
#include "passes/pipeline.hpp"
#include "support/system/files.hpp"
#include "support/text.hpp"
#include "writer/exits.hpp"

namespace tepui::passes {
namespace {

using FunctionPass = bool (*)(ir::Module&, ir::Code&, const CostModel&);

void run_pass(std::string_view name, ir::Module& module) {
  static const std::map<std::string_view, FunctionPass> kPasses = {
      {"simplify", simplify},
      {"promote", promote_variables},
      {"copies", propagate_copies},
      {"memory", forward_memory},
      {"constants", propagate_constants},
      {"control", simplify_control},
      {"hoist", hoist_invariants},
      {"strength", reduce_strength},
      {"dead-code", remove_dead_code},
      {"guard", guard_loops},
      {"resolve", resolve_resources},
      {"copied-operands", load_copied_operands},
      {"interpolants", legalize::trace_interpolants},
      {"offsets", legalize::fix_texel_offsets},
      {"helper-writes", legalize::guard_helper_writes},
      {"switches", legalize::expand_switches},
      {"float-atomics", legalize::expand_float_atomics},
      {"mixed-atomics", legalize::expand_mixed_sign_atomics},
      {"geometry", legalize::expand_geometry},
      {"matrices", legalize::expand_matrices},
      {"packing-with-division", legalize::expand_packing_with_division},
      {"packing-with-fma", legalize::expand_packing_with_fma},
      {"resources", legalize::load_resources_directly}};
  if (name == "all") return optimize(module, {.verify_each = true});
  ir::Code& code = module.functions[0].code;
  const Options options = {
      .costs = {.flat = name == "guard", .partial_unroll_size = 40, .hoisted_components = 2, .reduce_strength = true}};
  if (name == "exits")
    writer::legalize_exits(module, code);
  else if (name == "interlocks")
    legalize::place_interlocks(module);
  else if (name == "resource-arrays")
    legalize::flatten_resource_arrays(module);
  else if (name == "logical-copies")
    legalize::spell_out_logical_copies(module, code, options.costs);
  else if (name == "unroll")
    unroll_loops(module, code, options);
  else if (name == "partial-unroll")
    unroll_partially(module, code, options);
  else
    kPasses.at(name)(module, code, options.costs);
  ir::verify(module);
}

std::string result_of(std::string_view passes, std::string_view body) {
  ir::Module module = test::parse_body(body);
  for (const std::string_view pass : split(passes, " ")) run_pass(pass, module);
  const std::string text = ir::print(module);
  return text.substr(text.find('\n', text.find("\nfunction") + 1) + 1);
}

class PassText : public testing::TestWithParam<std::string> {};

TEST_P(PassText, GivesTheExpectedCode) {
  const std::string path = TEPUI_SOURCE_DIR "/tests/passes/" + GetParam() + ".tir";
  const std::string text = read_file(path, size_t{1} << 20);
  std::string blessed;
  for (size_t start = 0; start < text.size();) {
    const size_t body = text.find('\n', start) + 1;
    const size_t expected = text.find("\n--\n", start) + 4;
    const size_t end = std::min(text.find("\n== ", start), text.size());
    const std::string title = text.substr(start, body - start);
    SCOPED_TRACE(title);
    const std::string result =
        result_of(trim(std::string_view(title).substr(title.rfind(':') + 1)), text.substr(body, expected - 3 - body));
    EXPECT_EQ(result, text.substr(expected, end - expected));
    blessed += text.substr(start, expected - start) + result + (end == text.size() ? "" : "\n");
    start = end + 1;
  }
  if (std::getenv("TEPUI_BLESS") != nullptr) write_file(path, blessed);
}

std::vector<std::string> file_names() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(TEPUI_SOURCE_DIR "/tests/passes"))
    if (entry.path().extension() == ".tir") names.push_back(entry.path().stem().string());
  std::ranges::sort(names);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Files, PassText, testing::ValuesIn(file_names()), [](const auto& file) { return file.param; });

}  // namespace
}  // namespace tepui::passes
