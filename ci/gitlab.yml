# unitsmith in GitLab CI: a review on each merge request, and a release on each tag.
# Copy this file into your repository and `include` it. docs/ci.md lists the variables to set.

.unitsmith:
  image: buildpack-deps:bookworm-scm
  variables:
    GIT_DEPTH: "0"
  before_script:
    - curl -fsSL "$UNITSMITH_URL" | tar -xz -C /usr/local/bin unitsmith

.unitsmith-merge-request:
  extends: .unitsmith
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    UNITSMITH_CACHE: $CI_PROJECT_DIR/.unitsmith-cache
    UNITSMITH_CREDENTIALS: $SOURCE_CREDENTIALS
  cache:
    key: unitsmith-$CI_JOB_NAME_SLUG
    paths: [.unitsmith-cache]
    when: always

# Raise `parallel` in these two jobs for a large fleet.
unitsmith-check:
  extends: .unitsmith-merge-request
  parallel: 2
  script:
    - unitsmith check @. --shard "${CI_NODE_INDEX:-1}/${CI_NODE_TOTAL:-1}"
    - unitsmith snapshot --check --shard "${CI_NODE_INDEX:-1}/${CI_NODE_TOTAL:-1}"
  after_script:
    - unitsmith cache prune --days 14

unitsmith-diff:
  extends: .unitsmith-merge-request
  parallel: 2
  script:
    # A merged-results pipeline has the target branch's head merged in, and only there is that set.
    - >-
      unitsmith diff "@${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}" @. --as-upgrade --verify-images
      --shard "${CI_NODE_INDEX:-1}/${CI_NODE_TOTAL:-1}" --report "part=parts/${CI_NODE_INDEX:-1}.json"
  after_script:
    - unitsmith cache prune --days 14
  artifacts:
    when: always
    paths: [parts]

unitsmith-review:
  extends: .unitsmith
  stage: test
  needs: [unitsmith-diff]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: always
  script:
    - >-
      unitsmith merge parts/*.json
      --report markdown=review.md --report html=review.html --report gitlab=code-quality.json
      --report verdict=verdict.txt
  after_script:
    - unitsmith comment review.md
  artifacts:
    when: always
    paths: [review.html, verdict.txt]
    reports: {codequality: code-quality.json}

# Labels the merge request. One that is routine, and from the user UNITSMITH_AUTO_MERGE, merges
# once the pipeline has passed. GitLab withdraws that by itself when a new commit comes.
unitsmith-verdict:
  image: buildpack-deps:bookworm-scm
  stage: test
  needs: [unitsmith-review]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $UNITSMITH_COMMENT_TOKEN
      when: always
  variables:
    GIT_STRATEGY: none
  script:
    - |
      verdict=$(cat verdict.txt || echo blocked)
      request=$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID
      put() { curl -fsS -X PUT -o /dev/null -H "Authorization: Bearer $UNITSMITH_COMMENT_TOKEN" "$@"; }
      stale=
      for other in routine review blocked; do
        [ "$other" = "$verdict" ] || stale=${stale:+$stale,}unitsmith:$other
      done
      put "$request" -d "add_labels=unitsmith:$verdict&remove_labels=$stale"
      if [ "$verdict" = routine ] && [ -n "$UNITSMITH_AUTO_MERGE" ] && [ "$GITLAB_USER_LOGIN" = "$UNITSMITH_AUTO_MERGE" ]; then
        put "$request/merge" -d "auto_merge=true&sha=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
      fi

# A release takes nothing from a cache that merge requests can write to.
unitsmith-publish:
  extends: .unitsmith
  stage: deploy
  # Each release is reviewed against the one before it, so two must not go out side by side.
  resource_group: unitsmith-publish
  rules:
    - if: $CI_COMMIT_TAG
  variables:
    UNITSMITH_CREDENTIALS: $CI_REGISTRY=$CI_REGISTRY_USER:$CI_REGISTRY_PASSWORD,$SOURCE_CREDENTIALS
  script:
    - unitsmith publish @. "oci://$CI_REGISTRY_IMAGE/{overlay}:$CI_COMMIT_TAG"

# Started by hand. It opens a merge request, whose pipeline reviews the promotion as any other change.
unitsmith-promote:
  extends: .unitsmith
  stage: deploy
  needs: []
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: manual
      allow_failure: true
  variables:
    PROMOTE_FROM: staging
    PROMOTE_TO: production
    UNITSMITH_CREDENTIALS: $SOURCE_CREDENTIALS
  script:
    - git config user.name "$GITLAB_USER_NAME" && git config user.email "$GITLAB_USER_EMAIL"
    - unitsmith promote "$PROMOTE_FROM" "$PROMOTE_TO" --commit --force
    - |
      [ "$(git rev-parse HEAD)" = "$CI_COMMIT_SHA" ] ||
        git -c credential.helper= -c 'credential.helper=!f() { echo username=unitsmith; echo "password=$UNITSMITH_PUSH_TOKEN"; }; f' \
          push "$CI_PROJECT_URL.git" "HEAD:refs/heads/promote-$CI_JOB_ID" \
          -o merge_request.create -o merge_request.remove_source_branch
