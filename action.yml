# Reviews a pull request of a Flux repository, or of a workspace, and keeps one comment up to date.
# docs/flux.md shows the workflow that uses it.
name: unitsmith review
description: Says what a pull request will do to the clusters that Flux runs, in one comment
inputs:
  args:
    description: More arguments for `unitsmith diff`, quoted as in a shell, such as `--strict`
    default: ""
  path:
    description: The folder to run in
    default: .
  name:
    description: Tells this comment and its cache from those of other jobs in the same pull request
    default: review
  checkout:
    description: Set it to `false` if an earlier step has checked the pull request out, with `fetch-depth` 2
    default: "true"
  token:
    description: The token that comments. If it is empty, the review is only the job's summary
    default: ${{ github.token }}
  url:
    description: A `.tar.gz` with the binary at its top, in the place of this version's release
    default: ""
outputs:
  verdict:
    description: "`routine`, `review` or `blocked`"
    value: ${{ steps.review.outputs.verdict }}
runs:
  using: composite
  steps:
    - name: Install unitsmith
      shell: bash
      env:
        URL: ${{ inputs.url }}
        REPOSITORY: ${{ github.action_repository }}
      run: |
        mkdir -p "$RUNNER_TEMP/unitsmith/bin"
        cd "$RUNNER_TEMP/unitsmith"
        archive=unitsmith-$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m).tar.gz
        version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
        release=$GITHUB_SERVER_URL/$REPOSITORY/releases/download/v$version
        curl -fsSL -o "$archive" "${URL:-$release/$archive}"
        if [ -z "$URL" ]; then
          curl -fsSL "$release/SHA256SUMS" | grep -F " $archive" | shasum -a 256 -c
        fi
        tar -xzf "$archive" -C bin unitsmith
        echo "$PWD/bin" >>"$GITHUB_PATH"
    - if: inputs.checkout == 'true'
      uses: actions/checkout@v4
      with: {fetch-depth: 2, persist-credentials: false}
    - uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/unitsmith/cache
        key: unitsmith-${{ inputs.name }}-${{ github.sha }}
        restore-keys: unitsmith-${{ inputs.name }}-
    # The checkout is the pull request merged into its base, which is the first parent.
    - name: Review
      id: review
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        ARGS: ${{ inputs.args }}
      run: |
        out=$RUNNER_TEMP/unitsmith
        export UNITSMITH_CACHE=$out/cache
        words=()
        while IFS= read -r word; do words+=(${word:+"$word"}); done < <(xargs printf '%s\n' <<<"$ARGS")
        echo blocked >"$out/verdict"
        echo "The review could not be made. The job's log says why." >"$out/review.md"
        status=0
        unitsmith diff @HEAD^ @. --report "markdown=$out/review.md" --report "verdict=$out/verdict" \
          ${words[@]+"${words[@]}"} || status=$?
        cat "$out/review.md" >>"$GITHUB_STEP_SUMMARY"
        printf 'verdict=%s\nstatus=%s\n' "$(cat "$out/verdict")" "$status" >>"$GITHUB_OUTPUT"
        unitsmith cache prune --days 14
    - uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/unitsmith/cache
        key: unitsmith-${{ inputs.name }}-${{ github.sha }}
    # The token of a fork's pull request may not comment.
    - name: Comment
      if: github.event.pull_request.head.repo.full_name == github.repository
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        NAME: ${{ inputs.name }}
      run: unitsmith comment "$RUNNER_TEMP/unitsmith/review.md" --name "$NAME"
    - name: Fail if the change is blocked
      shell: bash
      env:
        STATUS: ${{ steps.review.outputs.status }}
      run: exit "$STATUS"
