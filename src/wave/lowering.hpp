// The state that the files of wave::lower() share. A target with hardware for more (images, the fragment stage, real
// addresses) derives from Lowering and overrides the virtual functions.
#pragma once

#include <functional>
#include <memory_resource>
#include <optional>
#include <vector>

#include "wave/arithmetic.hpp"
#include "wave/lower.hpp"

namespace tepui::wave {

/// The scalars of a value, in the order of its type: a matrix by columns. A pointer is one, a double's worth.
/// Access is checked, since nothing has made sure that all operands have the types that their instruction needs.
class Parts {
 public:
  Parts() = default;
  Parts(std::span<Scalar> scalars) : scalars_(scalars) {}

  size_t size() const { return scalars_.size(); }
  Scalar* begin() const { return scalars_.data(); }
  Scalar* end() const { return scalars_.data() + size(); }
  Scalar& operator[](size_t index) const { return *slice(index, 1).begin(); }
  Parts slice(size_t first, size_t count) const {
    if (first + count > size()) fail("an operand has too few components");
    return scalars_.subspan(first, count);
  }

 private:
  std::span<Scalar> scalars_;
};

/// A place in memory, and how what is there is laid out.
struct Pointer {
  ir::Type pointee;
  uint32_t region = 0;
  Scalar buffer, offset;
  uint32_t displacement = 0;
  uint32_t borrowed = 0;      ///< As in ir::Access.
  bool is_address = false;    ///< `buffer` is the high word of a device address.
  bool is_constant = false;   ///< Nothing writes there.
  uint32_t buffer_count = 0;  ///< Not zero if the pointee is an array of this many buffers.
  Parts input;                ///< Not empty for a built-in input, which is in no memory but here.

  /// Zero where decorations give the layout. Otherwise all scalars are words, or pairs of them, this far apart.
  uint32_t word_stride = 0;
  bool is_padded = false;  ///< With a word stride: 64-bit scalars start at even words.
  /// Not zero while the pointee is an array in planes: the words in each innermost element.
  uint32_t plane_count = 0;
  uint32_t column_stride = 0, row_stride = 0;  ///< Inside a decorated matrix.
  uint32_t offset_unit = 0;                    ///< For a target's variable: what each step of `offset` stands for.
  uint32_t target_variable = 0;                ///< Not zero for a variable that a derived lowering keeps elsewhere.
};

/// A reduction or a scan of one scalar.
struct Scan {
  spv::GroupOperation operation;
  uint32_t width;  ///< Of a cluster.
  ir::Op op;
  Format format;
  Scalar identity;

  bool reduces() const {
    return operation == spv::GroupOperation::Reduce || operation == spv::GroupOperation::ClusteredReduce;
  }
  Scalar combine(Scalar a, Scalar b) const;
};

/// Refuses a module that is of another stage, or that no lowering can take.
void check_entry_point(const ir::Module& module, spv::ExecutionModel stage);

class Lowering {
 public:
  Lowering(ir::Module& module, const Layout& layout);
  virtual ~Lowering() = default;
  Interface run();

 protected:
  using Inst = ir::Inst;
  using Value = ir::Value;
  using Type = ir::Type;

  struct TypeFacts {
    uint64_t scalars = 0, words = 0;  ///< Saturated. Zero until they are asked for.
    uint64_t padded_words = 0;        ///< With room to start each 64-bit scalar at an even word, in arrays too.
    bool has_wide_scalar = false;
    std::span<const Format> formats;

    /// Where a padded value of this type starts, if `used` words come before it.
    uint64_t start_after(uint64_t used) const { return has_wide_scalar ? used + used % 2 : used; }
  };
  struct Lowered {
    Parts parts;
    const Pointer* pointer = nullptr;
  };
  /// A construct of the source that is being copied.
  struct Open {
    Value header;
    ir::Label label;
    bool is_decided = false;  ///< An If on a known condition, which became a Scope.
  };

  // lower.cpp
  virtual void enter();
  /// Adds what comes after the last return.
  virtual void leave() {}
  virtual Value control(Value at);
  Value begin_if(Value at);
  virtual ir::Values edge_values(Value marker, uint32_t edge);
  virtual void bind_phis(Value marker, ir::Values words);
  virtual Parts instruction(Value at);
  /// Runs `body` only in the lanes where the condition holds.
  void guarded(Scalar condition, const std::function<void()>& body);

