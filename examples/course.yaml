# A large course for examples/site.yaml.
tag: aml
name: Advanced Machine Learning
# A real course names one of the site's terms (`term: 2027-spring`), and a thesis a date (`ends: 2027-06-30`).
ends: never
expected: { students: 600, concurrency: 0.4 }

# Each team has 100 hours, and the TAs have 500 more to hand out.
budget: 100h
reserve: 500h

# These become the accounts aml_jupyter, aml_jobs and aml_cpu.
jobTypes:
  jupyter: {}
  jobs: { maxRuntime: 24h }
  # CPU notebooks do not eat into the GPU hours.
  cpu: { budget: 200h, perJob: { memory: 4GB } }

# Students who are not listed in a team are put in teams of three.
teams:
  size: 3
  members:
    lanterns: [akeller, bmeier]

workspace: { each: 50GB, total: 10TB }

tas: [hta, tlee]
students: [akeller, bmeier, cfrei, dhuber@student.example.edu]
