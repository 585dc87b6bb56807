#include "data/places.hpp"

#include <algorithm>

#include "data/scalars.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace tepui::data {
namespace {

using analyses::Reflection;
using analyses::Resource;

constexpr uint32_t kMaxUnsizedDescriptors = 1 << 16;

bool is_push(const Reflection& reflection, const Resource& resource) {
  return reflection.push_constants && &resource == &*reflection.push_constants;
}

/// Those that the shader uses come first, so that they win among the variables of one binding.
std::vector<const Resource*> all_resources(const Reflection& reflection) {
  std::vector<const Resource*> all;
  for (const Resource& resource : reflection.resources) all.push_back(&resource);
  if (reflection.push_constants) all.push_back(&*reflection.push_constants);
  std::stable_partition(all.begin(), all.end(), [](const Resource* resource) { return resource->used; });
  return all;
}

std::string number_of(const Resource& resource) {
  return resource.set == 0 ? std::to_string(resource.binding) : format("{}:{}", resource.set, resource.binding);
}

Place whole(const Reflection& reflection, const Resource& resource) {
  Place place = {.resource = &resource, .layout = resource.layout};
  if (!is_push(reflection, resource)) place.bind_point = {resource.set, resource.binding};
  return place;
}

bool enter_member(const Layouts& layouts, Place& place, std::string_view name) {
  if (!place.layout) return false;
  const auto& members = layouts[place.layout].members;
  const auto member = std::ranges::find(members, name, &Layout::Member::name);
  if (member == members.end()) return false;
  place = {place.resource, place.bind_point, true, place.offset + member->offset, member->layout};
  return true;
}

Place find_by_number(const Reflection& reflection, std::string_view text) {
  const size_t colon = text.find(':');
  const std::optional<uint32_t> set =
      colon == std::string_view::npos ? 0 : parse_number<uint32_t>(text.substr(0, colon));
  const std::optional<uint32_t> binding = parse_number<uint32_t>(text.substr(colon + 1));
  if (!set || !binding) fail("'{}' is not of the form [SET:]BINDING", text);
  for (const Resource* resource : all_resources(reflection))
    if (resource->set == *set && resource->binding == *binding && !is_push(reflection, *resource))
      return whole(reflection, *resource);
  return {.bind_point = runtime::BindPoint{*set, *binding}};
}

/// For the end of a message.
std::string list_of(std::string_view title, std::span<const analyses::Varying> varyings) {
  std::string names;
  for (size_t index = 0; index < varyings.size(); ++index)
    if (const std::string& name = varyings[index].name;
        !name.empty() && (index == 0 || name != varyings[index - 1].name))
      append_to_list(names, name);
  return names.empty() ? "" : format("; its {}: {}", title, names);
}

Place find_by_name(const Reflection& reflection, std::string_view name) {
  if (name == "push") return reflection.push_constants ? whole(reflection, *reflection.push_constants) : Place{};
  const std::vector<const Resource*> resources = all_resources(reflection);
  std::vector<Place> found;
  for (const Resource* resource : resources)
    if (resource->name == name || (resource->is_buffer() && resource->type_name == name))
      found.push_back(whole(reflection, *resource));
  if (found.empty()) {
    for (const Resource* resource : resources)
      if (Place place = whole(reflection, *resource); enter_member(reflection.layouts, place, name))
        found.push_back(place);
  }

  std::string names;
  if (found.empty()) {
    for (const Resource* resource : resources) append_to_list(names, name_of(reflection, *resource));
    fail("the shader has no resource or member called '{}' (its resources: {}{}{})", name,
         names.empty() ? "none" : names, list_of("inputs", reflection.inputs), list_of("outputs", reflection.outputs));
  }
  if (std::ranges::any_of(found, [&](const Place& each) {
        return each.bind_point != found[0].bind_point || each.offset != found[0].offset;
      })) {
    for (const Place& place : found)
      append_to_list(names, place.is_member ? format("{}.{}", name_of(reflection, *place.resource), name)
                                            : number_of(*place.resource));
    fail("'{}' is ambiguous: write one of {}", name, names);
  }
  return found[0];
}

void enter_element(const Layouts& layouts, Place& place, uint32_t index, std::string_view name) {
  uint64_t count = 0;
  if (!place.is_member && place.bind_point) {
    count = place.resource != nullptr && place.resource->count != 0 ? place.resource->count : kMaxUnsizedDescriptors;
    place.bind_point->element = index;
  } else if (place.layout && layouts[place.layout].shape == Layout::Shape::Sequence) {
    const Layout& sequence = layouts[place.layout];
    count = sequence.count != 0 ? sequence.count : UINT64_MAX;
    place.offset += uint64_t{index} * sequence.stride;
    place.layout = sequence.element;
  }
  if (index >= count) fail("'{}': there is no element {}", name, index);
}

std::string declaration_of(const Layout& layout, const std::string& name) {
  return std::string(layout.name).insert(std::min(layout.name.find('['), layout.name.size()), " " + name);
}

std::string size_of(const Layouts& layouts, LayoutId layout) {
  const auto array = runtime_array_of(layouts, layout);
  if (!array) return format("{} bytes", layouts[layout].size);
  const std::string head = array->second == 0 ? "" : format("{} bytes and ", array->second);
  return format("{}{} bytes an element", head, layouts[array->first].stride);
}

/// Of the part of `name` before its members and indices. A resource's own name may have dots, as a counter's does.
size_t head_length(const Reflection& reflection, std::string_view name) {
  size_t length = std::min(name.find_first_of(".[", 1), name.size());
  for (const Resource* resource : all_resources(reflection)) {
    const size_t size = resource->name.size();
    if (size > length && name.starts_with(resource->name) &&
        (size == name.size() || name[size] == '.' || name[size] == '['))
      length = size;
  }
  return length;
}

}  // namespace

