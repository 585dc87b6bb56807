#include "targets/x86/processor.hpp"

#define XBYAK_NO_OP_NAMES
#define XBYAK_CPU_CACHE 0  // That part needs newer headers than MinGW has.
#include <xbyak/xbyak_util.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace tepui::x86 {
namespace {

std::string missing_extensions() {
  using Xbyak::util::Cpu;
  const std::pair<Cpu::Type, std::string_view> needed[] = {
      {Cpu::tAVX2, "AVX2"}, {Cpu::tFMA, "FMA"},     {Cpu::tF16C, "F16C"},    {Cpu::tBMI1, "BMI1"},
      {Cpu::tBMI2, "BMI2"}, {Cpu::tLZCNT, "LZCNT"}, {Cpu::tPOPCNT, "POPCNT"}};
  const Cpu cpu;
  std::string missing;
  for (const auto& [extension, name] : needed)
    if (!cpu.has(extension)) append_to_list(missing, name);
  return missing;
}

}  // namespace

void check_processor() {
  static const std::string missing = missing_extensions();
  if (!missing.empty()) fail("this CPU lacks {}, which the x86-64 target needs; try --on vulkan", missing);
}

}  // namespace tepui::x86
