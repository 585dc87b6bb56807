#include "support/arithmetic.hpp"

#ifdef __MINGW32__

#include "support/error.hpp"

namespace tepui {
namespace {

void check_processor_fuses() {
  if (!__builtin_cpu_supports("fma")) fail("this CPU lacks FMA, which a build by MinGW needs to work out an fma");
}

}  // namespace

float fused_multiply_add(float a, float b, float c) {
  check_processor_fuses();
  asm volatile("vfmadd231ss %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));
  return c;
}

double fused_multiply_add(double a, double b, double c) {
  check_processor_fuses();
  asm volatile("vfmadd231sd %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));
  return c;
}

}  // namespace tepui

#endif
