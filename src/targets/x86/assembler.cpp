#include "targets/x86/assembler.hpp"

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>
#include <utility>

#include "support/error.hpp"

namespace tepui::x86 {
namespace {

/// The size of a displacement that is filled in later.
constexpr uint32_t kFieldBytes = sizeof(uint32_t);
/// The pool is made of rows of a ymm register's size.
constexpr uint32_t kRowBytes = 32, kRowWords = kRowBytes / sizeof(uint32_t);

struct ConditionInfo {
  std::string_view jump;
  uint8_t code;  ///< The low bits of the jump's opcode.
};
constexpr ConditionInfo kConditions[] = {{"je", 4}, {"jne", 5}, {"jb", 2},   {"jae", 3},  {"jbe", 6},
                                         {"ja", 7}, {"jl", 12}, {"jge", 13}, {"jle", 14}, {"jg", 15}};

std::string register_name(unsigned number, unsigned bytes) {
  constexpr std::string_view kLow[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
  constexpr std::string_view kLowBytes[] = {"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"};
  constexpr std::string_view kPrefixByLog2[] = {"", "", "e", "r"}, kSuffixByLog2[] = {"b", "w", "d", ""};
  const int log2 = std::countr_zero(bytes);
  if (number >= std::size(kLow)) return format("r{}{}", number, kSuffixByLog2[log2]);
  return format("{}{}", kPrefixByLog2[log2], bytes == 1 ? kLowBytes[number] : kLow[number]);
}

std::string to_string(Argument argument) {
  constexpr std::string_view kWidths[] = {"byte", "word", "dword", "qword", "xmmword", "ymmword"};
  const auto width = [&] { return argument.bytes ? format("{} ptr ", kWidths[std::countr_zero(argument.bytes)]) : ""; };
  switch (argument.kind) {
    case Argument::General: return register_name(argument.number, argument.bytes);
    case Argument::Vector: return format("{}mm{}", argument.bytes == 32 ? 'y' : 'x', argument.number);
    case Argument::Pool: return format("{}[rip+.Lpool+{}]", width(), argument.value);
    case Argument::Code: return format("[rip+.L{}]", argument.value);
    case Argument::Memory: {
      std::string text = width() + "[" + register_name(argument.number, 8);
      if (argument.has_index()) text += format("+{}", register_name(argument.index, 8));
      if (argument.scale_log2) text += format("*{}", 1 << argument.scale_log2);
      return text + (argument.value ? format("{:+}]", argument.value) : "]");
    }
    default: return format("{}", argument.value);
  }
}

/// A line for each row, with its offset in a comment. A row of equal words also shows that word as a float.
std::string pool_text(std::span<const uint32_t> pool) {
  std::string text = ".Lpool:\n";
  for (size_t first = 0; first < pool.size(); first += kRowWords) {
    const std::span row = pool.subspan(first, kRowWords);
    const size_t offset = first * sizeof(uint32_t);
    if (std::ranges::count(row, row[0]) == kRowWords) {
      text += format("\t.fill {}, 4, {:#010x}  # {}: {}\n", kRowWords, row[0], offset, std::bit_cast<float>(row[0]));
      continue;
    }
    for (size_t i = 0; i < kRowWords; ++i) text += format("{}{:#x}", i == 0 ? "\t.long " : ", ", row[i]);
    text += format("  # {}\n", offset);
  }
  return text;
}

/// One of Xbyak's objects for each number of a register. They are made of bit fields, so reading one that has only just
/// been built stalls the processor.
template <class Make>
constexpr auto for_each_number(Make make) {
  constexpr int kRegisters = 16;
  std::array<decltype(make(0)), kRegisters> table;
  for (int number = 0; number < kRegisters; ++number) table[number] = make(number);
  return table;
}

constexpr auto general_registers(int bits) {
  return for_each_number([bits](int number) {
    // Without a REX prefix, the numbers of spl to dil mean ah to bh.
    const bool needs_rex = bits == 8 && number >= Xbyak::Operand::SPL && number <= Xbyak::Operand::DIL;
    return Xbyak::Reg(number, Xbyak::Operand::REG, bits, needs_rex);
  });
}

constexpr std::array kGeneralByLog2 = {general_registers(8), general_registers(16), general_registers(32),
                                       general_registers(64)};
constexpr auto kYmm = for_each_number([](int number) { return Xbyak::Ymm(number); });
/// Xbyak looks at a register's kind, not its type, and some instructions accept only this type.
constexpr auto kXmm = for_each_number([](int number) { return Xbyak::Ymm(number, Xbyak::Operand::XMM, 128); });
constexpr auto kBases = for_each_number([](int number) { return Xbyak::RegExp(Xbyak::Reg64(number)); });

/// An Argument, as whichever of Xbyak's types an instruction asks for. The accessors are named for the letters of the
/// shapes in mnemonics.hpp.
class Converted {
 public:
  /// Only one operand of an instruction is in memory, so all can share a place for that.
  Converted(Argument argument, Xbyak::Address& address) : argument_(argument), address_(address) {}

  Xbyak::Reg32e wide() const { return Xbyak::Reg32e(argument_.number, argument_.bytes * 8); }
  const Xbyak::Reg& r() const { return kGeneralByLog2[std::countr_zero(argument_.bytes)][argument_.number]; }
  const Xbyak::Ymm& v() const { return (argument_.bytes == 32 ? kYmm : kXmm)[argument_.number]; }
  [[gnu::noinline]] const Xbyak::Address& m() const {
    const Xbyak::AddressFrame frame(argument_.bytes * 8U);
    if (argument_.kind != Argument::Memory) return *new (&address_) auto(frame[Xbyak::RegRip()]);
    const Xbyak::RegExp base = kBases[argument_.number] + argument_.value;
    if (!argument_.has_index()) return *new (&address_) auto(frame[base]);
    return *new (&address_) auto(frame[base + Xbyak::Reg64(argument_.index) * (1 << argument_.scale_log2)]);
  }
  const Xbyak::Operand& a() const {
    if (!argument_.is_register()) return m();
    return argument_.kind == Argument::Vector ? v() : r();
  }
  uint8_t i() const { return static_cast<uint8_t>(argument_.value); }
  int32_t value() const { return argument_.value; }
  bool is(Argument::Kind kind) const { return argument_.kind == kind; }

 private:
  Argument argument_;
  Xbyak::Address& address_;
};

}  // namespace

/// Encodes one instruction at a time. Xbyak's own labels and growing buffers are too slow for us.
class Assembler::Encoder : Xbyak::CodeGenerator {
 public:
  Encoder() : CodeGenerator(sizeof buffer_, buffer_) {}

