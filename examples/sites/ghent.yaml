# A cluster for debugging and teaching, on the rules that Ghent University publishes for donphan.
# The per-user limits and the overcommit are theirs; the nodes and the time limit are made up to match.
name: donphan
timezone: Europe/Brussels

pools:
  donphan:
    # Six times more cores are handed out than exist, so jobs normally start at once.
    # A job that states no memory gets a sixth of a real core's share: 3400 MiB a core.
    overcommit: 6
    perUser: { submitted: 5, running: 3, cpus: 8, memory: 27200MiB }
    nodes:
      # Every job sees its node's GPU, and none reserves it.
      - { name: donphan, count: 16, cpus: 36, memory: 734400MiB, gpus: 1, gpuModel: a2, sharedGpu: true }

jobTypes:
  # A batch type, so it preempts nothing.
  debug:
    priority: batch
    maxRuntime: 72h
