#include "source/preprocessor.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <map>

#include "source/limits.hpp"
#include "support/error.hpp"

namespace tepui::source {
namespace {

using Texts = std::map<std::string, std::string>;

class FilesInMemory final : public FileSystem {
 public:
  explicit FilesInMemory(Texts texts) : texts_(std::move(texts)) {}

  std::optional<std::string> identify(const std::string& path) override {
    const std::string plain = std::filesystem::path(path).lexically_normal().generic_string();
    return texts_.contains(plain) ? std::optional(plain) : std::nullopt;
  }
  std::string read(const std::string& path) override { return texts_.at(*identify(path)); }
  std::vector<std::string> list(const std::string& folder) override {
    std::set<std::string> names;
    for (const auto& [path, text] : texts_)
      if (path.starts_with(folder))
        names.insert(path.substr(folder.size(), path.find('/', folder.size()) - folder.size()));
    return {names.begin(), names.end()};
  }

 private:
  Texts texts_;
};

/// The tokens with a space between each two, or the messages if there is an error.
std::string tokens_of(const std::string& text, const Texts& others = {}, const PreprocessorOptions& options = {}) {
  FilesInMemory files(others);
  Sources sources;
  Diagnostics diagnostics(sources);
  try {
    std::string result;
    for (const Token& token : preprocess({"main.h", text, files, options}, sources, diagnostics)) {
      if (!result.empty() && token.kind != TokenKind::End) result += ' ';
      result += token.kind == TokenKind::Pragma ? format("<{}>", token.text) : std::string(token.text);
    }
    return result;
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string text_of(const std::string& text, const Texts& others = {}) {
  FilesInMemory files(others);
  Sources sources;
  Diagnostics diagnostics(sources);
  return preprocess_to_text({"main.h", text, files, {}}, sources, diagnostics);
}

testing::AssertionResult says(const std::string& messages, std::string_view part) {
  if (messages.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << messages.substr(0, 2000);
}

std::string times(size_t count, std::string_view text) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

using Examples = std::initializer_list<std::pair<const char*, const char*>>;

TEST(Lexer, CutsTokens) {
  for (const auto& [text, tokens] : Examples{
           {"a>>=b+++c::d->e...f..g", "a >>= b ++ + c :: d -> e ... f . . g"},
           {"1.xx .5e-3f 1.#INF 0xE+1 0x1p-2", "1.xx .5e-3f 1.#INF 0xE + 1 0x1p-2"},
           {R"("a\"//" '\'' x)", R"("a\"//" '\'' x)"},
           {"a/**/b/*/ * */c // d \\\n e\nf/***/g", "a b c f g"},
           {"na\\\nme +\\ \n= 1\\\n2 \"a\\\nb\" /\\\n* *\\\n/ z\\", "name += 12 \"ab\" z"},
           {"gr\xC3\xB6\xC3\x9F"
            "e\xC2\xA0x // caf\xE9",
            "gr\xC3\xB6\xC3\x9F"
            "e x"},
       })
    EXPECT_EQ(tokens_of(text), tokens);
}

TEST(Preprocessor, ExpandsMacros) {
  for (const auto& [text, tokens] : Examples{
           {"#define A B + A\n#define B A\nA B", "A + A B + A"},
           {"#define F(x) [x]\nF F\n(F(1)) F((a, b)) F()", "F [ [ 1 ] ] [ ( a , b ) ] [ ]"},
           {"#define F(x) x G\n#define G(x) F(x)\nF(1)(2)(3)", "1 2 G ( 3 )"},
           {"#define F(x) x\n#define N F(N)\nF(N) F(F)(1)", "N F ( 1 )"},
           {"#define O (x) x\n#define E() e\nO E()", "( x ) x e"},
           {"#define C(a, b, c) a##b##c\n#define X 1\nC(X,,) C(,,) C(,1,2) C(a b,,c d) C(X,X,) C(<,<,=)",
            "1 12 a bc d XX <<="},
           {"#define S(x) #x\n#define T(x) S(x)\n#define E\nS( a  +\nb\"\\n\" ) S() T(a E+E b)",
            R"("a + b\"\\n\"" "" "a + b")"},
           {"#define V(a, ...) f(a, ##__VA_ARGS__) #__VA_ARGS__\nV(1) V(1, 2,3)",
            R"(f ( 1 ) "" f ( 1 , 2 , 3 ) "2,3")"},
           {"#define V(rest...) rest\nV(1, 2)", "1 , 2"},
           {"#define F(x) x\nF(\n#undef F\n#ifdef F\n1\n#else\n2\n#endif\n) F(3)", "2 F ( 3 )"},
           {"#define TWICE(x) x x\nTWICE(__COUNTER__) __COUNTER__\n__LINE__ __FILE__", "0 0 1 3 \"main.h\""},
           {"#line 70 \"a\\\\b\"\n\n__LINE__ __FILE__\n# 5 \"c\" 1\n__LINE__", R"(71 "a\\b" 5)"},
           {"#define P(x) _Pragma(#x) y\n#pragma a /**/ (b)\nP(c(\"d\"))", "<a (b)> <c(\"d\")> y"},
           {"#\n/* */ # define A 1\nA # B", "1 # B"},
       })
    EXPECT_EQ(tokens_of(text), tokens);
  EXPECT_EQ(tokens_of("A B C F(2)", {}, {.defines = {"A", "B=", "C=x=y", "F(x)=-x"}}), "1 x = y - 2");
  EXPECT_EQ(tokens_of("#define C(a) a##2\n#define X 1\nC(X)", {}, {.expands_before_pasting = true}), "12");
}

TEST(Preprocessor, EvaluatesConditions) {
  for (const char* condition :
       {"1 + 2 * 3 == 7", "-7 / 2 == -3 && -7 % 2 == -1", "-1 < 0 && -1 > 0u", "(1 ? -1 : 0u) > 0", "1 || 1 / 0",
        "0 ? 1 / 0 : 010 == 8", "-8 >> 1 == -4", "1 << 40 > 0xffffffffL", "true && !false && !unknown", "'a' == 97",
        "'\\n' == '\\12'", "defined A && defined(A) && !defined B", "IS_A", "(-0x7fffffffffffffff - 1) / -1",
        "~0 == -1 && (6 ^ 3 | 8 & 9) == 13", "__has_include(\"x.h\") && !__has_include(<y.h>)", "!__has_feature(x)"})
    EXPECT_EQ(tokens_of(format("#define A 0\n#define IS_A defined(A)\n#if {}\nyes\n#endif", condition), {{"x.h", ""}}),
              "yes")
        << condition;
}

TEST(Preprocessor, SkipsWhatIsLeftOut) {
  EXPECT_EQ(tokens_of("#if 0\nit's @\n#bad\n#if 1/0\n#else\n#endif\n/*\n#endif */ \"/*\" \\\n#endif\n"
                      "#elif 1\na\n#elif 1/0\nb\n#else\nc\n#endif\nd"),
            "a d");
}

TEST(Preprocessor, SearchesForIncludes) {
  const Texts files = {{"a/one.h", "#include \"two.h\"\n#include <two.h>\n#include \"up.h\""},
                       {"a/two.h", "near"},
                       {"i/two.h", "far"},
                       {"up.h", "up"},
                       {"i/up.h", "wrong"},
                       {"once.h", "#pragma once\nonce"},
                       {"guard.h", "// c\n#ifndef G\n#define G\nguard\n#endif\n"},
                       {"after.h", "#ifndef H\n#define H\n#endif\nafter"},
                       {"twin.h", "1"},
                       {"Twin.h", "2"}};
  EXPECT_EQ(tokens_of("#include \"a\\one.h\"", files, {.include_folders = {"i"}}), "near far up");
  EXPECT_EQ(tokens_of("#define H <A/Two.H>\n#include H\n#include \"Twin.h\"", files), "near 2");
  EXPECT_EQ(tokens_of("#include \"once.h\"\n#include \"a/../once.h\"\n#include \"ONCE.h\"", files), "once");
  EXPECT_EQ(
      tokens_of(times(2, "#include \"guard.h\"\n#include \"after.h\"\n") + "#undef G\n#include \"guard.h\"", files),
      "guard after after guard");
  EXPECT_TRUE(says(tokens_of("#include \"TWIN.h\"", files), "could mean 'Twin.h' or 'twin.h'"));
}

TEST(Preprocessor, ReadsFilesAsTheyAreSaved) {
  const std::string plain = "#define A \\\r\n 1\r\n\"\xF0\x9F\x98\x80\" A\r__LINE__";
  const std::u16string wide = u"#define A \\\r\n 1\r\n\"\U0001F600\" A\r__LINE__";
  std::string little, big;
  for (const char16_t unit : wide) {
    little += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
    big += {static_cast<char>(unit >> 8), static_cast<char>(unit)};
  }
  for (const std::string& saved :
       {plain, "\xEF\xBB\xBF" + plain, "\xFF\xFE" + little, "\xFE\xFF" + big, little, plain + "\x1A"}) {
    EXPECT_EQ(tokens_of(saved), "\"\xF0\x9F\x98\x80\" 1 4");
    EXPECT_EQ(tokens_of("#include \"x.h\"", {{"x.h", saved}}), "\"\xF0\x9F\x98\x80\" 1 4");
  }
}

TEST(Preprocessor, WritesText) {
  EXPECT_EQ(text_of("#define M -\n#include \"x.h\"\n  a M-b\n\n_Pragma(\"p\") c", {{"x.h", "x"}}),
            "#line 1 \"x.h\"\nx\n#line 3 \"main.h\"\n  a - -b\n\n#pragma p\n#line 5 \"main.h\"\n             c\n");
}

TEST(Preprocessor, RefusesMalformedText) {
  for (const auto& [text, message] : Examples{
           {"/* a", "main.h:1:1: error: unterminated /* comment"},
           {"a \"b", "1:3: error: missing terminating \""},
           {"a \x1B", "unexpected character '<U+001B>'"},
           {"a \xE9", "a <E9>\n  ^"},
           {"#if 1", "unterminated conditional"},
           {"#endif", "#endif without #if"},
           {"#if 1\n#else\n#else\n#endif", "3:2: error: #else after #else"},
           {"#if 1 +\n#endif", "expected a value"},
           {"#if 1.5\n#endif", "'1.5' is not an integer"},
           {"#if 1 % 0\n#endif", "division by zero"},
           {"#if defined\n#endif", "after 'defined'"},
           {"#define F(a, a)", "duplicate macro parameter"},
           {"#define F(a", "missing ')'"},
           {"#define F(a) #b", "not followed by a macro parameter"},
           {"#define A ## b", "either end"},
           {"#define F(a) a\nF(1, 2)", "too many arguments"},
           {"#define F(a) a\nF(1", "no closing ')'"},
           {"#define F(a) a##*\nF(/)", "pasting formed '/*'"},
           {"#include \"x.h\"", "1:10: error: 'x.h' file not found"},
           {"#include", "expected \"FILENAME\""},
           {"#error it's bad\n#what", "it's bad"},
           {"#error a\n#what", "invalid preprocessing directive '#what'"},
           {"#line x", "needs a line number"},
       })
    EXPECT_TRUE(says(tokens_of(text), message)) << text;
  EXPECT_EQ(tokens_of(std::string("\3\2\0\1", 4)), "main.h: error: main.h is not text");
}

TEST(Preprocessor, RefusesWhatIsPastItsLimits) {
  const auto nested = [](size_t depth) { return "#define F(x) x\n" + times(depth, "F(") + "1" + times(depth, ")"); };
  EXPECT_EQ(tokens_of(nested(limits::kPreprocessorDepth)), "1");
  EXPECT_TRUE(says(tokens_of(nested(limits::kPreprocessorDepth + 1)), "deeper than the limit of 256"));
  EXPECT_TRUE(says(tokens_of("#if " + times(5000, "(!") + "\n#endif"), "deeper than the limit of 256"));
  EXPECT_TRUE(says(tokens_of("#include \"x.h\"", {{"x.h", "#include \"x.h\""}}), "deeper than the limit of 200"));
  EXPECT_TRUE(says(tokens_of("#define D(x) x x x x x x x x\n#define E(x) " + times(5000, "x ") + "\nE(D(D(D(D(1)))))"),
                   "limit of 8000000 steps"));
  EXPECT_TRUE(says(tokens_of("#define C(x) x##x\n#define D(x) C(x)\n" + times(40, "D(") + "a" + times(40, ")")),
                   "more text than the limit"));
  EXPECT_TRUE(says(tokens_of("#define D(x) " + times(1000, "x ") + "\nD(D(" + times(100'000, "a") + "))"),
                   "limit of 8000000 steps"));
  std::string chain = "#define M0 end\n";
  for (int i = 1; i <= 5000; ++i) chain += format("#define M{} M{}\n", i, i - 1);
  EXPECT_EQ(tokens_of(chain + "M5000"), "end");
}

TEST(Diagnostics, ShowIncludesAndMacros) {
  EXPECT_EQ(tokens_of("#define INNER @\n#define OUTER a INNER\n#include \"x.h\"", {{"x.h", "\n\tb OUTER"}}),
            "In file included from main.h:3:\n"
            "x.h:2:4: error: unexpected character '@'\n"
            "        b OUTER\n"
            "          ^\n"
            "main.h:2:17: note: expanded from macro 'OUTER'\n"
            "#define OUTER a INNER\n"
            "                ^\n"
            "main.h:1:15: note: expanded from macro 'INNER'\n"
            "#define INNER @\n"
            "              ^");
}

TEST(Diagnostics, StayShort) {
  EXPECT_LT(tokens_of(times(5000, "a ") + "@" + times(5000, " a")).size(), 500U);
  const std::string many = tokens_of(times(100, "@\n"));
  EXPECT_TRUE(says(many, "main.h:20:1: error"));
  EXPECT_TRUE(many.ends_with("^\nmain.h: error: too many errors, stopping now"));
}

TEST(Diagnostics, FollowTheirOptions) {
  const auto text_with = [](const DiagnosticOptions& options) {
    Sources sources;
    const Position start = sources.enter(sources.add_file({.name = "f", .text = "a\n"}), {});
    Diagnostics diagnostics(sources, options);
    for (int repeat = 0; repeat < 2; ++repeat) {
      diagnostics.warning(start, "odd [-Wodd]");
      diagnostics.note({}, "see");
    }
    return diagnostics.text();
  };
  EXPECT_EQ(text_with({}), "f:1:1: warning: odd [-Wodd]\na\n^\nf: note: see\n");
  EXPECT_EQ(text_with({.shows_warnings = false}), "");
  EXPECT_EQ(text_with({.warnings_are_errors = true, .silenced_groups = {"odd"}}), "");
  EXPECT_TRUE(says(text_with({.error_groups = {"odd"}}), "error: odd"));
}

}  // namespace
}  // namespace tepui::source