  std::span<const uint8_t> encode(Mnemonic mnemonic, Argument first, Argument second, Argument third, Argument fourth) {
    const Converted a(first, address_), b(second, address_), c(third, address_), d(fourth, address_);
    resetSize();
#define TEPUI_X86_None(name) name()
#define TEPUI_X86_A(name) name(a.a())
#define TEPUI_X86_M(name) name(a.m())
#define TEPUI_X86_Alu(name) b.is(Argument::Immediate) ? name(a.a(), b.value()) : name(a.a(), b.a())
#define TEPUI_X86_AR(name) name(a.a(), b.r())
#define TEPUI_X86_AI(name) name(a.a(), b.value())
#define TEPUI_X86_RM(name) name(a.r(), b.m())
#define TEPUI_X86_RA(name) name(a.wide(), b.a())
#define TEPUI_X86_RAR(name) name(a.wide(), b.a(), c.wide())
#define TEPUI_X86_RV(name) name(a.r(), b.v())
#define TEPUI_X86_MV(name) name(a.m(), b.v())
#define TEPUI_X86_VA(name) name(a.v(), b.a())
#define TEPUI_X86_VM(name) name(a.v(), b.m())
#define TEPUI_X86_Move(name) a.is(Argument::Vector) ? name(a.v(), b.a()) : name(a.m(), b.v())
#define TEPUI_X86_Cross(name) a.is(Argument::Vector) ? name(a.v(), b.a()) : name(a.a(), b.v())
#define TEPUI_X86_VAI(name) name(a.v(), b.a(), c.i())
#define TEPUI_X86_AVI(name) name(a.a(), b.v(), c.i())
#define TEPUI_X86_VVA(name) name(a.v(), b.v(), c.a())
#define TEPUI_X86_VVAI(name) name(a.v(), b.v(), c.a(), d.i())
#define TEPUI_X86_VVAV(name) name(a.v(), b.v(), c.a(), d.v())
#define TEPUI_X86_CASE(name, shape) \
  case Mnemonic::name: TEPUI_X86_##shape(name); break;
    switch (mnemonic) { TEPUI_X86_MNEMONICS(TEPUI_X86_CASE) }
    return {buffer_, getSize()};
  }

  std::span<const uint8_t> padding(size_t bytes) {
    resetSize();
    nop(bytes);
    return {buffer_, getSize()};
  }

