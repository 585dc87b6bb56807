#!/usr/bin/env bash
# fetched.sh SOURCE CMAKE_OPTION...: builds a user's project that gets Tepui by FetchContent from a git repository.
# A build of the library is dear, so this one is also that under ThreadSanitizer.
set -euo pipefail
source "$(dirname "$0")/common.sh"

# g++ 12's ThreadSanitizer cannot start where addresses are as random as newer kernels make them.
if [[ ! -v FIXED_ADDRESSES ]] && setarch -R true; then
  FIXED_ADDRESSES=1 exec setarch -R bash "$0" "$@"
fi

source=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$(dirname "$0")/consumer" "$scratch"
cd "$scratch"

# The working tree as it is, committed or not.
git init -q -b main repository
cp -r "$source"/{CMakeLists.txt,cmake,include,src,tools} repository
git -C repository add .
git -C repository -c user.name=Test -c user.email=test@example.com -c commit.gpgsign=false commit -qm "Add Tepui"

export TSAN_OPTIONS=halt_on_error=1
build_consumer build -G Ninja -DTEPUI_GIT="file://$scratch/repository" \
  -DCMAKE_C_FLAGS=-fsanitize=thread -DCMAKE_CXX_FLAGS=-fsanitize=thread "${@:2}"
tepui=build/_deps/tepui-build/tepui

echo "== The API from several threads"
expect "the threads agree" build/host

if ((HAS_DRIVER)); then
  echo "== The Vulkan driver from several threads"
  build_vulkan_client "$source" -fsanitize=thread
  $tepui compile "$source/examples/collatz.comp" -o collatz.spv
  expect "the queues agree" env VK_DRIVER_FILES="$PWD/${tepui}_icd.json" TEPUI_THREADS=3 TEPUI_TIMEOUT=100 \
    ./vulkan_client collatz.spv
fi

echo "== Batch compiles"
mkdir batch && cp "$source"/tests/cases/kernels/{bitonic,blur,histogram,matmul,prefix_sum,reduce,saxpy}.comp batch
for target in spirv x86-64 gfx1030; do
  $tepui compile batch -t $target -j 4 --out-dir parallel --validate --stats stats --depfile depfile
done
$tepui compile batch/{blur,saxpy}.comp -t tgsi -j 2 --out-dir text
$tepui compile batch -j 1 --out-dir serial
for file in serial/*; do cmp "$file" "parallel/${file#*/}"; done

echo "== Dispatch"
for device in cpu gfx1030; do
  expect "[0, 8, 111]" $tepui run "$source/examples/collatz.comp" --on $device -j 4 --groups 32 --timeout 100 \
    --set numbers=1,6,27 --zeros steps=3 --print steps
  $tepui run "$source/examples/lighting.frag" --on $device -j 4 --size 64x64 --zeros Light -o picture.png
done
