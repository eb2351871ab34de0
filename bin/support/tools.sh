# Where the tools for working on pf2 live, and how they get there. Sourced by the scripts in bin/.
# shellcheck shell=bash

TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/pf2
DEFAULT_RUBY=3.4.8

say() { echo "pf2: $*" >&2; }
die() { say "$@"; exit 1; }
has() { command -v "$1" > /dev/null; }

can_use_apt() { has apt-get && { [ "$EUID" = 0 ] || sudo -n true 2> /dev/null; }; }

# apt_install PACKAGE...: installs those of the Debian packages that are missing.
apt_install() {
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  for package; do
    [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2> /dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} != 0 ] || return 0
  can_use_apt || die "install these, or your system's equivalents: sudo apt-get install ${missing[*]}"
  say "installing ${missing[*]}"
  [ "$EUID" = 0 ] || apt=(sudo "${apt[@]}")
  # One unreachable repository fails the update, though it may have nothing that is needed here.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" > /dev/null
}

# conda_install FOLDER PACKAGE...: installs conda-forge's packages in a folder of their own under TOOLS.
conda_install() {
  local folder=$TOOLS/$1; shift
  [ ! -s "$folder/conda-meta/history" ] || return 0
  has micromamba || die "install micromamba (https://mamba.readthedocs.io), which is needed to get $*"
  say "installing $* in $folder"
  rm -rf "$folder"
  micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" > /dev/null
}

has_suitable_ruby() {
  ruby -e 'exit RUBY_ENGINE == "ruby" && Gem.ruby_version >= Gem::Version.new("3.3")' 2> /dev/null
}

# Puts first on PATH the Ruby whose version is in PF2_RUBY, or else one that will do, and libclang if it is ours.
use_compiler() {
  if [ -n "${PF2_RUBY:-}" ] || ! has_suitable_ruby; then PATH=$TOOLS/ruby-${PF2_RUBY:-$DEFAULT_RUBY}/bin:$PATH; fi
  [ ! -d "$TOOLS/libclang" ] || export LIBCLANG_PATH=${LIBCLANG_PATH:-$TOOLS/libclang/lib}
}

ruby_prefix() { ruby -e 'print RbConfig::CONFIG["prefix"]'; }
