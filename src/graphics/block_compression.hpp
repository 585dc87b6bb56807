// The block-compressed formats BC1 to BC7, as the Khronos Data Format Specification defines them. Each function makes
// the sixteen texels of one block, row by row.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tepui::graphics {

inline constexpr uint32_t kBlockSide = 4, kBlockTexels = kBlockSide * kBlockSide;

// To four channels of 8 bits.
void decode_bc1(const std::byte* block, std::byte* texels);
void decode_bc1_opaque(const std::byte* block, std::byte* texels);
void decode_bc2(const std::byte* block, std::byte* texels);
void decode_bc3(const std::byte* block, std::byte* texels);
void decode_bc7(const std::byte* block, std::byte* texels);

// To one or two normalized channels of 16 bits.
void decode_bc4(const std::byte* block, std::byte* texels);
void decode_bc4_signed(const std::byte* block, std::byte* texels);
void decode_bc5(const std::byte* block, std::byte* texels);
void decode_bc5_signed(const std::byte* block, std::byte* texels);

// To four halves.
void decode_bc6h(const std::byte* block, std::byte* texels);
void decode_bc6h_signed(const std::byte* block, std::byte* texels);

}  // namespace tepui::graphics
