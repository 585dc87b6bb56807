#include "frontend/module/preprocessing_budget.hpp"

#include <dlfcn.h>

#include <csetjmp>
#include <cstdint>

// glslang::GetThreadPoolAllocator(). A shared glslang finds the module's definition before its own. For a static one,
// the linker's --wrap does the same.
#define TEPUI_ALLOCATOR "_ZN7glslang22GetThreadPoolAllocatorEv"
#ifdef TEPUI_STATIC_GLSLANG
void* counted_allocator() asm("__wrap_" TEPUI_ALLOCATOR);
void* glslangs_allocator() asm("__real_" TEPUI_ALLOCATOR);
#else
[[gnu::visibility("default")]] void* counted_allocator() asm(TEPUI_ALLOCATOR);
static void* glslangs_allocator() {
  static const auto kFunction = reinterpret_cast<void* (*)()>(dlsym(RTLD_NEXT, TEPUI_ALLOCATOR));
  return kFunction();
}
#endif

namespace tepui::budget {
namespace {

struct Budget {
  size_t steps_left = 0;  ///< 0 while nothing is counted.
  uintptr_t lowest_frame = 0;
  std::jmp_buf stop;
};

thread_local Budget budget;

}  // namespace

bool run(size_t stack_bytes, const std::function<void()>& preprocess) {
  budget.lowest_frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stack_bytes;
  if (setjmp(budget.stop) != 0) return false;  // glslang is built without exceptions.
  preprocess();
  budget.steps_left = 0;
  return true;
}

void add_steps(size_t steps) { budget.steps_left += steps; }

}  // namespace tepui::budget

void* counted_allocator() {
  auto& budget = tepui::budget::budget;
  if (budget.steps_left != 0 &&
      (--budget.steps_left == 0 || reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) < budget.lowest_frame)) {
    budget.steps_left = 0;
    std::longjmp(budget.stop, 1);
  }
  return glslangs_allocator();
}
