/* Tepui for C99: tepui.hpp with plain structs. Read a shader once, then compile or run it from any threads.
 *
 *   const TepuiShader* shader = tepui_shader_from_file("blur.comp", NULL);
 *   const TepuiResult* result = tepui_shader_compile(shader, NULL);
 *   if (result->status == TEPUI_OK) keep(result->output, result->output_size); else report(result->messages);
 *   tepui_result_free(result);
 *   tepui_shader_free(shader);
 *
 * Options may be null, and a field that is zero takes its default. Nothing that is passed in is kept after the call.
 * What comes back is never null, nor is any string in it, and all that it points to lives until it is freed.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tepui/interface.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum TepuiStatus {
  TEPUI_OK,
  TEPUI_BAD_INPUT,     /* Bad or unsupported input, or too little memory for it. */
  TEPUI_INTERNAL_ERROR /* A bug in Tepui. */
} TepuiStatus;

enum TepuiTarget { TEPUI_TARGET_SPIRV, TEPUI_TARGET_X86_64, TEPUI_TARGET_TGSI, TEPUI_TARGET_GFX1030 };
enum TepuiOptimization { TEPUI_OPTIMIZE_SPEED, TEPUI_OPTIMIZE_SIZE, TEPUI_OPTIMIZE_NONE };
enum TepuiDevice { TEPUI_DEVICE_CPU, TEPUI_DEVICE_VULKAN, TEPUI_DEVICE_GFX1030 };
enum TepuiBufferLayout { TEPUI_LAYOUT_RELAXED, TEPUI_LAYOUT_OPENGL, TEPUI_LAYOUT_DIRECTX, TEPUI_LAYOUT_SCALAR };

typedef struct TepuiRegisterShift {
  char register_class; /* 'b', 't', 's' or 'u'. */
  uint32_t amount;
  bool has_space; /* If not, it holds for every space. */
  uint32_t space;
} TepuiRegisterShift;

/* The fields of the options mean what those of options.hpp do. */
typedef struct TepuiHlslOptions {
  const char* version;
  bool enable_16bit_types;
  bool row_major;
  uint8_t layout; /* A TepuiBufferLayout. */
  const TepuiRegisterShift* shifts;
  size_t shift_count;
} TepuiHlslOptions;

typedef struct TepuiSourceOptions {
  const char* language;
  const char* stage;
  const char* entry;
  const char* target_environment;
  const char* const* defines; /* NAME or NAME=VALUE. */
  size_t define_count;
  const char* const* include_folders;
  size_t include_folder_count;
  bool debug_info;
  bool relaxed;
  bool validate;
  TepuiHlslOptions hlsl;
  /* Returns the contents of the file at `path` and sets their `size`, or returns null if there is no such file. Tepui
   * copies them before it calls again or returns. */
  const void* (*read_include)(void* context, const char* path, size_t* size);
  void* include_context;
} TepuiSourceOptions;

typedef struct TepuiSpecialization {
  uint32_t id;
  const char* value; /* Such as "7", "1.5" or "true". */
} TepuiSpecialization;

typedef struct TepuiCompileOptions {
  uint8_t target;       /* A TepuiTarget. */
  uint8_t optimization; /* A TepuiOptimization. */
  bool assembly;
  bool strip_debug_info;
  const TepuiSpecialization* specializations;
  size_t specialization_count;
  uint32_t wave_size;
  uint32_t max_vgprs;
  uint32_t lanes;
  const char* symbol;
  bool preserve_bindings;
  bool preserve_interface;
  bool strip_nonsemantic;
  const TepuiSpecialization* defaults;
  size_t default_count;
  bool freeze_constants;
} TepuiCompileOptions;

typedef struct TepuiBuffer {
  const char* name; /* A block, a variable or a member of a block; "[SET:]BINDING"; or "push". */
  void* bytes;      /* Written only if the shader can write there: by a kernel in place, else after the run. */
  size_t size;
  const char* image;   /* For an image: its format and size, such as "rgba8,64x64". */
  const char* sampler; /* Such as "nearest,clamp". */
} TepuiBuffer;

typedef struct TepuiDispatch {
  uint8_t device;     /* A TepuiDevice. */
  uint32_t groups[3]; /* A zero means no work in the first, and 1 in the other two. */
  const TepuiBuffer* buffers;
  size_t buffer_count;
  unsigned threads;       /* 0 for one on each core. */
  double timeout_seconds; /* 0 for none. */
} TepuiDispatch;

typedef struct TepuiShader {
  TepuiStatus status;
  const char* messages; /* The error, or else any warnings, as lines of the form `place: error: cause`. */
  const char* const* included_files;
  size_t included_file_count;
} TepuiShader;

/* A compute shader that has been compiled for this machine's CPU. */
typedef struct TepuiKernel {
  TepuiStatus status;
  const char* messages; /* The error, if there is one. */
  uint32_t workgroup_size[3];
} TepuiKernel;

typedef struct TepuiNumber {
  const char* name;
  uint64_t value;
} TepuiNumber;

typedef struct TepuiResult {
  TepuiStatus status;
  const char* messages; /* The error, or else any warnings. */
  /* The compiled file, the description's text, or what a run printed. It is aligned for SPIR-V's words, and a zero
   * follows it. */
  const char* output;
  size_t output_size;
  /* A compile's statistics, or a description's specialization constants with their IDs. */
  const TepuiNumber* numbers;
  size_t number_count;
  const char* bindings;             /* Of a compile to TGSI. */
  const char* c_header;             /* Of a compile to x86-64. */
  uint32_t workgroup_size[3];       /* Of a description. */
  double run_ms;                    /* Of a run. */
  const TepuiInterface* reflection; /* Of tepui_shader_reflect. It is null after any other call, and after an error. */
} TepuiResult;

const char* tepui_library_version(void);

/* SPIR-V, its assembly text, GLSL or HLSL. `name` appears in messages, and stands for the file's name. */
const TepuiShader* tepui_shader_from_memory(const void* contents, size_t size, const char* name,
                                            const TepuiSourceOptions* options);
const TepuiShader* tepui_shader_from_file(const char* path, const TepuiSourceOptions* options);

/* Given a shader that could not be read, each of these gives its error again. */
const TepuiResult* tepui_shader_describe(const TepuiShader* shader, const TepuiCompileOptions* options);
const TepuiResult* tepui_shader_reflect(const TepuiShader* shader, const TepuiCompileOptions* options);
const TepuiResult* tepui_shader_compile(const TepuiShader* shader, const TepuiCompileOptions* options);
const TepuiResult* tepui_shader_run(const TepuiShader* shader, const TepuiDispatch* dispatch,
                                    const TepuiCompileOptions* options);
const TepuiKernel* tepui_shader_kernel(const TepuiShader* shader, const TepuiCompileOptions* options);

/* Compiles the stages of one graphics pipeline together, and gives each a result, which the caller frees. After an
 * error, all the results have it. */
void tepui_shaders_link(const TepuiShader* const* stages, size_t count, const TepuiCompileOptions* options,
                        const TepuiResult** results);

/* Runs on the caller's memory, with no copy, from any threads. A kernel that did not compile gives its error again. */
const TepuiResult* tepui_kernel_dispatch(const TepuiKernel* kernel, const TepuiDispatch* dispatch);

/* Each takes null. A kernel or a result may outlive what made it. */
void tepui_shader_free(const TepuiShader* shader);
void tepui_kernel_free(const TepuiKernel* kernel);
void tepui_result_free(const TepuiResult* result);

#ifdef __cplusplus
}
#endif
