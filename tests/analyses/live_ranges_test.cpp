// Programs here are words: `if`, `else`, `switch`, `case`, `loop`, `scope` and `end` nest; a digit leaves that many
// constructs; and `read`, `write`, `element` and `forget` access one component. A word's number is its position.
#include "analyses/live_ranges.hpp"

#include <gtest/gtest.h>

#include <random>

#include "support/text.hpp"

namespace tepui::analyses {
namespace {

using AccessKind = StorageAccess::Kind;

/// Each word is a block. Cases fall through.
struct Structured {
  explicit Structured(std::string_view text) {
    struct Construct {
      std::string_view kind;
      uint32_t header;
      std::vector<uint32_t> exits;
    };
    std::vector<Construct> open;
    std::vector<Graph::Edge> edges;
    uint32_t block = 0;
    for (const std::string_view word : split(text, " ")) {
      const uint32_t here = block++;
      bool goes_on = word != "switch";
      if (word == "if" || word == "switch" || word == "loop" || word == "scope") open.push_back({word, here, {}});
      if (word == "else") {
        open.back().exits.push_back(here);
        open.back().kind = word;
        goes_on = false;
      }
      if (word == "else" || word == "case") edges.push_back({open.back().header, block});
      if (word == "end") {
        goes_on = open.back().kind != "loop";
        if (!goes_on) edges.push_back({here, open.back().header});
        if (!goes_on) loops.push_back({open.back().header, here});
        if (open.back().kind == "if") open.back().exits.push_back(open.back().header);
        for (const uint32_t from : open.back().exits) edges.push_back({from, block});
        open.pop_back();
      }
      if (const std::optional<size_t> depth = parse_number<size_t>(word)) {
        open[open.size() - *depth].exits.push_back(here);
        goes_on = false;
      }
      if (goes_on) edges.push_back({here, block});
      constexpr std::string_view kAccesses[] = {"read", "write", "element", "forget"};
      if (const auto* kind = std::ranges::find(kAccesses, word); kind != std::end(kAccesses))
        accesses.push_back({0, here, AccessKind(kind - kAccesses)});
    }
    graph = Graph(block + 1, edges);
    for (uint32_t start = 0; start <= graph.size(); ++start) starts.push_back(start);
  }

  LiveRange range() const { return find_live_ranges(graph, starts, accesses, 1)[0]; }

  /// The hull of the accesses, and of where something that was written may still be read, by plain dataflow.
  LiveRange exact_range() const {
    std::vector<std::optional<AccessKind>> kinds(graph.size());
    for (const StorageAccess& access : accesses) kinds[access.position] = access.kind;
    std::vector<bool> reached(graph.size()), written(graph.size()), wanted(graph.size());  // on entry
    reached[0] = true;
    for (bool changed = true; std::exchange(changed, false);) {
      const auto set = [&](std::vector<bool>& facts, uint32_t block, bool holds) {
        if (holds && !facts[block]) facts[block] = changed = true;
      };
      for (uint32_t block = 0; block < graph.size(); ++block) {
        const bool writes = kinds[block] == AccessKind::Write || kinds[block] == AccessKind::WriteElement;
        const bool kills = kinds[block] == AccessKind::Write || kinds[block] == AccessKind::Forget;
        set(wanted, block, kinds[block] == AccessKind::Read);
        for (const uint32_t next : graph.successors(block)) {
          set(reached, next, reached[block]);
          set(written, next, reached[block] && (writes || (written[block] && !kills)));
          set(wanted, block, wanted[next] && !kills);
        }
      }
    }
    LiveRange hull;
    for (uint32_t block = 0; block < graph.size(); ++block)
      if ((written[block] && wanted[block]) || (kinds[block] && kinds[block] != AccessKind::Forget))
        hull.include({block, block});
    return hull;
  }

