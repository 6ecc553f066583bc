#!/usr/bin/env bash
# Makes a Debian package in build/dist from a tree that `make install` filled.
# Usage: deb.sh TREE VERSION
set -euo pipefail
tree=$(realpath "$1")
version=$2

strip --strip-unneeded "$tree"/usr/bin/* "$tree"/usr/lib/*/libecsd.so."$version"
gzip -9n "$tree"/usr/share/man/man1/*
install -m 644 LICENSE "$tree/usr/share/doc/ecsd/copyright"

# dpkg-shlibdeps runs only inside something that looks like a source package.
source=$(mktemp -d)
trap 'rm -rf "$source"' EXIT
install -D /dev/null "$source/debian/control"
libraries=$(cd "$source" && dpkg-shlibdeps -O "$tree"/usr/bin/* 2>/dev/null)

mkdir -p "$tree/DEBIAN" build/dist
cat >"$tree/DEBIAN/control" <<CONTROL
Package: ecsd
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $(git log -1 --format='%an <%ae>' 2>/dev/null || echo "The ecsd authors")
Section: database
Priority: optional
Installed-Size: $(du -sk "$tree/usr" | cut -f1)
Depends: ${libraries#shlibs:Depends=}, libwebsockets-evlib-uv
Description: entity-component-system server
 The daemon with its debugger, ecsctl, and the C client with its headers.
CONTROL
echo "activate-noawait ldconfig" >"$tree/DEBIAN/triggers"
dpkg-deb --root-owner-group -Zgzip --build "$tree" build/dist
