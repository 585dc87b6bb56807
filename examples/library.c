/* Reads collatz.comp, compiles it and runs it, through the C API:
 *
 *   cc examples/library.c $(pkg-config --cflags --libs tepui) -o library && ./library examples/collatz.comp
 */
#include <stdio.h>
#include <tepui/tepui.h>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const TepuiShader* shader = tepui_shader_from_file(argv[1], NULL);
  const TepuiResult* compiled = tepui_shader_compile(shader, NULL);

  uint32_t numbers[] = {1, 6, 27};
  uint32_t steps[3] = {0};
  const TepuiBuffer buffers[] = {{"numbers", numbers, sizeof numbers}, {"steps", steps, sizeof steps}};
  const TepuiDispatch dispatch = {.groups = {1}, .buffers = buffers, .buffer_count = 2};
  const TepuiResult* finished = tepui_shader_run(shader, &dispatch, NULL);

  const TepuiResult* failed = compiled->status != TEPUI_OK ? compiled : finished->status != TEPUI_OK ? finished : NULL;
  const int status = failed != NULL;
  if (failed != NULL)
    fprintf(stderr, "%s\n", failed->messages);
  else
    printf("%zu bytes of SPIR-V; 27 takes %u steps\n", compiled->output_size, steps[2]);

  tepui_result_free(finished);
  tepui_result_free(compiled);
  tepui_shader_free(shader);
  return status;
}
