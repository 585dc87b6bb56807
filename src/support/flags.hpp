// Bit operations for scoped enumerations whose enumerators are single bits.
#pragma once

#define TEPUI_FLAG_OPERATORS(Enum)                                                          \
  constexpr Enum operator|(Enum a, Enum b) {                                                \
    return static_cast<Enum>(static_cast<unsigned>(a) | static_cast<unsigned>(b));          \
  }                                                                                         \
  constexpr Enum operator&(Enum a, Enum b) {                                                \
    return static_cast<Enum>(static_cast<unsigned>(a) & static_cast<unsigned>(b));          \
  }                                                                                         \
  constexpr Enum operator~(Enum a) { return static_cast<Enum>(~static_cast<unsigned>(a)); } \
  /** Whether `set` has any of the bits of `wanted`. */                                     \
  constexpr bool has(Enum set, Enum wanted) { return static_cast<unsigned>(set & wanted) != 0; }
