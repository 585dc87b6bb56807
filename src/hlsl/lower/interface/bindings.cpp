#include "hlsl/lower/interface/bindings.hpp"

#include <algorithm>
#include <map>

namespace tepui::hlsl {
namespace {

using Role = BindingRequest::Role;

/// The bindings of one set that are taken.
class TakenBindings {
 public:
  void take(uint64_t first, uint64_t count) {
    uint64_t end = first + count;
    auto run = runs_.upper_bound(first);
    if (run != runs_.begin() && std::prev(run)->second >= first) first = (--run)->first;
    for (; run != runs_.end() && run->first <= end; run = runs_.erase(run)) end = std::max(end, run->second);
    runs_.emplace(first, end);
  }

  /// Takes the first `count` free ones in a row from `least` on.
  uint32_t take_next(uint64_t least, uint64_t count) {
    for (const auto& [first, end] : runs_) {
      if (first >= least + count) break;
      least = std::max(least, end);
    }
    take(least, count);
    return static_cast<uint32_t>(least);
  }

 private:
  std::map<uint64_t, uint64_t> runs_;  // From the first of each to its end. No two touch.
};

bool is_heap(Role role) { return role == Role::ResourceHeap || role == Role::SamplerHeap || role == Role::CounterHeap; }

const Attribute* attribute_of(const BindingRequest& request, AttributeKind kind) {
  const bool has_attributes = request.role == Role::Resource || request.role == Role::Counter;
  return has_attributes ? find_attribute(request.declared->attributes, kind) : nullptr;
}

/// Its `register`, if that has a number.
const Register* numbered_register(const BindingRequest& request) {
  if (request.role != Role::Resource) return nullptr;
  const std::optional<Register>& bound = request.declared->bound_register;
  return bound && bound->register_class != 0 ? &*bound : nullptr;
}

class BindingAssigner {
 public:
  BindingAssigner(List<BindingRequest> requests, const Options& options, source::Diagnostics& diagnostics)
      : requests_(requests), options_(options), diagnostics_(diagnostics), places_(requests.size()) {}

  std::vector<DescriptorPlace> assign() {
    for (const Role heap : {Role::ResourceHeap, Role::SamplerHeap, Role::CounterHeap})
      if (const std::optional<DescriptorPlace> place = heap_option(heap)) taken_[place->set].take(place->binding, 1);

    for (size_t index = 0; index < requests_.size(); ++index) {
      const BindingRequest& request = requests_[index];
      places_[index] = options_.register_bindings.empty() ? stated_place(request) : mapped_place(request);
      if (places_[index]) taken_[places_[index]->set].take(places_[index]->binding, request.count);
    }
    if (!options_.allows_shared_bindings) check_shared_bindings();
    for (size_t index = 0; index < requests_.size(); ++index)
      if (!places_[index] && !is_heap(requests_[index].role)) places_[index] = automatic_place(requests_[index]);
    for (const Role heap : {Role::ResourceHeap, Role::SamplerHeap, Role::CounterHeap}) place_heap(heap);

    std::vector<DescriptorPlace> places;
    places.reserve(places_.size());
    for (const std::optional<DescriptorPlace>& place : places_) places.push_back(place.value_or(DescriptorPlace()));
    return places;
  }

 private:
  std::optional<DescriptorPlace> heap_option(Role heap) const {
    if (heap == Role::ResourceHeap) return options_.resource_heap_binding;
    return heap == Role::SamplerHeap ? options_.sampler_heap_binding : options_.counter_heap_binding;
  }

  uint32_t set_of(const BindingRequest& request) const {
    if (const Attribute* binding = attribute_of(request, AttributeKind::VkBinding))
      return binding->arguments.size() > 1 ? static_cast<uint32_t>(binding->arguments[1].number)
                                           : options_.default_space;
    if (request.role == Role::Globals || !request.declared->bound_register) return options_.default_space;
    return request.declared->bound_register->space.value_or(options_.default_space);
  }

  uint32_t shift(char register_class, uint32_t set) const {
    std::optional<int32_t> for_set, for_all;
    for (const RegisterShift& each : options_.shifts) {
      if (each.register_class != register_class) continue;
      if (!each.space) for_all = each.amount;
      if (each.space == set) for_set = each.amount;
    }
    return static_cast<uint32_t>(for_set.value_or(for_all.value_or(0)));
  }

  std::optional<DescriptorPlace> stated_place(const BindingRequest& request) const {
    const AttributeKind kind =
        request.role == Role::Counter ? AttributeKind::VkCounterBinding : AttributeKind::VkBinding;
    if (const Attribute* binding = attribute_of(request, kind)) {
      if (std::ranges::any_of(binding->arguments, [](const AttributeArgument& each) { return each.number < 0; }))
        diagnostics_.error(binding->position, "a binding or a set cannot be negative");
      return DescriptorPlace{.set = set_of(request), .binding = static_cast<uint32_t>(binding->arguments[0].number)};
    }
    const Register* bound = numbered_register(request);
    if (bound == nullptr) return std::nullopt;
    // A combined sampler follows its texture.
    const bool is_combined = attribute_of(request, AttributeKind::VkCombinedImageSampler) != nullptr;
    const char shifted_class = is_combined && bound->register_class == 's' ? 't' : bound->register_class;
    const uint32_t set = set_of(request);
    return DescriptorPlace{.set = set, .binding = bound->number + shift(shifted_class, set)};
  }

