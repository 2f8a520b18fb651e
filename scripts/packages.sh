#!/bin/sh
# The Debian packages that each job needs.
#
#   packages.sh check GROUP...     name what is missing, and install nothing
#   packages.sh install GROUP...   install what is missing, through sudo when not root
set -eu

packages_of() {
    case $1 in
    build) echo gcc libc6-dev make cmake pkgconf libevent-dev libssl-dev libyaml-dev \
        libexpat1-dev libjson-c-dev zlib1g-dev liblz4-dev libzstd-dev liblzma-dev libbz2-dev \
        libbrotli-dev libsnappy-dev uthash-dev libxxhash-dev libsasl2-dev liblua5.4-dev \
        libpcap-dev ;;
    package) echo dpkg-dev file ;;
    demo) echo python3 zookeeper default-jre-headless ;;
    test) echo libcmocka-dev python3-pytest python3-pytest-xdist python3-kazoo python3-yaml \
        python3-lz4 openssl libhdrhistogram-java default-jdk-headless openmpi-bin man-db \
        libsasl2-modules libsasl2-modules-gssapi-mit krb5-kdc krb5-admin-server krb5-user \
        tcpdump libcurator-recipes-java prometheus chromium chromium-driver python3-selenium \
        poppler-utils ;;
    fuzz) echo clang libclang-rt-dev ;;
    bench) echo libzookeeper-mt-dev util-linux openssl python3-kazoo libcurator-recipes-java \
        default-jdk-headless ;;
    lint) echo clang clang-format clang-tidy shellcheck flake8 mypy libcmocka-dev \
        libzookeeper-mt-dev eslint node-css-tree lua-check ;;
    *) echo "packages.sh: unknown group '$1'" >&2 && exit 2 ;;
    esac
}

action=$1
shift

if ! command -v dpkg-query >/dev/null; then
    # Elsewhere the names differ; CMake reports the libraries that it cannot find.
    [ "$action" = check ] || echo "This is not Debian, so nothing is installed for you." >&2
    exit 0
fi

missing=
for group in "$@"; do
    for package in $(packages_of "$group"); do
        case "$missing " in *" $package "*) continue ;; esac
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing="$missing $package"
    done
done
[ -n "$missing" ] || exit 0

if [ "$action" = check ]; then
    echo "Missing packages:$missing" >&2
    echo "Install them with 'sudo apt-get install$missing', or let 'make demo' do it." >&2
    exit 1
fi

echo "Installing missing packages:$missing"
as_root=
if [ "$(id -u)" != 0 ]; then
    as_root=sudo
    if ! command -v sudo >/dev/null; then
        echo "There is no sudo here. As root, run: apt-get install$missing" >&2
        exit 1
    fi
fi
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=120 $missing
