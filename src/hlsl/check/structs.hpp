// Structs and enums.
#pragma once

#include "hlsl/check/names.hpp"

namespace tepui::hlsl::check {

/// Defines, declares or only names a struct or an enum that is no template.
const Type* declare_record(Context& context, const syntax::Declaration& declaration, std::string_view typedef_name);

/// A struct with no members yet, which no scope names.
const Type* add_struct(Context& context, const syntax::NamePart& name, Scope* parent);
void define_struct(Context& context, const Type* type, const syntax::Declaration& declaration);
/// Adds a member that is not static to the struct whose scope this is.
void add_field(Context& context, Field field, const syntax::Declarator& declarator);

/// Fails unless values of this type can be made. Instantiates it if need be.
void require_complete(Context& context, const Type* type, source::Position use);
/// The scope of a struct or an enum, which may still be growing.
Scope& members_of(Context& context, const Type* type, source::Position use);

/// The fields that lead from `derived` to its base: none if they are the same, and no list if it is not a base.
std::optional<std::vector<uint32_t>> path_to_base(const Type* derived, const Type* base);

}  // namespace tepui::hlsl::check
