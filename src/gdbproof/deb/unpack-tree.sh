#!/bin/sh
# Usage: unpack-tree.sh FOLDER
# In a folder with tree.tar and the orig tarballs, lay the tree out as FOLDER.
set -eu
mkdir -p "$1"

# A tree may hold debian/ alone, so it is laid over upstream's source. One in which quilt has applied
# patches is complete, and may lack files that they delete.
if ! tar --list --file tree.tar .pc/applied-patches >/dev/null 2>&1; then
    for tarball in *.orig.tar.* *.orig-*.tar.*; do
        case $tarball in
            '*'* | *.asc) continue ;;
            *.orig.tar.*) folder=$1 ;;
            *) part=${tarball##*.orig-} && folder=$1/${part%%.tar.*} ;;
        esac
        rm -rf "$folder" && mkdir unpacked
        tar --extract --no-same-owner --file "$tarball" --directory unpacked
        # As in dpkg-source, a single top folder is dropped.
        top=$(find unpacked -mindepth 1 -maxdepth 1)
        [ -d "$top" ] || top=unpacked
        mv "$top" "$folder" && rm -rf unpacked
    done
    rm -rf "$1/debian"
fi
tar --extract --warning=no-timestamp --file tree.tar --directory "$1"
rm tree.tar
