// Turns instructions into position-independent bytes and, if asked, into the same program as GNU assembly text.
// Constants follow the code, in one pool. This is the only part that knows Xbyak.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/handle.hpp"
#include "targets/x86/mnemonics.hpp"

namespace tepui::x86 {

using Label = Handle<struct LabelTag>;

/// An operand of an instruction.
struct Argument {
  enum Kind : uint8_t { None, General, Vector, Memory, Pool, Code, Immediate };
  static constexpr uint8_t kNoIndex = 31;

  Kind kind = None;
  uint8_t bytes = 0;
  uint8_t number = 0;  ///< The register, or an address's base.
  uint8_t index : 5 = kNoIndex;
  uint8_t scale_log2 : 3 = 0;
  int32_t value = 0;  ///< The immediate, the displacement, the offset in the pool or the label.

  bool operator==(const Argument&) const = default;
  bool has_index() const { return index != kNoIndex; }
  bool is_register() const { return kind == General || kind == Vector; }
  bool is(Argument other) const { return is_register() && kind == other.kind && number == other.number; }

  /// The same register or address at another width.
  constexpr Argument sized(unsigned new_bytes) const {
    Argument result = *this;
    result.bytes = static_cast<uint8_t>(new_bytes);
    return result;
  }
  constexpr Argument operator+(int64_t displacement) const {
    Argument result = *this;
    result.value = static_cast<int32_t>(value + displacement);
    return result;
  }
  constexpr Argument indexed(Argument by, uint8_t new_scale_log2 = 0) const {
    Argument result = *this;
    result.index = by.number & 31;
    result.scale_log2 = new_scale_log2 & 7;
    return result;
  }
};

constexpr Argument general(unsigned number, uint8_t bytes = 4) {
  return {.kind = Argument::General, .bytes = bytes, .number = uint8_t(number)};
}
constexpr Argument ymm(unsigned number) { return {.kind = Argument::Vector, .bytes = 32, .number = uint8_t(number)}; }
constexpr Argument immediate(int64_t value) { return Argument{Argument::Immediate} + value; }
constexpr Argument at(Argument base, int64_t displacement = 0, uint8_t bytes = 4) {
  return Argument{.kind = Argument::Memory, .bytes = bytes, .number = base.number} + displacement;
}
constexpr Argument in_pool(uint32_t offset, uint8_t bytes = 32) {
  return Argument{.kind = Argument::Pool, .bytes = bytes} + offset;
}
/// For `lea` only.
constexpr Argument address_of(Label label) { return Argument{Argument::Code} + label.index(); }

inline constexpr Argument rax = general(0, 8), rcx = general(1, 8), rdx = general(2, 8), rbx = general(3, 8);
inline constexpr Argument rbp = general(5, 8), rsi = general(6, 8), rdi = general(7, 8);
inline constexpr Argument r8 = general(8, 8), r9 = general(9, 8);
inline constexpr Argument r12 = general(12, 8), r13 = general(13, 8), r14 = general(14, 8), r15 = general(15, 8);
inline constexpr Argument eax = general(0), ecx = general(1), edx = general(2), edi = general(7);

class Assembler {
 public:
  explicit Assembler(bool with_text);
  ~Assembler();

  void emit(Mnemonic mnemonic, Argument a = {}, Argument b = {}, Argument c = {}, Argument d = {});
  /// Loads rax from memory that does not change, unless the code since the last label has left that there.
  void load_rax(Argument source);

  Label add_label() { return positions_.add(kUnbound); }
  void bind(Label label);
  void jump(Label target);
  void jump_if(Condition condition, Label target);
  void call(Label target);
  /// Pads with instructions that do nothing.
  void align(uint32_t alignment);
  void comment(std::string_view text);

  /// Returns their offset in the pool, a multiple of 32.
  uint32_t add_to_pool(std::span<const uint32_t> words);

  uint32_t instruction_count() const { return instruction_count_; }
  bool has_text() const { return with_text_; }
  size_t text_size() const { return text_.size(); }
  /// Ends the assembly. The bytes must be loaded at a multiple of 32.
  std::vector<uint8_t> take_bytes();
  /// After take_bytes().
  std::string take_text() { return std::move(text_); }

 private:
  static constexpr uint32_t kUnbound = UINT32_MAX;
  class Encoder;
  /// A 32-bit field that ends at `end`, and lacks the position of `target`, or of the pool.
  struct Fixup {
    uint32_t end;
    Label target = {};
  };

  void branch(std::string_view name, std::optional<uint8_t> short_opcode, std::initializer_list<uint8_t> opcode,
              Label target);
  void add_to_field(uint32_t end, uint32_t amount);
  uint32_t size() const { return static_cast<uint32_t>(bytes_.size()); }

  std::unique_ptr<Encoder> encoder_;
  std::vector<uint8_t> bytes_;
  std::vector<uint32_t> pool_;
  Table<Label, uint32_t> positions_;
  std::vector<Fixup> fixups_;
  std::optional<Argument> in_rax_;
  uint32_t instruction_count_ = 0;
  bool with_text_;
  std::string text_;
};

std::string_view name_of(Mnemonic mnemonic);

}  // namespace tepui::x86
