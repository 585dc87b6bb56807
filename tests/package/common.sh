# What the tests of a user's project share. They work in a temporary folder, with the project copied to consumer/.

# expect TEXT COMMAND...: the command succeeds, and prints the text.
expect() {
  local output
  output=$("${@:2}")
  [[ $output == *"$1"* ]] && return
  printf 'No "%s" in the output of %s:\n%s\n' "$1" "${*:2}" "$output" >&2
  return 1
}

# build_vulkan_client SOURCE FLAG...: makes ./vulkan_client, which has a copy of the loader beside it. The environment
# names the compiler, Vulkan's headers and its loader.
build_vulkan_client() {
  cp "$VULKAN_LOADER" libvulkan.so.1
  "$COMPILER" -std=c++20 -pthread -I "$VULKAN_HEADERS" "${@:2}" "$1/tests/package/vulkan_client.cpp" \
    libvulkan.so.1 -Wl,--allow-shlib-undefined,-rpath,"$PWD" -o vulkan_client
}

# build_consumer FOLDER CMAKE_OPTION...: builds it, and again after each kind of change to an included file.
build_consumer() {
  local folder=$1 shaders=consumer/shaders
  echo '#include "old #1.glsl"' > $shaders/include/factor.glsl
  echo '#define FACTOR 2' > "$shaders/include/old #1.glsl"
  cmake -S consumer -B "$folder" --log-level=WARNING "${@:2}"
  cmake --build "$folder" -j "$(nproc)"
  expect "21 201" "$folder/embedded"
  [[ -s $folder/files/nested/flat.vert.spv && -s $folder/files/nested/flat.frag.spv && -s $folder/files/made.vert.spv ]]

  echo '#define FACTOR 3' > "$shaders/include/old #1.glsl"
  cmake --build "$folder"
  expect "31 301" "$folder/embedded"
  [[ $folder/files/nested/flat.vert.spv -ot "$shaders/include/old #1.glsl" ]] || return

  rm "$folder/files/nested/flat.frag.spv"
  cmake --build "$folder"
  [[ -s $folder/files/nested/flat.frag.spv ]] || return

  rm "$shaders/include/old #1.glsl"
  echo '#define FACTOR 4' > $shaders/include/factor.glsl
  cmake --build "$folder"
  expect "41 401" "$folder/embedded"
}
