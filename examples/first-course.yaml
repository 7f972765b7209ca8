# The course that a first `npm start` loads. It needs no GPU and never ends.
tag: demo
name: Example course
ends: never
budget: 10h
reserve: 20h

jobTypes:
  jupyter: {}
  jobs: {}

teams:
  members:
    owls: [demo-ada, demo-cleo]
    foxes: [demo-bob]

tas: [demo-ta]
