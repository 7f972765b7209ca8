# A department cluster, on the rules that TU Eindhoven's Mathematics and Computer Science publishes.
# The limits are theirs; the nodes are made up. Users get equal shares, which is the default order.
name: mcs-cluster
timezone: Europe/Amsterdam

pools:
  gpu:
    perUser: { nodes: 3 }
    nodes:
      - { name: gpu, count: 5, gpus: 4, gpuModel: a100, cpus: 32, memory: 256GB }
  cpu:
    perUser: { nodes: 3 }
    nodes:
      - { name: cpu, count: 5, cpus: 64, memory: 512GB }

# A job's /tmp is its node-local scratch: outside any quota, and gone when the job ends.
jobTypes:
  gpu:
    pool: gpu
    maxRuntime: 7d
    mustState: [cpus, memory]
    defaults: { gpus: 1 }
    perJob: { tmp: 2TB }
  cpu:
    pool: cpu
    maxRuntime: 7d
    perJob: { tmp: 2TB }

storage:
  # The quotas add up to more than the 95 TB volume, so watch bursar_volume_used_bytes.
  home: { quota: 1TB }
