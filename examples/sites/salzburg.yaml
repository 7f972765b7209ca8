# A research group's batch cluster, on the rules that the University of Salzburg's OBOB cluster publishes.
# The nodes and the longest time limit are made up.
name: obob
timezone: Europe/Vienna

pools:
  main:
    # Two busy users get half each, and a shorter time limit starts sooner.
    order: fair
    nodes:
      - { name: node, count: 2, cpus: 16, memory: 128GB }

jobTypes:
  # A job is a script with its time, memory and cores. It is killed past its time or its memory.
  batch:
    maxRuntime: 14d
    mustState: [timeLimit, memory, cpus]
