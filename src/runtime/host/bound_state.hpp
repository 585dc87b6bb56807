// Finds the state of bound images and samplers on which code is worth specializing: formats, swizzles and the modes of
// samplers. Sizes and other numbers stay in the descriptor, so that one piece of code serves images of all sizes.
#pragma once

#include <span>

#include "cpu/fixed_function/lower.hpp"
#include "runtime/host/descriptor_set.hpp"

namespace tepui::runtime::host {

/// The cheapest state to compile for.
cpu::KnownWords plainest_state(const cpu::ImageBinding& variable);

/// The words on which all of a variable's descriptors agree. Nothing is known of a long array.
cpu::KnownWords bound_state(const cpu::ImageBinding& variable, const SetLayout::Binding& binding,
                            std::span<const std::byte> set);

}  // namespace tepui::runtime::host
