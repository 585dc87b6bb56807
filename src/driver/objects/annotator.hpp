// The names and the private data of a device's objects. Any threads may use it at once.
#pragma once

#include <mutex>

#include "driver/base/handles.hpp"

namespace tepui::driver {

class Annotator {
 public:
  void set_name(Object& object, const char* name);
  /// Empty if it has none.
  std::string name_of(const Object& object) const;

  /// No two slots ever have one number, so a new slot sees nothing of one that was destroyed.
  uint64_t number_a_slot();
  void set_private_data(Object& object, uint64_t slot, uint64_t data);
  uint64_t private_data_of(const Object& object, uint64_t slot) const;

 private:
  mutable std::mutex mutex_;
  uint64_t slots_ = 0;
};

}  // namespace tepui::driver
