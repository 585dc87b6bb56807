// The steps with a job that several devices take, and the errors that they give.
#pragma once

#include <span>
#include <string_view>

#include "analyses/reflection.hpp"
#include "runtime/job.hpp"

namespace tepui::runtime {

/// Gives the job's target its pixels, all of the background. Fails if there is none, or it is too large.
Target& clear_target(Job& job);

/// The format in which a target keeps an output of such numbers.
TexelFormat target_format(analyses::ScalarKind kind);
/// Makes the target keep the shader's outputs up to this location.
void keep_outputs(const analyses::Reflection& reflection, uint32_t last_location, Target& target);

/// Fails unless `image` suits the variable called `name`, which may declare a format.
void check_image_format(const Image& image, std::string_view name, std::optional<TexelFormat> declared,
                        bool holds_integers);

/// Fails if `bind point` is past the end that machine code gives to an array with no size.
void check_unsized_array(const analyses::Reflection& reflection, BindPoint bind_point);

/// `holder` has the bytes that `address` names, and `value` is what the device chose for it.
void write_address(std::span<std::byte> holder, const Address& address, uint64_t value);

[[noreturn]] void fail_timeout(double seconds);

}  // namespace tepui::runtime
