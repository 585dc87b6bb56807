// The TGSI target's row: text, with its bindings, its warnings and the statistics `instructions` and `temps`.
#pragma once

#include "targets/target.hpp"

namespace tepui::tgsi {

extern const targets::TargetInfo kTarget;

}  // namespace tepui::tgsi
