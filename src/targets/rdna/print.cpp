// Instructions to text that llvm-mc assembles to the same words.
#include "support/format.hpp"
#include "targets/rdna/machine_code.hpp"

namespace tepui::rdna {
namespace {

using enum Mnemonic;

std::string text_of(const Instruction& in, Field field) {
  static constexpr const char* kFloats[] = {"0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"};
  if (!field) return "off";
  if (field.is_vgpr() || field.code < Field::kVcc) {
    const char bank = field.is_vgpr() ? 'v' : 's';
    const uint32_t first = field.code & 0xffU;
    return field.size == 1 ? format("{}{}", bank, first) : format("{}[{}:{}]", bank, first, first + field.size - 1);
  }
  const char* suffix = field.size == 2 ? "" : field.code % 2 ? "_hi" : "_lo";
  if (field.code / 2 == Field::kVcc / 2) return format("vcc{}", suffix);
  if (field.code / 2 == Field::kExec / 2) return format("exec{}", suffix);
  if (field.code < Field::kZero) return field.code == Field::kM0 ? "m0" : "null";
  if (field.code == Field::kLiteral) return format("{:#x}", in.literal);
  if (field.code >= 240) return kFloats[field.code - 240];
  return format("{}", field.code <= 192 ? field.code - Field::kZero : 192 - field.code);
}

class Printer {
 public:
  explicit Printer(const Instruction& instruction) : in_(instruction), text_(info(instruction.mnemonic).name) {}

  std::string run() {
    const Format kind = in_.format();
    if (kind == Format::Label) return format(".L{}:", in_.immediate);
    if (kind == Format::Sopp || kind == Format::Sopk)
      with_immediate();
    else if (kind == Format::Vintrp)
      interpolation();
    else if (kind == Format::Mimg)
      image();
    else if (kind == Format::Exp)
      export_components();
    else if (is_memory(kind))
      memory();
    else
      arithmetic();
    return std::move(text_);
  }

 private:
  bool has(uint32_t modifier) const { return (in_.modifiers & modifier) != 0; }
  void operand(std::string_view text) { (text_ += std::exchange(has_operand_, true) ? ", " : " ") += text; }
  void operand(Field field) { operand(text_of(in_, field)); }
  void optional(Field field) {
    if (field) operand(field);
  }
  void option(bool is_set, std::string_view text) {
    if (is_set) (text_ += ' ') += text;
  }
  void cache_options() {
    option(has(modifier::kGlc), "glc");
    option(has(modifier::kDlc), "dlc");
  }
  void per_source(std::string_view name, uint32_t modifier) {
    text_ += format(" {}:[", name);
    for (uint32_t i = 0; i < in_.source_count; ++i) text_ += format("{}{:d}", i ? "," : "", has(modifier << i));
    text_ += ']';
  }

  void with_immediate() {
    const uint32_t bits = in_.immediate;
    if (is_branch(in_.mnemonic)) operand(format(".L{}", bits));
    if (in_.mnemonic == s_setreg_b32) operand(format("hwreg({})", bits & 63));
    optional(in_.results[0]);
    optional(in_.sources[0]);
    if (in_.mnemonic == s_waitcnt_vscnt || in_.mnemonic == s_movk_i32 || in_.mnemonic == s_clause)
      operand(format("{:#x}", bits & 0xffff));
    if (in_.mnemonic != s_waitcnt) return;
    const uint32_t vector = vector_count_of(bits), local = local_count_of(bits);
    option(vector != 63, format("vmcnt({})", vector));
    option(local != 63, format("lgkmcnt({})", local));
  }

