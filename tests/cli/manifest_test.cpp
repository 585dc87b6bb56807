#include <nlohmann/json.hpp>

#include "cli/program.hpp"

namespace tepui::test {
namespace {

class Manifest : public Program {
 protected:
  void SetUp() override {
    write("pack/inc/depth.h", "#define DEPTH 1\n");
    write("pack/a.comp.hlsl", "#include <depth.h>\n[numthreads(X, Y, DEPTH)] void main() {}");
    write("pack/b.comp.hlsl", "[numthreads(1, 1, 1)] void main() {}");
  }

  std::string size_in(const std::string& module) const {
    return nlohmann::json::parse(output_of("show interface --json " + module))["entry_points"][0]["workgroup_size"]
        .dump();
  }

  /// A file that has been written again is another file.
  std::optional<FileId> id_of(const std::string& name) const { return id_of_file(path(name)); }
};

TEST_F(Manifest, CompilesEachPermutationWithItsLabel) {
  write("pack/all.json", R"({"shaders": [  // A comment.
    {"input": "a.comp.hlsl", "options": ["-I", "inc"], "defines": ["X=2"],
     "permutations": {"": [], "wide": ["X=64"]}, "axes": {"Y": [null, 3]}}]})");
  output_of("compile --manifest pack/all.json -DY=5 --out-dir out --stats old");
  EXPECT_EQ(size_in("out/a.comp.spv"), "[2,5,1]");
  EXPECT_EQ(size_in("out/a.comp.Y-3.spv"), "[2,3,1]");
  EXPECT_EQ(size_in("out/a.comp.wide.spv"), "[64,5,1]");
  EXPECT_EQ(size_in("out/a.comp.wide.Y-3.spv"), "[64,3,1]");

  write("pack/inc/depth.h", "#define DEPTH 1\n#if X == 64 && Y == 3\n#error no\n#endif\n");
  EXPECT_TRUE(fails("compile --manifest pack/all.json -DY=5 --out-dir out --stats new", "in the permutation wide.Y-3"));
  const Ended diff = tepui("diff old new --max-lost 0");
  EXPECT_EQ(diff.status, 1);
  EXPECT_TRUE(contains(diff.output, "pack/a.comp.hlsl [wide.Y-3]"));
}

TEST_F(Manifest, RefusesWhatIsMalformed) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {R"({"input": "b.comp.hlsl",})", "m.json: parse error at line 1"},
      {R"({"input": "b.comp.hlsl", "define": []})", "shader 1: there is no field 'define'"},
      {R"({"input": "b.comp.hlsl", "defines": [1]})", "'defines' must be a list of strings"},
      {R"({"input": "b.comp.hlsl", "options": ["-o", "x"]})", "unknown option -o"},
      {R"({"input": "b.comp.hlsl", "options": ["--help"]})", "unknown option --help"},
      {R"({"input": "b.comp.hlsl", "permutations": {"x": [], "x": ["X"]}})", "has 'x' twice"},
      {R"({"input": "b.comp.hlsl", "name": "x\u0000y"})", "has a null character"},
      {R"({"input": "b.comp.hlsl", "label": "../x"})", "may have only letters"},
      {R"({"input": "b.comp.hlsl", "name": "../x"})", "leaves the output folder"},
      {R"({"input": "b.comp.hlsl"}, {"input": "b.comp.hlsl"})", "shader 2: pack/b.comp.hlsl is there twice"},
      {R"({"input": "b.comp.hlsl"}, {"input": "b.comp"})", "two outputs are called b.comp"}};
  for (const auto& [shaders, cause] : cases) {
    write("pack/m.json", format(R"({{"shaders": [{}]}})", shaders));
    EXPECT_TRUE(fails("compile --manifest pack/m.json --out-dir out", cause));
  }
  EXPECT_FALSE(has("out"));
}

TEST_F(Manifest, RefusesLabelsThatGiveOneSymbol) {
  write("pack/m.json", R"({"shaders": [{"input": "b.comp.hlsl", "permutations": {"a-b": [], "a_b": []}}]})");
  for (const std::string_view flags : {"--c-array", "-t x86-64"})
    EXPECT_TRUE(fails(format("compile --manifest pack/m.json --out-dir out {}", flags), "define tepui_b_comp_a_b"));
  EXPECT_FALSE(has("out"));
  output_of("compile --manifest pack/m.json --out-dir out");
}

TEST_F(Manifest, CompilesOnlyWhatHasChanged) {
  const auto build = [&](std::string_view x) {
    write("pack/m.json",
          format(R"({{"shaders": [{{"input": "a.comp.hlsl", "defines": ["X={}"]}}, {{"input": "b.comp.hlsl"}}]}})", x));
    return tepui(
               "compile --manifest pack/m.json -DY=1 -Ipack/inc --out-dir out --incremental record --depfile d --stats "
               "s")
        .status;
  };
  ASSERT_EQ(build("2"), 0);
  const std::optional<FileId> first = id_of("out/a.comp.spv"), other = id_of("out/b.comp.spv");
  const std::string statistics = read("s");
  ASSERT_EQ(build("2"), 0);
  EXPECT_EQ(id_of("out/a.comp.spv"), first);
  EXPECT_EQ(read("s"), statistics);
  EXPECT_TRUE(read("d").starts_with("record: pack/m.json"));
  EXPECT_TRUE(contains(read("d"), "pack/inc/depth.h"));

  write("pack/inc/depth.h", "#define DEPTH 10\n");
  ASSERT_EQ(build("2"), 0);
  EXPECT_EQ(size_in("out/a.comp.spv"), "[2,1,10]");
  EXPECT_EQ(build("oops"), 1);
  EXPECT_EQ(build("oops"), 1);
  ASSERT_EQ(build("4"), 0);
  EXPECT_EQ(size_in("out/a.comp.spv"), "[4,1,10]");
  std::filesystem::remove(path("out/a.comp.spv"));
  ASSERT_EQ(build("4"), 0);
  EXPECT_TRUE(has("out/a.comp.spv"));
  EXPECT_EQ(id_of("out/b.comp.spv"), other);

  write("notes", "Mine.");
  EXPECT_TRUE(fails("compile pack/b.comp.hlsl -o b.spv --incremental notes", "is not a record"));
}

}  // namespace
}  // namespace tepui::test
