// The interfaces through which a target takes part in the lowering.
//
//   Visitor          sees each variable and instruction first, and passes on those that it has nothing to add to
//   Addressing       says what a device address is
//   AccessEmitter    changes or surrounds each single access to memory
//   PhiEncoding      chooses the words that carry a value through a phi
//   Scanner          combines a value across the lanes
//   TargetVariable   holds a variable somewhere other than in memory
//
// Every target has the first two. src/cpu/lower_to_waves.cpp is the smallest example.
#pragma once

#include "wave/interface.hpp"
#include "wave/pointer.hpp"

namespace tepui::wave {

/// Lowering::run() calls these in the source's order. wave::Lowering has the common answer to each.
class Visitor {
 public:
  virtual ~Visitor() = default;

  /// Emits what comes before the first instruction, which includes Lowering::declare_globals().
  virtual void enter() = 0;
  /// Gives a global or a local variable its place, and its initial value.
  virtual Pointer declare(ir::Value variable) = 0;
  /// Lowers a control marker or a terminator, and returns the position to go on from.
  virtual ir::Value control(ir::Value at) = 0;
  /// Lowers any other instruction but a phi, and returns its result.
  virtual Parts instruction(ir::Value at) = 0;
  /// Emits what comes after the last return.
  virtual void leave() {}
};

class Addressing {
 public:
  virtual ~Addressing() = default;

  /// The pointer that a 64-bit device address stands for.
  virtual Pointer pointer_at(Scalar address, ir::Type pointee) = 0;
  /// Readies such a pointer for an access, once all the active lanes agree on its `buffer`.
  virtual Pointer resolve(const Pointer& pointer) { return pointer; }
};

/// One access of wave code, less its place.
struct MemoryOperation {
  ir::Op op;      ///< WaveLoad, WaveStore or WaveAtomic.
  ir::Type type;  ///< The type of the result. A store has none.
  uint32_t bytes = kWordBytes;
  Scalar value;       ///< A load has none.
  Scalar comparator;  ///< Only AtomicOperation::CompareExchange has one.
  AtomicOperation atomic = AtomicOperation::Exchange;
};

class AccessEmitter {
 public:
  virtual ~AccessEmitter() = default;

  /// It is called in place of emit_access().
  virtual Scalar emit(const Pointer& pointer, const MemoryOperation& operation) = 0;
};

class PhiEncoding {
 public:
  virtual ~PhiEncoding() = default;

  /// It is called in place of append_words(), with what an edge gives the phi.
  virtual void encode(const ir::Inst& phi, Parts input, std::vector<ir::Value>& words) = 0;
  /// It is called in place of ValueMap::from_words(), and likewise takes its words off the front.
  virtual Parts decode(const ir::Inst& phi, ir::Values& words) = 0;
};

/// A reduction or a scan of one scalar.
struct Scan {
  spv::GroupOperation operation;
  uint32_t width;  ///< The lanes in a cluster.
  ir::Op op;       ///< It combines two values.
  Format format;
  Scalar identity;

  bool reduces() const {
    return operation == spv::GroupOperation::Reduce || operation == spv::GroupOperation::ClusteredReduce;
  }
  Scalar combine(Scalar a, Scalar b) const;
};

class Scanner {
 public:
  virtual ~Scanner() = default;

  /// Gives each active lane its result. Layout::reduces_in_all_lanes says whether the others must have it too.
  virtual Scalar scan(const Scan& how, Scalar x) = 0;
};

/// What Pointer::target_variable points to. The pointer's offset says which part of the variable is meant.
class TargetVariable {
 public:
  virtual ~TargetVariable() = default;

  virtual Parts load(const Pointer& pointer) = 0;
  virtual void store(const Pointer& /*pointer*/, Parts /*value*/) { fail("the memory is read-only"); }
  /// Carries out an atomic, or one word of Memory::load_by_words() or Memory::store_by_words().
  virtual Scalar access(const Pointer& /*pointer*/, const MemoryOperation& /*operation*/) {
    fail("the memory is private");
  }
};

/// Where one of the pointers is null, the lowering does it in the common way.
struct Hooks {
  Visitor& visitor;
  Addressing& addressing;
  AccessEmitter* accesses = nullptr;
  PhiEncoding* phis = nullptr;
  Scanner* scanner = nullptr;
};

}  // namespace tepui::wave
