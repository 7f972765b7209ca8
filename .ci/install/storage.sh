#!/bin/sh
# What the storage tests need: ACL and quota tools, and a kernel with XFS and ext4 quotas to boot under qemu.
set -eu

DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends \
  acl btrfs-progs busybox-static cpio e2fsprogs kmod qemu-system-x86 xfsprogs xz-utils

# The kernel is only unpacked: installing it would change how this machine boots.
kernel=${BURSAR_TEST_KERNEL:-/var/cache/bursar-test-kernel}
[ -e "$kernel/vmlinuz" ] && exit 0
mkdir -p "$kernel"
cd "$kernel"
package=$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ { print $2; exit }')
apt-get download -qq "$package"
dpkg-deb -x "$package"_*.deb .
rm "$package"_*.deb
[ -d lib ] || ln -s usr/lib lib
depmod -b . "$(ls lib/modules)"
ln -s boot/vmlinuz-* vmlinuz
