#!/usr/bin/env bash
# Build the tests' image without any registry of images, as root:
#   sandbox_image.sh PYTHON_WITH_PIP TAG ENGINE...
set -euo pipefail
python=$1 tag=$2
shift 2
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"

# The packages are only unpacked. Setting them up would take several times as long.
debootstrap --foreign --variant=minbase --include=python3 bookworm "$root" >/dev/null
for package in "$root"/var/cache/apt/archives/*{python,libssl,libffi,libexpat,libstdc,libsqlite,libbz2,liblzma,libuuid,libz,zlib}*.deb; do
  [[ ! -e $package ]] || dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
done
packages=$root/usr/local/lib/python3.11/dist-packages
PIP_ROOT_USER_ACTION=ignore "$python" -m pip install --quiet --no-compile --target "$packages" \
  --python-version 3.11 --only-binary :all: -c "$(dirname "$0")/../../constraints.txt" numpy pandas
rm -rf "$root"/{debootstrap,dev/*,var/cache,var/lib/apt,usr/share/{doc,info,locale,man}} "$packages/pandas/tests"
[[ ! -L $root/proc ]] || { rm "$root/proc" && mkdir "$root/proc"; } # as made inside a container
# A container cannot keep what it compiles.
env -u PYTHONDONTWRITEBYTECODE chroot "$root" /usr/bin/python3 -c "import __future__, ctypes, pandas, runpy, select, signal, socket, subprocess"
tar -c -C "$root" . | "$@" import --quiet --change 'ENV PATH=/usr/local/bin:/usr/bin:/bin' - "$tag" >/dev/null
