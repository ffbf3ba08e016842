#!/bin/sh
# dpkg-shlibdeps, with its results kept in $GDBPROOF_SHLIBDEPS. It takes seconds over each GDB, and one more
# patch seldom changes the libraries and symbols that a program needs.
substvars=
for argument; do
    case $argument in
        -T*) substvars=${argument#-T} ;;
        -O*) substvars= && break ;;
    esac
done
[ -n "$substvars" ] || exec /usr/bin/dpkg-shlibdeps "$@"

inputs() {
    echo "$PWD|$DEB_HOST_ARCH|$DEB_BUILD_PROFILES|$LD_LIBRARY_PATH|$*"
    dpkg-query --show
    cat "$substvars" debian/control debian/shlibs.local debian/*/DEBIAN/shlibs debian/*/DEBIAN/symbols
    for file; do # Their names, without the addresses.
        readelf --dynamic -- "${file#-e}" | grep -o '(.*\[.*'
        readelf --wide --dyn-syms -- "${file#-e}" | sed -E 's/^ *[0-9]+: [0-9a-f]+ +[0-9a-fx]+//'
    done
}

entry=$GDBPROOF_SHLIBDEPS/$(inputs "$@" 2>/dev/null | sha256sum | cut -c-40)
if [ ! -e "$entry.substvars" ]; then
    mkdir -p "$GDBPROOF_SHLIBDEPS"
    /usr/bin/dpkg-shlibdeps "$@" >"$entry.log" 2>&1 || { cat "$entry.log" && exit 1; } >&2
    [ -e "$substvars" ] || exec cat "$entry.log" >&2
    cp "$substvars" "$entry.new" && mv "$entry.new" "$entry.substvars" || exit
fi
cat "$entry.log" >&2 && cp "$entry.substvars" "$substvars"