  Graph graph;
  std::vector<uint32_t> starts;
  std::vector<StorageAccess> accesses;
  std::vector<LiveRange> loops;
};

/// The program, with brackets round the range.
std::string marked(std::string text) {
  std::erase_if(text, [](char letter) { return letter == '[' || letter == ']'; });
  const LiveRange range = Structured(text).range();
  std::string result;
  for (uint32_t position = 0; const std::string_view word : split(text, " ")) {
    result.append(position == 0 ? "" : " ").append(position == range.first ? "[" : "").append(word);
    result.append(position++ == range.last && !range.empty() ? "]" : "");
  }
  return result;
}

void expect_range(const std::string& text) { EXPECT_EQ(marked(text), text); }

TEST(LiveRanges, StayWithinAnIteration) { expect_range("loop [write if read] end if 2 end end"); }

TEST(LiveRanges, WrittenInBothArmsIsWritten) {
  expect_range("loop if [write else write end read] if 2 end end");
  expect_range("loop if if [write else write end else write end read] if 2 end end");
  expect_range("loop if [write else 2 end read] end");
  expect_range("loop switch case [write 1 case write case write end read] if 2 end end");
}

TEST(LiveRanges, ReadBeforeItsWriteLivesForTheLoop) { expect_range("[loop . read write . if 2 end end] ."); }

TEST(LiveRanges, WrittenConditionallyLivesForTheLoop) {
  expect_range("[loop . if write end read . if 2 end end] .");
  expect_range("[loop . if write else if write end end read . if 2 end end] .");
}

TEST(LiveRanges, WrittenAfterAnExitLivesForTheLoop) {
  expect_range("[loop . if 2 end write end read] .");                              // break
  expect_range("[loop scope if 2 end write end read . if 2 end end] .");           // continue, or an inlined return
  expect_range("[loop switch case write case read 1 case . end if 2 end end] .");  // entered past the write
  expect_range("loop . [write if 2 end end read] .");
}

TEST(LiveRanges, ReachOnlyTheLoopsThatTheyMust) {
  expect_range("loop . [write loop read if 2 end end] . if 2 end end");
  expect_range("[write . loop loop read if 2 end end if 2 end end] .");
}

TEST(LiveRanges, AStoreToAnElementEndsNothing) {
  expect_range("[loop . element read . if 2 end end] .");
  expect_range("loop forget . [element read] . if 2 end end");
  expect_range("loop forget [loop . element if 2 end end read] . if 2 end end");
}

TEST(LiveRanges, AnUnreadWriteHoldsItsPlace) {
  expect_range("loop . [write] . if 2 end end");
  expect_range("[write read . write] .");
}

TEST(LiveRanges, WhatIsNeverWrittenHasNone) { expect_range("forget loop read if 2 end end"); }

TEST(LiveRanges, NestToAnyDepth) {
  std::string opening, closing;
  for (int depth = 0; depth < 20000; ++depth) {
    opening += "loop if ";
    closing += " read else 2 end end";
  }
  const Structured program(". " + opening + "write" + closing + " .");
  EXPECT_EQ(program.range(), (LiveRange{1, program.graph.size() - 3}));
}

std::string random_region(std::mt19937& random, uint32_t depth) {
  constexpr const char* kWords[] = {"read ", "write ", "write ", "write ", "element ", ". ", ". ", ". ", "forget "};
  const auto inner = [&](uint32_t levels) { return random_region(random, depth + levels); };
  std::string text;
  for (uint32_t count = 1 + random() % 3; count > 0; --count) {
    switch (depth < 4 ? random() % 10 : 9) {
      case 0: text.append("if ").append(inner(1)).append("end "); break;
      case 1: text.append("if ").append(inner(1)).append("else ").append(inner(1)).append("end "); break;
      case 2: text.append("loop ").append(inner(1)).append("if 2 end ").append(inner(1)).append("end "); break;
      case 3: text.append("scope ").append(inner(1)).append("end "); break;
      case 4: text.append("switch case ").append(inner(1)).append("case ").append(inner(1)).append("end "); break;
      case 5: text.append("if ").append(std::to_string(1 + random() % (depth + 1))).append(" end "); break;
      default: text += kWords[random() % std::size(kWords)];
    }
  }
  return text;
}

TEST(LiveRanges, AreNeverShorterThanDataflowAndSeldomLonger) {
  std::mt19937 random(1);
  uint64_t length = 0, exact_length = 0;
  for (int round = 0; round < 5000; ++round) {
    const std::string text = ". loop " + random_region(random, 1) + "if 2 end end " + random_region(random, 0);
    const Structured program(text);
    if (text.find("write") == std::string::npos && text.find("element") == std::string::npos) continue;
    const LiveRange range = program.range(), exact = program.exact_range();
    ASSERT_TRUE(range.first <= exact.first && range.last >= exact.last) << text;
    LiveRange widened = exact;
    for (const LiveRange loop : program.loops)
      if (loop.overlaps(exact)) widened.include(loop);
    ASSERT_TRUE(range.first >= widened.first && range.last <= widened.last) << text;
    length += range.last - range.first + 1;
    exact_length += exact.last - exact.first + 1;
  }
  EXPECT_LE(length * 100, exact_length * 105);
}

}  // namespace
}  // namespace tepui::analyses
