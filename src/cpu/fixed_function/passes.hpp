// The passes behind lower_graphics(), and the vocabulary in which they write code.
#pragma once

#include "cpu/fixed_function/lower.hpp"
#include "graphics/context.hpp"

namespace tepui::cpu {

using graphics::BufferView, graphics::Context, graphics::Scalar, graphics::Vector;
using graphics::choose, graphics::repeat, graphics::when;
using graphics::floor, graphics::is_enumerator, graphics::to_float, graphics::to_word;
using graphics::make_vector, graphics::vector_of;

std::vector<ImageBinding> lower_images(ir::Module& module, const GraphicsOptions& options);
void lower_to_picture(ir::Module& module, const PictureOptions& options);

}  // namespace tepui::cpu
