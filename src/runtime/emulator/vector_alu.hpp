// Turns a function of one lane into a row of the operation table. The function's signature gives the operands' types;
// vector_alu.cpp does the rest: constants, modifiers, DPP, SDWA, denormals, rounding and EXEC.
#pragma once

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/emulator/instruction.hpp"

namespace tepui::emulator {

/// The operands of 32 lanes. Like the hardware, the emulator runs a wave64 instruction in two passes.
struct HalfWave {
  static constexpr unsigned kLanes = 32;
  using Words = std::array<uint32_t, kLanes>;
  struct Values {
    Words low, high;
  };

  std::array<Values, 4> sources;
  Values result;
  Words flags;  ///< The lane mask that is written besides the result.
  bool clamp;
  uint16_t opcode;
};

/// Both halves of a register.
template <class T>
struct Pair {
  T low, high;
};

/// A source that is converted to a float if the instruction says that it has 16 bits.
struct Mixed {
  float value;
};

/// An integer result before it is cut down to T: it wraps, or with `clamp` saturates.
template <class T>
struct Exact {
  int64_t value;
};

/// A result, and its lane's bit in a mask.
template <class T>
struct Flagged {
  T value;
  bool flag;
};

/// How values of a C++ type lie in registers.
template <class T>
struct Lane {
  static constexpr Type type() {
    if (std::is_same_v<T, bool>) return Type::Mask;
    if (std::is_same_v<T, Half>) return Type::F16;
    if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::F32 : Type::F64;
    if (sizeof(T) == 8) return std::is_signed_v<T> ? Type::Int64 : Type::Uint64;
    return sizeof(T) == 2 ? Type::Int16 : Type::Int32;
  }
  static constexpr uint16_t kTraits = 0;
  static T unpack(uint64_t bits) { return from_bits<T>(bits); }
  static uint64_t pack(T value, bool /*clamp*/) { return to_bits(value); }
};

template <>
struct Lane<Mixed> {
  static constexpr Type type() { return Type::Mixed; }
  static Mixed unpack(uint64_t bits) { return {from_bits<float>(bits)}; }
};

template <class T>
struct Lane<Exact<T>> : Lane<T> {
  static constexpr uint16_t kTraits = kSaturates;
  static uint64_t pack(Exact<T> exact, bool clamp) {
    const auto saturated =
        std::clamp<int64_t>(exact.value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    return to_bits(static_cast<T>(clamp ? saturated : exact.value));
  }
};

template <class T>
struct Lane<Flagged<T>> : Lane<T> {
  static constexpr uint16_t kTraits = Lane<T>::kTraits | kWritesMask;
  static uint64_t pack(Flagged<T> flagged, bool clamp) { return Lane<T>::pack(flagged.value, clamp); }
};

template <class T>
struct Lane<Pair<T>> {
  static constexpr Type type() { return Lane<T>::type() == Type::F16 ? Type::F16Pair : Type::Int16Pair; }
  static constexpr uint16_t kTraits = Lane<T>::kTraits;
  static Pair<T> unpack(uint64_t bits) { return {Lane<T>::unpack(bits & 0xffff), Lane<T>::unpack(bits >> 16)}; }
  static uint64_t pack(Pair<T> pair, bool clamp) {
    return Lane<T>::pack(pair.low, clamp) | Lane<T>::pack(pair.high, clamp) << 16;
  }
};

template <class T>
T source_of(const HalfWave& half, size_t index, unsigned lane) {
  const HalfWave::Values& values = half.sources[index];
  return Lane<T>::unpack(is_wide(Lane<T>::type()) ? join(values.low[lane], values.high[lane]) : values.low[lane]);
}

void execute_lanewise(Wave& wave, const Instruction& instruction);

template <class Function, class Signature = decltype(&Function::operator())>
struct Lanewise;

template <class Function, class Result, class... Sources>
struct Lanewise<Function, Result (Function::*)(Sources...) const> {
  static constexpr uint16_t kTraits = Lane<Result>::kTraits;

  template <size_t... Index>
  static void compute(HalfWave& half, std::index_sequence<Index...> /*indices*/) {
    const bool clamp = half.clamp;
    for (unsigned lane = 0; lane < HalfWave::kLanes; ++lane) {
      const Result result = Function()(source_of<Sources>(half, Index, lane)...);
      const uint64_t bits = Lane<Result>::pack(result, clamp);
      half.result.low[lane] = static_cast<uint32_t>(bits);
      if constexpr (is_wide(Lane<Result>::type())) half.result.high[lane] = static_cast<uint32_t>(bits >> 32);
      if constexpr ((kTraits & kWritesMask) != 0) half.flags[lane] = result.flag;
    }
  }

  static constexpr LaneRule rule() {
    return {[](HalfWave& half) { compute(half, std::index_sequence_for<Sources...>()); },
            Lane<Result>::type(),
            {Lane<Sources>::type()...}};
  }

  /// The same function on both halves of each operand.
  struct Packed {
    Pair<Result> operator()(Pair<Sources>... sources) const {
      return {Function()(sources.low...), Function()(sources.high...)};
    }
  };
};

/// `opcode` is VOP3's.
template <class Function>
constexpr Operation vop(uint16_t opcode, std::string_view name, Function /*function*/, uint16_t traits = 0) {
  traits |= Lanewise<Function>::kTraits;
  return {Family::Vop, opcode, name, execute_lanewise, traits, Lanewise<Function>::rule()};
}

template <class Function>
constexpr Operation vop3p(uint16_t opcode, std::string_view name, Function function, uint16_t traits = 0) {
  Operation operation = vop(opcode, name, function, traits);
  operation.family = Family::Vop3p;
  return operation;
}

template <class Function>
constexpr auto packed(Function /*function*/) {
  return typename Lanewise<Function>::Packed();
}

/// Makes a row's function of a named one.
template <auto kFunction>
struct Call;

template <class Result, class... Sources, Result (*kFunction)(Sources...)>
struct Call<kFunction> {
  Result operator()(Sources... sources) const { return kFunction(sources...); }
};

template <auto kFunction>
constexpr Call<kFunction> kCall;

}  // namespace tepui::emulator
