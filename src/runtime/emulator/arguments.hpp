// Puts a job's resources into the emulated memory, and builds a kernel's arguments from them.
#pragma once

#include "runtime/emulator/code_object.hpp"
#include "runtime/emulator/memory.hpp"

namespace tepui::emulator {

class Arguments {
 public:
  /// `image` is where the kernel's code object is mapped.
  Arguments(const Kernel& kernel, uint64_t image, runtime::Job& job, Memory& memory);

  uint64_t address() const { return address_; }

  /// Moves the results into the job, and gives what the shader printed.
  std::string write_back();

 private:
  void map_resources();
  void fill(const Argument& argument);
  void fill_buffers(const Argument& argument);
  void fill_images(const Argument& argument);
  void fill_value(const Argument& argument);
  void fill_hidden(const Argument& argument);
  void copy_push_constants(const Argument& argument, size_t from);
  template <class T>
  void put(const Argument& argument, uint32_t element, const T& value);

  const Kernel& kernel_;
  uint64_t image_;
  runtime::Job& job_;
  Memory& memory_;
  std::vector<uint64_t> buffers_, images_;  ///< Their addresses.
  uint64_t printed_ = 0;
  runtime::Bytes push_constants_, bytes_;
  size_t values_end_ = 0;  ///< How much of the push constants earlier values have taken.
  uint64_t address_ = 0;
};

}  // namespace tepui::emulator