  // lower_values.cpp
  template <class T>
  std::span<T> allocate(size_t count) {
    constexpr size_t kMaxArenaBytes = size_t{1} << 30;
    if ((arena_bytes_ += count * sizeof(T)) > kMaxArenaBytes) fail("the shader's values have too many components");
    return {new (arena_.allocate(count * sizeof(T), alignof(T))) T[count], count};
  }
  template <class Make>
  Parts generate(size_t count, Make make) {
    const Parts parts = allocate<Scalar>(count);
    for (size_t i = 0; i < count; ++i) parts.begin()[i] = make(i);
    return parts;
  }
  Parts list(List<Scalar> scalars) {
    return generate(scalars.size(), [&](size_t i) { return scalars[i]; });
  }
  Lowered& lowered(Value source);
  Parts parts(Value source);
  Parts operand(const Inst& inst, size_t index);
  Scalar word_operand(const Inst& inst, size_t index, bool is_signed = false);
  uint32_t constant_operand(const Inst& inst, size_t index);
  Type type_of(Value source) const { return source.is_local() ? source_[source].type : module_[source].type; }
  const TypeFacts& measure(Type type);
  std::span<const Format> formats(Type type);
  Format format_of(Type type) { return formats(type).front(); }
  Type carrier(Format format) const;
  Parts constant(Value global);
  void append_words(Parts parts, std::vector<Value>& words);
  Parts from_words(Type type, ir::Values& words);
  Scalar rounded(Scalar x, Format format);
  Scalar to_bits(Scalar x, Format format);
  Scalar from_bits(Scalar bits, Format format);
  Scalar pick(Parts choices, Scalar index);
  Parts composite(const Inst& inst);
  Parts element(Parts whole, Type type, ir::Words indices);
  Parts elementwise(const Inst& inst);
  Scalar convert(const Inst& inst, Scalar x, Format from, Format to);
  Parts reinterpret(Parts parts, Format from, Format to, size_t count);

  // lower_functions.cpp
  Parts function(const Inst& inst);
  Parts product(const Inst& inst);
  Parts transpose(const Inst& inst);
  Parts two_results(const Inst& inst);
  Scalar integer_dot(const Inst& inst);

  // lower_variables.cpp
  void declare_variables();
  void initialize_shared();
  void bind_pointer(Value source, const Pointer& pointer);
  virtual Pointer declare(const Inst& variable, Value source);
  Pointer declare_buffer(const Inst& variable, Pointer pointer);
  Pointer declare_shared(const Inst& variable, Pointer pointer);
  uint32_t add_region(Space space, uint32_t& used, uint64_t size, uint32_t spare);
  uint64_t explicit_size(Type type);
  virtual Parts built_in(const Inst& variable);
  Scalar system_value(SystemValue which, uint32_t largest = UINT32_MAX);
  Scalar lane();
  virtual Scalar local_index();

  // lower_memory.cpp
  std::optional<Parts> memory(Value at);
  bool is_ordered_read(const Inst& inst) const;
  void fence_accesses() { scalars_.emit(ir::Op::WaveFence, {}, {}); }
  virtual Pointer pointer(Value source);
  virtual Scalar pointer_bits(const Pointer& pointer);
  uint64_t words_of_pointee(const Pointer& pointer);
  uint32_t element_stride(Value source);
  Pointer access_chain(const Inst& chain);
  /// Moves the pointer by `index` times `stride`.
  virtual void advance(Pointer& pointer, Scalar index, uint32_t stride);
  Pointer step(Pointer pointer, Scalar index);
  Pointer member(Pointer pointer, uint32_t index);
  void for_each_scalar(const Pointer& pointer, const std::function<void(const Pointer&, Format)>& visit);
  virtual Parts in_each_buffer(Pointer pointer, Type result, const std::function<Parts(const Pointer&)>& access);
  virtual Scalar access(ir::Op op, Type type, const Pointer& pointer, uint32_t bytes, List<Scalar> values = {},
                        AtomicOperation operation = {});
  virtual Parts load(const Pointer& pointer);
  virtual void store(const Pointer& pointer, Parts parts);
  Parts atomic(const Inst& inst);
  Parts array_length(const Inst& inst);

  // lower_subgroups.cpp
  Parts subgroup(const Inst& inst);
  Parts ballot_query(const Inst& inst);
  Parts scan(const Inst& inst);
  virtual Scalar scan_lanes(const Scan& how, Scalar x);
  uint32_t ballot_bits() const { return std::max(layout_.lanes, 32U); }
  Scalar ballot(Scalar condition);
  Scalar within_subgroup(Scalar bits) const;
  Parts ballot_vector(Scalar bits);
  Scalar across_lanes(ir::Op op, Scalar x, Scalar y, ir::Words literals = {});
  Scalar first_lane();

  ir::Module& module_;
  const Layout layout_;
  const ir::Code source_;
  ir::Builder builder_;
  Scalars scalars_;
  Interface interface_;

  std::pmr::monotonic_buffer_resource arena_;
  size_t arena_bytes_ = 0;
  std::vector<Lowered> locals_, globals_;
  Table<Type, TypeFacts> types_;
  std::vector<Open> open_;
  std::vector<Value> words_;
  std::vector<ir::Cell> carried_;  ///< The cells that the next loop changes.
  ir::Label body_;                 ///< Returning is an exit from this.
  /// All of shared memory, where variables alias or pointers to them can be chosen at run time. Zero until needed.
  uint32_t shared_region_ = 0;
  bool has_wide_shared_atomics_ = false;  ///< These need their 64 bits together and aligned.
};

}  // namespace tepui::wave