Place find_place(const Reflection& reflection, std::string_view name) {
  size_t end = head_length(reflection, name);
  const std::string_view head = name.substr(0, end);
  if (head.empty()) fail("a resource's name is missing");
  Place place = head[0] >= '0' && head[0] <= '9' ? find_by_number(reflection, head) : find_by_name(reflection, head);
  for (size_t at = end; at < name.size(); at = end) {
    end = std::min(name.find_first_of(".[", at + 1), name.size());
    const std::string_view step = name.substr(at + 1, end - at - 1);
    if (name[at] == '.') {
      if (!enter_member(reflection.layouts, place, step)) fail("'{}' has no member '{}'", name.substr(0, at), step);
      continue;
    }
    const auto index = step.ends_with(']') ? parse_number<uint32_t>(step.substr(0, step.size() - 1)) : std::nullopt;
    if (!index) fail("'{}' has a malformed index", name);
    enter_element(reflection.layouts, place, *index, name);
  }
  return place;
}

bool holds_address(const Reflection& reflection, const Place& place) {
  if (!place.is_member) return false;
  const Layout& layout = reflection.layouts[place.layout];
  return layout.shape == Layout::Shape::Scalar && layout.size == 8 && layout.scalar.kind != ScalarKind::Float;
}

std::string name_of(const Reflection& reflection, const Resource& resource) {
  if (!resource.name.empty()) return resource.name;
  if (resource.is_buffer() && resource.type_name != "struct") return resource.type_name;
  return is_push(reflection, resource) ? "push" : number_of(resource);
}

std::string describe(const Reflection& reflection, const Resource& resource) {
  constexpr size_t kMembersShown = 6;
  const std::string name = name_of(reflection, resource);
  std::string details = is_push(reflection, resource) ? "" : format("binding {}", number_of(resource));
  if (resource.count != 1) details += resource.count == 0 ? ", an array" : format(", an array of {}", resource.count);
  if (!resource.is_buffer() || !resource.layout) return format("{} '{}' ({})", resource.type_name, name, details);

  const auto& members = reflection.layouts[resource.layout].members;
  std::string list;
  for (size_t index = 0; index < members.size() && index <= kMembersShown; ++index)
    append_to_list(list, index == kMembersShown
                             ? "..."
                             : declaration_of(reflection.layouts[members[index].layout], members[index].name));
  const char* kind = resource.kind == analyses::ResourceKind::StorageBuffer ? "storage buffer" : "uniform buffer";
  return format("{} '{}' ({}{}{}; {})", details.empty() ? "push constant block" : kind, name, details,
                details.empty() ? "" : "; ", list, size_of(reflection.layouts, resource.layout));
}

std::string describe(const Reflection& reflection) {
  std::string text = format("entry point '{}'", reflection.entry_name);
  const std::array<uint32_t, 3>& size = reflection.workgroup_size;
  if (reflection.stage == analyses::Stage::Compute)
    text += format(", workgroups of {}x{}x{}", size[0], size[1], size[2]);
  text += '\n';
  for (const Resource* resource : all_resources(reflection)) {
    text += format("{}{}\n", describe(reflection, *resource), resource->used ? "" : ", unused");
    if (!resource->layout) continue;
    for (const Layout::Member& member : reflection.layouts[resource->layout].members)
      text += format("  {:5}  {}\n", member.offset, declaration_of(reflection.layouts[member.layout], member.name));
  }
  return text;
}

}  // namespace tepui::data
