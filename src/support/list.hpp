// Short sequences without allocation.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "support/error.hpp"
#include "support/recall.hpp"

namespace tepui {

/// A read-only span that an argument may also spell as `{a, b}`.
template <class T>
class List : public std::span<const T> {
 public:
  using std::span<const T>::span;
  constexpr List(std::span<const T> elements) : std::span<const T>(elements) {}
  constexpr List(std::initializer_list<T> elements) : std::span<const T>(elements.begin(), elements.size()) {}
};

/// The elements of a sorted vector that have this key. clang 14 cannot parse std::ranges::equal_range.
template <class Vector, class Key, class Projection>
auto with_key(Vector& sorted, const Key& key, Projection projection) {
  return std::span(std::ranges::lower_bound(sorted, key, {}, projection),
                   std::ranges::upper_bound(sorted, key, {}, projection));
}

/// A vector of at most N elements, stored in place.
template <class T, size_t N>
class FixedVector {
 public:
  FixedVector() = default;
  explicit FixedVector(std::span<const T> elements) {
    for (const T& element : elements) push_back(element);
  }

  void push_back(const T& element) {
    TEPUI_ASSERT(size_ < N);
    elements_[size_++] = element;
  }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t index) { return elements_[index]; }
  const T& operator[](size_t index) const { return elements_[index]; }
  T* begin() { return elements_.data(); }
  T* end() { return elements_.data() + size_; }
  const T* begin() const { return elements_.data(); }
  const T* end() const { return elements_.data() + size_; }

 private:
  std::array<T, N> elements_;
  uint32_t size_ = 0;
};

}  // namespace tepui
