# What the scripts and CI share. Source it from the root of the checkout.

# Installs those of the Debian packages named that are missing.
apt_install() {
  local package missing=() sudo=()
  if ! command -v apt-get > /dev/null; then
    echo "There is no apt-get here. Install these, or their like: $*" >&2
    return 1
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get -qq update
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qqy install --no-install-recommends "${missing[@]}"
}

# Takes COMMAND:PACKAGE pairs, and installs the packages of the commands that are missing.
need_commands() {
  local pair missing=()
  for pair in "$@"; do
    command -v "${pair%:*}" > /dev/null || missing+=("${pair#*:}")
  done
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

conda_client() { type -P micromamba || type -P mamba || type -P conda; }

# conda_environment FOLDER LIST: makes an environment of the conda-forge packages listed, unless it is up to date.
conda_environment() {
  local stamp packages
  # An environment holds its own path, so one that was moved is made again.
  stamp=$(pwd -P && cat "$2")
  [[ -f $1/stamp && $(< "$1/stamp") == "$stamp" ]] && return
  echo "Installing the packages of $2 into $1/"
  rm -rf "$1"
  mapfile -t packages < "$2"
  "$(conda_client)" create -qy -p "$PWD/$1" --override-channels -c conda-forge "${packages[@]}" || return
  echo "$stamp" > "$1/stamp"
}

# Pinned conda-forge packages in .deps/, or the system's own where there is no conda client.
install_dependencies() {
  local packages
  need_commands c++:g++ cmake:cmake ninja:ninja-build python3:python3
  if conda_client > /dev/null; then
    conda_environment .deps scripts/conda-packages.txt
    # The environment's Vulkan loader looks for drivers under etc/, and lavapipe is listed under share/.
    mkdir -p .deps/etc
    [[ -e .deps/etc/vulkan ]] || ln -s ../share/vulkan .deps/etc/vulkan
  else
    mapfile -t packages < scripts/apt-packages.txt
    apt_install "${packages[@]}"
  fi
}

# What builds, tests and checks the Python package. Without a conda client there is none of it.
install_python_tools() {
  if conda_client > /dev/null; then conda_environment .deps/python scripts/python-packages.txt; fi
}

# The independent checks on the gfx1030 target and its emulator, and on the TGSI target, on the report's page and on the package.
install_test_tools() {
  install_python_tools
  need_commands clang-19:clang-19 ld.lld-19:lld-19 llvm-mc-19:llvm-19 dot:graphviz chromium:chromium pkg-config:pkgconf make:make git:git
  apt_install libvirglrenderer-dev libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri
}

# configure FOLDER [CMAKE_OPTION]...
configure() {
  local generator=()
  [[ -f $1/CMakeCache.txt ]] || generator=(-G Ninja)
  cmake -S . -B "$1" "${generator[@]}" --log-level=WARNING -DCMAKE_PREFIX_PATH="$PWD/.deps" "${@:2}"
}