  /// With -fvk-bind-register, the options place everything.
  std::optional<DescriptorPlace> mapped_place(const BindingRequest& request) const {
    if (is_heap(request.role)) {
      if (request.role != Role::CounterHeap && !heap_option(request.role))
        diagnostics_.error({}, "with -fvk-bind-register, the heap needs -fvk-bind-{}-heap",
                           request.role == Role::ResourceHeap ? "resource" : "sampler");
      return std::nullopt;
    }
    const Declared& declared = *request.declared;
    if (request.role == Role::Globals) {
      if (!options_.globals_binding)
        diagnostics_.error(declared.position,
                           "'{}' is in $Globals, which with -fvk-bind-register needs -fvk-bind-globals", declared.name);
      return options_.globals_binding;
    }
    if (request.role == Role::Counter) {
      if (request.is_used)
        diagnostics_.error(declared.position, "-fvk-bind-register cannot place the counter of '{}'", declared.name);
      return std::nullopt;
    }
    const Register* bound = numbered_register(request);
    if (bound == nullptr) {
      diagnostics_.error(declared.position, "with -fvk-bind-register, '{}' needs a register", declared.name);
      return std::nullopt;
    }
    const uint32_t space = bound->space.value_or(options_.default_space);
    std::optional<DescriptorPlace> place;
    for (const RegisterBinding& each : options_.register_bindings)
      if (each.register_class == bound->register_class && each.number == bound->number && each.space == space)
        place = each.place;
    if (!place)
      diagnostics_.error(bound->position, "no -fvk-bind-register places {}{} of space {}, which is '{}'",
                         bound->register_class, bound->number, space, declared.name);
    return place;
  }

  DescriptorPlace automatic_place(const BindingRequest& request) {
    const bool is_placed = request.role == Role::Globals && options_.globals_binding;
    const uint32_t set = is_placed ? options_.globals_binding->set : set_of(request);
    const uint32_t least = options_.shifts_automatic_bindings ? shift(request.register_class, set) : 0;
    if (is_placed) return {.set = set, .binding = options_.globals_binding->binding + least};
    return {.set = set, .binding = taken_[set].take_next(least, request.count)};
  }

  /// A heap has a variable for each type that it is read as, and all of them share its binding.
  void place_heap(Role heap) {
    std::optional<DescriptorPlace> place = heap_option(heap);
    for (size_t index = 0; index < requests_.size(); ++index) {
      if (requests_[index].role != heap) continue;
      if (!place) place = DescriptorPlace{.set = 0, .binding = taken_[0].take_next(0, 1)};
      places_[index] = place;
    }
  }

  /// Resources that `vk::binding` puts together are meant to be so, and so are a combined image and its sampler.
  void check_shared_bindings() const {
    std::map<std::pair<uint32_t, uint32_t>, const BindingRequest*> holders;
    for (size_t index = 0; index < requests_.size(); ++index) {
      const BindingRequest& request = requests_[index];
      if (!places_[index] || !request.is_used || request.role != Role::Resource) continue;
      const BindingRequest& first =
          *holders.try_emplace({places_[index]->set, places_[index]->binding}, &request).first->second;
      const auto both_have = [&](AttributeKind kind) {
        return attribute_of(first, kind) != nullptr && attribute_of(request, kind) != nullptr;
      };
      if (first.register_class == request.register_class || both_have(AttributeKind::VkBinding) ||
          both_have(AttributeKind::VkCombinedImageSampler))
        continue;
      report_shared_binding(first, request, *places_[index]);
    }
  }

  void report_shared_binding(const BindingRequest& first, const BindingRequest& second, DescriptorPlace place) const {
    diagnostics_.error(second.declared->position,
                       "'{}' and '{}' both have binding {} of set {}, since Vulkan has no register classes",
                       first.declared->name, second.declared->name, place.binding, place.set);
    diagnostics_.note(first.declared->position,
                      "keep the classes apart with '{}', or give each resource a [[vk::binding(N)]]",
                      suggested_shifts());
  }

  /// Options that give each class of the source's registers a range of its own.
  std::string suggested_shifts() const {
    constexpr uint64_t kStep = 16;
    std::string shifts;
    uint64_t next = 0;
    for (const BindingRequest& request : requests_)
      if (const Attribute* binding = attribute_of(request, AttributeKind::VkBinding))
        next = std::max(next, static_cast<uint64_t>(binding->arguments[0].number) + 1);
    for (const char register_class : {'b', 't', 's', 'u'}) {
      uint64_t end = 0;
      for (const BindingRequest& request : requests_) {
        const Register* bound = numbered_register(request);
        if (bound != nullptr && bound->register_class == register_class)
          end = std::max(end, uint64_t{bound->number} + request.count);
      }
      if (end == 0) continue;
      next = (next + kStep - 1) / kStep * kStep;
      if (next != 0) shifts += tepui::format("{}--shift {}={}", shifts.empty() ? "" : " ", register_class, next);
      next += end;
    }
    return shifts;
  }

  List<BindingRequest> requests_;
  const Options& options_;
  source::Diagnostics& diagnostics_;
  std::vector<std::optional<DescriptorPlace>> places_;
  std::map<uint32_t, TakenBindings> taken_;  // by set
};

}  // namespace

std::vector<DescriptorPlace> assign_bindings(List<BindingRequest> requests, const Options& options,
                                             source::Diagnostics& diagnostics) {
  return BindingAssigner(requests, options, diagnostics).assign();
}

}  // namespace tepui::hlsl
