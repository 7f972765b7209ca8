import { expect, test } from 'vitest';
import { hierarchiesOf } from './cgroups.ts';

const mount = (root, point, type, options) =>
  `40 36 0:36 ${root} ${point} rw,relatime shared:9 - ${type} cgroup ${options}`;
const unified = mount('/', '/sys/fs/cgroup', 'cgroup2', 'rw,nsdelegate');
const dirsOf = (...args) => hierarchiesOf(...args).map(({ dir }) => dir);

test('under v1 each controller has its own place, also where two share a mount', () => {
  const mounts = [
    mount('/', '/cg/cpu,cpuacct', 'cgroup', 'rw,cpu,cpuacct'),
    mount('/', '/cg/memory', 'cgroup', 'rw,memory'),
  ];
  expect(hierarchiesOf('4:memory:/a/b\n3:cpu,cpuacct:/\n2:pids:/unmounted\n0::/\n', mounts.join('\n'))).toEqual([
    { version: 1, controllers: ['memory'], dir: '/cg/memory/a/b' },
    { version: 1, controllers: ['cpu', 'cpuacct'], dir: '/cg/cpu,cpuacct' },
  ]);
});

test('a container that mounts only its own part of the tree finds itself at the top', () => {
  const own = mount('/docker/1f', '/cg/memory', 'cgroup', 'rw,memory');
  expect(dirsOf('4:memory:/docker/1f', own)).toEqual(['/cg/memory']);
  expect(dirsOf('4:memory:/elsewhere', own)).toEqual([]);
});

test('a restarted scheduler does not nest one level deeper each time', () => {
  expect(dirsOf('0::/b.service/bursar-services', unified)).toEqual(['/sys/fs/cgroup/b.service']);
});

test('a chosen cgroup takes the place of its own', () => {
  expect(dirsOf('0::/b.service', unified, '/jobs.service')).toEqual(['/sys/fs/cgroup/jobs.service']);
});