 private:
  uint8_t buffer_[64];
  Xbyak::Address address_ = ptr[rax];
};

std::string_view name_of(Mnemonic mnemonic) {
#define TEPUI_X86_NAME(name, shape) #name,
  static constexpr char kNames[][15] = {TEPUI_X86_MNEMONICS(TEPUI_X86_NAME)};
  std::string_view name = kNames[static_cast<size_t>(mnemonic)];
  if (name.ends_with('_')) name.remove_suffix(1);
  return name;
}

Assembler::Assembler(bool with_text) : encoder_(std::make_unique<Encoder>()), with_text_(with_text) {}
Assembler::~Assembler() = default;

void Assembler::load_rax(Argument source) {
  if (in_rax_ == source) return;
  emit(Mnemonic::mov, rax, source);
  // The argument table's base register never changes.
  if (source.number == rbx.number && !source.has_index()) in_rax_ = source;
}

void Assembler::emit(Mnemonic mnemonic, Argument a, Argument b, Argument c, Argument d) {
  const bool writes_rax_unnamed = mnemonic == Mnemonic::div || mnemonic == Mnemonic::cmpxchg;
  const bool exchanges = mnemonic == Mnemonic::xchg || mnemonic == Mnemonic::xadd;
  if (a.is(rax) || writes_rax_unnamed || exchanges) in_rax_.reset();
  if (mnemonic == Mnemonic::lea) b.bytes = 0;  // Nothing is read.
  const auto encoded = encoder_->encode(mnemonic, a, b, c, d);
  bytes_.insert(bytes_.end(), encoded.begin(), encoded.end());
  ++instruction_count_;

  // Only sources are in the pool, and what can follow their displacement is one byte: an immediate or a register.
  const bool third_is_pooled = c.kind == Argument::Pool;
  const Argument source = third_is_pooled ? c : b, following = third_is_pooled ? d : c;
  const uint32_t field_end = following.kind == Argument::None ? size() : size() - 1;
  // The displacement counts from the end of the instruction.
  if (source.kind == Argument::Pool) {
    add_to_field(field_end, source.value - size());
    fixups_.push_back({.end = field_end});
  } else if (source.kind == Argument::Code) {
    add_to_field(field_end, -size());
    fixups_.push_back({.end = field_end, .target = Label(source.value)});
  }

  if (!with_text_) return;
  text_ += format("\t{}", name_of(mnemonic));
  const char* separator = " ";
  for (const Argument argument : {a, b, c, d}) {
    if (argument.kind == Argument::None) break;
    text_ += std::exchange(separator, ", ") + to_string(argument);
  }
  text_ += '\n';
}

void Assembler::bind(Label label) {
  in_rax_.reset();
  positions_[label] = size();
  if (with_text_) text_ += format(".L{}:\n", label.index());
}

void Assembler::jump(Label target) { branch("jmp", 0xeb, {0xe9}, target); }
void Assembler::call(Label target) {
  in_rax_.reset();
  branch("call", std::nullopt, {0xe8}, target);
}
void Assembler::jump_if(Condition condition, Label target) {
  const ConditionInfo& info = kConditions[static_cast<size_t>(condition)];
  branch(info.jump, 0x70 | info.code, {0x0f, static_cast<uint8_t>(0x80 | info.code)}, target);
}

void Assembler::branch(std::string_view name, std::optional<uint8_t> short_opcode,
                       std::initializer_list<uint8_t> opcode, Label target) {
  ++instruction_count_;
  if (with_text_) text_ += format("\t{} .L{}\n", name, target.index());
  // Only a jump backwards knows its distance, and can be short: an opcode and a signed byte.
  const uint32_t short_end = size() + 2;
  if (short_opcode && positions_[target] != kUnbound && short_end - positions_[target] <= uint32_t{-INT8_MIN}) {
    bytes_.insert(bytes_.end(), {*short_opcode, static_cast<uint8_t>(positions_[target] - short_end)});
    return;
  }
  bytes_.insert(bytes_.end(), opcode);
  bytes_.resize(size() + kFieldBytes);
  add_to_field(size(), -size());
  fixups_.push_back({.end = size(), .target = target});
}

void Assembler::align(uint32_t alignment) {
  const auto padding = encoder_->padding(-size() % alignment);
  bytes_.insert(bytes_.end(), padding.begin(), padding.end());
  if (with_text_) text_ += format("\t.balign {}\n", alignment);
}

void Assembler::comment(std::string_view text) {
  if (with_text_) text_ += format("\t# {}\n", text);
}

uint32_t Assembler::add_to_pool(std::span<const uint32_t> words) {
  const size_t first = pool_.size();
  pool_.insert(pool_.end(), words.begin(), words.end());
  pool_.resize((pool_.size() + kRowWords - 1) / kRowWords * kRowWords);
  return static_cast<uint32_t>(first * sizeof(uint32_t));
}

void Assembler::add_to_field(uint32_t end, uint32_t amount) {
  uint32_t field = 0;
  std::memcpy(&field, &bytes_[end - kFieldBytes], kFieldBytes);
  field += amount;
  std::memcpy(&bytes_[end - kFieldBytes], &field, kFieldBytes);
}

std::vector<uint8_t> Assembler::take_bytes() {
  align(kRowBytes);
  for (const Fixup& fixup : fixups_) {
    TEPUI_ASSERT(!fixup.target || positions_[fixup.target] != kUnbound);
    add_to_field(fixup.end, fixup.target ? positions_[fixup.target] : size());
  }
  const auto* pool = reinterpret_cast<const uint8_t*>(pool_.data());
  bytes_.insert(bytes_.end(), pool, pool + pool_.size() * sizeof(uint32_t));

  if (with_text_) text_ += pool_text(pool_);
  return std::move(bytes_);
}

}  // namespace tepui::x86
