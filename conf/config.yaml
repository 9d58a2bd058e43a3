defaults:
  - study: rank
  - _self_

jobs: null
backend: loky
scheduler: null
out: null
