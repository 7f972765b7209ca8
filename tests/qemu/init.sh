#!/bin/busybox sh
# The guest's first process. Each line on the second serial port is a script and its input, in base64; each answer
# is a line with the exit status, stdout and stderr.
/bin/busybox --install -s /bin
export PATH=/usr/local/bin:/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t cgroup2 cgroup2 /sys/fs/cgroup
ln -s /proc/self/fd /dev/fd
ln -s /proc/mounts /etc/mtab
chmod 1777 /tmp
while read -r module; do insmod "$module" 2>/dev/null; done </modules

exec 3<>/dev/ttyS1
stty raw -echo <&3
echo ready >&3
while read -r script input <&3; do
  echo "$script" | base64 -d >/run/script
  echo "$input" | base64 -d >/run/stdin
  # Busybox's shell would prefer its own applets to the real programs.
  dash /run/script </run/stdin >/run/stdout 2>/run/stderr 3<&-
  echo "$? $(base64 -w0 /run/stdout) $(base64 -w0 /run/stderr)" >&3
done
