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
rsync --recursive --links --perms --checksum --delete --out-format='%o %n' patched/ src/ >changes
rm -rf patched
