// Declares functions, methods and their templates, and checks their bodies.
//
// A body waits in a queue until the declaration around it has ended, so a method sees all of its struct, and a chain
// of templates that call one another needs no stack.
#pragma once

#include "hlsl/check/templates.hpp"

namespace tepui::hlsl::check {

/// `bound_lists` is how many of the declaration's lists of template parameters are bound in the current scope.
void declare_function(Context& context, const syntax::Declaration& declaration, size_t bound_lists);

/// Null if the arguments cannot be completed, or the signature has an error with them.
Callable* instantiate_signature(Context& context, Callable& pattern, const PartialArguments& given,
                                source::Position use);
/// The declaration of the parameter that gives a default, with its scope. It is null if none does.
Stored default_argument(const Callable& callable, size_t parameter);

/// Records that the code being checked calls this, whose body is then needed.
void note_call(Context& context, Callable& callee, source::Position use);
/// Those that have no definition yet are queued again when they get one.
void check_queued_bodies(Context& context);
/// Queues the instances whose template has been defined since they were called.
void queue_late_instances(Context& context);

}  // namespace tepui::hlsl::check
