// What a pool of command buffers and a pool of descriptor sets share: it owns its members, and frees them with itself.
#pragma once

#include <list>

#include "driver/base/allocator.hpp"

namespace tepui::driver {

/// A Member is made from the pool's allocator and other arguments. Its `place_in_pool` is for this class alone.
template <class Member>
class Pool {
 public:
  using Place = typename std::pmr::list<Member>::iterator;

  explicit Pool(Allocator allocator) : allocator_(std::move(allocator)) {}

  /// Fills `handles` with what `add_one(index)` gives. If that throws, the pool is as it was, and all handles are null.
  template <class Handle, class AddOne>
  void allocate(std::span<Handle> handles, AddOne add_one) {
    std::ranges::fill(handles, nullptr);
    try {
      for (size_t i = 0; i < handles.size(); ++i) handles[i] = add_one(i);
    } catch (...) {
      free<Handle>(handles);
      std::ranges::fill(handles, nullptr);
      throw;
    }
  }

  template <class... Arguments>
  Member* add(Arguments&&... arguments) {
    const Place place = members_.emplace(members_.end(), allocator_, std::forward<Arguments>(arguments)...);
    place->place_in_pool = place;
    return &*place;
  }

  /// Null handles are passed over.
  template <class Handle>
  void free(std::span<const Handle> handles) {
    for (const Handle handle : handles) {
      if (handle != nullptr) members_.erase(static_cast<Member*>(handle)->place_in_pool);
    }
  }

  std::pmr::list<Member>& members() { return members_; }

 private:
  Allocator allocator_;
  std::pmr::list<Member> members_{&allocator_};
};

}  // namespace tepui::driver
