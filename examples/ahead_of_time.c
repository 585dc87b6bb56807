/* Runs collatz.comp with no Tepui at run time:
 *
 *   tepui compile examples/collatz.comp -t x86-64 -o collatz.o --header collatz.h
 *   cc -I. examples/ahead_of_time.c collatz.o -o ahead_of_time
 */
#include <stdio.h>

#include "collatz.h"

enum { kCount = 100 };

int main(void) {
  static _Alignas(64) unsigned char workspace[TEPUI_COLLATZ_WORKSPACE_SIZE];
  uint32_t numbers[kCount];
  uint32_t steps[kCount];
  for (uint32_t i = 0; i < kCount; ++i) numbers[i] = i + 1;

  const uint32_t groups = (kCount + TEPUI_COLLATZ_WORKGROUP_SIZE_X - 1) / TEPUI_COLLATZ_WORKGROUP_SIZE_X;
  const tepui_collatz_arguments arguments = {
      .groups = {groups, 1, 1},
      .buffers[TEPUI_COLLATZ_SET0_BINDING0] = {numbers, sizeof numbers},
      .buffers[TEPUI_COLLATZ_SET0_BINDING1] = {steps, sizeof steps},
  };
  tepui_collatz(&arguments, workspace, 0, groups);

  printf("27 takes %u steps, and 97 takes %u\n", steps[26], steps[96]);
  return 0;
}
