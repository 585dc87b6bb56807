#include "analyses/locations.hpp"

#include <gtest/gtest.h>

#include "common/ir_text.hpp"
#include "support/text.hpp"

namespace tepui::analyses {
namespace {

/// The parts of the last variable that `globals` declares.
std::vector<VaryingPart> parts_of_last(const std::string& globals) {
  const ir::Module module = test::parse_body(globals + "\nfunction @main\nReturn\n");
  const ir::Inst* variable = nullptr;
  for (const ir::Inst& global : module.globals)
    if (global.op == ir::Op::Variable) variable = &global;
  return lay_out_varying(module, *variable);
}

/// Each part as its location, a full stop and its component.
std::string places_of(const std::vector<VaryingPart>& parts) {
  std::string text;
  for (const VaryingPart& part : parts) append_to_list(text, format("{}.{}", part.location, part.component));
  return text;
}

TEST(Locations, EachElementOfAnArrayStartsAtTheSameComponent) {
  const auto parts = parts_of_last(R"(@pairs = TypeArray f32x2 u32(3)
    @in = Variable Input*@pairs Input [ Decorate Location 4 ] [ Decorate Component 2 ])");
  EXPECT_EQ(places_of(parts), "4.2, 5.2, 6.2");
}

TEST(Locations, ThreeDoublesTakeTwoLocations) {
  const auto parts = parts_of_last(R"(@both = TypeStruct f64x3 f64x2 f32
    @in = Variable Input*@both Input [ Decorate Location 1 ])");
  EXPECT_EQ(places_of(parts), "1.0, 3.0, 4.0");
}

TEST(Locations, AMemberPassesOnItsLocationButNotItsInterpolation) {
  const auto parts = parts_of_last(R"(
    @members = TypeStruct f32 f32 [ MemberDecorate 0 Location 7 ] [ MemberDecorate 0 NoPerspective ]
    @in = Variable Input*@members Input [ Decorate Centroid ])");
  ASSERT_EQ(places_of(parts), "7.0, 8.0");
  EXPECT_TRUE(parts[1].has_location);
  EXPECT_EQ(parts[0].interpolation, Interpolation::Linear);
  EXPECT_EQ(parts[1].interpolation, Interpolation::Perspective);
  EXPECT_EQ(parts[0].sampling, Sampling::Centroid);
}

TEST(Locations, AHugeArrayIsRefused) {
  EXPECT_THROW(parts_of_last(R"(@huge = TypeArray f32 u32(1000000000)
    @in = Variable Input*@huge Input [ Decorate Location 0 ])"),
               InputError);
}

}  // namespace
}  // namespace tepui::analyses
