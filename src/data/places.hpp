// The names by which users mean a shader's resources and the members of its blocks.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyses/reflection.hpp"
#include "runtime/job.hpp"

namespace tepui::data {

struct Place {
  const analyses::Resource* resource = nullptr;  ///< Null for a binding number that the shader does not have.
  std::optional<runtime::BindPoint> bind_point;  ///< None for the push constants.
  bool is_member = false;                        ///< Rather than the whole resource.
  uint64_t offset = 0;
  analyses::LayoutId layout;  ///< None for an image or a sampler, or without a resource.
};

/// A name begins with `[SET:]BINDING`, `push`, or the name of a variable, a block or a block's member. It goes on with
/// any `[INDEX]` and `.MEMBER`. Fails with the names that there are.
Place find_place(const analyses::Reflection& reflection, std::string_view name);

/// Whether it is a member that can hold a device address. Binding a buffer there gives it that buffer's address.
bool holds_address(const analyses::Reflection& reflection, const Place& place);

/// The name that messages suggest for a resource.
std::string name_of(const analyses::Reflection& reflection, const analyses::Resource& resource);

/// Such as `storage buffer 'Data' (binding 0; float values[]; 4 bytes an element)`.
std::string describe(const analyses::Reflection& reflection, const analyses::Resource& resource);

/// A page on the entry point and everything that can be bound.
std::string describe(const analyses::Reflection& reflection);

}  // namespace tepui::data
