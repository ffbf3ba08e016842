#!/bin/sh
# Usage: sync-source.sh PATCH...
# Make /work/src the pristine source with these patches. Only files whose content differs are written, so
# make sees just what changed; they are listed in /work/changes. Exits 100+N if patch N does not apply.
set -eu
cd /work
rm -rf patched
# patch replaces a file rather than writing into it, so the links leave the pristine copy alone.
cp --archive --link pristine patched
number=0
for patch; do
    number=$((number + 1))
    patch --directory=patched --strip=1 --forward --batch --no-backup-if-mismatch --input="$patch" ||
        exit $((100 + (number < 150 ? number : 150)))
done
# make would take a release's generated files for its own, and with that GDBvn.texi the manual does not build.
rm -f patched/gdb/doc/GDBvn.texi patched/gdb/doc/version.subst patched/gdb/doc/gdb.info*
rsync --recursive --links --perms --checksum --delete --out-format='%o %n' patched/ src/ >changes
(cd patched && find . -type f -links 1 -printf '%P\n') >patched-files
rm -rf patched

# A release ships generated files such as c-exp.c. A patched c-exp.y must be newer than that.
sed -n 's/^send //p' changes | grep -xFf patched-files | (cd src && xargs -rd '\n' touch)
# The manual's Makefile does not know all that it depends on.
if [ -d build/gdb/doc ] && grep -q '^[^ ]* gdb/doc/' changes; then
    find build/gdb/doc -mindepth 1 ! -name Makefile -delete
fi

# The objects that compile.sh leaves to plain GCC, without their suffix. A header is checked through the source
# file of its name, or else through the first that includes it.
cd src
while read -r file; do
    case $file in
        gdb/testsuite/*) ;;
        *.h)
            { ls "${file%.h}.c" "${file%.h}.cc" || true; grep -E "^#include \"(.*/)?${file##*/}\"" \
                -ls "${file%/*}"/*.c "${file%/*}"/*.cc gdb/*.c || true; } 2>/dev/null | sed -n 1p
            ;;
        *.c | *.cc | *.[ly]) echo "$file" ;;
    esac
done <../patched-files | sed 's/\.[^.]*$//' >../plain-objects
# They are compiled in every build, so that its log has their warnings.
while read -r object; do
    rm -f "../build/$object.o" "../build/$object.lo"
done <../plain-objects
