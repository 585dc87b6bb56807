// Locations are all stated with `vk::location`, or else SV_Target has its index and the others follow in the order of
// declaration. Between the hull and domain stages that order is the alphabet's, since the two declare patch constants
// and control points apart.
#include <algorithm>
#include <map>

#include "hlsl/lower/interface/signature.hpp"

namespace tepui::hlsl {
namespace {

uint32_t location_count(const Type* type) {
  if (type->kind == TypeKind::Array) return type->count * location_count(type->element);
  const bool is_matrix = type->rows > 1 && type->columns > 1;
  const uint32_t length = is_matrix ? type->columns : type->components();
  const bool takes_two = info(type->basic).bits == 64 && length > 2;
  return (is_matrix ? type->rows : 1U) * (takes_two ? 2 : 1);
}

const Attribute* stated_location(const StageElement* element) {
  return find_attribute(element->declared->attributes, AttributeKind::VkLocation);
}

void check_overlaps(std::vector<StageElement*> elements, source::Diagnostics& diagnostics) {
  const auto place = [](const StageElement* element) {
    return std::pair(element->blend_index.value_or(0), uint64_t{element->location});
  };
  std::ranges::stable_sort(elements, {}, place);
  for (size_t index = 1; index < elements.size(); ++index) {
    const StageElement &before = *elements[index - 1], &element = *elements[index];
    auto end = place(&before);
    end.second += location_count(before.type);
    if (place(&element) < end)
      diagnostics.error(element.declared->position, "the {} location {} of '{}' is already taken by '{}'",
                        element.is_output() ? "output" : "input", element.location, element.semantic, before.semantic);
  }
}

/// For -pack-optimized: each element goes into the first locations that have room for it, patch constants first. Unlike
/// DXC, it joins only those of its own component type and rate, as Vulkan demands.
void pack_locations(std::vector<StageElement*> elements) {
  constexpr uint32_t kComponents = 4;
  struct Filled {
    const StageElement* first = nullptr;
    uint32_t components = 0;
  };
  std::vector<Filled> locations;
  std::stable_partition(elements.begin(), elements.end(), [](const StageElement* element) {
    return has(Port::PatchConstantOut | Port::DomainIn, element->port);
  });
  const auto kind_of = [](const StageElement& element) {
    const Basic basic = innermost(element.type)->basic;
    const BasicInfo& held = info(basic == Basic::Bool ? Basic::Uint : basic);
    return std::tuple(held.kind, held.bits, held.is_signed, element.port, element.stream);
  };
  for (StageElement* element : elements) {
    const Type* scalars = innermost(element->type);
    const uint32_t count = location_count(element->type);
    // A matrix can have no Component decoration.
    const bool is_matrix = scalars->rows > 1 && scalars->columns > 1;
    const uint32_t width = is_matrix ? kComponents : scalars->components() * (info(scalars->basic).bits == 64 ? 2 : 1);
    const auto has_room = [&](const Filled& location) {
      return location.components + width <= kComponents && kind_of(*location.first) == kind_of(*element);
    };
    size_t first = 0, run = 0;
    for (size_t index = 0; index < locations.size() && run < count; ++index) {
      run = has_room(locations[index]) ? run + 1 : 0;
      first = index + 1 - run;
    }
    if (run < count) {
      element->location = static_cast<uint32_t>(locations.size());
      locations.insert(locations.end(), count, {.first = element, .components = width});
      continue;
    }
    const std::span<Filled> shared = std::span(locations).subspan(first, count);
    element->location = static_cast<uint32_t>(first);
    element->component = std::ranges::max(shared, {}, &Filled::components).components;
    for (Filled& location : shared) location.components = *element->component + width;
  }
}

/// `elements` are the inputs, or the outputs, that are no built-ins.
void number_locations(std::vector<StageElement*> elements, const Options& options, source::Diagnostics& diagnostics) {
  if (elements.empty()) return;
  const auto unstated = std::ranges::find(elements, nullptr, stated_location);
  if (unstated == elements.end()) {
    for (StageElement* element : elements) {
      const Attribute& attribute = *stated_location(element);
      if (attribute.arguments[0].number < 0) diagnostics.error(attribute.position, "a location cannot be negative");
      element->location = static_cast<uint32_t>(attribute.arguments[0].number);
    }
  } else if (std::ranges::any_of(elements, stated_location)) {
    diagnostics.error((*unstated)->declared->position, "'{}' needs vk::location, since another {} has it",
                      (*unstated)->semantic, (*unstated)->is_output() ? "output" : "input");
    return;
  } else if (elements[0]->port == Port::PixelOut) {
    for (StageElement* element : elements) element->location = element->semantic_index;
  } else if (options.packs_locations && !options.sorts_locations && elements[0]->port != Port::VertexIn) {
    return pack_locations(std::move(elements));
  } else {
    constexpr Port kTessellation = Port::HullPointOut | Port::PatchConstantOut | Port::DomainIn | Port::DomainPointIn;
    if (options.sorts_locations || has(kTessellation, elements[0]->port))
      std::ranges::stable_sort(elements, {}, &StageElement::semantic);
    uint32_t next = 0;
    for (StageElement* element : elements)
      element->location = std::exchange(next, next + location_count(element->type));
  }
  check_overlaps(std::move(elements), diagnostics);
}

/// The distances of one built-in lie in its array in the order of their semantics' indices.
void place_distances(std::vector<StageElement*> elements, source::Diagnostics& diagnostics) {
  std::ranges::stable_sort(elements, {}, &StageElement::semantic_index);
  uint32_t total = 0;
  const StageElement* before = nullptr;
  for (StageElement* element : elements) {
    if (before != nullptr && before->semantic_index == element->semantic_index)
      diagnostics.error(element->declared->position, "the semantic '{}' is used more than once", element->semantic);
    element->first_distance = total;
    total += static_cast<uint32_t>(scalar_count(element->type));
    before = element;
  }
  for (StageElement* element : elements) element->total_distances = total;
}

}  // namespace

void assign_locations(std::vector<StageElement>& elements, const Options& options, source::Diagnostics& diagnostics) {
  for (const bool is_output : {false, true}) {
    std::vector<StageElement*> located;
    std::map<spv::BuiltIn, std::vector<StageElement*>> distances;
    for (StageElement& element : elements) {
      if (element.is_output() != is_output) continue;
      if (!element.built_in)
        located.push_back(&element);
      else if (element.is_distance())
        distances[*element.built_in].push_back(&element);
    }
    number_locations(std::move(located), options, diagnostics);
    for (auto& of_built_in : distances) place_distances(std::move(of_built_in.second), diagnostics);
  }
}

}  // namespace tepui::hlsl
