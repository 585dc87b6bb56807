// What the parser must know of names: whether `(a) - b` is a cast, and whether `a < b` begins template arguments.
//
// It follows blocks exactly. It does not follow namespaces, bases or `using`: a type or template that is declared
// outside functions stays known to the end, unless a nearer variable hides it. The checker does the true look-up.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tepui::hlsl::syntax {

enum class NameKind : uint8_t { Value, Type, TypeTemplate, ValueTemplate };

class KnownNames {
 public:
  /// Forgets, when it ends, what was declared with declare_local() since it began.
  class Block {
   public:
    explicit Block(KnownNames& names) : names_(names), mark_(names.hidden_.size()) {}
    Block(const Block&) = delete;
    ~Block();

   private:
    KnownNames& names_;
    size_t mark_;
  };

  void declare_lasting(std::string_view name, NameKind kind);
  void declare_local(std::string_view name, NameKind kind);

  NameKind unqualified(std::string_view name) const;
  /// For a name after `::` or a dot.
  NameKind member(std::string_view name) const;

 private:
  struct Entry {
    NameKind lasting = NameKind::Value;
    std::optional<NameKind> local;
  };
  struct Hidden {
    Entry* entry;
    std::optional<NameKind> local;
  };

  std::unordered_map<std::string_view, Entry> entries_;
  std::vector<Hidden> hidden_;
};

/// What `name` is in the language itself.
NameKind built_in_kind(std::string_view name);

}  // namespace tepui::hlsl::syntax
