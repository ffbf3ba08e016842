#!/bin/sh
# dpkg-buildpackage's build hook in a quick build. The source is newly unpacked and cleaned, and ../last is the
# tree of the last build, if that differed only in its patches. This sets its build folders aside in ../ready,
# without the objects that the patches make stale. Those are listed in ../stale: the build must make them again.
set -eu
export LC_ALL=C

# Only a patched file can differ. For one that a patch deletes, the error stands in place of a checksum.
cat .pc/applied-patches 2>/dev/null | while IFS= read -r patch; do find ".pc/$patch" -type f -printf '%P\n'; done |
    sort -u | xargs -rd '\n' sha256sum -- 2>&1 | sort >../patched
[ -d ../last ] || exit 0
# Removing what is left of it takes seconds, so that goes on during the build.
trap 'rm -rf /build/last >/dev/null 2>&1 &' EXIT
comm -3 ../last.patched ../patched | sed 's/^\t//; s/^[0-9a-f]*  //' | sort -u >../changed

# A change to anything but the text of C or C++ can affect configure, or a makefile's rules.
while IFS= read -r file; do
    case $file in
        gdb/testsuite/*) ;;
        *.c | *.cc | *.h) [ -f "$file" ] && [ -f "../last/$file" ] || exit 0 ;;
        *) exit 0 ;;
    esac
done <../changed

# dpkg-source has given each patched file today's date.
sed 's/^[0-9a-f]*  //' ../patched | while IFS= read -r file; do
    [ ! -f "$file" ] || touch --reference="../last/$file" -- "$file" 2>/dev/null || true
done
xargs -rd '\n' touch --no-create -- <../changed

# The outermost folders that configure has run in.
(cd ../last && find . -mindepth 2 -name config.status -printf '%h/\n') | sort |
    awk 'NR == 1 || index($0, outer) != 1 { outer = $0; sub("/$", ""); print }' >../folders
while IFS= read -r folder; do
    [ ! -e "$folder" ] || exit 0 # It is built among its sources.
done <../folders
mkdir -p "/build/ready$PWD"
cd "/build/ready$PWD"
while IFS= read -r folder; do
    mkdir -p "${folder%/*}" && mv "/build/last/$folder" "$folder"
    # Debian's rules turn automake's dependency tracking off, so make may not know which objects include a file.
    if grep -v '^gdb/testsuite/' /build/changed | grep -q '\.h$'; then
        find "$folder" -name '.precompiled-*' -delete -o -name '*.o' -print
    else
        sed 's|.*/||' /build/changed | grep -rlwFf - --include='*.d' "$folder" | sed 's/\.d$/.o/'
        sed -nE 's|(.*/)?(.*)\.cc?$|\2.o|p' /build/changed | xargs -rd '\n' -n1 find "$folder" -name
    fi
done </build/folders | while IFS= read -r object; do
    [ ! -e "$object" ] || echo "$object"
    rm -f "$object" "${object%.o}.lo"
done >/build/stale
# Some rules empty a folder before they configure it, so each comes back only as its configure starts.
# That one would have every subfolder configured anew.
cat >>"$CONFIG_SITE" <<'END'
if [ -e "/build/ready$PWD/config.status" ]; then
    rm -f "/build/ready$PWD/config.log"
    cp --archive --link --remove-destination "/build/ready$PWD/." . && rm -r "/build/ready$PWD" || exit
    no_recursion=yes
fi
END
echo "gdbproof: reusing the last build; objects to compile again: $(wc -l </build/stale)"
