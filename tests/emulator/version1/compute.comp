#version 460
// compute.hsaco is this shader as Tepui compiled it for version 1 of its code objects. It waits for no store before its
// barriers, invalidates L0 first, has a negative offset, and takes the subgroup's index from bits 11:6.
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_null_initializer : require
layout(local_size_x = 128) in;
layout(binding = 0) buffer Data { uint a[128], b[128]; };
shared uint zeros[128] = {};
void main() {
  uint i = gl_LocalInvocationIndex;
  a[i] = gl_SubgroupID + zeros[i];
  barrier();
  b[i] = a[127u - i];
  memoryBarrierBuffer();
}
