#include "frontend/module/preprocessing_budget.hpp"

#ifndef TEPUI_STATIC_GLSLANG
#include <dlfcn.h>
#endif

#include <atomic>
#include <csetjmp>
#include <cstdint>
#include <utility>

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
  bool is_counting = false;
  size_t steps_left = 0;
  uintptr_t lowest_frame = 0;
  std::jmp_buf stop;
};

thread_local Budget budget;

/// Most calls come while glslang starts up, when no thread counts. This saves them the look-up of `budget`.
std::atomic<int> counting_threads = 0;

void take_step() {
  if (!budget.is_counting) return;
  if (--budget.steps_left != 0 && reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) > budget.lowest_frame) return;
  std::longjmp(budget.stop, 1);
}

}  // namespace

bool run(size_t stack_bytes, const std::function<void()>& preprocess) {
  budget = {.lowest_frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stack_bytes};
  const struct Stopper {
    ~Stopper() { counting_threads -= std::exchange(budget.is_counting, false) ? 1 : 0; }
  } stopper;
  if (setjmp(budget.stop) != 0) return false;  // glslang is built without exceptions.
  preprocess();
  return true;
}

void add_steps(size_t steps) {
  if (!budget.is_counting) ++counting_threads;
  budget.is_counting = true;
  budget.steps_left += steps;
}

}  // namespace tepui::budget

void* counted_allocator() {
  if (tepui::budget::counting_threads.load(std::memory_order_relaxed) != 0) tepui::budget::take_step();
  return glslangs_allocator();
}
