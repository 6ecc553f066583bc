#!/usr/bin/env bash
# Installs the Debian packages that the named groups (build, node, test, lint, bench) need and that
# are missing. Does nothing, and needs no root, when all are there.
set -euo pipefail

declare -A groups=(
    [build]="gcc libc6-dev make pkg-config libuv1-dev libmsgpack-dev libcjson-dev libglib2.0-dev
             libxxhash-dev libsleef-dev libedit-dev libwebsockets-dev libwebsockets-evlib-uv
             libssl-dev"
    [test]="dpkg-dev libcriterion-dev python3 python3-venv ca-certificates chromium openssl curl
            lua5.3 lua-messagepack lua-socket
            clang libclang-rt-dev"
    [lint]="clang-format clang-tidy shellcheck"
    [deb]="dpkg-dev"
    [bench]="g++"
    [node]="nodejs npm ca-certificates"
    [redis]="redis-tools"
)

wanted=()
for group in "$@"; do
    # A Node from elsewhere will do, and Debian's may conflict with it.
    [[ $group == node ]] && command -v npm >/dev/null && continue
    read -r -d '' -a packages <<<"${groups[$group]}" || true
    wanted+=("${packages[@]}")
done

if ! command -v dpkg-query >/dev/null; then
    echo "Not a Debian system; install the equivalents of: ${wanted[*]}" >&2
    exit 0
fi

missing=()
for package in "${wanted[@]}"; do
    status=$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null || true)
    [[ $status == installed* ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

echo "Installing: ${missing[*]}"
as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -q
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -q -y --no-install-recommends "${missing[@]}"