  void arithmetic() {
    if (has(modifier::kDpp)) text_ += "_dpp";
    if (has(modifier::kSdwa)) return with_subword_sources();
    if (in_.is_promoted()) text_ += "_e64";
    if (in_.is_cmpx())
      text_.insert(std::string_view("v_cmp").size(), "x");
    else
      for (const Field result : in_.results) optional(result);
    for (uint32_t i = 0; i < in_.source_count; ++i) {
      std::string source = text_of(in_, in_.sources[i]);
      if (has(modifier::kAbsolute << i)) source = format("|{}|", source);
      if (has(modifier::kNegate << i) && !is_packed(in_.mnemonic))
        source = in_.sources[i].is_register() ? "-" + source : format("neg({})", source);
      operand(source);
    }
    if (is_packed(in_.mnemonic) || is_mixed(in_.mnemonic)) {
      per_source("op_sel", modifier::kHigh);
      per_source("op_sel_hi", modifier::kHalf);
    }
    if (is_packed(in_.mnemonic) && has(7 * modifier::kNegate)) {
      per_source("neg_lo", modifier::kNegate);
      per_source("neg_hi", modifier::kNegate);
    }
    option(has(modifier::kClamp), "clamp");
    if (!has(modifier::kDpp)) return;
    const uint32_t pattern = in_.control;
    text_ += pattern < dpp::kRowShiftRight
                 ? format(" quad_perm:[{},{},{},{}]", pattern & 3, pattern >> 2 & 3, pattern >> 4 & 3, pattern >> 6)
                 : format(" {}:{}", pattern < dpp::kRowXor ? "row_shr" : "row_xmask", pattern & 15);
    text_ += " row_mask:0xf bank_mask:0xf";
  }

  void with_subword_sources() {
    static constexpr const char* kParts[] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"};
    text_ += "_sdwa";
    operand(in_.results[0]);
    std::string options = " dst_sel:DWORD dst_unused:UNUSED_PAD";
    for (uint32_t i = 0; i < in_.source_count; ++i) {
      const uint32_t selector = in_.control >> sdwa::kSelectorBits * i;
      const std::string source = text_of(in_, in_.sources[i]);
      operand(selector & sdwa::kExtendsSign ? format("sext({})", source) : source);
      options += format(" src{}_sel:{}", i, kParts[selector % sdwa::kExtendsSign]);
    }
    text_ += options;
  }

  void interpolation() {
    operand(in_.results[0]);
    operand(in_.sources[0] ? text_of(in_, in_.sources[0]) : "p0");
    operand(format("attr{}.{}", in_.immediate / 4, "xyzw"[in_.immediate % 4]));
  }

  void memory() {
    const Field a = in_.sources[0], b = in_.sources[1], data = in_.sources[2], result = in_.results[0];
    const Format kind = in_.format();
    if (kind == Format::Smem || kind == Format::Ds) {
      for (const Field field : {result, a, b, data}) optional(field);
      if (kind == Format::Smem && !b) return operand(format("{:#x}", in_.immediate));
    } else if (kind == Format::Mubuf) {
      if (!a) return;
      for (const Field field : {result ? result : data, b, a}) operand(field);
      operand("0");
      option(bool(b), has(modifier::kIndexed) ? "idxen" : "offen");
    } else {
      optional(result);
      operand(b);
      optional(data);
      operand(a);
    }
    if (in_.mnemonic == ds_read2_b32 || in_.mnemonic == ds_write2_b32)
      text_ += format(" offset0:{} offset1:{}", in_.immediate, in_.control);
    else
      option(in_.immediate != 0, format("offset:{}", in_.immediate));
    cache_options();
  }

  void image() {
    static constexpr const char* kSamplings[] = {"", "_cl", "_d", "_d_cl", "_l", "_b", "_b_cl", "_lz"};
    static constexpr const char* kDimensions[] = {"1D",       "2D",       "3D",      "CUBE",
                                                  "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"};
    text_ += format("{}{}{}", has(modifier::kCompare) ? "_c" : "",
                    kSamplings[in_.modifiers >> modifier::kSamplingShift & 7], has(modifier::kOffset) ? "_o" : "");
    operand(in_.results[0] ? in_.results[0] : in_.sources[2]);
    std::string addresses;
    for (const Field address : in_.used().subspan(3))
      addresses += (addresses.empty() ? "" : ", ") + text_of(in_, address);
    operand(in_.source_count > 4 ? format("[{}]", addresses) : addresses);
    operand(in_.sources[0]);
    optional(in_.sources[1]);
    text_ += format(" dmask:{:#x} dim:SQ_RSRC_IMG_{}", in_.control, kDimensions[in_.immediate]);
    option(!in_.sources[1], "unorm");
    cache_options();
  }

  void export_components() {
    const uint32_t target = in_.immediate;
    option(true, target == kNullTarget ? "null" : target == kDepthTarget ? "mrtz" : format("mrt{}", target));
    for (uint32_t i = 0; i < 4; ++i) operand(in_.sources[i]);
    option(has(modifier::kDone), "done vm");
  }

  const Instruction& in_;
  std::string text_;
  bool has_operand_ = false;
};

}  // namespace

std::string to_string(const Instruction& instruction) { return Printer(instruction).run(); }

}  // namespace tepui::rdna
