#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process: an empty disk as the root, with the host's programs read-only.
set -e
/bin/busybox --install -s /bin
mount -t devtmpfs none /dev
while read -r module; do insmod "/modules/$module"; done </modules/order

mount -t ext4 -o nobarrier /dev/vda /new
cd /new
mkdir -p dev proc sys run root home tmp var/tmp
chmod 1777 tmp var/tmp
for name in bin sbin lib lib32 lib64; do ln -s "usr/$name" "$name"; done
while read -r tag options path; do
    mkdir -p ".$path"
    mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$options" "$tag" ".$path"
done </shares

mount -t proc none proc
mount -t sysfs none sys
mount -t devtmpfs none dev
mkdir dev/pts dev/shm
mount -t devpts -o ptmxmode=666 none dev/pts
mount -t tmpfs none dev/shm
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
ip link set lo up

cp /bin/busybox /job .
exec switch_root /new /bin/bash -c 'bash /job </dev/null; sync; /busybox poweroff -f'
