# Unpacks Debian's packages, of any release and architecture, without installing them.
# shellcheck shell=bash

is_debian_12() { grep -qsx VERSION_CODENAME=bookworm /etc/os-release; }

# debian SUITE:ARCHITECTURE APT_PROGRAM ARGUMENT...: runs apt with package lists of its own.
debian() {
  local state=$TOOLS/apt/${1/:/-}
  [ -f "$state/ready" ] || fetch_debian_lists "$state" "${1%:*}" "${1#*:}"
  "$2" -qq -c "$state/apt.conf" "${@:3}"
}

fetch_debian_lists() {
  local state=$1 suite=$2 architecture=$3 type
  is_debian_12 || die "this step unpacks Debian's packages, and needs Debian 12: run it in a container"
  mkdir -p "$state"/{lists/partial,cache/archives/partial,empty}
  : > "$state/status"
  for type in deb deb-src; do
    echo "$type [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(debian_mirror) $suite main"
  done > "$state/sources.list"
  cat > "$state/apt.conf" << END
Dir::Etc::sourcelist "$state/sources.list"; Dir::Etc::sourceparts "$state/empty"; Dir::State::lists "$state/lists";
Dir::Cache "$state/cache"; Dir::State::status "$state/status"; APT::Sandbox::User "$(id -un)";
APT::Architecture "$architecture"; APT::Architectures "$architecture";
END
  apt-get -qq -c "$state/apt.conf" update >&2
  touch "$state/ready"
}

debian_mirror() {
  # shellcheck disable=SC2016 # apt expands it.
  apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p
}

# debian_closure SUITE:ARCHITECTURE PACKAGE...: lists the packages and all that they depend on.
debian_closure() {
  debian "$1" apt-cache depends --recurse --no-{recommends,suggests,conflicts,breaks,replaces,enhances} "${@:2}" |
    grep '^[a-z]' | sort -u
}

# debian_unpack SUITE:ARCHITECTURE FOLDER: unpacks the packages that standard input lists.
debian_unpack() (
  read -rd '' -a packages || true
  mkdir -p "$2/debs"
  cd "$2/debs" || exit
  debian "$1" apt-get download "${packages[@]}" >&2
  for deb in *.deb; do dpkg -x "$deb" "$2"; done
  rm -r "$2/debs"
)

# debian_ruby ARCHITECTURE LAUNCHER...: Debian 13's Ruby, which is stripped, in a folder that has bin/ruby.
# That is a script, because this Ruby needs its own glibc. It stands where RbConfig.ruby points, for child processes.
debian_ruby() {
  local folder=$TOOLS/debian-ruby-$1 libraries
  if [ ! -e "$folder/bin/ruby" ]; then
    say "unpacking Debian's Ruby in $folder"
    { debian_closure "trixie:$1" ruby3.3 ruby-minitest | grep -E '^(lib|ruby|rake|zlib)'; echo ruby3.3-dev; } |
      debian_unpack "trixie:$1" "$folder"
    libraries=$(echo "$folder"/usr/lib/*-linux-gnu)
    mv "$folder/usr/bin/ruby3.3" "$folder/usr/bin/ruby3.3.elf"
    cat > "$folder/usr/bin/ruby3.3" << END
#!/bin/sh
export RUBYLIB=\${RUBYLIB:+\$RUBYLIB:}$folder/usr/lib/ruby/vendor_ruby:$folder/usr/lib/ruby/3.3.0:$libraries/ruby/3.3.0
export GEM_PATH=\${GEM_PATH:+\$GEM_PATH:}$folder/usr/share/rubygems-integration/all
exec ${*:2} $(echo "$libraries"/ld-linux-*.so.?) --library-path $libraries $folder/usr/bin/ruby3.3.elf "\$@"
END
    chmod +x "$folder/usr/bin/ruby3.3"
    mkdir -p "$folder/bin"
    ln -s ../usr/bin/ruby3.3 "$folder/bin/ruby"
  fi
  echo "$folder"
}
