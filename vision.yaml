tag: vision
name: Computer Vision
ends: 2099-06-30
expected: { students: 120 }
budget: 100h
jobTypes: { jupyter: {}, jobs: { maxRuntime: 30m } }
teams: { size: 2 }
tas: [hta]
students: [akeller, bmeier, cfrei, dhuber]
