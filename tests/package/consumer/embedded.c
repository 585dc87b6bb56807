/* Runs a shader that the build compiled: its SPIR-V through the library, and its x86-64 code by itself. */
#include <stdio.h>
#include <tepui/tepui.h>

#include "scale.comp.h"
#include "scale.comp.spv.h"

int main(void) {
  int32_t through_library = 10;
  const TepuiSourceOptions options = {.validate = true};
  const TepuiShader* shader = tepui_shader_from_memory(arrays_scale_comp, sizeof arrays_scale_comp, "scale", &options);
  const TepuiBuffer buffer = {"0", &through_library, sizeof through_library};
  const TepuiDispatch dispatch = {.groups = {1}, .buffers = &buffer, .buffer_count = 1};
  const TepuiResult* result = tepui_shader_run(shader, &dispatch, NULL);
  fputs(result->messages, stderr);
  tepui_result_free(result);
  tepui_shader_free(shader);

  int32_t native = 100;
  static _Alignas(64) unsigned char workspace[NATIVE_SCALE_COMP_WORKSPACE_SIZE];
  const native_scale_comp_arguments arguments = {.groups = {1, 1, 1},
                                                 .buffers[NATIVE_SCALE_COMP_SET0_BINDING0] = {&native, sizeof native}};
  native_scale_comp(&arguments, workspace, 0, 1);

  printf("%d %d\n", through_library, native);
  return 0;
}
