#!/usr/bin/env bash
# Fills a folder with a private certificate authority, ca.pem, and certificates that share key.pem:
#
#   good.pem       for 127.0.0.1, localhost and ecsd.test
#   expired.pem    the same, but out of date
#   foreign.pem    the same, but signed by another authority
#   elsewhere.pem  for another host
set -euo pipefail
mkdir -p "$1"
cd "$1"

new_key() {
    openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out "$1"
}

new_authority() {
    new_key "$1-key.pem"
    openssl req -x509 -key "$1-key.pem" -subj "/CN=ecsd tests $1" -days 3650 -out "$1.pem"
}

issue() {
    local name=$1 authority=$2 days=$3 hosts=$4
    openssl x509 -new -subj /CN=ecsd -force_pubkey public.pem -days "$days" -out "$name.pem" \
        -CA "$authority.pem" -CAkey "$authority-key.pem" -extfile <(echo "subjectAltName=$hosts")
}

here=IP:127.0.0.1,DNS:localhost,DNS:ecsd.test
new_key key.pem
openssl pkey -in key.pem -pubout -out public.pem
openssl pkey -in key.pem -aes256 -passout pass:passphrase -out locked-key.pem
new_authority ca
new_authority other-ca
issue expired ca 0 $here
issue foreign other-ca 3650 $here
issue elsewhere ca 3650 DNS:elsewhere.test
issue good ca 3650 $here
