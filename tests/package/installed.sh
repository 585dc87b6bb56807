#!/usr/bin/env bash
# installed.sh SOURCE BUILD: unpacks the package elsewhere, hides the checkout, the build tree and the dependencies,
# and uses what is left as the manual says.
set -euo pipefail
source "$(dirname "$0")/common.sh"

if [[ $1 != --inside ]]; then
  unshare=(unshare --mount)
  ((EUID == 0)) || unshare+=(--map-root-user)
  "${unshare[@]}" mount -t tmpfs none "$1" || {
    echo "Skipped: hiding the build tree takes a mount namespace, which this system does not give this user."
    exit 77
  }
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cp -r "$(dirname "$0")"/* "$scratch"
  cd "$scratch"
  cpack --config "$2/CPackConfig.cmake" -B "$scratch/packed"
  mkdir prefix && tar -xf packed/tepui-*.tar.gz -C prefix --strip-components 1
  rm -r packed
  build_vulkan_client "$1"
  "${unshare[@]}" bash installed.sh --inside "$(realpath -m "$1/.deps")" "$2" "$1"
  exit
fi

for folder in "${@:2}"; do
  [[ ! -d $folder ]] || mount -t tmpfs none "$folder"
done
[[ ! -e $4/src && ! -e $3/tepui && ! -e $2/lib ]]
prefix=$PWD/prefix
examples=$prefix/share/doc/tepui/examples

echo "== The program, through a link"
mkdir bin && ln -s "$prefix/bin/tepui" bin/
PATH=$PWD/bin:$PATH
tepui compile "$examples/collatz.comp" --validate -o collatz.spv
expect "[0, 8, 111]" tepui run collatz.spv --set numbers=1,6,27 --zeros steps=3 --print steps
expect s_endpgm tepui compile "$examples/collatz.comp" -t gfx1030 -S
tepui run "$examples/tepuis.frag" --size 32x16 -o tepuis.png
expect PNG head -c 4 tepuis.png

if ((HAS_DRIVER)); then
  echo "== The Vulkan loader finds the driver"
  expect "on Tepui" env -u VK_DRIVER_FILES -u VK_ICD_FILENAMES XDG_DATA_DIRS="$prefix/share" \
    VK_LOADER_DRIVERS_SELECT='tepui*' ./vulkan_client collatz.spv
fi

echo "== The manual page has every option"
sed 's/\\-/-/g' "$prefix/share/man/man1/tepui.1" > page
for command in $(tepui --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
  for option in $(tepui "$command" --help | grep -o -E -e '--[a-z-]+' | sort -u); do
    expect "$option" cat page
  done
done
expect "TEPUI COMPILE" cat page

echo "== The licences of what it bundles"
for library in glslang spirv-tools spirv-headers libvulkan-headers libpng fmt nlohmann_json xbyak cli11; do
  grep -q -r -i -E "copyright|licen[cs]e" "$prefix/share/doc/tepui/licences/$library"
done

echo "== pkg-config"
PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name tepui.pc)")
export PKG_CONFIG_PATH
expect "Tepui $(pkg-config --modversion tepui)" "$(pkg-config --variable=program tepui)" --version
read -ra flags <<< "$(pkg-config --cflags --libs tepui)"
cc -std=c99 -Wall -Wpedantic -Werror -include tepui/regalloc.h "$examples/library.c" "${flags[@]}" -o from_c
expect "27 takes 111 steps" ./from_c "$examples/collatz.comp"

echo "== find_package from C with Make, and from C++ with Ninja"
build_consumer with-make -G "Unix Makefiles" -DONLY_C=ON -DCMAKE_PREFIX_PATH="$prefix"
build_consumer "with ninja" -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
expect "the threads agree" "with ninja/host"

echo "== A user's program, shipped with the modules beside it"
mkdir shipped && cp -r from_c "$PKG_CONFIG_PATH"/../tepui/* shipped/
mv prefix moved
expect "27 takes 111 steps" shipped/from_c moved/share/doc/tepui/examples/collatz.comp
