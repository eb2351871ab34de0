# The real gems and servers that the integration tests run, from Debian's packages, so that every machine tests the
# same versions. Ruby code comes from Debian 13. Programs come from Debian 12, to match the C library.
# shellcheck shell=bash

GEMS=$TOOLS/gems
WORK=$GEMS/work

install_gems() {
  [ -f "$GEMS/env.sh" ] || {
    say "unpacking Rails, Puma, Sidekiq, RuboCop, MariaDB and Redis in $GEMS"
    apt_install dpkg-dev g++ make pkgconf libsqlite3-dev libssl-dev libxml2-dev libxslt1-dev zlib1g-dev
    mkdir -p "$GEMS"/{bin,gems,rack2,vendor_ruby} "$WORK"/{cc,src}
    unpack_gems
    unpack_servers
    prepare_compiling
    write_gem_environment
  }
  compile_extension "$1" puma/puma_http11.so 'puma-*/ext/puma_http11'
  compile_extension "$1" nio4r_ext.so 'ruby-nio4r-*/ext/nio4r'
  compile_extension "$1" sqlite3/sqlite3_native.so 'ruby-sqlite3-*/ext/sqlite3' --enable-system-libraries
  compile_extension "$1" mysql2/mysql2.so 'ruby-mysql2-*/ext/mysql2' --with-mysql-config="$WORK/mysql_config"
  compile_extension "$1" nokogiri/nokogiri.so 'ruby-nokogiri-*/ext/nokogiri' --use-system-libraries
  compile_extension "$1" hitimes/hitimes.so 'ruby-hitimes-*/ext/hitimes/c'
}

unpack_gems() {
  local usr=$WORK/trixie/usr name
  # Left out: what would shadow a Ruby's own default gems, and C extensions that nothing here uses.
  debian_closure trixie:amd64 puma rubocop ruby-{rack,rackup,sinatra,webrick,sqlite3,mysql2,sidekiq,async,rspec} \
    ruby-{railties,activerecord,actionpack,actionview,activejob} |
    grep -E '^(ruby-|puma$|rubocop$)' |
    grep -vxE 'ruby-(rubygems|json|base64|csv|did-you-mean|ruby2-keywords|eventmachine|net-telnet|xmlrpc)' |
    debian_unpack trixie:amd64 "$WORK/trixie"
  debian_unpack bookworm:amd64 "$WORK/rack2" <<< ruby-rack

  find "$usr"/{share,lib/*}/rubygems-integration/*/{gems,specifications} -maxdepth 0 -exec cp -at "$GEMS/gems" {} + \
    2> /dev/null || true
  cp -a "$usr/lib/ruby/vendor_ruby/." "$GEMS/vendor_ruby"
  cp -a "$WORK/rack2/usr/share/rubygems-integration/all/." "$GEMS/rack2"
  cp -a "$usr/share/ruby-unicode-display-width" "$GEMS"
  find "$GEMS/gems" "$GEMS/vendor_ruby" -name '*.so' -delete
  sed -i '/^# stub: ext/d; /s\.extensions = /d' "$GEMS"/gems/specifications/*.gemspec
  sed -i "s|/usr/share/ruby-unicode|$GEMS/ruby-unicode|" "$GEMS/vendor_ruby/unicode/display_width/constants.rb"
  # With no profiler loaded, Puma 6.6.0 on Ruby 3.4.8 often hangs after SIGTERM while closing this pipe.
  sed -i 's/\[@check, @notify\]\.each do |io|/[].each do |io|/' "$GEMS"/gems/gems/puma-*/lib/puma/server.rb
  for name in puma pumactl rackup rails rspec rubocop sidekiq; do
    sed '1s|.*|#!/usr/bin/env ruby|' "$usr/bin/$name" | write_program "$GEMS/bin/$name"
  done
}

unpack_servers() {
  local usr=$GEMS/mariadb/usr libraries=$GEMS/mariadb/usr/lib/x86_64-linux-gnu
  debian_unpack bookworm:amd64 "$GEMS/mariadb" \
    <<< "mariadb-server-core mariadb-client-core libmariadb3 libmariadb-dev libaio1 liburing2 libnuma1"
  ln -sf libmariadb.so.3 "$libraries/libmysqlclient.so"
  write_program "$GEMS/bin/mariadbd" << END
#!/bin/sh
LD_LIBRARY_PATH=$libraries exec $usr/sbin/mariadbd --no-defaults --basedir=$usr "\$@"
END
  write_program "$WORK/mysql_config" << END
#!/bin/sh
case \$1 in
  --version) echo 10.11.0;;
  --include) echo -I$usr/include/mariadb;;
  --libs*) echo -L$libraries -lmariadb -Wl,-rpath,$libraries;;
esac
END

  debian_unpack bookworm:amd64 "$GEMS/redis" <<< "redis-server redis-tools libatomic1 libjemalloc2 liblzf1"
  write_program "$GEMS/bin/redis-server" << END
#!/bin/sh
LD_LIBRARY_PATH=$GEMS/redis/usr/lib/x86_64-linux-gnu exec $GEMS/redis/usr/bin/redis-server "\$@"
END
}

prepare_compiling() (
  # conda-forge's Rubies name a compiler that is not installed.
  for tool in cc:gcc gcc:gcc c++:g++ cpp:cpp ar:ar ld:ld ranlib:ranlib strip:strip; do
    ln -sf "$(command -v "${tool#*:}")" "$WORK/cc/x86_64-conda-linux-gnu-${tool%:*}"
  done
  cd "$WORK/src" || exit
  logged "$WORK/sources.log" debian trixie:amd64 apt-get source puma ruby-{nio4r,sqlite3,mysql2,nokogiri,hitimes}
)

# `. env.sh RUBY_PREFIX [rack2]` makes the gems loadable in that Ruby.
write_gem_environment() {
  cat > "$GEMS/env.sh" << END
unset GEM_PATH GEM_HOME RUBYLIB
export PATH=$GEMS/bin:\$1/bin:$GEMS/mariadb/usr/bin:\$PATH LANG=C.UTF-8
export GEM_PATH=$GEMS/gems:\$(ruby -e 'print Gem.path.join(":")')
export RUBYLIB=$GEMS/ext/\$(ruby -e 'print RUBY_VERSION'):$GEMS/vendor_ruby
[ "\${2:-}" != rack2 ] || export GEM_PATH=$GEMS/rack2:\$GEM_PATH RUBYLIB=\$(echo $GEMS/rack2/gems/rack-2*/lib):\$RUBYLIB
END
}

# compile_extension RUBY_PREFIX LIBRARY SOURCE_FOLDER_PATTERN EXTCONF_OPTION...
compile_extension() (
  version=$("$1/bin/ruby" --disable-gems -e 'print RUBY_VERSION')
  build=$WORK/obj/$version/$(basename "$2" .so)
  [ ! -f "$GEMS/ext/$version/$2" ] || exit 0
  say "compiling $2 for Ruby $version"
  rm -rf "$build"
  mkdir -p "$build"
  cd "$build" || exit
  # shellcheck source=/dev/null
  . "$GEMS/env.sh" "$1"
  PATH=$WORK/cc:$PATH
  logged extconf.log ruby "$(compgen -G "$WORK/src/$3/extconf.rb")" "${@:4}"
  logged make.log make -j2
  install -D "$(basename "$2")" "$GEMS/ext/$version/$2"
)

write_program() { cat > "$1" && chmod +x "$1"; }

logged() { "${@:2}" > "$1" 2>&1 || die "$2 failed: see $(realpath "$1")"; }
