/* What a shader shows to the application and to the other stages: interface.hpp for C99, whose comments hold here too.
 * tepui_shader_reflect gives it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum TepuiScalar {
  TEPUI_SCALAR_NONE,
  TEPUI_SCALAR_BOOL,
  TEPUI_SCALAR_UINT,
  TEPUI_SCALAR_INT,
  TEPUI_SCALAR_FLOAT,
  TEPUI_SCALAR_ADDRESS
};

/* In place of the ID of a specialization constant. */
#define TEPUI_NO_CONSTANT UINT32_MAX

typedef struct TepuiDimension {
  uint32_t length;
  uint32_t stride;
} TepuiDimension;

typedef struct TepuiType {
  const char* name;
  uint8_t scalar; /* A TepuiScalar. */
  uint32_t bits;
  uint32_t rows;
  uint32_t columns;
  uint32_t matrix_stride;
  bool row_major;
  const TepuiDimension* array;
  size_t dimension_count;
  const struct TepuiMember* members;
  size_t member_count;
} TepuiType;

typedef struct TepuiMember {
  const char* name;
  uint32_t offset;
  uint64_t size;
  TepuiType type;
} TepuiMember;

typedef struct TepuiVariable {
  const char* name;
  TepuiType type;
  const char* built_in;
  uint32_t location;
  uint32_t location_count;
  uint32_t component;
  uint32_t index;
} TepuiVariable;

typedef struct TepuiEntryPoint {
  const char* name;
  uint32_t stage; /* A VkShaderStageFlagBits. */
  uint32_t workgroup_size[3];
  uint32_t workgroup_size_ids[3]; /* Or TEPUI_NO_CONSTANT. */
  const TepuiVariable* inputs;
  size_t input_count;
  const TepuiVariable* outputs;
  size_t output_count;
} TepuiEntryPoint;

typedef struct TepuiResource {
  const char* name;
  uint32_t kind; /* A VkDescriptorType. */
  uint32_t set;
  uint32_t binding;
  uint32_t count;
  uint32_t stages; /* VkShaderStageFlags. */
  TepuiType type;
  uint64_t size;
  bool read_only;
  const char* image_format;
  uint32_t input_attachment_index;
} TepuiResource;

typedef struct TepuiPushConstants {
  uint32_t stages;
  uint32_t offset;
  uint32_t size;
  const char* name;
  TepuiType type;
} TepuiPushConstants;

typedef struct TepuiConstant {
  const char* name;
  uint32_t id;
  TepuiType type;
  uint32_t size;
  uint64_t default_bits;
  const char* default_text;
} TepuiConstant;

typedef struct TepuiInterface {
  const TepuiEntryPoint* entry_points;
  size_t entry_point_count;
  const TepuiResource* resources;
  size_t resource_count;
  const TepuiPushConstants* push_constants;
  size_t push_constants_count;
  const TepuiConstant* constants;
  size_t constant_count;
} TepuiInterface;
