// Which system this is built for. Each header of this folder has its code beside it, or else in both posix/ and
// windows/. Outside them, only the Vulkan driver and glslang's module include a header of the system.
#pragma once

namespace tepui {

#ifdef _WIN32
inline constexpr bool kIsWindows = true;
#else
inline constexpr bool kIsWindows = false;
#endif

}  // namespace tepui
