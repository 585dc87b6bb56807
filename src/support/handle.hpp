// Typed 32-bit indices, and the dense tables that they index.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/recall.hpp"

namespace tepui {

/// An index that converts to no other. A default one is "none" and tests false.
template <class Tag>
class Handle {
 public:
  constexpr Handle() = default;
  constexpr explicit Handle(size_t index) : index_(static_cast<uint32_t>(index)) {}

  constexpr uint32_t index() const { return index_; }
  constexpr explicit operator bool() const { return index_ != kNone; }
  friend constexpr auto operator<=>(Handle, Handle) = default;

 private:
  static constexpr uint32_t kNone = UINT32_MAX;
  uint32_t index_ = kNone;
};

/// A vector indexed by handles.
template <class Key, class T>
class Table : public std::vector<T> {
  using Base = std::vector<T>;

 public:
  using Base::Base;

  typename Base::reference operator[](Key key) { return Base::operator[](key.index()); }
  typename Base::const_reference operator[](Key key) const { return Base::operator[](key.index()); }

  /// References to the other elements do not outlive this.
  Key add(T element) {
    recall(*this);
    Base::push_back(std::move(element));
    return Key(Base::size() - 1);
  }
};

}  // namespace tepui
