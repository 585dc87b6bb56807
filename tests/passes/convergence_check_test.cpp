// Each test plays a faulty pass, by editing the code in the way that such a pass would.
#include <gtest/gtest.h>

#include "common/ir_text.hpp"
#include "common/scratch.hpp"
#include "ir/rewriter.hpp"
#include "passes/pipeline.hpp"

namespace tepui::passes {
namespace {

using ir::Op;
using ir::Value;

// Each of the three additions marks a place where the ballot could be put.
constexpr std::string_view kBody = R"(
%x = Load u32 @x
%c = ULessThan bool %x u32(3)
%before = IAdd u32 %x u32(1)
%if = If %c
  %in_arm = IAdd u32 %x u32(2)
  Exit %if
Else
  Exit %if
End
%loop = Loop
  %in_loop = IAdd u32 %x u32(3)
  %test = If %c
    Exit %loop
  Else
    Exit %test
  End
  Repeat
End
%elected = GroupNonUniformElect bool u32(3)
Return
)";
enum Spot : uint32_t { kBefore = 1, kInArm, kInLoop, kOriginal };

/// What the check says of a pass that leaves the convergent operation in these spots.
std::string verdict(std::initializer_list<Spot> spots, Step::Kind kind = Step::Kind::Optimizes) {
  ir::Module module = test::parse_body(kBody);
  ir::Code& code = module.functions[0].code;
  const Value original = Value::local(code.size() - 2);
  const auto move = [&] {
    ir::Builder builder(module, ir::Builder::Mode::Verbatim);
    ir::Rewriter rewriter(code, builder);
    while (const Value at = rewriter.next()) {
      if (at != original) rewriter.copy(at);
      const uint64_t spot = code[at].op == Op::IAdd ? *module.scalar_bits(code[at].operand(1)) : 0;
      if (std::ranges::count(spots, at == original ? uint64_t{kOriginal} : spot) == 0) continue;
      builder.location = code[original].location;
      rewriter.copy(original);
    }
    code = builder.finish();
  };
  try {
    const Options options{.verify_each = true};
    Runner(module, options).run({"faulty", kind}, move);
  } catch (const InternalError& error) {
    return error.what();
  }
  EXPECT_TRUE(module.places.empty());
  return "";
}

TEST(ConvergenceCheck, AllowsAMoveToWhereTheSameInvocationsAre) {
  EXPECT_EQ(verdict({kOriginal}), "");
  EXPECT_EQ(verdict({kBefore}), "");
}

TEST(ConvergenceCheck, FindsAMoveIntoAnArmOrALoop) {
  EXPECT_TRUE(test::contains(verdict({kInArm}), "after faulty: OpGroupNonUniformElect is reached by other"));
  EXPECT_TRUE(test::contains(verdict({kInLoop}), "is reached by other"));
  EXPECT_TRUE(test::contains(verdict({kInArm}, Step::Kind::Repeats), "has moved into a branch"));
}

TEST(ConvergenceCheck, FindsACopy) {
  EXPECT_TRUE(test::contains(verdict({kInArm, kOriginal}), "was copied"));
  EXPECT_EQ(verdict({kBefore, kOriginal}, Step::Kind::Repeats), "");
}

TEST(ConvergenceCheck, FindsALoss) {
  EXPECT_TRUE(test::contains(verdict({}), "is gone"));
  EXPECT_EQ(verdict({}, Step::Kind::Removes), "");
}

}  // namespace
}  // namespace tepui::passes
