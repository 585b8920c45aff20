# A GitLab CI/CD component. It reviews a merge request of a Flux repository, or of a workspace, and
# keeps one comment up to date. docs/flux.md shows how to include it.
spec:
  inputs:
    url:
      description: A `.tar.gz` with the unitsmith binary at its top
      default: $UNITSMITH_URL
    args:
      description: More arguments for `unitsmith diff`, quoted as in a shell, such as `--strict`
      default: ""
    path:
      description: The folder to run in
      default: .
    name:
      description: Tells this job, its comment and its cache from others in the same merge request
      default: review
    stage:
      default: test
    image:
      description: An image with curl, tar and a C library
      default: buildpack-deps:bookworm-scm
---
unitsmith-$[[ inputs.name ]]:
  stage: $[[ inputs.stage ]]
  image: $[[ inputs.image ]]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  variables:
    GIT_DEPTH: "0"
    UNITSMITH_CACHE: $CI_PROJECT_DIR/.unitsmith-cache
  cache:
    key: unitsmith-$[[ inputs.name ]]
    paths: [.unitsmith-cache]
    when: always
  before_script:
    - curl -fsSL "$[[ inputs.url ]]" | tar -xz -C /usr/local/bin unitsmith
  script:
    - cd "$CI_PROJECT_DIR/$[[ inputs.path ]]"
    - echo "The review could not be made. The job's log says why." >"$CI_PROJECT_DIR/unitsmith.md"
    # A merged-results pipeline has the target branch's head merged in, and only there is that set.
    - >-
      unitsmith diff "@${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}" @.
      --report "markdown=$CI_PROJECT_DIR/unitsmith.md" --report "html=$CI_PROJECT_DIR/unitsmith.html"
      --report "gitlab=$CI_PROJECT_DIR/unitsmith-quality.json" $[[ inputs.args ]]
  after_script:
    - unitsmith cache prune --days 14
    - unitsmith comment "$CI_PROJECT_DIR/unitsmith.md" --name "$[[ inputs.name ]]"
  artifacts:
    when: always
    paths: [unitsmith.html]
    reports: {codequality: unitsmith-quality.json}
